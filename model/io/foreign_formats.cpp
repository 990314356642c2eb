// Files that people bring and Kernelscope does not read, with what to do instead.

#include "model/io/file_format.h"

#include <algorithm>

namespace ks {
namespace {

Fit fitByName(const Input& input, std::string_view patterns) {
    return fitIf(!input.isDirectory() && input.isNamed(patterns) && (input.head().empty() || !input.startsAsJson()));
}

Fit fitsNsightSystems(Input& input) {
    if (input.head().starts_with("NVIDIA Tegra Profiler Report") || input.head().starts_with("SQLite format 3"))
        return Fit::Strong;
    return fitByName(input, "*.nsys-rep *.qdrep");
}

Fit fitsArchive(Input& input) {
    constexpr const char* kMarks[] = {"PK\x03\x04", "BZh", "\3757zXZ"};
    constexpr std::size_t kTarMarkAt = 257;
    if (input.head().size() > kTarMarkAt && input.head().substr(kTarMarkAt).starts_with("ustar")) return Fit::Strong;
    return fitIf(std::ranges::any_of(kMarks, [&](const char* mark) { return input.head().starts_with(mark); }));
}

} // namespace

extern const FileFormat kNsightSystemsReport{
    "an Nsight Systems report or a database", "", fitsNsightSystems,
    "Convert a report with `nsys stats --report cuda_gpu_trace --format csv --output . REPORT` and open the CSV"};

extern const FileFormat kPerfettoTrace{
    "a Perfetto protobuf trace", "",
    [](Input& input) { return fitByName(input, "*.pftrace *.perfetto-trace *.perfetto_trace"); },
    "Convert it with `traceconv json TRACE OUT.json` and open the JSON"};

extern const FileFormat kXSpace{
    "an XPlane profile from JAX or TensorFlow", "", [](Input& input) { return fitByName(input, "*.xplane.pb"); },
    "Open the .trace.json.gz beside it, or record with jax.profiler.trace(..., create_perfetto_trace=True)"};

extern const FileFormat kNsightComputeReport{"an Nsight Compute report", "",
                                             [](Input& input) { return fitByName(input, "*.ncu-rep"); },
                                             "Convert it with `ncu --import REPORT --csv --page raw`"};

extern const FileFormat kArchive{"an archive (tar, zip, bzip2 or xz)", "", fitsArchive,
                                 "Please unpack it first; gzip and zstd open as they are"};

} // namespace ks
