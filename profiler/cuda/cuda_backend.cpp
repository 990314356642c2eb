#include "profiler/cuda/cuda_backend.h"

#include "model/core/hash.h"
#include "model/core/scope_exit.h"
#include "model/core/text/units.h"
#include "model/run/run.h"
#include "profiler/cuda/backend_stalls.h"
#include "profiler/cuda/cublas_baseline.h"
#include "profiler/cuda/driver.h"
#include "profiler/cuda/nvml_monitor.h"
#include "profiler/cuda/nvrtc_compiler.h"
#include "profiler/cuda/tensor_maps.h"
#include "profiler/cuda/timer.h"

#include <algorithm>
#include <map>

namespace ks {
namespace {

/// Reads 64 bytes a thread. Reading leaves the cache clean; writing would make the next kernel pay for the write-back.
/// It is PTX so that a workload of cubins needs no compiler. The store never happens, but keeps the loads alive.
constexpr const char* kFlushKernel = R"(
.version 7.0
.target sm_60
.address_size 64
.visible .entry kernelscope_flush_cache(.param .u64 buffer) {
    .reg .b32 block, thread, a<4>, b<4>, c<4>, d<4>;
    .reg .b64 address;
    .reg .pred nonzero;
    ld.param.u64 address, [buffer];
    mov.u32 block, %ctaid.x;
    mov.u32 thread, %tid.x;
    mad.wide.u32 address, block, 16384, address;
    mad.wide.u32 address, thread, 16, address;
    ld.volatile.global.v4.u32 {a0, a1, a2, a3}, [address];
    ld.volatile.global.v4.u32 {b0, b1, b2, b3}, [address + 4096];
    ld.volatile.global.v4.u32 {c0, c1, c2, c3}, [address + 8192];
    ld.volatile.global.v4.u32 {d0, d1, d2, d3}, [address + 12288];
    or.b32 a0, a0, b1;
    or.b32 c2, c2, d3;
    or.b32 a0, a0, c2;
    setp.ne.u32 nonzero, a0, 0;
    @nonzero st.global.u32 [address], 0;
    ret;
})";
constexpr std::int64_t kFlushThreads = 256;
constexpr std::int64_t kFlushBlockBytes = 16384;

/// Block (x, y) goes through part y of region x. `regions` has four words for each: begin, end, a part's bytes, and
/// what to do: 0 reads, 1 writes back what it reads, and 2 overwrites.
constexpr const char* kTouchKernel = R"(
.version 7.0
.target sm_60
.address_size 64
.visible .entry kernelscope_touch(.param .align 8 .b8 regions[1024]) {
    .reg .b32 region, part, thread, a<4>;
    .reg .b64 entry, address, end, bytes, action, last;
    .reg .pred done, reads, writes;
    mov.u32 region, %ctaid.x;
    mov.u32 part, %ctaid.y;
    mov.u32 thread, %tid.x;
    mov.u64 entry, regions;
    mad.wide.u32 entry, region, 32, entry;
    ld.param.u64 address, [entry];
    ld.param.u64 end, [entry + 8];
    ld.param.u64 bytes, [entry + 16];
    ld.param.u64 action, [entry + 24];
    cvt.u64.u32 last, part;
    mad.lo.u64 address, last, bytes, address;
    add.u64 last, address, bytes;
    min.u64 end, end, last;
    mad.wide.u32 address, thread, 16, address;
    setp.lt.u64 reads, action, 2;
    setp.ne.u64 writes, action, 0;
    mov.b32 a0, thread;
    mov.b32 a1, thread;
    mov.b32 a2, thread;
    mov.b32 a3, thread;
next:
    setp.ge.u64 done, address, end;
    @done ret;
    @reads ld.volatile.global.v4.u32 {a0, a1, a2, a3}, [address];
    @writes st.volatile.global.v4.u32 [address], {a0, a1, a2, a3};
    add.u64 address, address, 4096;
    bra next;
})";
constexpr std::size_t kTouchRegions = 32;
constexpr std::size_t kTouchWords = 4;
constexpr std::size_t kTouchPartBytes = 4096; ///< Of the largest region: 16 bytes for each thread.

int attributeOf(CUdevice device, CUdevice_attribute attribute) {
    int value = 0;
    Driver::get().check(Driver::get().deviceAttribute(&value, attribute, device), "read the GPU's properties");
    return value;
}

CUdevice deviceAt(int index) {
    const Driver& driver = Driver::get();
    int count = 0;
    driver.deviceCount(&count);
    CUdevice device = 0;
    if (driver.device(&device, index) != CUDA_SUCCESS)
        throw DeviceError("there is no GPU {}; this machine has {}", index, count);
    return device;
}

