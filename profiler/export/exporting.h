#pragma once

#include "model/core/json_document.h"
#include "model/workload/workload.h"
#include "profiler/record/recording.h"

#include <map>
#include <memory>

namespace ks {

struct ExportRequest {
    std::vector<std::string> command;
    Path directory;
    std::vector<Path> configFiles;
    std::map<std::string, std::string> references; ///< By kernel: the eager function to check it against.
    double mostGb = 4;
    bool memorySnapshot = false;
    bool listsOtherKernels = true; ///< Needs CUPTI, which a script's own profiler may want for itself.
};

/// Prepares a directory for the Python exporter, and makes a workload of what that leaves there.
/// An earlier export in the destination is replaced only once the new one is whole.
class Export {
public:
    /// Throws Error.
    explicit Export(ExportRequest request);
    /// What the user's command must be run with.
    std::vector<std::string> environment() const;

    struct Result {
        std::shared_ptr<const Workload> workload;
        std::vector<std::string> problems;
    };
    /// Once the command has ended. Throws Error if nothing was exported.
    Result finish();

private:
    Json otherKernels(const Json& workload) const;

    ExportRequest m_request;
    TemporaryDirectory m_staging;
    std::vector<std::string> m_recording;
};

/// The configs of a file for `export --configs`, each as {"list", "config"}. Throws Error.
Json readExtraConfigs(const Path& path);

} // namespace ks
