#include "model/cache/column_file.h"

#include "model/columns/flat.h"
#include "model/core/hash.h"
#include "model/core/parallel.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace ks {
namespace {

/// "KSCOLS", and the format's version.
constexpr std::uint64_t kMark = 0x4B53434F4C53'0001;
constexpr std::size_t kMostColumns = 60, kAlignment = 64;
/// Hashed apart, so that all cores can check a file.
constexpr std::size_t kPieceBytes = 4 << 20;

struct Header {
    std::uint64_t mark = 0, stamp = 0, hash = 0, count = 0;
    std::array<std::uint64_t, kMostColumns> sizes{};
};

constexpr std::size_t padded(std::size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

std::uint64_t hashOfSizes(const Header& header) {
    return hash64({reinterpret_cast<const char*>(header.sizes.data()), sizeof header.sizes}, header.count);
}

std::vector<std::string_view> piecesOf(std::span<const std::string_view> columns) {
    std::vector<std::string_view> pieces;
    for (const std::string_view column : columns) {
        for (std::size_t first = 0; first < column.size(); first += kPieceBytes)
            pieces.push_back(column.substr(first, kPieceBytes));
    }
    return pieces;
}

/// Its writer holds a lock on it.
Path partialOf(const Path& path) { return path.string() + ".partial"; }

/// The last command's writer may not have finished, and waiting for it beats reading the trace again.
void awaitWriter(const Path& path, const Progress& progress) {
    constexpr int kMostNaps = 400;
    const Descriptor partial(open(partialOf(path).c_str(), O_RDONLY | O_CLOEXEC));
    for (int nap = 0; nap < kMostNaps && partial.get() >= 0 && flock(partial.get(), LOCK_SH | LOCK_NB) != 0; ++nap) {
        progress.report(0);
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
}

/// Null where the system gives no lease. The lease lasts as long as the mapping.
std::shared_ptr<char> mapUnderLease(const Descriptor& file, std::size_t size) {
    // A holder is told of a change by a signal, and this one is ignored.
    if (fcntl(file.get(), F_SETSIG, SIGURG) != 0 || fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0) return nullptr;
    if (lseek(file.get(), 0, SEEK_END) != static_cast<off_t>(size)) return nullptr;
    void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
    if (start == MAP_FAILED) return nullptr;
    return {static_cast<char*>(start), [size](char* block) { munmap(block, size); }};
}

std::shared_ptr<char> roomFor(std::size_t size) {
    return {static_cast<char*>(flat::allocate(size)), [size](char* block) { flat::release(block, size); }};
}

} // namespace

std::size_t fileBytesOf(std::span<const std::string_view> columns) {
    std::size_t bytes = padded(sizeof(Header));
    for (const std::string_view column : columns) bytes += padded(column.size());
    return bytes;
}

std::optional<HeldColumns> readColumnFile(const Path& path, std::uint64_t stamp, Holding holding,
                                          const Progress& progress) {
    awaitWriter(path, progress);
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status = {};
    Header header;
    if (fstat(file.get(), &status) != 0 || status.st_uid != geteuid() ||
        read(file.get(), &header, sizeof header) != sizeof header)
        return std::nullopt;
    if (header.mark != kMark || header.stamp != stamp || header.count > kMostColumns) return std::nullopt;

    const auto size = static_cast<std::size_t>(status.st_size);
    std::shared_ptr<char> block = holding == Holding::Briefly ? mapUnderLease(file, size) : nullptr;
    const bool copies = block == nullptr;
    if (copies) block = roomFor(size);
    HeldColumns held{block};
    std::size_t offset = padded(sizeof header);
    for (const std::uint64_t bytes : std::span(header.sizes).first(header.count)) {
        if (offset > size || bytes > size - offset) return std::nullopt;
        held.columns.emplace_back(block.get() + offset, bytes);
        offset += padded(bytes);
    }

    const std::vector<std::string_view> pieces = piecesOf(held.columns);
    std::atomic<std::uint64_t> hash = hashOfSizes(header);
    parallelFor(pieces.size(), [&](std::size_t index) {
        progress.checkCancel();
        const std::string_view piece = pieces[index];
        const off_t place = piece.data() - block.get();
        if (!copies || pread(file.get(), block.get() + place, piece.size(), place) == std::ssize(piece))
            hash += hash64(piece, index);
    });
    if (hash != header.hash) return std::nullopt;
    futimens(file.get(), nullptr); // It was used just now.
    return held;
}

ColumnFileWriter::ColumnFileWriter(Path path, std::uint64_t stamp, HeldColumns source)
    : m_path(std::move(path)), m_partial(partialOf(m_path)), m_stamp(stamp), m_source(std::move(source)),
      m_pieces(piecesOf(m_source.columns)) {
    if (m_source.columns.size() > kMostColumns) throw std::length_error("a cache entry has too many columns");
}

Descriptor ColumnFileWriter::claim() const {
    Descriptor file(open(m_partial.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) return Descriptor();
    // Between the two, another writer may have finished it, and it is then the entry itself.
    struct stat opened = {}, named = {};
    const bool isPartial =
        fstat(file.get(), &opened) == 0 && stat(m_partial.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
    return isPartial ? std::move(file) : Descriptor();
}

void ColumnFileWriter::write(const Descriptor& claimed) const noexcept {
    if (claimed.get() < 0) return;
    Header header{.mark = kMark, .stamp = m_stamp, .count = m_source.columns.size()};
    std::ranges::transform(m_source.columns, header.sizes.begin(), &std::string_view::size);
    header.hash = hashOfSizes(header);
    const auto append = [&](std::string_view bytes) {
        static constexpr char kZeroes[kAlignment] = {};
        return claimed.writeAll(bytes) && claimed.writeAll({kZeroes, padded(bytes.size()) - bytes.size()});
    };
    bool isWritten = append({reinterpret_cast<const char*>(&header), sizeof header});
    for (std::size_t piece = 0; isWritten && piece < m_pieces.size(); ++piece) {
        isWritten = append(m_pieces[piece]);
        header.hash += hash64(m_pieces[piece], piece);
    }
    // A dead writer may have left more. Were the file emptied first, ext4 would flush all of it when it is closed, and
    // the window's next save of a setting would wait for that.
    isWritten = isWritten && ftruncate(claimed.get(), lseek(claimed.get(), 0, SEEK_CUR)) == 0;
    isWritten = isWritten && pwrite(claimed.get(), &header, sizeof header, 0) == sizeof header;
    if (!isWritten || rename(m_partial.c_str(), m_path.c_str()) != 0) unlink(m_partial.c_str());
}

} // namespace ks
