#include "model/interpretation/work/operator_call.h"

#include "model/core/json.h"
#include "model/core/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace ks {
namespace {

/// By C++'s name for it, or by the name that collectives give.
std::pair<std::string, int> typeNamed(std::string_view recorded) {
    static const std::map<std::string, std::pair<std::string, int>> types = {{"float", {"fp32", 4}},
                                                                             {"double", {"fp64", 8}},
                                                                             {"half", {"fp16", 2}},
                                                                             {"bfloat16", {"bf16", 2}},
                                                                             {"long int", {"i64", 8}},
                                                                             {"long", {"i64", 8}},
                                                                             {"__int64", {"i64", 8}},
                                                                             {"int", {"i32", 4}},
                                                                             {"short int", {"i16", 2}},
                                                                             {"short", {"i16", 2}},
                                                                             {"signed char", {"i8", 1}},
                                                                             {"char", {"i8", 1}},
                                                                             {"unsigned char", {"u8", 1}},
                                                                             {"byte", {"u8", 1}},
                                                                             {"bool", {"bool", 1}},
                                                                             {"unsigned int", {"u32", 4}},
                                                                             {"long unsigned int", {"u64", 8}},
                                                                             {"short unsigned int", {"u16", 2}},
                                                                             {"complex<float>", {"c64", 8}},
                                                                             {"complex<double>", {"c128", 16}}};
    if (recorded.starts_with("c10::")) recorded.remove_prefix(5);
    const std::string name = lowercase(recorded);
    if (name.starts_with("float8")) return {"fp8", 1};
    const auto found = types.find(name);
    return found != types.end() ? found->second : std::pair("", 0);
}

const Json& itemOf(const Json& list, std::size_t index) {
    static const Json none;
    return list.is_array() && index < list.size() ? list[index] : none;
}

std::string textOf(const Json& value) {
    return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : dumpJson(value);
}

Extents extentsOf(const Json& list) {
    Extents extents;
    for (std::size_t axis = 0; itemOf(list, axis).is_number(); ++axis)
        extents.push_back(static_cast<std::int64_t>(std::clamp(list[axis].get<double>(), 0.0, 1e15)));
    return extents;
}

Tensor makeTensor(const Json& extents, const Json& strides, const std::pair<std::string, int>& type) {
    Tensor tensor{extentsOf(extents), extentsOf(strides), type.first, type.second};
    if (tensor.strides.size() != tensor.extents.size()) tensor.strides.clear();
    return tensor;
}

std::optional<Collective> collectiveOf(Json& facts) {
    if (!facts.contains("Collective name")) return std::nullopt;
    const auto number = [&](const char* key) {
        return std::clamp(parseNumber(textOf(facts[key])).value_or(0), 0.0, 1e15);
    };
    const double bytes =
        std::max(number("In msg nelems"), number("Out msg nelems")) * typeNamed(textOf(facts["dtype"])).second;
    return Collective{textOf(facts["Collective name"]), textOf(facts["Process Group Name"]),
                      static_cast<int>(std::min(number("Group size"), 1e9)),
                      bytes > 0 ? std::optional(bytes) : std::nullopt};
}

} // namespace

bool isOperatorFact(std::string_view key) {
    if (key.size() < 5) return false;
    switch (key.front()) { // This runs for every argument of every event.
    case 'I':
        return key == "Input Dims" || key == "Input type" || key == "Input Strides" || key == "Input dims" ||
               key == "In msg nelems";
    case 'C': return key == "Concrete Inputs" || key == "Collective name";
    case 'k': return key == "kernel_hash" || key == "kernel_kwargs";
    case 'n': return key == "num_warps" || key == "num_stages";
    case 'O': return key == "Out msg nelems";
    case 'G': return key == "Group size";
    case 'P': return key == "Process Group Name";
    case 'd': return key == "dtype";
    default: return false;
    }
}

double Tensor::elements() const {
    double count = 1;
    for (const std::int64_t extent : extents) count *= static_cast<double>(extent);
    return count;
}

double Tensor::distinctBytes() const {
    double total = elementBytes;
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
        total *= !strides.empty() && strides[axis] == 0 && extents[axis] > 0 ? 1 : static_cast<double>(extents[axis]);
    return total;
}

OperatorCall OperatorCall::parse(std::string_view name, std::string_view facts, int listElementBytes) {
    OperatorCall call{.isAten = name.starts_with("aten::")};
    call.name = name.substr(call.isAten ? 6 : 0);
    Json parsed = Json::parse(facts, nullptr, false);
    if (!parsed.is_object()) return call;
    call.hash = textOf(parsed["kernel_hash"]);
    call.config = textOf(parsed["kernel_kwargs"]);
    for (const char* option : {"num_warps", "num_stages"}) {
        if (parsed.contains(option))
            call.config += fmt::format("{}{}={}", call.config.empty() ? "" : ",", option, textOf(parsed[option]));
    }
    call.collective = collectiveOf(parsed);
    const Json extents = parsed[parsed.contains("Input dims") ? "Input dims" : "Input Dims"],
               types = parsed["Input type"], strides = parsed["Input Strides"], values = parsed["Concrete Inputs"];
    for (std::size_t i = 0; extents.is_array() && i < extents.size(); ++i) {
        const std::string type = textOf(itemOf(types, i));
        Input& input =
            call.inputs.emplace_back(Input{.isList = type == "TensorList", .value = textOf(itemOf(values, i))});
        for (std::size_t item = 0; itemOf(extents[i], item).is_array(); ++item)
            input.tensors.push_back(
                makeTensor(extents[i][item], itemOf(itemOf(strides, i), item), {"", listElementBytes}));
        // Old traces give scalars as "Int" and "Double", and a tensor's type in lower case.
        const bool isScalar = type == "Int" || type == "Double" || type == "Bool";
        if (!input.isList && !isScalar && typeNamed(type).second > 0)
            input.tensors = {makeTensor(extents[i], itemOf(strides, i), typeNamed(type))};
    }
    return call;
}

const Tensor* OperatorCall::tensor(std::size_t index) const {
    return index < inputs.size() && !inputs[index].isList && inputs[index].tensors.size() == 1
               ? inputs[index].tensors.data()
               : nullptr;
}

std::vector<const Tensor*> OperatorCall::tensors() const {
    std::vector<const Tensor*> all;
    for (const Input& input : inputs) {
        for (const Tensor& one : input.tensors) all.push_back(&one);
    }
    return all;
}

std::string_view OperatorCall::value(std::size_t index) const {
    return index < inputs.size() ? inputs[index].value : std::string_view();
}

Extents OperatorCall::numbers(std::size_t index) const {
    std::string_view text = value(index);
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    Extents result;
    for (const std::string_view part : split(text, ',')) {
        const std::string_view word = trimmed(part);
        const std::optional<double> number = word == "True" ? 1 : word == "False" ? 0 : parseNumber(word);
        if (number) result.push_back(static_cast<std::int64_t>(std::clamp(*number, -1e15, 1e15)));
    }
    return result;
}

std::string OperatorCall::shapes() const {
    std::vector<std::string> parts;
    for (const Input& input : inputs) {
        if (input.tensors.size() > 3) {
            parts.push_back(counted(input.tensors.size(), "tensor"));
            continue;
        }
        for (const Tensor& one : input.tensors) {
            if (!one.extents.empty()) parts.push_back(fmt::format("{}[{}]", one.type, fmt::join(one.extents, ",")));
        }
    }
    return joined(parts, " ");
}

} // namespace ks
