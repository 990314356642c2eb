#include "model/trace/argument_store.h"

#include "model/core/error.h"

#include <zstd.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace ks {

void ArgumentStore::addBlock(EventId first, std::string_view texts) {
    // A third faster than level 1, for blocks a third larger.
    constexpr int kLevel = -2;
    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    thread_local std::string scratch;
    if (texts.empty()) return;
    scratch.resize(std::max(scratch.size(), ZSTD_compressBound(texts.size())));
    const std::size_t size =
        ZSTD_compressCCtx(context.get(), scratch.data(), scratch.size(), texts.data(), texts.size(), kLevel);
    if (ZSTD_isError(size) != 0) throw Error("cannot store the events' arguments: {}", ZSTD_getErrorName(size));
    m_blocks.push_back({first, static_cast<std::uint32_t>(size), m_bytes.size()});
    appendText(m_bytes, {scratch.data(), size});
}

void ArgumentStore::append(const ArgumentStore& batch, EventId first) {
    for (const Block& block : batch.m_blocks)
        m_blocks.push_back({block.first + first, block.size, block.offset + m_bytes.size()});
    appendText(m_bytes, {batch.m_bytes.data(), batch.m_bytes.size()});
}

std::string ArgumentStore::json(EventId event) const {
    std::string found;
    forEach({&event, 1}, [&](EventId, std::string_view text) { found = text; });
    return found;
}

void ArgumentStore::forEach(std::span<const EventId> events,
                            const std::function<void(EventId, std::string_view)>& visit) const {
    const Block* open = nullptr;
    std::string texts;
    std::size_t begin = 0;
    EventId atBegin = 0;
    for (const EventId event : events) {
        const auto after = std::ranges::upper_bound(m_blocks, event, {}, &Block::first);
        if (after == m_blocks.begin()) continue;
        if (const Block* block = &*(after - 1); std::exchange(open, block) != block) {
            texts.resize(ZSTD_getFrameContentSize(m_bytes.data() + block->offset, block->size));
            ZSTD_decompress(texts.data(), texts.size(), m_bytes.data() + block->offset, block->size);
            begin = 0;
            atBegin = block->first;
        }
        for (; atBegin < event && begin < texts.size(); ++atBegin) begin = texts.find('\0', begin) + 1;
        visit(event, std::string_view(texts).substr(begin, texts.find('\0', begin) - begin));
    }
}

} // namespace ks
