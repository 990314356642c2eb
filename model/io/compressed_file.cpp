#include "model/io/compressed_file.h"

#include "model/core/error.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <vector>

namespace ks {

std::string zstdFrameOf(std::string_view bytes) {
    std::string frame(ZSTD_compressBound(bytes.size()), '\0');
    const std::size_t size = ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 1);
    if (ZSTD_isError(size) != 0) throw Error("cannot compress the file: {}", ZSTD_getErrorName(size));
    frame.resize(size);
    return frame;
}

std::string bytesOfZstdFrame(std::string_view frame, std::size_t mostBytes) {
    std::string bytes(mostBytes, '\0');
    const std::size_t size = ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size());
    if (ZSTD_isError(size) != 0) throw Error("it was damaged on the way: {}", ZSTD_getErrorName(size));
    bytes.resize(size);
    return bytes;
}

struct CompressedFile::Gzip {
    isal_zstream stream{};
    std::vector<std::uint8_t> workspace = std::vector<std::uint8_t>(ISAL_DEF_LVL1_DEFAULT);
    std::string output = std::string(1 << 18, '\0');
};

CompressedFile::CompressedFile(const Path& path) : m_file(path), m_isZstd(path.extension() == ".zst") {
    if (path.extension() != ".gz") return;
    m_gzip = std::make_unique<Gzip>();
    isal_zstream& stream = m_gzip->stream;
    isal_deflate_init(&stream);
    stream.gzip_flag = IGZIP_GZIP;
    stream.level = 1;
    stream.level_buf = m_gzip->workspace.data();
    stream.level_buf_size = m_gzip->workspace.size();
}

CompressedFile::~CompressedFile() = default;

void CompressedFile::deflate(std::string_view bytes, bool isLast) {
    isal_zstream& stream = m_gzip->stream;
    stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
    stream.avail_in = bytes.size();
    stream.end_of_stream = isLast ? 1 : 0;
    do {
        stream.next_out = reinterpret_cast<std::uint8_t*>(m_gzip->output.data());
        stream.avail_out = m_gzip->output.size();
        if (isal_deflate(&stream) != COMP_OK) throw Error("cannot compress the file");
        m_file.write({m_gzip->output.data(), m_gzip->output.size() - stream.avail_out});
    } while (isLast ? stream.internal_state.state != ZSTATE_END : stream.avail_in > 0);
}

void CompressedFile::write(std::string_view bytes) {
    if (m_gzip) return deflate(bytes, false);
    if (!m_isZstd) return m_file.write(bytes);
    m_file.write(zstdFrameOf(bytes));
}

void CompressedFile::commit() {
    if (m_gzip) deflate({}, true);
    m_file.commit(Durability::SurvivesKill);
}

} // namespace ks
