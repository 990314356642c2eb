#pragma once

#include <cstdint>
#include <string>

namespace ks {

/// What a thread is doing. Where a stack shows several, the later here is the one that counts.
enum class HostActivity : std::uint8_t {
    OwnWork,
    // By its state.
    Sleeping,
    MovingData,
    // By its calls into CUDA.
    Allocating,
    Capturing,
    // By its frames.
    Communicating,
    Importing,
    Logging,
    Loading,
    Checkpointing,
    Compiling,
    // By its state, whatever its frames.
    AwaitingGil,
    HoldingGil, ///< As that, where the stack goes on to a line of the user's on the thread that holds it.
    AwaitingCore,
    Collecting
};

/// What a frame of a known library shows.
HostActivity activityOfFrame(std::string_view file, std::string_view function);
/// By one of the states in stack_samples.h.
HostActivity activityOfState(std::string_view state);

/// Whether it is the call that runs a backward pass, on another thread.
bool runsBackward(std::string_view file);
/// Whether nvcc wrote it. Its caller then bears the kernel's own name and line, and is no line of the host's.
bool isLaunchStub(std::string_view function);
/// "Attention" for "Attention.forward"; empty for any other function.
std::string_view moduleOfFunction(std::string_view function);
/// As PyTorch's profiler names a call of a module of that class.
std::string labelOfModule(std::string_view module);

} // namespace ks
