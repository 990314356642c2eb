#pragma once

#include "model/core/error.h"
#include "model/core/text/json_document.h"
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
    /// For `optimize`: only the kernels of these names, each with a recipe for further configs.
    std::optional<std::vector<std::string>> searched;
    Path products; ///< For `optimize`: where the matrix products go.
};

class NothingExported : public Error {
public:
    NothingExported(const std::string& message, std::vector<std::string> complaints)
        : Error("{}", message), problems(std::move(complaints)) {}
    std::vector<std::string> problems; ///< Empty if the command just has no Triton kernel.
};

/// Prepares a directory for the Python exporter, and makes a workload of what that leaves there.
/// An earlier export in the destination is replaced only once the new one is whole.
class Export {
public:
    /// Throws Error.
    explicit Export(ExportRequest request);
    /// What the user's command must be run with.
    std::vector<std::string> environment() const;
    Path partsDirectory() const { return m_staging.path() / "parts"; }
    /// What the Python exporter is started with.
    std::string settings() const;

    struct Result {
        std::shared_ptr<const Workload> workload;
        std::vector<std::string> problems;
    };
    /// Once the command has ended. Throws NothingExported, or another Error.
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