DeviceInfo describeDevice(int index) {
    const Driver& driver = Driver::get();
    const CUdevice device = deviceAt(index);
    char name[256] = {};
    driver.deviceName(name, sizeof name, device);
    std::size_t memory = 0;
    driver.deviceMemory(&memory, device);
    int version = 0;
    driver.version(&version);
    return {.backend = "cuda",
            .index = index,
            .name = name,
            .uuid = driver.uuidOf(device),
            .architecture = fmt::format("sm_{}{}", attributeOf(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                        attributeOf(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
            .driver = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10),
            .memoryBytes = memory,
            .cacheBytes = static_cast<std::uint64_t>(attributeOf(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
            .limits = {attributeOf(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                       attributeOf(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                       attributeOf(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                       attributeOf(device, CU_DEVICE_ATTRIBUTE_WARP_SIZE)}};
}

class CudaBackend : public Backend {
public:
    CudaBackend(int index, bool useEventTimer, bool samplesStalls)
        : m_device(describeDevice(index)), m_monitor(m_device.uuid) {
        CUcontext context = nullptr;
        m_driver.check(m_driver.retainContext(&context, deviceAt(index)), "open the GPU");
        m_driver.check(m_driver.setContext(context), "open the GPU");
        m_threadsPerMultiprocessor = attributeOf(deviceAt(index), CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
        m_device.compiler = describeNvrtc() + (samplesStalls ? ", with lines" : "");
        if (const std::string version = m_monitor.driverVersion(); !version.empty())
            m_device.driver = fmt::format("{} ({})", version, m_device.driver);
        m_timer = makeEventTimer();
        m_device.timing = "events";
        prepareFlush();
        if (!useEventTimer) tryCupti();
        if (samplesStalls) m_stalls.emplace(context); // Once that is on, CUPTI refuses to begin recording activity.
    }

    const DeviceInfo& device() const final { return m_device; }
    Health health() final { return m_monitor.health(); }
    std::string compile(const CompileJob& job) final {
        CompileJob own = job;
        if (m_stalls) own.options.emplace_back("-lineinfo"); // It changes no instruction.
        return compileCuda(own, m_device.architecture);
    }
    std::string_view binaryExtension() const final { return ".cubin"; }

    Function load(const std::string& binary, const std::string& entry) final {
        CUmodule& module = m_modules[digest(binary)];
        CUfunction handle = nullptr;
        CUresult result = module != nullptr ? CUDA_SUCCESS : m_driver.loadModule(&module, binary.c_str());
        if (result == CUDA_SUCCESS) result = m_driver.function(&handle, module, loweredName(binary, entry).c_str());
        if (result != CUDA_SUCCESS)
            throw Rejection(status::kCompile, fmt::format("cannot load {}: {}", entry, m_driver.describe(result)));
        if (m_stalls) m_stalls->noteFunction(handle, binary, loweredName(binary, entry));
        const auto attribute = [&](CUfunction_attribute which) {
            int value = 0;
            m_driver.check(m_driver.functionAttribute(&value, which, handle), "read a kernel's properties");
            return value;
        };
        Function function{.handle = handle,
                          .name = entry,
                          .registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
                          .spills = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) / 4, // As Triton counts them.
                          .staticSharedBytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                          .maxThreads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)};
        if (m_driver.parameterInfo != nullptr) {
            auto& sizes = function.parameterSizes.emplace();
            for (std::size_t offset = 0, size = 0;
                 m_driver.parameterInfo(handle, sizes.size(), &offset, &size) == CUDA_SUCCESS;)
                sizes.push_back(size);
        }
        return function;
    }

    std::optional<double> admit(const Launch& launch) final {
        const Function& function = *launch.function;
        const auto refuse = [](const std::string& why) { throw Rejection(status::kResources, why); };
        const double threads = static_cast<double>(launch.block[0]) * static_cast<double>(launch.block[1]) *
                               static_cast<double>(launch.block[2]);
        const std::int64_t sharedBytes = launch.sharedBytes + function.staticSharedBytes.value_or(0);
        if (threads > function.maxThreads)
            refuse(fmt::format("needs {} threads in a block; the limit for this kernel is {}", threads,
                               function.maxThreads));
        if (sharedBytes > m_device.limits.maxSharedBytes) {
            refuse(fmt::format("needs {} bytes of shared memory; the device allows {}", sharedBytes,
                               m_device.limits.maxSharedBytes));
        }
        if (launch.grid[0] > INT32_MAX || std::max(launch.grid[1], launch.grid[2]) > UINT16_MAX)
            refuse("its grid is larger than the device allows");
        auto* handle = static_cast<CUfunction>(function.handle);
        int allowed = 0;
        m_driver.functionAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, handle);
        if (launch.sharedBytes > allowed) {
            m_driver.check(m_driver.setFunctionAttribute(handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                         static_cast<int>(launch.sharedBytes)),
                           "give a kernel its shared memory");
        }
        int blocks = 0;
        if (m_driver.activeBlocks(&blocks, handle, static_cast<int>(threads), launch.sharedBytes) != CUDA_SUCCESS)
            return std::nullopt;
        const int warps = (static_cast<int>(threads) + m_device.limits.warpSize - 1) / m_device.limits.warpSize;
        return 100.0 * blocks * warps * m_device.limits.warpSize / m_threadsPerMultiprocessor;
    }

    TensorMap describeTensor(const TensorMapRequest& request) final { return encodeTensorMap(m_driver, request); }

    Address allocate(std::size_t bytes) final {
        CUdeviceptr address = 0;
        const CUresult result = m_driver.allocate(&address, bytes);
        if (result == CUDA_ERROR_OUT_OF_MEMORY)
            throw Rejection(status::kResources,
                            fmt::format("the GPU has no room for {} more", formatBytes(static_cast<double>(bytes))));
        m_driver.check(result, "allocate GPU memory");
        return address;
    }
    void release(Region region) noexcept final { m_driver.release(region.address); }
    void upload(Address to, const void* from, std::size_t bytes) final {
        m_driver.check(m_driver.upload(to, from, bytes), "copy to the GPU");
    }
    void download(void* to, Address from, std::size_t bytes) final {
        m_driver.check(m_driver.download(to, from, bytes), "copy from the GPU");
    }

    void copy(Address to, Address from, std::size_t bytes) final {
        if (bytes == 0) return;
        m_timer->queue(
            [&] {
                return Activity{.name = "Memcpy DtoD (Device -> Device)",
                                .role = Role::Memcpy,
                                .bytes = static_cast<std::int64_t>(bytes)};
            },
            [&] { m_driver.check(m_driver.copy(to, from, bytes, nullptr), "copy on the GPU"); });
    }

    void set(Region region, std::uint8_t byte) final {
        if (region.bytes == 0) return;
        m_timer->queue(
            [&] {
                return Activity{
                    .name = "Memset (Device)", .role = Role::Memset, .bytes = static_cast<std::int64_t>(region.bytes)};
            },
            [&] { m_driver.check(m_driver.set(region.address, byte, region.bytes, nullptr), "set GPU memory"); });
    }

    void launch(const Launch& launch) final {
        const auto describe = [&] {
            Activity activity{.name = launch.function->name};
            std::ranges::copy(launch.grid, activity.geometry.grid.begin());
            std::ranges::copy(launch.block, activity.geometry.block.begin());
            activity.geometry.registers = launch.function->registers.value_or(-1);
            activity.geometry.sharedBytes =
                static_cast<int>(launch.sharedBytes) + launch.function->staticSharedBytes.value_or(0);
            return activity;
        };
        m_timer->queue(describe, [&] {
            m_slots.clear();
            for (const std::uint64_t& argument : launch.arguments)
                m_slots.push_back(const_cast<std::uint64_t*>(&argument));
            for (const auto& [position, map] : launch.tensorMaps) m_slots[position] = const_cast<TensorMap*>(&map);
            const auto& [grid, block] = std::tie(launch.grid, launch.block);
            const CUresult result =
                m_driver.launch(static_cast<CUfunction>(launch.function->handle), grid[0], grid[1], grid[2], block[0],
                                block[1], block[2], launch.sharedBytes, nullptr, m_slots.data(), nullptr);
            if (result == CUDA_SUCCESS) return;
            synchronize(); // Throws if the cause is an earlier kernel's fault.
            throw Rejection(status::kResources, "the driver refused the launch: " + m_driver.describe(result));
        });
    }

    void gemm(const GemmCall& call) final {
        try {
            if (!m_cublas) m_cublas.emplace();
        } catch (const DeviceError& error) {
            throw Rejection(status::kResources, error.what());
        }
        m_timer->queue([] { return Activity{.name = "cuBLAS"}; }, [&] { m_cublas->gemm(call); });
    }

    void flushCache(std::span<const Region> /*regions*/) final { launch(m_flush); }

    void touch(std::span<const Touch> touches) final {
        for (; touches.size() > kTouchRegions; touches = touches.subspan(kTouchRegions))
            touch(touches.first(kTouchRegions));
        if (touches.empty()) return;
        if (m_touchFunction.handle == nullptr) m_touchFunction = load(kTouchKernel, "kernelscope_touch");
        const std::size_t largest =
            std::ranges::max(touches, {}, [](const Touch& one) { return one.region.bytes; }).region.bytes;
        const std::size_t parts = std::min<std::size_t>(largest / kTouchPartBytes + 1, UINT16_MAX);
        // The slots are contiguous, so the driver reads the kernel's one parameter from all of them.
        std::vector<std::uint64_t> words;
        for (const Touch& one : touches) {
            const Address begin = one.region.address / Touch::kLineBytes * Touch::kLineBytes;
            const Address end = one.region.address + one.region.bytes;
            const std::size_t partBytes = ((end - begin) / parts / Touch::kLineBytes + 1) * Touch::kLineBytes;
            const std::uint64_t action = !one.writes ? 0 : one.keepsContents ? 1 : 2;
            words.insert(words.end(), {begin, end, partBytes, action});
        }
        words.resize(kTouchRegions * kTouchWords);
        launch({.function = &m_touchFunction,
                .grid = {std::ssize(touches), static_cast<std::int64_t>(parts), 1},
                .block = {kFlushThreads, 1, 1},
                .arguments = std::move(words)});
    }

    void synchronize() final { m_driver.check(m_driver.synchronize(nullptr), "wait for the GPU"); }

    void setProfiling(bool on) final {
        m_driver.check(on ? m_driver.startProfiler() : m_driver.stopProfiler(), "tell the profiler what to measure");
    }

    std::vector<KernelProfile> sampleStalls(const std::vector<Launch>& launches, const std::function<void()>& work,
                                            std::string& problem) final {
        return m_stalls.value().sample(launches, m_device, work, problem);
    }

    std::vector<Sample> record(std::size_t count, const Step& before, const Step& work) final {
        m_timer->start();
        for (std::size_t i = 0; i < count; ++i) {
            before(i);
            m_timer->attribute(i);
            const ScopeExit endSample([&] { m_timer->attribute(std::nullopt); });
            work(i);
        }
        synchronize();
        return m_timer->finish(count);
    }

private:
    /// Reading twice the size of L2 leaves nothing else in it.
    void prepareFlush() {
        const std::int64_t blocks = 2 * static_cast<std::int64_t>(m_device.cacheBytes) / kFlushBlockBytes + 1;
        const auto bytes = static_cast<std::size_t>(blocks * kFlushBlockBytes);
        try {
            m_flushFunction = load(kFlushKernel, "kernelscope_flush_cache");
            m_flush = {.function = &m_flushFunction,
                       .grid = {blocks, 1, 1},
                       .block = {kFlushThreads, 1, 1},
                       .arguments = {allocate(bytes)}};
        } catch (const Rejection& rejection) {
            throw DeviceError("{}", rejection.what());
        }
        set({m_flush.arguments.front(), bytes}, 0);
    }

    void tryCupti() {
        try {
            m_timer = makeCuptiTimer();
            const auto samples = record(3, [](std::size_t) {}, [&](std::size_t) { launch(m_flush); });
            if (std::ranges::none_of(samples, &Sample::has_value)) throw DeviceError("CUPTI gives no records here");
            m_device.timing = "cupti";
        } catch (const DeviceError& error) {
            m_timer = makeEventTimer();
            m_device.timingNote = error.what();
        }
    }

    const Driver& m_driver = Driver::get();
    DeviceInfo m_device;
    NvmlMonitor m_monitor;
    int m_threadsPerMultiprocessor = 1;
    std::unique_ptr<Timer> m_timer;
    std::optional<BackendStalls> m_stalls;
    std::optional<CublasBaseline> m_cublas;
    std::map<std::string, CUmodule> m_modules; ///< By digest: the kernels of one binary share its __device__ variables.
    Function m_flushFunction, m_touchFunction;
    Launch m_flush;
    std::vector<void*> m_slots;
};

} // namespace

std::vector<DeviceInfo> listCudaDevices() {
    int count = 0;
    Driver::get().deviceCount(&count);
    if (count == 0) throw DeviceError("the NVIDIA driver is installed, but finds no GPU");
    std::vector<DeviceInfo> devices;
    devices.reserve(count);
    for (int index = 0; index < count; ++index) devices.push_back(describeDevice(index));
    return devices;
}

std::unique_ptr<Backend> openCudaBackend(int device, bool useEventTimer, bool samplesStalls) {
    return std::make_unique<CudaBackend>(device, useEventTimer, samplesStalls);
}

} // namespace ks
