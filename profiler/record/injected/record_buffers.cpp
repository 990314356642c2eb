#include "profiler/record/injected/record_buffers.h"

#include "model/core/progress.h"

#include <cstdlib>

namespace ks {

std::uint8_t* RecordBuffers::lend() {
    constexpr std::size_t kMostBuffers = 16384; // Half a gigabyte of the program's memory.
    const std::lock_guard lock(m_programsMutex);
    if (!m_free.empty()) {
        std::uint8_t* data = m_free.back();
        m_free.pop_back();
        return data;
    }
    if (m_count == kMostBuffers) return nullptr;
    ++m_count;
    return static_cast<std::uint8_t*>(std::aligned_alloc(8, kBytes));
}

void RecordBuffers::receive(std::uint8_t* data, std::size_t size) {
    const std::lock_guard lock(m_programsMutex);
    if (data != nullptr) m_filled.push_back({.data = data, .size = size});
}

void RecordBuffers::exchange() {
    const std::scoped_lock writers(m_writersMutex); // First, since this one can be long in coming.
    const std::scoped_lock programs(m_programsMutex);
    for (Filled& buffer : m_filled) {
        buffer.passedOnNs = steadyNowNs();
        m_unwritten.push_back(buffer);
    }
    m_filled.clear();
    m_free.insert(m_free.end(), m_written.begin(), m_written.end());
    m_written.clear();
}

std::int64_t RecordBuffers::backlogNs() {
    const std::lock_guard lock(m_writersMutex);
    return m_unwritten.empty() ? 0 : steadyNowNs() - m_unwritten.front().passedOnNs;
}

std::optional<RecordBuffers::Filled> RecordBuffers::takeNext() {
    const std::lock_guard lock(m_writersMutex);
    if (m_unwritten.empty()) return std::nullopt;
    const Filled next = m_unwritten.front();
    m_unwritten.pop_front();
    return next;
}

void RecordBuffers::giveBack(std::uint8_t* data) {
    const std::lock_guard lock(m_writersMutex);
    m_written.push_back(data);
}

} // namespace ks
