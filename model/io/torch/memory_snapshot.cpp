// What torch.cuda.memory._dump_snapshot() writes.

#include "model/core/limits.h"
#include "model/core/system/decompression.h"
#include "model/core/text/text.h"
#include "model/io/file_format.h"
#include "model/io/torch/pickle.h"
#include "model/io/torch/segment_history.h"
#include "model/trace/memory_history.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace ks {
namespace {

using Id = Pickle::Id;
using MemoryChange = MemoryHistory::Change;

/// The state when the snapshot was taken.
struct FinalState {
    double reservedBytes = 0;
    std::map<std::uint64_t, MemoryChange> blocks;
    SegmentHistory segments;
};

class SnapshotReader : public std::enable_shared_from_this<SnapshotReader> {
public:
    SnapshotReader(std::string bytes, const Progress& progress)
        : m_pickle(std::move(bytes), progress), m_progress{progress.stop} {}

    std::vector<MemoryHistory> read() {
        const Id root = m_pickle.root();
        // The oldest snapshots are just the list of segments.
        for (const Id segment : m_pickle.items(root).empty() ? list(root, "segments") : m_pickle.items(root))
            addSegment(segment);
        const std::span<const Id> traces = list(root, "device_traces");
        for (std::size_t device = 0; device < traces.size(); ++device) {
            if (!m_pickle.items(traces[device]).empty()) m_final.try_emplace(device);
        }
        std::vector<MemoryHistory> histories;
        histories.reserve(m_final.size());
        for (auto& [device, state] : m_final)
            histories.push_back(historyOf(
                device, state, device < traces.size() ? m_pickle.items(traces[device]) : std::span<const Id>()));
        if (histories.empty())
            throw Error("not a PyTorch memory snapshot, or an empty one: it has no segments and no device_traces");
        return histories;
    }

private:
    std::span<const Id> list(Id node, std::string_view key) const { return m_pickle.items(m_pickle.member(node, key)); }
    double number(Id node, std::string_view key) const {
        return std::clamp(m_pickle.number(m_pickle.member(node, key)), 0.0, 9e18);
    }
    std::string_view text(Id node, std::string_view key) const { return m_pickle.text(m_pickle.member(node, key)); }

    /// A small file can list one shared list many times over.
    void countVisit() {
        m_progress.checkCancelAt(++m_visits);
        if (m_visits > m_mostVisits) throw Error("has too many entries for the memory limit");
    }

    void addSegment(Id segment) {
        if (m_pickle.member(segment, "total_size") == Pickle::kNone) return;
        FinalState& state = m_final[static_cast<std::size_t>(number(segment, "device"))];
        state.reservedBytes += number(segment, "total_size");
        auto address = static_cast<std::uint64_t>(number(segment, "address"));
        state.segments.last[address] = address + static_cast<std::uint64_t>(number(segment, "total_size"));
        for (const Id block : list(segment, "blocks")) {
            countVisit();
            const double requested = number(block, "requested_size"); // The history has these, not the rounded sizes.
            if (text(block, "state") == "active_allocated")
                state.blocks[address] = {{}, address, requested > 0 ? requested : number(block, "size"), block};
            address += static_cast<std::uint64_t>(number(block, "size"));
        }
    }

