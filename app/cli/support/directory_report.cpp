#include "app/cli/support/directory_report.h"

#include "model/documents/tuning_loader.h"
#include "model/io/watch_files.h"
#include "model/report/runs/tuning_report.h"
#include "model/report/watch_report.h"

namespace ks::cli {

std::optional<Report> reportOnOwnDirectory(const Path& path) {
    if (isWatchDirectory(path)) return watchReport(loadWatch(path));
    if (isOptimizeDirectory(path)) return tuningReport(std::make_shared<const TuningResult>(loadTuning(path)));
    return std::nullopt;
}

} // namespace ks::cli
