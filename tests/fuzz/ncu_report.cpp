// Nsight Compute's report, with the cubins in it and all that is made of their samples.
#include "model/io/nsight/ncu_report.h"
#include "model/analysis/inside/kernel_cause.h"
#include "model/analysis/inside/kernel_lines.h"
#include "model/core/error.h"
#include "model/kernel/profile_json.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    ks::Input input("fuzzed", {data, data + size});
    for (const ks::KernelProfile& profile : ks::readNcuReport(input, {}).profiles) {
        for (const ks::KernelCause& cause : ks::findKernelCauses(ks::profileFromJson(ks::profileAsJson(profile))))
            ks::describeKernelLine(profile, cause.place);
        ks::sampleLines(profile, ks::LinePlacing::AsSampled);
        ks::describeLaunchFacts(profile.launch);
    }
    return 0;
} catch (const ks::Error&) {
    return 0;
}
