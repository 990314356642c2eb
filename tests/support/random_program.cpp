#include "tests/support/random_program.h"

#include <fmt/core.h>

#include <random>

namespace ks::testing {
namespace {

enum class Body : std::uint8_t { Training, Accumulation, Inference, Solver, Shrinking, Pipelined, Graph, Count };
enum class Ending : std::uint8_t { None, Synchronise, Readback, Polling, UnseenPolling, Count };
enum class Pause : std::uint8_t { None, EachStep, Recurring, Once, Evaluation, Count };
constexpr const char* kBodies[] = {"training",  "accumulation", "inference", "solver",
                                   "shrinking", "pipelined",    "graph"};
constexpr const char* kEndings[] = {"no wait", "synchronise", "readback", "polling", "unseen polling"};
constexpr const char* kPauses[] = {"no pause", "a pause in each step", "recurring pauses", "one pause", "evaluations"};

class Simulation {
public:
    Simulation(unsigned seed, double speed) : m_random(seed), m_speed(speed) {
        if (m_pause == Pause::Evaluation && m_body > Body::Accumulation) m_pause = Pause::Recurring;
        // A silence that is part wait and part work looks just like one that is all work.
        if (m_ending == Ending::UnseenPolling && m_pause == Pause::EachStep) m_ending = Ending::Polling;
        // Nor can one or two questions be told from an allocator's.
        if (m_ending >= Ending::Polling && m_pause != Pause::EachStep && m_kernelUs < m_hostUs + 20)
            m_ending = Ending::Synchronise;
    }

