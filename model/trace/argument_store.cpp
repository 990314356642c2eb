#include "model/trace/argument_store.h"

#include "model/core/error.h"

#include <zstd.h>

#include <algorithm>
#include <memory>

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
    m_blocks.push_back({first, scratch.substr(0, size)});
    m_bytes += size;
}

void ArgumentStore::append(ArgumentStore&& batch, EventId first) {
    for (Block& block : batch.m_blocks) m_blocks.push_back({block.first + first, std::move(block.compressed)});
    m_bytes += batch.m_bytes;
}

std::string ArgumentStore::json(EventId event) const {
    const auto after = std::ranges::upper_bound(m_blocks, event, {}, &Block::first);
    if (after == m_blocks.begin()) return {};
    const Block& block = *(after - 1);
    std::string texts(ZSTD_getFrameContentSize(block.compressed.data(), block.compressed.size()), '\0');
    ZSTD_decompress(texts.data(), texts.size(), block.compressed.data(), block.compressed.size());
    std::size_t begin = 0;
    for (EventId id = block.first; id < event && begin < texts.size(); ++id) begin = texts.find('\0', begin) + 1;
    return texts.substr(begin, texts.find('\0', begin) - begin);
}

} // namespace ks
