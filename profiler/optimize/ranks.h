#pragma once

// What `optimize` and kernelscope_export/session.py say to each other, as lines of JSON over a Unix socket.
//
// A process connects at its first Triton launch, sends its "python" and its "rank", and holds. It names each new
// "kernel", and each that is "captured" in a graph. Every order has a "do" and a "serial", which its answer repeats.
//   run            Go on. With "until", a count of launches for some kernels, hold again once those are reached: just
//                  before a launch of "anchor" that begins a step of "launches" of them. With "or_capture", also
//                  before a capture, once each has been launched. The answer has the anchor's "launches" so far, and
//                  the collectives' "timeout_s".
//   export         Put the exporter's hooks in, with these "settings".
//   finish_export  Take them out.
//   rest           Wait for the GPU, and answer with that "gpu" and the "free_bytes" that another process could have.
//   use            Switch to these "winners".
//   pair           From here on, alternate between the winners and the program's own configs, in turns of "steps".
//   times          Stop that, and answer with the mean step of the "own" and the "tuned" turns, and whether the GPU
//                  was mostly "throttled". A program that ends sends them unasked.

#include "model/core/system/files.h"
#include "model/core/text/json.h"

#include <functional>
#include <list>
#include <set>

namespace ks {

constexpr const char* kSessionVariable = "KERNELSCOPE_SESSION";

/// The processes of one run of a program that launch Triton kernels. Destroying this lets them go on alone.
class Ranks {
public:
    /// Each gets `opening` as it connects. Throws Error.
    Ranks(const Path& socket, Json opening);

    /// Reads what has come, and does not wait.
    void listen();
    void order(const Json& order);
    /// Only to the lowest rank.
    void orderFirst(Json order);

    std::size_t size() const { return m_ranks.size(); }
    std::size_t mostAtOnce() const { return m_mostAtOnce; }
    /// To the last order, the lowest rank's first.
    std::vector<Json> answers() const;

    std::function<void(const std::string& python)> onPython;
    std::set<std::string> kernels, captured;
    Json times; ///< The last that any sent.

private:
    struct Rank {
        Descriptor socket;
        std::string unread;
        int number = 0;
        Json answer;
    };
    /// False once it has hung up.
    bool read(Rank& rank);
    void note(Rank& rank, const Json& message);
    void send(const Rank& rank, Json order) const;

    Descriptor m_listener;
    Json m_opening;
    std::list<Rank> m_ranks; ///< By their numbers.
    std::size_t m_serial = 0, m_mostAtOnce = 0;
};

} // namespace ks
