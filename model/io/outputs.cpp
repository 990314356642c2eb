#include "model/io/outputs.h"

#include "model/core/text/text.h"
#include "model/io/registry.h"

namespace ks {

extern const FileFormat kChromeTrace, kOwnRun;

namespace {

bool isOfKind(Input& input, OutputKind kind) {
    switch (kind) {
    case OutputKind::Trace: return identify(input) == &kChromeTrace && kChromeTrace.fit(input) > Fit::Weak;
    case OutputKind::Run: return identify(input) == &kOwnRun;
    case OutputKind::HtmlReport:
        return input.head().starts_with("<!DOCTYPE html>") &&
               contains(input.head(), R"(content="default-src 'none'; style-src 'unsafe-inline'">)");
    case OutputKind::CounterReport: return input.head().starts_with("NVR");
    case OutputKind::Picture: return input.head().starts_with("\x89PNG");
    case OutputKind::Tables: {
        constexpr std::size_t kApplicationIdAt = 68;
        return input.head().starts_with("SQLite format 3") &&
               input.head().find("KSQL", kApplicationIdAt) == kApplicationIdAt;
    }
    }
    return false;
}

} // namespace

void requireReplaceable(const Path& path, OutputKind kind) {
    constexpr const char* kNouns[] = {
        "a trace in Chrome's JSON",     "a run of Kernelscope's", "a report of Kernelscope's",
        "a report of Nsight Compute's", "a PNG picture",          "a file of Kernelscope's tables"};
    if (!holdsAnything(path)) return;
    namingFile(path, [&] {
        if (Input input(path); !isOfKind(input, kind))
            throw Error("is not {}, so it is not replaced; choose another name for the output, or remove it",
                        kNouns[static_cast<std::size_t>(kind)]);
    });
}

void claimOutput(OutputGuard& guard, const Path& path, OutputKind kind) {
    guard.claim(path);
    requireReplaceable(path, kind);
}

} // namespace ks
