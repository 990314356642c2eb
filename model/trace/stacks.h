#pragma once

#include "model/core/progress.h"
#include "model/trace/code_origin.h"
#include "model/trace/host_activity.h"
#include "model/trace/trace.h"

#include <map>

namespace ks {

/// An index into Stacks::frames, and one into Stacks::lines. 0 is for none.
using FrameIndex = std::uint32_t;
using LineIndex = std::uint32_t;

struct ProgramLine {
    std::string file;
    int number = 0;
    std::string function;
    std::string text; ///< Empty where the trace does not hold it.
    CodeOrigin origin = CodeOrigin::Platform;

    /// "train.py:31".
    std::string place() const;
};

/// A trace's stacks, from its tables of frames and samples or else from its Python calls, with what each tells.
class Stacks {
public:
    /// It stands for its whole stack.
    struct Frame {
        FrameIndex caller = 0;
        LineIndex line = 0;
        LineIndex usersLine = 0;   ///< The innermost outside installed packages.
        LineIndex tellingLine = 0; ///< The innermost outside Python and the frameworks, as in a library's model.
        FrameIndex module = 0;     ///< The innermost that runs an nn.Module.
        FrameIndex entry = 0;      ///< Where its activity begins.
        HostActivity activity = HostActivity::OwnWork;
        bool isOfGilHolder = false;
        bool isInBackward = false;
    };
    struct Sample {
        TimeRange range;
        FrameIndex frame = 0;
        HostActivity activity = HostActivity::OwnWork;
    };

    /// `trace` must outlive it.
    explicit Stacks(const Trace& trace, const Progress& progress = {});
    /// Whether a Stacks would hold anything. It is quick.
    static bool areIn(const Trace& trace);

    /// Of a call or an allocation.
    FrameIndex of(EventId event) const;
    /// For a graph's node, where it was captured.
    FrameIndex of(const GpuEvent& gpu) const;
    const ProgramLine& usersLineOf(FrameIndex frame) const { return lines[frames[frame].usersLine]; }
    /// A loader or a compiler calls back into the user's code. The line that answers for an activity is the one that
    /// began it, unless that only hands over to a library, as `fit()` does.
    FrameIndex answeringFor(FrameIndex frame, HostActivity activity) const;
    /// The class of the innermost nn.Module; empty for none.
    std::string_view moduleOf(FrameIndex frame) const;

    /// The thread whose samples say what the host did before a call: the one that made it, or else the one of its
    /// process that has most. 0 for none.
    TrackId sampledThreadFor(EventId call) const;
    /// Those that overlap a time, in order.
    std::span<const Sample> samplesIn(TrackId thread, TimeRange range) const;

    std::vector<Frame> frames{1};
    std::vector<ProgramLine> lines{1};
    std::map<TrackId, std::vector<Sample>> samples; ///< Only of threads that have stacks in them.
    /// They come from every call and return, so their times are exact; but a line is that of a function's `def`.
    bool areOfCalls = false;

private:
    FrameIndex addFrame(FrameIndex caller, std::string_view file, std::string_view function, int line);
    void readTables();
    void readPythonCalls(TrackId thread, const Progress& progress);
    void findMainThreads();

    const Trace& m_trace;
    std::map<std::tuple<std::string_view, std::string_view, int>, std::pair<LineIndex, HostActivity>> m_places;
    std::unordered_map<std::uint64_t, FrameIndex> m_indices; ///< By a frame's id; or by its caller and its name.
    std::vector<FrameIndex> m_ofEvent;                       ///< For Python calls.
    std::map<StringId, TrackId> m_mainThreads;               ///< By process.
};

} // namespace ks
