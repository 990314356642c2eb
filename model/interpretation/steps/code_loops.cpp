// A loop shows in the stacks even where no two of its passes launch the same kernels: the line that launches most is
// left and entered again once in each pass.

#include "model/interpretation/steps/code_loops.h"

#include "model/trace/stacks.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

/// Launches that follow one another with one frame in their stacks. Those without a stack, as a backward pass's, belong
/// to the visit before them.
struct Visit {
    FrameIndex frame = 0;
    Pass pass;
};

class CodeLoopFinder {
public:
    CodeLoopFinder(const Trace& trace, const LaunchSequence& launches, const Progress& progress)
        : m_launches(launches), m_stacks(trace, progress), m_chains(m_stacks.frames.size()) {
        for (std::size_t i = 0; i < launches.size(); ++i) {
            const FrameIndex frame = m_stacks.of(launches[i].event);
            if (m_stacks.frames[frame].usersLine != 0)
                append(m_inside, {frame, {i, i + 1}});
            else if (!m_inside.empty())
                m_inside.back().pass.end = i + 1;
        }
    }

    std::vector<CodeLoop> find(const Progress& progress) && {
        constexpr std::size_t kFewestPasses = 3, kLeastGrowth = 2;
        std::vector<CodeLoop> loops;
        std::size_t outerVisits = 1;
        for (std::size_t depth = 0; !m_inside.empty(); ++depth) {
            progress.checkCancel();
            const std::vector<Visit> visits = visitsAt(depth);
            const Tallies tallies = tallied(visits);
            const auto& [busiest, tally] =
                *std::ranges::max_element(tallies, {}, [](const auto& entry) { return entry.second.weight; });
            if (busiest == 0 || m_stacks.frames[busiest].module != 0) break;
            const bool repeats = tally.visits >= std::max(kFewestPasses, kLeastGrowth * outerVisits);
            if (repeats && lineOf(busiest).origin != CodeOrigin::Platform)
                loops.push_back(loopRound(busiest, visits, tallies));
            outerVisits = tally.visits;
            std::erase_if(m_inside,
                          [&, kept = busiest](const Visit& one) { return frameAt(depth, one.frame) != kept; });
        }
        return loops;
    }

private:
    struct Tally {
        std::size_t visits = 0;
        double weight = 0;
    };
    using Tallies = std::map<FrameIndex, Tally>;

    static void append(std::vector<Visit>& visits, const Visit& visit) {
        if (!visits.empty() && visits.back().frame == visit.frame && visits.back().pass.end == visit.pass.begin)
            visits.back().pass.end = visit.pass.end;
        else
            visits.push_back(visit);
    }

    const ProgramLine& lineOf(FrameIndex frame) const { return m_stacks.lines[m_stacks.frames[frame].line]; }

    /// 0 where the stack is not so deep.
    FrameIndex frameAt(std::size_t depth, FrameIndex innermost) {
        std::vector<FrameIndex>& chain = m_chains[innermost];
        if (chain.empty()) {
            constexpr std::size_t kDeepest = 256;
            for (FrameIndex frame = innermost; frame != 0 && chain.size() < kDeepest;
                 frame = m_stacks.frames[frame].caller)
                chain.push_back(frame);
        }
        return depth < chain.size() ? chain[chain.size() - 1 - depth] : 0;
    }

    std::vector<Visit> visitsAt(std::size_t depth) {
        std::vector<Visit> visits;
        for (const Visit& visit : m_inside) append(visits, {frameAt(depth, visit.frame), visit.pass});
        return visits;
    }

    Tallies tallied(const std::vector<Visit>& visits) const {
        const Pass all{0, m_launches.size()};
        Tallies tallies;
        for (const Visit& visit : visits) {
            Tally& tally = tallies[visit.frame];
            ++tally.visits;
            tally.weight += m_launches.kernelsIn(visit.pass) / std::max(1.0, m_launches.kernelsIn(all)) +
                            m_launches.gpuNsIn(visit.pass) / std::max(1.0, m_launches.gpuNsIn(all));
        }
        return tallies;
    }

    /// Each visit to `anchor` makes a pass, with the usual lines above it and below it.
    CodeLoop loopRound(FrameIndex anchor, const std::vector<Visit>& visits, const Tallies& tallies) const {
        const ProgramLine& line = lineOf(anchor);
        CodeLoop loop;
        int first = line.number, last = line.number;
        const auto joins = [&](const Visit& visit, const Pass& pass) {
            const ProgramLine& own = lineOf(visit.frame);
            const bool isBefore = visit.pass.end == pass.begin && own.number < line.number;
            const bool isAfter = visit.pass.begin == pass.end && own.number >= line.number;
            const bool isUsual = 2 * tallies.at(visit.frame).visits >= tallies.at(anchor).visits;
            if (visit.frame == anchor || !isUsual || own.file != line.file || !(isBefore || isAfter)) return false;
            first = std::min(first, own.number);
            last = std::max(last, own.number);
            return true;
        };
        for (std::size_t i = 0; i < visits.size(); ++i) {
            if (visits[i].frame != anchor) continue;
            Pass pass = visits[i].pass;
            for (std::size_t before = i; before > 0 && joins(visits[before - 1], pass); --before)
                pass.begin = visits[before - 1].pass.begin;
            for (; i + 1 < visits.size() && joins(visits[i + 1], pass); ++i) pass.end = visits[i + 1].pass.end;
            loop.passes.push_back(pass);
        }
        const std::string file = line.file.substr(line.file.rfind('/') + 1);
        loop.place = first == last ? fmt::format("line {} of {}", first, file)
                                   : fmt::format("lines {} to {} of {}", first, last, file);
        return loop;
    }

    const LaunchSequence& m_launches;
    const Stacks m_stacks;
    std::vector<std::vector<FrameIndex>> m_chains; ///< By frame: its stack, the innermost first.
    std::vector<Visit> m_inside;                   ///< By their innermost frames, those under the frames chosen so far.
};

} // namespace

std::vector<CodeLoop> findCodeLoops(const Trace& trace, const LaunchSequence& launches, const Progress& progress) {
    if (trace.rows<EventStack>().empty()) return {};
    return CodeLoopFinder(trace, launches, progress).find(progress);
}

} // namespace ks