    /// The history is a window onto the run, so what was live at its start is found by undoing it from the end.
    MemoryHistory historyOf(std::size_t device, FinalState& state, std::span<const Id> history) {
        std::vector<MemoryChange> recorded;
        const auto isRequest = [&](Id entry) { return text(entry, "action") == "free_requested"; };
        // A free is requested and then completed, and the recording may have skipped either.
        const std::string_view freeing = std::ranges::any_of(history, isRequest) ? "free_requested" : "free_completed";
        for (const Id entry : history | std::views::reverse) {
            countVisit();
            const std::string_view action = text(entry, "action");
            const double size = number(entry, "size");
            MemoryChange change{{number(entry, "time_us") * 1e3, 0, state.reservedBytes},
                                static_cast<std::uint64_t>(number(entry, "addr")),
                                0,
                                entry};
            if (action == "alloc") {
                change.bytes = size;
                state.blocks.erase(change.address);
            } else if (action == freeing || action == "free") {
                change.bytes = -size;
                state.blocks[change.address] = {{}, change.address, size, entry};
            } else if (action.starts_with("segment_")) {
                const bool reserves = action == "segment_alloc" || action == "segment_map";
                state.reservedBytes += reserves ? -size : size;
                state.segments.latestFirst.push_back({recorded.size(),
                                                      {change.address, static_cast<std::uint64_t>(size)},
                                                      reserves,
                                                      action.ends_with("map")});
            } else {
                continue;
            }
            recorded.push_back(change);
        }
        const double startNs = recorded.empty() ? 0 : recorded.back().after.timeNs;
        std::vector<MemoryChange> changes;
        for (const auto& entry : state.blocks)
            changes.emplace_back(entry.second).after = {startNs, 0, state.reservedBytes};
        const std::size_t earlier = changes.size();
        changes.insert(changes.end(), recorded.rbegin(), recorded.rend());
        if (changes.empty()) changes.push_back({{0, 0, state.reservedBytes}});
        double allocatedBytes = 0;
        for (std::size_t i = 0; i < changes.size(); ++i) {
            changes[i].after.allocatedBytes = allocatedBytes += changes[i].bytes;
            changes[i].after.timeNs = startNs > 0 ? std::max(0.0, changes[i].after.timeNs - startNs)
                                                  : static_cast<double>(i - std::min(i, earlier));
        }
        const std::size_t last = changes.size() - 1;
        return {fmt::format("GPU {}", device), startNs > 0, std::move(changes),
                [self = shared_from_this()](std::size_t origin) { return self->ownerOf(static_cast<Id>(origin)); },
                [segments = std::move(state.segments), last](std::size_t change) {
                    return segments.before(last - change);
                }};
    }

    /// Named by its innermost Python frame outside PyTorch. C++ frames only show the allocator at work.
    MemoryHistory::Allocator ownerOf(Id entry) const {
        constexpr std::size_t kMostFrames = 200;
        MemoryHistory::Allocator owner;
        std::string innermost, innermostOperator;
        for (const Id frame : list(entry, "frames") | std::views::take(kMostFrames)) {
            const std::string file = std::string(text(frame, "filename").substr(0, 400)),
                              function = std::string(text(frame, "name").substr(0, 200));
            if (innermostOperator.empty() && function.starts_with("torch::autograd::generated::"))
                innermostOperator = function.substr(28, function.find("::apply") - 28);
            if (!file.ends_with(".py") && !file.starts_with('<')) continue;
            const std::string line =
                fmt::format("{}:{:.0f} {}", Path(file).filename().string(), number(frame, "line"), function);
            owner.stack += fmt::format("{}:{:.0f} {}\n", file, number(frame, "line"), function);
            if (innermost.empty()) innermost = line;
            if (owner.name.empty() && !contains(file, "/torch/"))
                owner.name = line == innermost ? line : fmt::format("{} → {}", line, innermost);
        }
        if (owner.name.empty())
            owner.name = !innermost.empty()           ? innermost
                         : !innermostOperator.empty() ? innermostOperator
                                                      : "(no Python stack was recorded)";
        if (owner.stack.empty()) owner.stack = innermostOperator;
        return owner;
    }

    Pickle m_pickle;
    Progress m_progress;
    std::map<std::size_t, FinalState> m_final;
    std::size_t m_visits = 0;
    const std::size_t m_mostVisits = limits::memoryBytes() / (4 * sizeof(MemoryChange));
};

Fit fitsPickle(Input& input) {
    const std::string_view head = input.head();
    return fitIf(head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5);
}

std::vector<MemoryHistory> readSnapshot(Input& input, const Progress& progress) {
    return std::make_shared<SnapshotReader>(input.bytes().readAll(limits::memoryBytes() / 2), progress)->read();
}

} // namespace

extern constexpr FileFormat kMemorySnapshot{"a pickle, such as PyTorch's memory snapshots are", "*.pickle *.pkl",
                                            fitsPickle, readSnapshot};

} // namespace ks