    RandomProgram run() && {
        // Only a host that outruns the GPU has a long queue when the recording begins.
        const bool runsAhead =
            m_kernelUs > 4 * (m_hostUs + 8) && (m_pause == Pause::None || m_pause == Pause::Evaluation);
        if (m_isCut)
            m_program.occupy(7, between(1000, 20'000) / (runsAhead ? 1 : 1000));
        else
            startUp();
        std::vector<double> endsUs, busyUs;
        for (int step = 0; step < m_steps; ++step) {
            const double beginUs = m_program.hostUs();
            interrupt(step);
            runStep(step);
            end();
            if (m_isMarked) m_program.endStep(step, beginUs);
            endsUs.push_back(m_program.doneUs());
            busyUs.push_back(m_busyUs);
        }
        if (m_isCut && !m_isMarked && m_body <= Body::Inference) launch("embedding_kernel");
        const double loopUs = endsUs.back() - endsUs.front();
        return {.trace = m_program.trace(),
                .description =
                    fmt::format("{}, {}, {}{}{}{}", kBodies[static_cast<int>(m_body)],
                                kEndings[static_cast<int>(m_ending)], kPauses[static_cast<int>(m_pause)],
                                m_isMarked ? ", marked" : "", m_isCut ? ", cut" : "", m_usesThreads ? ", threads" : ""),
                .steps = static_cast<std::size_t>(m_steps),
                .meanStepUs = loopUs / (m_steps - 1),
                .judgedStepUs = (loopUs - m_onceUs) / (m_steps - 1),
                .busyShare = (busyUs.back() - busyUs.front()) / (loopUs - m_onceUs),
                .stepsAreAlike = m_pause != Pause::Recurring};
    }

private:
    double between(double least, double most) {
        return least + (most - least) * static_cast<double>(m_random() % 10'000) / 10'000;
    }
    int among(int least, int most) { return least + static_cast<int>(m_random() % (most - least + 1)); }
    template <class Choice>
    Choice choose() {
        return static_cast<Choice>(m_random() % static_cast<unsigned>(Choice::Count));
    }

    double nextKernelUs(double scale) {
        const double us = scale * m_kernelUs * between(0.9, 1.1) / m_speed;
        m_busyUs += us;
        return us;
    }

    void launch(const std::string& kernel, double scale = 1) {
        m_program.pause(m_hostUs);
        m_program.launch(kernel, nextKernelUs(scale));
    }

    void startUp() {
        for (int i = among(0, 12); i > 0; --i) m_program.copy("Memcpy HtoD (Pageable -> Device)", 30);
        m_program.launch("random_fill", 40);
        m_program.synchronise();
        m_program.hostCall("cuModuleLoadData");
        m_program.pause(between(1000, 500'000));
    }

    void forward() {
        launch("embedding_kernel");
        for (int layer = 0; layer < m_layers; ++layer) {
            for (const char* name : {"layer_norm", "gemm_qkv", "flash_fwd", "gemm_up", "gelu", "gemm_down"})
                launch(name);
        }
        launch("gemm_head");
    }

    void backward() {
        launch("nll_loss_backward");
        for (int layer = 0; layer < m_layers; ++layer) {
            for (const char* name : {"gemm_dx", "gemm_dw", "gelu_backward", "flash_bwd"}) launch(name);
        }
    }

    void train(int passes) {
        for (int pass = 0; pass < passes; ++pass) {
            forward();
            m_program.onThread(m_usesThreads ? 101 : 100, [&] { backward(); });
        }
        launch("fused_adam");
    }

    /// The next input is uploaded on a stream of its own, while the kernels run.
    void runPipelined() {
        m_program.waitForStream(7, 8);
        m_program.onThread(m_usesThreads ? 101 : 100,
                           [&] { m_program.copy("Memcpy HtoD (Pinned -> Device)", m_kernelUs / 4, 8); });
        for (const char* name : {"demosaic", "denoise", "sharpen", "encode"}) launch(name);
    }

    void runStep(int step) {
        switch (m_body) {
        case Body::Training: return train(1);
        case Body::Accumulation: return train(m_layers);
        case Body::Inference: return forward();
        case Body::Pipelined: return runPipelined();
        case Body::Graph:
            m_program.pause(m_hostUs);
            return m_program.replay(
                {{"gemm_a", nextKernelUs(3)}, {"relu", nextKernelUs(1)}, {"gemm_b", nextKernelUs(3)}});
        default: break;
        }
        const double scale = m_body == Body::Shrinking ? 4.0 * (m_steps - step) / m_steps : 1;
        for (const char* name : {"stencil", "dot_partial", "axpy"}) launch(name, scale);
    }

    void end() {
        if (m_ending == Ending::Synchronise) m_program.synchronise();
        if (m_ending == Ending::Readback) m_program.copy("Memcpy DtoH (Device -> Pageable)", 2);
        if (m_ending == Ending::Polling) m_program.poll();
        if (m_ending == Ending::UnseenPolling) m_program.pollUnseen(5);
    }

    void interrupt(int step) {
        const bool recurs = step > 0 && step % m_pauseEvery == 0;
        if (m_pause == Pause::Evaluation && recurs) {
            for (int batch = 0; batch < 3; ++batch) forward();
            m_program.synchronise();
        }
        const bool isOnce = m_pause == Pause::Once && step == m_steps / 2;
        if (!isOnce && m_pause != Pause::EachStep && !(m_pause == Pause::Recurring && recurs)) return;
        const double queuedUntilUs = m_program.doneUs();
        const double us = m_pauseUs * between(0.9, 1.1) * (m_pause == Pause::EachStep ? 1 : 20);
        if (m_namesPauses)
            m_program.range("prepare", [&] { m_program.pause(us); });
        else
            m_program.pause(us);
        if (isOnce) m_onceUs = m_program.doneUs() - queuedUntilUs;
    }

    std::mt19937 m_random;
    const double m_speed;
    Program m_program;
    const Body m_body = choose<Body>();
    Ending m_ending = choose<Ending>();
    Pause m_pause = choose<Pause>();
    const int m_steps = among(16, 30), m_layers = among(3, 5), m_pauseEvery = among(4, 7);
    const bool m_isMarked = among(0, 2) == 0, m_isCut = among(0, 3) == 0, m_usesThreads = among(0, 1) == 0,
               m_namesPauses = among(0, 1) == 0;
    const double m_kernelUs = 8 * std::pow(2, between(0, 4)), m_hostUs = std::pow(2, between(0, 6)),
                 m_pauseUs = 100 * std::pow(2, between(0, 7));
    double m_busyUs = 0, m_onceUs = 0;
};

} // namespace

RandomProgram randomProgram(unsigned seed, double speed) { return Simulation(seed, speed).run(); }

} // namespace ks::testing
