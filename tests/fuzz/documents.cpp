// The smaller readers: workloads, runs, other tools' files, the engine's messages, and names.
#include "model/analysis/memory/memory_profile.h"
#include "model/analysis/runs/run_table.h"
#include "model/core/error.h"
#include "model/io/registry.h"
#include "model/io/runs/run_file.h"
#include "model/io/runs/run_import.h"
#include "model/io/workloads/workload_reader.h"
#include "model/report/render/render.h"
#include "model/report/tables/comparison_tables.h"
#include "model/report/tables/run_tables.h"
#include "model/trace/short_name.h"
#include "model/workload/config_space.h"
#include "profiler/process/protocol.h"

namespace {

void readAsWorkload(const std::string& text) {
    const auto workload = ks::loadWorkload(
        {"fuzz.json", text, {{"kernel.cpp", "#include \"kernel.h\"\n"}, {"kernel.cu", ""}, {"kernel.h", ""}}});
    for (const ks::KernelSpec& kernel : workload->kernels) ks::enumerateConfigs(kernel, workload->shapes.front(), {});
}

void readAsCase(const std::string& text) {
    const auto run =
        std::make_shared<const ks::Run>(ks::Run{.cases = {ks::readCase(ks::JsonNode::parse(text, "fuzz.json"))}});
    ks::encodeCase(run->cases.front());
    ks::rendered(ks::Table{ks::tabulateRun(run).configs, ks::configColumnsFor(*run)}, ks::kText);
}

void readAsImportedRun(const std::string& text) {
    ks::Input input("fuzz.autotune.json", text);
    const auto run = std::make_shared<const ks::Run>(ks::importRun(input, {.timeUnit = "ms"}));
    ks::rendered(ks::comparisonTable(std::make_shared<const ks::Comparison>(ks::compareRuns({run, run}))), ks::kText);
}

void readAsSnapshot(const std::string& text) {
    ks::Input input("fuzz.pickle", text);
    ks::profileMemory(
        std::get<ks::FileFormat::SnapshotReader>(ks::require(input, ks::FileKind::Snapshot).read)(input, {}));
}

void readAsMessages(const std::string& text) {
    ks::MessageReader reader;
    for (std::size_t at = 0; at < text.size(); at += 50) {
        reader.feed(std::string_view(text).substr(at, 50));
        while (reader.next()) {
        }
    }
}

void readAsName(const std::string& text) {
    ks::shortName(text);
    ks::Params::parse(text);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    for (const auto read :
         {readAsWorkload, readAsCase, readAsImportedRun, readAsSnapshot, readAsMessages, readAsName}) {
        try {
            read({data, data + size});
        } catch (const ks::Error&) {
            continue;
        }
    }
    return 0;
}
