// Takes the CUDA back end's place in a build made without the toolkit's headers.
#include "profiler/cuda/cuda_backend.h"
#include "profiler/cuda/pm_sampler.h"

namespace ks {
namespace {

[[noreturn]] void refuse() {
    throw DeviceError("this build has no CUDA back end, because the CUDA toolkit was not found when it was built");
}

} // namespace

void requireCounters(const std::vector<std::string>& /*sampled*/, const std::vector<std::string>& /*needed*/) {
    refuse();
}
Path locateCupti() { refuse(); }
Path locateNvrtc() { refuse(); }
std::vector<DeviceInfo> listCudaDevices() { refuse(); }
std::unique_ptr<Backend> openCudaBackend(int /*device*/, bool /*useEventTimer*/, bool /*samplesStalls*/) { refuse(); }
std::string compileCuda(const CompileJob& /*job*/, const std::string& /*architecture*/) { refuse(); }

} // namespace ks
