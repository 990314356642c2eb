#include "model/documents/attachment_loader.h"

#include "model/core/text/text.h"
#include "model/io/loading.h"
#include "model/io/nsight/ncu_csv.h"
#include "model/io/nsight/ncu_report.h"
#include "model/io/registry.h"
#include "model/io/runs/run_import.h"

namespace ks {

void attachFile(const Path& path, Attachments& attachments) {
    Input input = namingFile(path, [&] { return Input(path); });
    const FileFormat* format = namingFile(path, [&] { return identify(input); });
    const FileKind kind = format != nullptr ? format->kind() : FileKind::Foreign;
    if (kind == FileKind::Workload)
        return attachments.workloads.push_back(std::get<FileFormat::WorkloadReader>(format->read)(path));
    if (kind == FileKind::Run || kind == FileKind::RunDirectory) {
        Run run = kind == FileKind::Run ? importRun(input) : importRun(path);
        run.source = path;
        return attachments.runs.push_back(std::make_shared<const Run>(std::move(run)));
    }
    if (kind == FileKind::Trace && !contains(format->name, "Nsight Compute"))
        return attachments.captures.push_back(loadTrace(input));
    namingFile(path, [&] {
        const bool isReport = format != nullptr && contains(format->name, "Nsight Compute report");
        auto counted = isReport ? readNcuReport(input, {}) : readNcuCsv(input.text(), {});
        if (!counted)
            throw Error("expected a workload, a run, the trace of a graph's capture, the output of Inductor's -k, or a "
                        "report or CSV of Nsight Compute");
        counted->source = path.filename();
        attachments.counters.push_back(std::make_shared<const CountedLaunches>(std::move(*counted)));
    });
}

} // namespace ks
