#pragma once

#include "profiler/engine/disk_cache.h"
#include "profiler/engine/engine.h"

namespace ks {

/// The source, headers and options that build `program` for one config.
CompileJob compileJobFor(const Workload& workload, const ProgramSpec& program, const Params& config,
                         const Variables& variables);

/// Compiles each distinct job once, through the disk cache, and keeps what is loaded.
class Binaries {
public:
    explicit Binaries(Backend& backend) : m_backend(backend) {}

    /// On every core.
    void compileAll(const std::vector<CompileJob>& jobs, const EngineEvents& events);

    /// These compile if need be, and throw Rejection.
    const std::string& binary(const CompileJob& job);
    const Function& function(const CompileJob& job, const std::string& entry);

private:
    struct Built {
        std::string binary;
        std::optional<std::string> failure;
        std::map<std::string, Function> functions;
    };

    std::string keyOf(const CompileJob& job) const;
    Built build(const CompileJob& job, const std::string& key);
    Built& built(const CompileJob& job);

    Backend& m_backend;
    DiskCache m_cache{"binaries"};
    std::map<std::string, Built> m_built;
};

} // namespace ks
