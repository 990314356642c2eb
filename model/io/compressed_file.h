#pragma once

#include "model/core/system/files.h"

#include <memory>

namespace ks {

/// Quickly, and not tightly. A stream may hold any number of frames.
std::string zstdFrameOf(std::string_view bytes);
/// Exactly what went into that, even if it was compressed already. Throws Error.
std::string bytesOfZstdFrame(std::string_view frame, std::size_t mostBytes);

/// An AtomicFile that is compressed when its name ends in .gz or .zst. Throws Error.
class CompressedFile {
public:
    explicit CompressedFile(const Path& path);
    CompressedFile(const CompressedFile&) = delete;
    CompressedFile& operator=(const CompressedFile&) = delete;
    ~CompressedFile();
    void write(std::string_view bytes);
    void commit();

private:
    struct Gzip;
    void deflate(std::string_view bytes, bool isLast);

    AtomicFile m_file;
    std::unique_ptr<Gzip> m_gzip;
    bool m_isZstd;
};

} // namespace ks
