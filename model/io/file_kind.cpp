#include "model/io/file_kind.h"

#include "model/core/decompression.h"
#include "model/core/error.h"
#include "model/core/pattern.h"
#include "model/core/text.h"
#include "model/io/runs/run_import.h"
#include "model/io/workloads/workload_reader.h"

namespace ks {

FileKind kindOf(const Path& path) {
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) {
        for (const char* name : kWorkloadFileNames) {
            if (std::filesystem::exists(path / name, ignored)) return FileKind::Workload;
        }
        return runFilesIn(path).empty() ? FileKind::Job : FileKind::Run;
    }
    if (!std::filesystem::is_regular_file(path, ignored)) return FileKind::Trace; // A pipe can be read only once.
    try {
        if (startsAsPickle(decompressed(fileSource(path))->peek(2))) return FileKind::Snapshot;
        const auto source = textSource(fileSource(path));
        const std::string_view head = source->peek(1 << 16);
        if (contains(head, "\"traceEvents\"")) return FileKind::Trace;
        if (contains(head, "\"kernelscope-workload\"") || contains(head, "\"buffers\"")) return FileKind::Workload;
        return isRunFile(path) ? FileKind::Run : FileKind::Trace;
    } catch (const Error&) {
        return FileKind::Trace;
    }
}

std::optional<std::string> conversionAdvice(const std::string& fileName, std::string_view head) {
    const auto named = [&](const char* endings) {
        return Pattern(fmt::format(R"(\.({})(\.gz|\.zst)?$)", endings)).foundIn(fileName);
    };
    if (head.starts_with("NVIDIA Tegra Profiler Report") || head.starts_with("SQLite format 3") ||
        named("nsys-rep|qdrep")) {
        return "this is an Nsight Systems report or a database, which Kernelscope does not read. Convert a report with "
               "`nsys stats --report cuda_gpu_trace --format csv --output . REPORT` and open the CSV";
    }
    if (named("pftrace|perfetto-trace|perfetto_trace")) {
        return "this is a Perfetto protobuf trace, which Kernelscope does not read. Convert it with "
               "`traceconv json TRACE OUT.json` and open the JSON";
    }
    if (named(R"(xplane\.pb)")) {
        return "this is an XPlane profile from JAX or TensorFlow, which Kernelscope does not read. Open the "
               ".trace.json.gz beside it, or record with jax.profiler.trace(..., create_perfetto_trace=True)";
    }
    if (named("ncu-rep")) {
        return "this is an Nsight Compute report, which Kernelscope does not read. Convert it with "
               "`ncu --import REPORT --csv --page raw`";
    }
    for (const auto& [magic, format] : {std::pair{"PK\x03\x04", "zip"},
                                        {"BZh", "bzip2"},
                                        {"\xFD"
                                         "7zXZ",
                                         "xz"}}) {
        if (head.starts_with(magic))
            return fmt::format("this is a {} file; unpack it first (gzip and zstd open as they are)", format);
    }
    return std::nullopt;
}

} // namespace ks
