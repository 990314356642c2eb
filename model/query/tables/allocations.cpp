#include "model/query/tables/tables.h"

namespace ks {
namespace {

struct AllocationEntry {
    std::shared_ptr<const MemoryHistory> history;
    const MemoryHistory::Change* change = nullptr;

    MemoryHistory::Allocator allocator() const {
        return change->bytes > 0 ? history->allocatorOf(change->origin) : MemoryHistory::Allocator();
    }
};

std::vector<AllocationEntry> listAllocations(std::vector<MemoryHistory> histories) {
    std::vector<AllocationEntry> entries;
    for (MemoryHistory& history : histories) {
        const auto kept = std::make_shared<const MemoryHistory>(std::move(history));
        for (const MemoryHistory::Change& change : kept->changes) entries.push_back({kept, &change});
    }
    return entries;
}

} // namespace

Relation allocationsTable(std::function<std::vector<MemoryHistory>(const Progress&)> histories, std::optional<int> rank,
                          std::int64_t shiftNs) {
    using Row = const AllocationEntry&;
    const RowsOnDemand<AllocationEntry> rows;
    return {.name = "allocations",
            .help = "A row for each block of memory that is allocated or freed, in order.",
            .prepare = rows.madeBy([histories = std::move(histories)](const Progress& progress) {
                return listAllocations(histories(progress));
            }),
            .fields = {rows.field("rank", "The process of a job.", [rank](Row) { return rank; }),
                       rows.field("device", "Such as 'GPU 0' or 'Host'.",
                                  [](Row row) { return std::string_view(row.history->device); }),
                       rows.field("start_ns", "Nanoseconds from the start.",
                                  [shiftNs](Row row) {
                                      return row.history->hasTimes
                                                 ? rounded(row.change->after.timeNs + static_cast<double>(shiftNs))
                                                 : std::nullopt;
                                  })
                           .indexed(),
                       rows.field("bytes", "Bytes of the block; negative for a free.",
                                  [](Row row) { return rounded(row.change->bytes); }),
                       rows.field("address", "The same for a block's allocation and its free.",
                                  [](Row row) {
                                      return row.change->address != 0 ? std::optional(row.change->address)
                                                                      : std::nullopt;
                                  })
                           .indexed(),
                       rows.field("allocated_bytes", "Bytes of all blocks afterwards.",
                                  [](Row row) { return rounded(row.change->after.allocatedBytes); }),
                       rows.field("reserved_bytes", "Bytes that the allocator holds afterwards.",
                                  [](Row row) { return rounded(row.change->after.reservedBytes); }),
                       rows.field("owner", "The operator or the line that allocated it.",
                                  [](Row row) { return row.allocator().name; }),
                       rows.field("stack", "The frames round that, the innermost first.",
                                  [](Row row) { return row.allocator().stack; })}};
}

} // namespace ks
