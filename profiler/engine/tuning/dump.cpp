#include "profiler/engine/tuning/dump.h"

#include "model/io/runs/run_json.h"

namespace ks {
namespace {

/// The view's elements in row-major order.
std::string gather(const Plan::View& view) {
    std::string whole;
    view.buffer->download(whole);
    const std::size_t size = sizeOf(view.buffer->spec().type);
    std::size_t count = 1;
    bool isContiguous = true;
    for (std::size_t axis = view.shape.size(); axis-- > 0; count *= view.shape[axis]) {
        isContiguous = isContiguous && view.strides[axis] == static_cast<std::int64_t>(count);
    }
    if (isContiguous) return whole.substr(view.offset * size, count * size);
    std::string elements;
    elements.reserve(count * size);
    for (std::size_t index = 0; index < count; ++index) {
        std::size_t position = view.offset;
        std::size_t rest = index;
        for (std::size_t axis = view.shape.size(); axis-- > 0; rest /= view.shape[axis])
            position += rest % view.shape[axis] * view.strides[axis];
        elements.append(whole, position * size, size);
    }
    return elements;
}

} // namespace

std::string encodeNpy(DataType type, const std::vector<std::int64_t>& shape, std::string_view data) {
    const bool widens = type == DataType::Bf16;
    std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': (",
                                     isFloating(type)   ? 'f'
                                     : isUnsigned(type) ? 'u'
                                                        : 'i',
                                     widens ? 4 : sizeOf(type));
    for (const std::int64_t extent : shape) header += fmt::format("{}, ", extent);
    header += "), }";
    constexpr std::size_t kPreambleBytes = 10;
    header.append(63 - (kPreambleBytes + header.size()) % 64, ' ').append("\n");
    std::string file("\x93NUMPY\x01\x00", 8);
    file += static_cast<char>(header.size() & 0xFF);
    file += static_cast<char>(header.size() >> 8);
    file += header;
    if (!widens) return file.append(data);
    for (std::size_t at = 0; at < data.size(); at += 2) file.append(2, '\0').append(data.substr(at, 2));
    return file;
}

void dumpArguments(const Plan& plan, std::string_view moment, const EngineEvents& events) {
    for (std::size_t launch = 0; launch < plan.steps.size(); ++launch) {
        const auto& views = plan.steps[launch].views;
        for (std::size_t argument = 0; argument < views.size(); ++argument) {
            if (!views[argument]) continue;
            const BufferSpec& buffer = views[argument]->buffer->spec();
            events.onFile(fmt::format("launch{}.arg{}.{}.{}.npy", launch, argument, buffer.name, moment),
                          encodeNpy(buffer.type, views[argument]->shape, gather(*views[argument])));
        }
    }
}

void dumpLaunches(const Plan& plan, const Candidate& candidate, const EngineEvents& events) {
    Json launches = Json::array();
    for (const Plan::Step& step : plan.steps) {
        Json arguments = Json::array();
        for (std::size_t i = 0; i < step.views.size(); ++i) {
            const DataType type = step.spec->arguments[i].type;
            const auto& view = step.views[i];
            arguments.push_back(
                view ? Json{{"type", nameOf(type)},
                            {"buffer", view->buffer->spec().name},
                            {"offset", view->offset},
                            {"shape", view->shape},
                            {"strides", view->strides}}
                     : Json{{"type", nameOf(type)}, {"value", loadElement(type, &step.launch.arguments[i])}});
        }
        launches.push_back({{"entry", step.spec->entry},
                            {"grid", step.launch.grid},
                            {"block", step.launch.block},
                            {"shared_bytes", step.launch.sharedBytes},
                            {"args", arguments}});
    }
    events.onFile("launch.json",
                  dumpJson({{"shape", candidate.shape}, {"config", candidate.config}, {"launches", launches}}, 2) +
                      '\n');
}

} // namespace ks
