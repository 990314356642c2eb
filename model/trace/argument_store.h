#pragma once

#include "model/trace/events.h"

#include <functional>
#include <span>
#include <string>

namespace ks {

/// Every event's "args" as JSON text, in compressed blocks: they are most of a file, and are read one at a time.
class ArgumentStore {
public:
    /// `texts` holds one entry for each event from `first` on, each followed by a zero byte.
    void addBlock(EventId first, std::string_view texts);

    /// Takes the blocks of a batch whose event 0 is `first` here.
    void append(const ArgumentStore& batch, EventId first);

    /// Empty for an event with no arguments. Decompresses one block, in well under a millisecond.
    std::string json(EventId event) const;

    /// The same for many events, in ascending order, with each block decompressed once.
    void forEach(std::span<const EventId> events, const std::function<void(EventId, std::string_view)>& visit) const;
    std::size_t memoryBytes() const { return m_bytes.size(); }
    /// Gives `visit` its columns, to store or to replace.
    template <class Visit>
    void forColumns(Visit& visit) {
        visit(m_blocks, m_bytes);
    }
    void reserveFor(double factor) {
        m_bytes.reserve(static_cast<std::size_t>(static_cast<double>(m_bytes.size()) * factor));
    }

private:
    struct Block {
        EventId first;
        std::uint32_t size;
        std::size_t offset;
    };
    Flat<Block> m_blocks;
    Flat<char> m_bytes;
};

} // namespace ks
