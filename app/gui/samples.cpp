#include "app/gui/samples.h"

#include "model/core/locations.h"
#include "model/qt/strings.h"

namespace ks {

std::vector<StartPage::Sample> bundledSamples() {
    const auto file = [directory = std::filesystem::weakly_canonical(resourceDirectory() / "samples")](
                          const char* name) { return qs((directory / name).string()); };
    return {{"Trace: training a compiled GPT-2 on an H200", {file("gpt2_train_inductor.json.gz")}},
            {"Compare: two GEMM config lists on an H200", {file("gemm_old.json"), file("gemm_new.json")}},
            {"Run: one kernel of each kind on an H200", {file("suite.json")}},
            {"Trace: four overlapping streams, with copies", {file("four_streams.json.gz")}}};
}

} // namespace ks
