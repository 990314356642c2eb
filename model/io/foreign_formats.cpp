// Files that people bring and Kernelscope does not read, with what to do instead.

#include "model/io/file_format.h"

#include <algorithm>

namespace ks {
namespace {

Fit fitsArchive(Input& input) {
    constexpr const char* kMarks[] = {"PK\x03\x04", "BZh", "\3757zXZ"};
    constexpr std::size_t kTarMarkAt = 257;
    if (input.head().size() > kTarMarkAt && input.head().substr(kTarMarkAt).starts_with("ustar")) return Fit::Strong;
    return fitIf(std::ranges::any_of(kMarks, [&](const char* mark) { return input.head().starts_with(mark); }));
}

} // namespace

extern constexpr FileFormat kArchive{"an archive (tar, zip, bzip2 or xz)", "", fitsArchive,
                                     "Please unpack it first; gzip and zstd open as they are"};

} // namespace ks
