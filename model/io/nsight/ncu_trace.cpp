// Nsight Compute's report or CSV, opened as a trace.

#include "model/io/nsight/ncu_trace.h"

#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/io/file_format.h"
#include "model/io/nsight/ncu_csv.h"
#include "model/io/nsight/ncu_report.h"
#include "model/io/source_text.h"
#include "model/trace/assembly/trace_builder.h"
#include "model/trace/code_origin.h"
#include "model/trace/profile_rows.h"

#include <set>

namespace ks {
namespace {

/// The user's files whole, as the report has them, and of other files the lines that the kernels came from.
void addProfiles(CountedLaunches& counted, TraceBuilder& builder) {
    std::map<std::string, std::set<int>> named;
    for (KernelProfile& profile : counted.profiles) {
        for (const auto& [file, lines] : profile.namedLines()) named[file].insert(lines.begin(), lines.end());
        const ProfileRows rows =
            rowsOf(std::move(profile), [&](std::string_view text) { return builder.intern(text); });
        builder.addRow(rows.kernel);
        for (const Stall& stall : rows.stalls) builder.addRow(stall);
    }
    for (const auto& [file, bytes] : counted.files) {
        const SourceText source = SourceText::of(bytes);
        const StringId path = builder.intern(file);
        const bool holdsAll = originOfFile(file) == CodeOrigin::User;
        builder.addRow(SourceFile{path, builder.intern(source.hash)});
        for (int line = 1; line <= std::ssize(source.lines); ++line) {
            if (holdsAll || named[file].contains(line))
                builder.addRow(SourceLine{path, line, builder.intern(source.lines[line - 1])});
        }
    }
}

/// The launches are laid end to end, since Nsight Compute records no start times.
TraceBuilder traceOf(CountedLaunches counted) {
    TraceBuilder builder(Origin{.name = "Nsight Compute", .timesKernelsAlone = true});
    std::set<int> devices;
    std::int64_t timeNs = 0;
    for (const CountedLaunch& launch : counted.launches) {
        if (!launch.durationNs || *launch.durationNs > static_cast<double>(limits::kDurationNs) ||
            timeNs > limits::kDurationNs) {
            builder.addFault(Fault::BadRow);
        } else {
            Json arguments = Json::object();
            for (const Reading& reading : launch.metrics)
                arguments[allMetrics()[reading.metric].argument] = reading.value;
            const TimeRange range{timeNs, timeNs + std::llround(*launch.durationNs)};
            builder.addKernel({builder.track(fmt::format("GPU {}", launch.device), "launches, end to end"), range,
                               launch.name, dumpJson(arguments)},
                              {.device = launch.device, .geometry = launch.geometry, .metrics = launch.metrics});
            if (devices.insert(launch.device).second)
                builder.addDevice({launch.device, counted.deviceName, "", counted.hardware});
            timeNs = range.endNs;
        }
        builder.countRecord();
    }
    if (builder.empty())
        throw Error("this Nsight Compute export has no launch with a duration; collect gpu__time_duration.sum, as its "
                    "default set does");
    addProfiles(counted, builder);
    if (!counted.damage.empty()) builder.addNote({"cut_short", counted.damage});
    return builder;
}

TraceBuilder readNcuTrace(Input& input, const Progress& progress) {
    return traceOf(readNcuCsv(input.text(), progress).value());
}

Fit fitsNcuReport(Input& input) {
    if (isNcuReport(input.head())) return Fit::Strong;
    return fitIf(!input.isDirectory() && input.isNamed("*.ncu-rep *.ncu-repz") &&
                 (input.head().empty() || !input.startsAsJson()));
}

} // namespace

extern constexpr FileFormat kNsightComputeReport{"an Nsight Compute report", "*.ncu-rep *.ncu-repz", fitsNcuReport,
                                                 FileFormat::TraceReader([](Input& input, const Progress& progress) {
                                                     return traceOf(readNcuReport(input, progress));
                                                 })};

extern constexpr FileFormat kNsightComputeCsv{
    "a CSV of Nsight Compute", "*.csv",
    [](Input& input) { return fitIf(!input.startsAsJson() && isNcuCsv(input.textHead())); }, readNcuTrace};

bool isFromNsightCompute(const Path& file) try {
    return std::ranges::any_of(std::array{&kNsightComputeReport, &kNsightComputeCsv}, [&](const FileFormat* format) {
        if (!matchesPatterns(file, format->patterns)) return false;
        Input input(file);
        return format->fit(input) == Fit::Strong;
    });
} catch (const Error&) {
    return false;
}

} // namespace ks
