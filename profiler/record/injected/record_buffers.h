#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

namespace ks {

/// The buffers that go round between CUPTI and the writer. The writer may be without a core for long, so it never holds
/// the lock that the program's threads take.
class RecordBuffers {
public:
    /// CUPTI withholds a buffer until all its work has run, so this, about a hundred launches, is what a kill loses.
    static constexpr std::size_t kBytes = 1 << 15;

    struct Filled {
        std::uint8_t* data = nullptr;
        std::size_t size = 0;
        std::int64_t passedOnNs = 0;
    };

    // For the program's threads, inside its calls.
    /// Null where too many are unwritten; CUPTI then drops records, and counts them.
    std::uint8_t* lend();
    void receive(std::uint8_t* data, std::size_t size);

    // For the recorder's own thread.
    /// Passes the filled ones on to the writer, and takes back those that it has written.
    void exchange();
    /// How long the oldest has waited for the writer.
    std::int64_t backlogNs();

    // For the writer.
    /// Whether a quarter of a gigabyte has been waiting at once.
    bool wasSwamped() const { return m_count * kBytes >= std::size_t{1} << 28; }
    std::optional<Filled> takeNext();
    void giveBack(std::uint8_t* data);

private:
    std::mutex m_programsMutex; // For the next three.
    std::vector<std::uint8_t*> m_free;
    std::vector<Filled> m_filled;
    std::atomic<std::size_t> m_count = 0;

    std::mutex m_writersMutex; // For the next two.
    std::deque<Filled> m_unwritten;
    std::vector<std::uint8_t*> m_written;
};

} // namespace ks
