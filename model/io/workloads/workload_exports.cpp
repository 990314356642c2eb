#include "model/io/workloads/workload_exports.h"

#include "model/core/text/pattern.h"
#include "model/run/params_json.h"

#include <algorithm>
#include <cmath>

namespace ks {

ExportedProgram readExportedProgram(const JsonNode& node) {
    ExportedProgram program;
    for (const JsonNode& item : node.itemsOf("skipped"))
        program.skipped.push_back({item["name"].text(), item["reason"].text()});
    if (!node.find("other_kernels")) return program;
    auto& kernels = program.otherKernels.emplace();
    for (const JsonNode& item : node.itemsOf("other_kernels")) {
        kernels.push_back({item["name"].text(), static_cast<std::size_t>(item["count"].integer()),
                           std::llround(std::clamp(item["time_us"].number(), 0.0, 1e12) * 1e3)});
    }
    return program;
}

std::vector<ConfigList> readPrebuiltLists(const JsonNode& binaries) {
    std::vector<ConfigList> lists(1);
    for (const JsonNode& item : binaries.items()) {
        const Params config = readParams(item["config"]);
        lists.front().written.push_back(config);
        for (const JsonNode& name : item.itemsOf("lists")) {
            auto list = std::ranges::find(lists, name.text(), &ConfigList::name);
            if (list == lists.end()) list = lists.insert(list, {name.text()});
            list->written.push_back(config);
        }
    }
    return lists;
}

TensorMapLayout readTensorMap(const JsonNode& node) {
    constexpr std::size_t kMostAxes = 5;
    const auto small = [](const JsonNode& number) {
        constexpr int kLargest = 256;
        if (number.integer() < 0 || number.integer() > kLargest) number.expected("a number from 0 to 256");
        return static_cast<int>(number.integer());
    };
    node.allowOnly({"box", "element_type", "swizzle"});
    TensorMapLayout layout{.elementType = small(node["element_type"]), .swizzle = small(node["swizzle"])};
    for (const JsonNode& extent : node["box"].items()) layout.box.push_back(small(extent));
    if (layout.box.empty() || layout.box.size() > kMostAxes) node["box"].expected("one to five extents");
    return layout;
}

std::uint64_t readBits(const JsonNode& node) {
    static const Pattern hexadecimal("[0-9a-fA-F]{1,16}");
    if (!hexadecimal.matchesWhole(node.text())) node.expected("up to 16 hexadecimal digits");
    return std::stoull(node.text(), nullptr, 16);
}

} // namespace ks
