#include "app/cli/support/trace_options.h"

#include "app/cli/support/inputs.h"
#include "app/cli/support/terminal.h"
#include "model/core/text/text.h"
#include "model/documents/attachment_loader.h"
#include "model/documents/groundwork_cache.h"
#include "model/documents/job_loader.h"
#include "model/io/loading.h"
#include "model/io/registry.h"
#include "model/trace/processes.h"

namespace ks::cli {

void TraceOptions::addTo(CLI::App& command) {
    addInput(command, "TRACE", path, "A trace (" + filePatterns({FileKind::Trace}) + "); plain, gzip or zstd")
        ->required();
    command.add_flag("--json", json, "Print one JSON document");
    addAnalysisOptionsTo(command);
}

void TraceOptions::addAnalysisOptionsTo(CLI::App& command) {
    addPhaseOptionTo(command);
    command.add_option("--step", step, "Only this step, by its name or number");
    command.add_option("--device", device, "Only this device, by its id");
    addAssumptionOptionsTo(command);
}

void TraceOptions::addAssumptionOptionsTo(CLI::App& command) {
    addStepRuleOptionTo(command);
    command.add_option("--wall-ms", wallMs, "A step's time without the profiler")->check(positive());
    addInput(command, "--with", attachments,
             "Attach an exported workload, a run, the trace of a graph's capture, Inductor's -k output, or a report "
             "or CSV of ncu; may be repeated")
        ->allow_extra_args(false);
    command
        .add_option("--peak-tflops", peaks.tflops,
                    "The device's peak for 16-bit matrix products, instead of devices.json's")
        ->check(positive());
    command.add_option("--peaks-of", peaks.deviceName,
                       "Take the peaks of this device in devices.json, whatever the trace calls its own");
    command.add_option("--peak-gbps", peaks.gbps, "The device's peak bandwidth, instead of devices.json's")
        ->check(positive());
}

void TraceOptions::addStepOptionsTo(CLI::App& command) {
    addStepRuleOptionTo(command);
    addPhaseOptionTo(command);
}

void TraceOptions::addStepRuleOptionTo(CLI::App& command) {
    command.add_option("--steps", steps,
                       "What a step is: auto, markers, candidate:N as `steps` lists them, kernel:REGEX for the kernel "
                       "that begins it, or a REGEX for host ranges");
}

void TraceOptions::addPhaseOptionTo(CLI::App& command) {
    command.add_option("--phase", phase, "Only the steps of this kind")
        ->check(CLI::IsMember(std::vector<std::string>(std::begin(kPhases), std::end(kPhases))));
}

std::optional<Phase> TraceOptions::chosenPhase() const {
    return phase.empty() ? std::nullopt
                         : std::optional(static_cast<Phase>(std::ranges::find(kPhases, phase) - kPhases));
}

bool TraceOptions::isJob() const {
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) return kindOf(path) != FileKind::Trace;
    if (needsOneTrace() || csv) return false;
    StepRule::parse(steps); // A bad one fails before a long load.
    return !ranksIn(*load()).empty();
}

Interpretation TraceOptions::interpretPhase() const {
    Assumptions assumed = assumptions();
    assumed.steps.mainPhase = chosenPhase();
    Interpretation meaning = interpretWithCache(cache, load(), std::move(assumed));
    filterFor(meaning); // Refuses a phase that it lacks.
    return meaning;
}

void TraceOptions::addTableOptionsTo(CLI::App& command) {
    addTo(command);
    command.add_flag("--csv", csv, "Print CSV")->excludes("--json");
    command.add_option("--filter", pattern, "Only names in which this regular expression is found");
    command.add_option("--top", top, "Only the first rows")->check(positive());
}

std::shared_ptr<const Trace> TraceOptions::load() const {
    const Pattern checkedBeforeALongLoad(pattern);
    StatusLine status;
    if (!loaded || loaded->source != path)
        loaded =
            loadTrace(path, {.onFraction = [&](double fraction) { status.show("Reading " + path, fraction); }}, cache);
    return loaded;
}

JobAnalysis TraceOptions::loadRanks(const Changes& changes) const {
    if (loaded) return jobOf(*loaded, assumptions(), {}, {chosenPhase(), changes});
    StatusLine status;
    return loadJob(path, assumptions(),
                   {.onFraction = [&](double fraction) { status.show("Reading " + path, fraction); }},
                   {chosenPhase(), changes}, cache);
}

Interpretation TraceOptions::interpret() const {
    Assumptions assumed = assumptions(); // A bad attachment fails before a long load.
    return interpretWithCache(cache, load(), std::move(assumed));
}

Assumptions TraceOptions::assumptions() const {
    Assumptions assumed{.steps = StepRule::parse(steps),
                        .peaks = peaks,
                        .unprofiledNs = wallMs ? std::optional(*wallMs * 1e6) : std::nullopt};
    for (const std::string& file : attachments) attachFile(file, assumed.attachments);
    return assumed;
}

void TraceOptions::show(const Report& report, const Trace& trace) const {
    printReport(report, medium());
    if (csv) printNotesAside(trace);
}

void printNotesAside(const Trace& trace) {
    for (const Note& note : trace.notes) printError("note: " + printable(note.message));
}

Filter TraceOptions::filterFor(const Interpretation& meaning) const {
    const Trace& trace = meaning.trace();
    Filter filter{.name = Pattern(pattern), .phase = chosenPhase()};
    if (filter.phase && std::ranges::count(meaning.loop().phases, *filter.phase) == 0)
        throw Error("{}: has no {} steps; most of its time is in '{}'", path, phase, nameOf(meaning.mainPhase()));
    if (!step.empty()) {
        const auto found =
            std::ranges::find_if(meaning.steps(), [&](const Step& other) { return isNamed(other.name, step); });
        if (found == meaning.steps().end())
            throw Error("{}: has no step '{}'; its first is '{}'", path, step, meaning.steps().front().name);
        filter.step = found - meaning.steps().begin();
    }
    if (device) {
        const auto found = std::ranges::find(trace.devices, *device, &Device::id);
        if (found == trace.devices.end()) throw Error("{}: has no events on device {}", path, *device);
        filter.device = found - trace.devices.begin();
    }
    return filter;
}

} // namespace ks::cli
