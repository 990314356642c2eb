#include "model/trace/vocabulary.h"

#include "model/core/text/pattern.h"
#include "model/core/text/text.h"

namespace ks {
namespace {

Kind kindOfCall(std::string_view name) {
    static const Pattern launchesKernel("^(cuda|cu|hip)(Ext)?(Module)?Launch(Cooperative)?Kernel"),
        copies("^(cuda|cu|hip)Memcpy"), polls("(Stream|Event)Query"), callsBack("LaunchHostFunc|StreamAddCallback");
    if (contains(name, "GraphLaunch")) return Kind::LaunchesGraph;
    if (launchesKernel.foundIn(name)) return Kind::LaunchesKernel;
    if (contains(name, "Synchronize"))
        return contains(name, "Stream") || contains(name, "Event") ? Kind::Waits : Kind::WaitsForDevice;
    if (contains(name, "EventRecord")) return Kind::RecordsEvent;
    if (contains(name, "StreamWaitEvent")) return Kind::MakesStreamWait;
    if (contains(name, "ModuleLoad") || contains(name, "GraphInstantiate")) return Kind::LoadsCode;
    if (copies.foundIn(name) && !contains(name, "Async")) return Kind::CopiesAndWaits;
    if (polls.foundIn(name)) return Kind::Polls;
    if (callsBack.foundIn(name)) return Kind::CallsBack;
    if (name == "cudaFree" || name == "hipFree") return Kind::Frees;
    if (contains(name, "BeginCapture")) return Kind::BeginsCapture;
    return contains(name, "EndCapture") ? Kind::EndsCapture : Kind::Plain;
}

Kind kindOfFrame(std::string_view name) {
    static const Pattern framework("^<|(^|/)torch/");
    return name.starts_with("nn.Module: ") ? Kind::Module
           : framework.foundIn(name)       ? Kind::FrameworkFrame
                                           : Kind::Plain;
}

Kind kindOfRange(std::string_view name) {
    static const Pattern compiles(
        R"(\(dynamo_timed\)$|^(entire_frame_compile|backend_compile|XlaCompile|PJRT_Client_Compile)|compile_inner|compile_fx)");
    if (name.starts_with("aten::")) return Kind::Primitive;
    if (compiles.foundIn(name)) return Kind::Compiles;
    if (name.starts_with("autograd::engine")) return Kind::RunsBackward;
    if (name.starts_with("enumerate(DataLoader)") || name.starts_with("enumerate(DataPipe)")) return Kind::LoadsData;
    return name.starts_with("## Call") ? Kind::RunsCompiledGraph : Kind::Plain;
}

/// CUPTI also files under overhead what the program would pay without it: loading code, and a full queue.
Kind kindOfOverhead(std::string_view name) {
    static const Pattern profilers("Buffer (Request|Flush)|^Instrumentation$|^Resource$|^Kernelscope holds");
    return profilers.foundIn(name) ? Kind::ProfilerPause : Kind::Plain;
}

} // namespace

Kind kindOf(Role role, std::string_view name) {
    switch (role) {
    case Role::Overhead: return kindOfOverhead(name);
    case Role::Launch: return kindOfCall(name);
    case Role::Python: return kindOfFrame(name);
    case Role::Annotation:
    case Role::Operator:
    case Role::Slice: return kindOfRange(name);
    default: return Kind::Plain;
    }
}

Vendor vendorOf(std::string_view name) {
    static const Pattern nvidia("NVIDIA|Tesla|GeForce|Quadro|^cu(da)?[A-Z]"), amd("AMD|Radeon|Instinct|^gfx|^hip[A-Z]"),
        huawei("Ascend");
    return nvidia.foundIn(name)   ? Vendor::Nvidia
           : amd.foundIn(name)    ? Vendor::Amd
           : huawei.foundIn(name) ? Vendor::Huawei
                                  : Vendor::Unknown;
}

Framework frameworkOfKernel(std::string_view name) {
    static const Pattern pytorch("at::(native|cuda)|c10d?::|^triton_(poi|red|per|tem|for|spl)_|pytorch_flash"),
        jax("^(loop|input|gemm|wrapped)_.*fusion|^fusion(_\\d+)?$|^gemm_fusion|^wrapped_|xla::|stream_executor::"),
        cupy("^cupyx?_"), numba("cudapy::|^_ZN6cudapy");
    if (pytorch.foundIn(name)) return Framework::PyTorch;
    if (jax.foundIn(name)) return Framework::Jax;
    if (cupy.foundIn(name)) return Framework::CuPy;
    return numba.foundIn(name) ? Framework::Numba : Framework::Unknown;
}

Role roleOfFiledKernel(std::string_view name) {
    static const Pattern copy("^(MEMORY_COPY_|Memcpy ?(Host|Device|[HD]to[HD]))"), set("^Memset( \\(.*)?$");
    if (!name.starts_with('M')) return Role::Kernel;
    if (copy.foundIn(name)) return Role::Memcpy;
    return set.foundIn(name) ? Role::Memset : Role::Kernel;
}

CopyRoute routeOf(std::string_view copyName) {
    static const Pattern route("(H|D)(?:ost|evice|OST|EVICE)?(?:to|To|2|-to-|_TO_)(H|D)");
    const std::vector<std::string> ends = route.captures(copyName);
    if (ends.empty() || (ends[0] == "H" && ends[1] == "H")) return CopyRoute::Unknown;
    return ends[0] == "H" ? CopyRoute::ToDevice : ends[1] == "H" ? CopyRoute::ToHost : CopyRoute::WithinDevice;
}

bool isPageable(std::string_view copyName) { return contains(copyName, "Pageable"); }

std::string compiledGraphId(std::string_view rangeName) {
    static const Pattern hash(R"(^## Call CompiledFxGraph (\w{1,6})\w* ##$)");
    return hash.capture(rangeName);
}

} // namespace ks
