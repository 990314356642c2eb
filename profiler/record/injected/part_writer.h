#pragma once

#include "model/io/chrome/chrome_trace_writer.h"
#include "profiler/cuda/cupti_api.h"
#include "profiler/cuda/pm_sampler.h"
#include "profiler/record/injected/awaited_events.h"
#include "profiler/record/injected/call_stacks.h"
#include "profiler/record/injected/polls.h"

#include <atomic>
#include <functional>
#include <map>
#include <set>
#include <unordered_map>

namespace ks {

/// Turns CUPTI's records into one process's part of a trace, in the vocabulary of PyTorch's profiler.
class PartWriter {
public:
    /// Claims a part in `directory`. Throws Error.
    explicit PartWriter(const Path& directory);

    /// The time of CUPTI's clock that is zero in the trace.
    void setOrigin(std::int64_t timeNs) { m_originNs = timeNs; }
    void add(const Cupti& cupti, const CUpti_Activity& record, AwaitedEvents& awaited);
    /// Calls get their stacks from then on.
    void setStacks(CallStacks* stacks) { m_stacks = stacks; }
    /// The samples and the frames that are new.
    void addStacks();
    /// For any thread: calls and work that begin between these two times are left out.
    void pauseAt(std::int64_t timeNs);
    void resumeAt(std::int64_t timeNs);
    /// Once after each resumeAt(), and before any later record.
    void markResuming();
    void addPause(TimeRange pause);
    void addPoll(const Polls::Call& poll);
    /// `arguments` is the inside of a JSON object.
    void addStatus(std::string_view arguments);
    /// Those of a window from `begin` to before `end`.
    void addSamples(int device, const std::vector<std::string>& metrics, const SampleWindow& window, std::size_t begin,
                    std::size_t end);
    void addCounterStatus(int device, std::string_view arguments);
    /// When the last call that was written began.
    std::int64_t lastCallNs() const { return m_lastCallNs; }
    std::function<void(const DeviceRecord&)> onKernel;
    /// Ends the NVTX ranges that are still open.
    void closeRanges(std::int64_t timeNs);
    /// Throws Error.
    void flush();

private:
    bool isInPause(std::int64_t timeNs) const { return timeNs < m_resumedNs && timeNs >= m_pausedNs; }
    struct Range {
        std::string name;
        std::int64_t thread = 0;
        std::optional<std::int64_t> beginNs, endNs;
    };

    void addDeviceWork(const DeviceRecord& record);
    void addCall(const Cupti& cupti, const CUpti_ActivityAPI& call, AwaitedEvents& awaited);
    void addMarker(const CUpti_ActivityMarker2& marker);
    void addAllocation(const CUpti_ActivityMemory3& memory);
    /// With a comma before it; empty for none.
    std::string stackArgument(FrameNumber stack) const;
    int numberOf(std::uint32_t ordinal);
    ChromeTraceWriter::Row streamRow(const DeviceRecord& record);
    std::int64_t correlationOf(std::uint32_t id) const { return m_number << 32 | id; }

    Path m_directory;
    Descriptor m_file, m_framesFile;
    bool m_isSocket = false;
    CallStacks* m_stacks = nullptr;
    std::int64_t m_number = 0;
    std::int64_t m_process;
    std::int64_t m_originNs = 0, m_lastCallNs = 0;
    std::size_t m_unfinished = 0;
    ChromeTraceWriter m_writer;
    std::unordered_map<std::string, std::string> m_demangled;
    std::map<std::uint32_t, int> m_numbers; ///< By CUDA's ordinal.
    std::set<std::uint32_t> m_describedDevices;
    std::set<std::pair<std::uint32_t, std::uint32_t>> m_streams;
    std::unordered_map<std::uint32_t, Range> m_ranges;
    std::map<std::uint32_t, std::int64_t> m_allocatedBytes;
    std::atomic<std::int64_t> m_pausedNs = 0, m_resumedNs = 0, m_unmarkedNs = 0;
};

/// Whether a call into the runtime or the driver starts or awaits work, or allocates. The rest are many, and cost time.
bool isWorthRecording(std::string_view callName);

} // namespace ks
