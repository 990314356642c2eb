#pragma once

#include "model/interpretation/interpretation.h"
#include "model/trace/assembly/trace_builder.h"

#include <functional>
#include <map>

namespace ks::testing {

Tensor tensorOf(Extents extents, ElementType type = ElementType::Bf16);
Operands operandsOf(const std::vector<Tensor>& tensors);

/// Writes the trace that a program would leave on an H100: its host runs ahead, and each stream runs its work in
/// order. Times are microseconds.
class Program {
public:
    static constexpr double kCallUs = 4, kLatencyUs = 1;

    explicit Program(const std::string& deviceName = "NVIDIA H100 80GB HBM3");

    void launch(const std::string& kernel, double us, int stream = 7);
    /// Inside an operator.
    void call(const std::string& operatorName, const Operands& operands, const std::string& kernel, double us);
    /// A copy from pageable memory or to it blocks the host, as the real one does.
    void copy(const std::string& name, double us, int stream = 7);
    /// One call launches them all.
    void replay(const std::vector<std::pair<std::string, double>>& kernels);
    void synchronise(const std::string& callName = "cudaDeviceSynchronize");
    /// The host asks every 10 µs whether all work has ended.
    void poll();
    /// The same, unseen by the profiler; it goes on `lagUs` after that.
    void pollUnseen(double lagUs) { m_hostUs = doneUs() + lagUs; }
    /// `stream` waits for what has been queued on `awaited`, and the trace says so.
    void waitForStream(int stream, int awaited);
    /// Another thread takes over, and the first waits for it.
    void onThread(int thread, const std::function<void()>& body);
    /// A kernel that ends at `endUs`, however early it starts, as a collective does. Its operator says which it is,
    /// unless that has no name.
    void communicate(const std::string& kernel, const Collective& collective, double endUs);
    /// Work that the trace does not show takes a stream, after what is queued there.
    void occupy(int stream, double us) { m_freeUs[stream] = std::max(m_freeUs[stream], m_hostUs) + us; }
    /// The host does something else.
    void pause(double us) { m_hostUs += us; }
    void hostCall(const std::string& name, double us = kCallUs);

    void range(const std::string& name, const std::function<void()>& body);
    void operation(const std::string& name, const Operands& operands, const std::function<void()>& body);
    void steps(int count, const std::function<void()>& body);

    /// When a kernel that was launched now would start.
    double readyUs(int stream = 7) { return std::max(m_freeUs[stream], m_hostUs + kCallUs + kLatencyUs); }
    /// When the host and all that it has queued are done.
    double doneUs() const;
    double hostUs() const { return m_hostUs; }
    /// Marks the time since `beginUs` as a step.
    void endStep(int number, double beginUs);

    /// For what no program does itself, such as counters.
    TraceBuilder& builder() { return m_builder; }
    /// Which of steps() is running, from 0.
    int step() const { return m_step; }

    std::shared_ptr<const Trace> trace();
    Interpretation meaning(Assumptions assumptions = {}) { return Interpretation(trace(), std::move(assumptions)); }

private:
    TraceBuilder::Slice since(double beginUs, const std::string& name) const;
    /// Returns when it ends.
    double enqueue(Role role, const std::string& name, double us, int stream);

    TraceBuilder m_builder{Origin{.name = "Test"}};
    TrackId m_thread = m_builder.track("100", "100");
    double m_hostUs = 1000;
    std::map<int, double> m_freeUs; ///< By stream.
    std::int64_t m_launches = 0;
    int m_step = 0;
};

} // namespace ks::testing
