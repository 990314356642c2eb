// Files that people bring and Kernelscope does not read, with what to do instead.

#include "model/io/file_format.h"

#include <algorithm>

namespace ks {
namespace {

Fit fitByName(const Input& input, std::string_view patterns) {
    return fitIf(!input.isDirectory() && input.isNamed(patterns) && (input.head().empty() || !input.startsAsJson()));
}

Fit fitsArchive(Input& input) {
    constexpr const char* kMarks[] = {"PK\x03\x04", "BZh", "\3757zXZ"};
    constexpr std::size_t kTarMarkAt = 257;
    if (input.head().size() > kTarMarkAt && input.head().substr(kTarMarkAt).starts_with("ustar")) return Fit::Strong;
    return fitIf(std::ranges::any_of(kMarks, [&](const char* mark) { return input.head().starts_with(mark); }));
}

} // namespace

extern constexpr FileFormat kNsightComputeReport{"an Nsight Compute report", "",
                                                 [](Input& input) { return fitByName(input, "*.ncu-rep"); },
                                                 "Convert it with `ncu --import REPORT --csv --page raw`"};

extern constexpr FileFormat kArchive{"an archive (tar, zip, bzip2 or xz)", "", fitsArchive,
                                     "Please unpack it first; gzip and zstd open as they are"};

} // namespace ks
