#pragma once

#include "model/core/error.h"
#include "model/kernel/kernel_profile.h"
#include "model/run/run.h"
#include "model/trace/events.h"
#include "model/workload/workload.h"

#include <cstdlib>
#include <functional>
#include <span>

namespace ks {

struct DeviceInfo {
    std::string backend;
    int index = 0;
    std::string name;
    std::string uuid;
    std::string architecture;
    std::string driver;
    std::string compiler;   ///< Filled in once the device is open.
    std::string timing;     ///< Likewise: cupti, events or clock.
    std::string timingNote; ///< Why CUPTI is not in use, when it was wanted.
    std::uint64_t memoryBytes = 0;
    std::uint64_t cacheBytes = 0;
    DeviceLimits limits;

    /// 90 for sm_90; nothing for a CPU.
    std::optional<int> capability() const {
        if (!architecture.starts_with("sm_")) return std::nullopt;
        return static_cast<int>(std::strtol(architecture.c_str() + std::size("sm"), nullptr, 10));
    }
};

/// What may taint a measurement. Read only; Kernelscope changes no device setting.
struct Health {
    std::optional<int> clockMhz;
    std::vector<std::string> throttleReasons;
    int otherProcesses = 0;
};

/// Self-contained: the source includes its own headers by the flat names given here.
struct CompileJob {
    std::string source;
    std::vector<std::pair<std::string, std::string>> headers;
    std::vector<std::string> options;
    std::vector<std::string> entries;
    bool isBinary = false; ///< `source` is already compiled.
};

/// A config that cannot run. The device is still sound.
class Rejection : public Error {
public:
    Rejection(const char* configStatus, const std::string& message) : Error("{}", message), status(configStatus) {}
    const char* status;
};

/// A kernel faulted. The process can do no more work on the device.
class DeviceFault : public DeviceError {
public:
    using DeviceError::DeviceError;
};

using Address = std::uint64_t;

struct Region {
    Address address = 0;
    std::size_t bytes = 0;
};

/// A pass over memory that is made only for what it leaves in the cache.
struct Touch {
    static constexpr std::size_t kLineBytes = 128; ///< The region may be widened to whole lines.
    Region region;
    bool writes = false;
    bool keepsContents = true;
};

/// A loaded kernel. It lives as long as its back end.
struct Function {
    void* handle = nullptr;
    std::string name;
    std::optional<std::vector<std::size_t>> parameterSizes;
    std::optional<int> registers, spills, staticSharedBytes;
    int maxThreads = INT32_MAX;
};

/// What a TMA descriptor describes. Extents and strides are in elements, the outermost first.
struct TensorMapRequest {
    Address address = 0;
    std::vector<std::int64_t> shape, strides;
    std::size_t elementBytes = 0;
    TensorMapLayout layout;
    bool padsWithNan = false;
};

/// Opaque, and passed by value.
struct alignas(128) TensorMap {
    std::array<std::byte, 128> bytes;
};

struct Launch {
    const Function* function = nullptr;
    std::array<std::int64_t, 3> grid{1, 1, 1}, block{1, 1, 1};
    std::int64_t sharedBytes = 0;
    std::vector<std::uint64_t> arguments;        ///< Each in the low bytes of its slot.
    std::map<std::size_t, TensorMap> tensorMaps; ///< By position; each stands in for that argument.
};

struct GemmCall {
    DataType type = DataType::Bf16;
    Address a = 0, b = 0, c = 0;
    int m = 0, n = 0, k = 0;
};

/// One kernel, copy or memset as it ran.
struct Activity {
    std::string name;
    Role role = Role::Kernel;
    TimeRange onDevice;
    TimeRange onHost; ///< The call that started it.
    Geometry geometry;
    std::int64_t bytes = -1;
};

/// All that one timed piece of work did; nothing when any of its records was lost.
using Sample = std::optional<std::vector<Activity>>;

/// Compiles, allocates, launches and times on one device. Everything else is the engine's.
/// Any call may throw DeviceFault, since a kernel's fault shows at whichever call comes next.
class Backend {
public:
    virtual ~Backend() = default;

    virtual const DeviceInfo& device() const = 0;
    virtual Health health() { return {}; }

    /// Thread-safe. Throws Rejection with the compiler's message.
    virtual std::string compile(const CompileJob& job) = 0;
    virtual std::string_view binaryExtension() const = 0;
    /// Throws Rejection.
    virtual Function load(const std::string& binary, const std::string& entry) = 0;
    /// Throws Rejection if the device cannot run it. Returns its theoretical occupancy, in percent.
    virtual std::optional<double> admit(const Launch& launch) = 0;
    /// Throws Rejection.
    virtual TensorMap describeTensor(const TensorMapRequest& /*request*/) {
        throw Rejection(status::kResources, "only a GPU takes TMA descriptors");
    }

    /// Aligned to 256 bytes or more. Throws Rejection when memory runs out.
    virtual Address allocate(std::size_t bytes) = 0;
    virtual void release(Region region) noexcept = 0;
    virtual void upload(Address to, const void* from, std::size_t bytes) = 0;
    virtual void download(void* to, Address from, std::size_t bytes) = 0;

    // These are queued in order, and may return before they are done.
    virtual void copy(Address to, Address from, std::size_t bytes) = 0;
    virtual void set(Region region, std::uint8_t byte) = 0;
    virtual void launch(const Launch& launch) = 0;
    /// Throws Rejection where there is no library.
    virtual void gemm(const GemmCall& call) = 0;
    /// Leaves none of `regions` in the device's caches.
    virtual void flushCache(std::span<const Region> regions) = 0;
    /// Goes through all of them side by side, as one kernel does through its arguments.
    virtual void touch(std::span<const Touch> /*touches*/) {}
    virtual void synchronize() = 0;
    /// Tells a profiler that this process runs under, such as Nsight Compute, which launches it is to measure.
    virtual void setProfiling(bool /*on*/) {}

    /// Runs `work`, and gives a profile of each of `launches`' kernels. Where the hardware cannot be sampled, `problem`
    /// says why, and they have only what the binaries tell.
    virtual std::vector<KernelProfile> sampleStalls(const std::vector<Launch>& /*launches*/,
                                                    const std::function<void()>& /*work*/, std::string& problem) {
        problem = "only a GPU has stalls to sample";
        return {};
    }

    /// For each of `count` samples calls `before`, untimed, then `work`; waits, and returns what `work` did.
    using Step = std::function<void(std::size_t sample)>;
    virtual std::vector<Sample> record(std::size_t count, const Step& before, const Step& work) = 0;
};

} // namespace ks
