#include "profiler/cuda/nvrtc_compiler.h"

#include "model/core/text/text.h"
#include "model/run/run.h"
#include "profiler/cuda/cuda_backend.h"
#include "profiler/cuda/library.h"

#include <cuda.h>
#include <nvrtc.h>

namespace ks {
namespace {

std::string nvrtcFileName() { return fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000); }

struct Nvrtc {
    Library library{nvrtcFileName()};
    KS_IMPORT(version, nvrtcVersion);
    KS_IMPORT(errorString, nvrtcGetErrorString);
    KS_IMPORT(create, nvrtcCreateProgram);
    KS_IMPORT(destroy, nvrtcDestroyProgram);
    KS_IMPORT(addName, nvrtcAddNameExpression);
    KS_IMPORT(lowered, nvrtcGetLoweredName);
    KS_IMPORT(compile, nvrtcCompileProgram);
    KS_IMPORT(logSize, nvrtcGetProgramLogSize);
    KS_IMPORT(log, nvrtcGetProgramLog);
    KS_IMPORT(cubinSize, nvrtcGetCUBINSize);
    KS_IMPORT(cubin, nvrtcGetCUBIN);
};

const Nvrtc& nvrtc() try {
    static const Nvrtc instance;
    return instance;
} catch (const DeviceError& error) {
    throw DeviceError("NVRTC is needed to compile CUDA source ({}); `kernelscope doctor` says how to get it",
                      error.what());
}

/// NVRTC has no standard library, and nearly every kernel wants these.
constexpr const char* kIntegerTypes = R"(#pragma once
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t; typedef unsigned long uint64_t;
typedef long intptr_t; typedef unsigned long uintptr_t;
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t; using ::size_t;
}
)";

/// The toolkit's headers (cuda_bf16.h, mma.h), looked for beside the NVRTC in use first.
std::vector<std::string> includeOptions() {
    std::vector<Path> roots = toolkitRoots();
    roots.insert(roots.begin(), nvrtc().library.directory().parent_path());
    for (const Path& root : roots) {
        std::error_code ignored;
        if (!std::filesystem::exists(root / "include/cuda_fp16.h", ignored)) continue;
        return {"-I" + (root / "include").string(), "-I" + (root / "include/cccl").string()};
    }
    return {};
}

/// Lowered names ride behind the cubin, where ELF readers ignore them, so that one cached file holds all.
std::string nameRecord(const std::string& entry) { return fmt::format("\nkernelscope-symbol {} = ", entry); }

} // namespace

Path locateNvrtc() { return nvrtc().library.directory() / nvrtcFileName(); }

std::string describeNvrtc() try {
    int major = 0, minor = 0;
    nvrtc().version(&major, &minor);
    return fmt::format("NVRTC {}.{}", major, minor);
} catch (const DeviceError&) {
    return "no NVRTC";
}

std::string compileCuda(const CompileJob& job, const std::string& architecture) {
    const Nvrtc& api = nvrtc();
    std::vector<const char*> names{"cstdint", "stdint.h"};
    std::vector<const char*> texts{kIntegerTypes, "#include <cstdint>\n"};
    for (const auto& [name, text] : job.headers) {
        names.push_back(name.c_str());
        texts.push_back(text.c_str());
    }
    nvrtcProgram program = nullptr;
    if (const auto result = api.create(&program, job.source.c_str(), "kernel.cu", static_cast<int>(names.size()),
                                       texts.data(), names.data())) {
        throw DeviceError("NVRTC failed: {}", api.errorString(result));
    }
    const std::unique_ptr<nvrtcProgram, decltype(api.destroy)> owner(&program, api.destroy);
    for (const std::string& entry : job.entries) api.addName(program, entry.c_str());

    std::vector<std::string> options = includeOptions();
    const auto isGiven = [&](std::string_view part) { return contains(joined(job.options, " "), part); };
    if (!isGiven("-arch=") && !isGiven("-architecture=")) options.push_back("-arch=" + architecture);
    if (!isGiven("-std=")) options.emplace_back("-std=c++20");
    options.insert(options.end(), job.options.begin(), job.options.end());
    std::vector<const char*> arguments;
    arguments.reserve(options.size());
    for (const std::string& option : options) arguments.push_back(option.c_str());

    std::size_t size = 0;
    if (const auto result = api.compile(program, static_cast<int>(arguments.size()), arguments.data())) {
        api.logSize(program, &size);
        std::string log(size, '\0');
        api.log(program, log.data());
        std::erase(log, '\0');
        throw Rejection(status::kCompile,
                        log.empty() ? api.errorString(result) : std::string(trimmed(log).substr(0, 4000)));
    }
    api.cubinSize(program, &size);
    if (size == 0)
        throw Rejection(status::kCompile, "NVRTC made no cubin; -arch must name a real architecture, such as sm_90");
    std::string binary(size, '\0');
    api.cubin(program, binary.data());
    for (const std::string& entry : job.entries) {
        const char* symbol = nullptr;
        if (api.lowered(program, entry.c_str(), &symbol) == NVRTC_SUCCESS && symbol != entry)
            binary += nameRecord(entry) + symbol + '\n';
    }
    return binary;
}

std::string loweredName(const std::string& binary, const std::string& entry) {
    const std::size_t record = binary.rfind(nameRecord(entry));
    if (record == std::string::npos) return entry;
    const std::size_t start = record + nameRecord(entry).size();
    return binary.substr(start, binary.find('\n', start) - start);
}

} // namespace ks
