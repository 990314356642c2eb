#include "tests/support/trace_fingerprint.h"

#include "model/io/chrome/event_decoder.h"
#include "model/io/trace_loader.h"
#include "model/report/render/table_writer.h"
#include "model/report/tables/trace_tables.h"

namespace ks::testing {

std::shared_ptr<const Trace> traceFrom(std::string bytes, std::size_t chunkBytes) {
    static const CategoryRules rules = CategoryRules::load();
    return loadTrace(memorySource(std::move(bytes)), "test.json", rules, {}, chunkBytes);
}

std::string analysisFingerprint(const Trace& trace) {
    const Summary summary = summarise(trace, {});
    std::string text = fmt::format("busy {} wall {} flows {}\n", summary.busyNs, summary.wallNs, trace.flows.size());
    text += tableAsCsv({summary.categories, categoryColumns()}) + tableAsCsv({summary.steps, stepColumns()});
    text += tableAsCsv({rankKernels(trace, {}, RateBasis::of(trace, {1000})), kernelColumns({})});
    text += tableAsCsv({rankSlices(trace, {}), sliceColumns()});
    for (const Note& note : trace.notes) text += fmt::format("{} {}\n", note.kind, note.count);
    return text;
}

std::string fileFingerprint(const Trace& trace) {
    std::string text = analysisFingerprint(trace);
    for (const Note& note : trace.notes) text += note.message + '\n';
    for (EventId id = 0; id < trace.events.size(); ++id) {
        for (const auto& [key, value] : flattenArguments(trace.arguments.json(id)))
            text += fmt::format("{} {}={}\n", id, key, value);
    }
    return text;
}

} // namespace ks::testing
