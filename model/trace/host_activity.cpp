#include "model/trace/host_activity.h"

#include "model/core/text/pattern.h"
#include "model/core/text/text.h"
#include "model/trace/tables/stack_samples.h"

namespace ks {

HostActivity activityOfFrame(std::string_view file, std::string_view function) {
    struct Rule {
        HostActivity activity;
        Pattern files, functions;
    };
    using enum HostActivity;
    const auto inPackage = [](const std::string& paths) { return Pattern("(^|-packages/)(" + paths + ')'); };
    static const Rule rules[] = {
        {Compiling,
         inPackage(R"(torch/_dynamo/convert_frame|torch/_inductor/compile_fx|triton/compiler/|jax/_src/compiler|)"
                   R"(jax/_src/interpreters/mlir|cupy/cuda/compiler|numba(_cuda/numba/cuda)?/(core/|cuda/)?compiler)"),
         {}},
        {Compiling, inPackage("jax/_src/"), Pattern(R"(^trace_to_jaxpr|\.compile$|^lower_sharding_computation$)")},
        {Compiling, inPackage("triton/runtime/autotuner|torch/_inductor/runtime/"), Pattern("_bench$|autotune_to_one")},
        {Compiling, inPackage("numba(_cuda)?/.*dispatcher|triton/runtime/jit|torch/utils/cpp_extension"),
         Pattern("compile(_for_args)?$")},
        {Capturing, inPackage("torch/cuda/graphs"), Pattern("__enter__$|__exit__$|capture_|^make_graphed_callables$")},
        {Checkpointing, inPackage("torch/serialization|safetensors/|numpy/lib/|joblib/|flax/"),
         Pattern("^(save|savez|savez_compressed|save_file|save_model|dump|to_bytes)$")},
        {Checkpointing, inPackage("orbax/|torch/distributed/checkpoint/"), {}},
        {Checkpointing, Pattern("-packages/"), Pattern(R"((^|\.)_?(save_checkpoint|save_pretrained|save_state)$)")},
        {Loading,
         inPackage(R"(torch/utils/data/|datasets/|webdataset/|grain/|torch_geometric/loader/|nvidia/dali/)"),
         {}},
        {Logging,
         inPackage(R"(torch/utils/tensorboard/|tensorboardX?/|wandb/|mlflow/|matplotlib/|rich/|loguru/|)"
                   R"((pytorch_)?lightning\w*/(\w+/)?loggers/|torch/_tensor_str)"),
         {}},
        {Logging, inPackage("tqdm/"), Pattern("(refresh|display|write)$")},
        {Logging, Pattern(R"((^|/python[\d.]+/)logging/)"), {}},
        {Importing, Pattern("^<frozen importlib"), {}},
        {Communicating, inPackage("torch/distributed/distributed_c10d|mpi4py/"), {}}};
    if (function == kCollectingGarbage) return Collecting;
    for (const Rule& rule : rules) {
        if (rule.files.foundIn(file) && rule.functions.foundIn(function)) return rule.activity;
    }
    return OwnWork;
}

HostActivity activityOfState(std::string_view state) {
    if (state == kWaitingForCore) return HostActivity::AwaitingCore;
    if (state == kWaitingForGil) return HostActivity::AwaitingGil;
    if (state == kInIo) return HostActivity::MovingData;
    return state == kAsleep ? HostActivity::Sleeping : HostActivity::OwnWork;
}

bool runsBackward(std::string_view file) { return file.ends_with("torch/autograd/__init__.py"); }

bool isLaunchStub(std::string_view function) { return contains(function, "__device_stub_"); }

std::string_view moduleOfFunction(std::string_view function) {
    constexpr std::string_view kEnding = ".forward";
    if (!function.ends_with(kEnding)) return {};
    function.remove_suffix(kEnding.size());
    return function.substr(function.rfind('.') + 1);
}

std::string labelOfModule(std::string_view module) { return "nn.Module: " + std::string(module); }

} // namespace ks
