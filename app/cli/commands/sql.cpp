#include "app/cli/support/inputs.h"
#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/core/text/text.h"
#include "model/documents/catalogue_loader.h"
#include "model/io/loading.h"
#include "model/io/outputs.h"
#include "model/report/query_report.h"

namespace ks::cli {
namespace {

struct SqlOptions : TraceOptions {
    std::optional<std::string> query;
    bool showsSchema = false;
    std::string output;
};

Catalogue catalogueFor(const SqlOptions& options) {
    std::vector<Note> notes;
    Catalogue catalogue = [&] {
        StatusLine status;
        return loadCatalogue(options.path, options.assumptions(), notes,
                             {.onFraction = [&](double fraction) { status.show("Reading " + options.path, fraction); }},
                             options.cache);
    }();
    for (const Note& note : notes) printError("note: " + printable(note.message));
    return catalogue;
}

ExitCode run(const SqlOptions& options) {
    if (!options.query && !options.showsSchema && options.output.empty())
        throw Error("expected a query, --schema or -o");
    if (!options.output.empty()) {
        OutputGuard guard;
        guard.protect(filesBehind(options.path));
        claimOutput(guard, options.output, OutputKind::Tables);
    }
    QuerySession session(catalogueFor(options));
    const Progress progress{stopOnInterrupt()};
    if (options.showsSchema) printReport(schemaReport(session.catalogue()), options.medium());
    if (options.query) {
        const auto result = std::make_shared<const QueryResult>(session.run(*options.query, options.top, progress));
        printReport(queryReport(result, options.medium()), options.medium());
        if (options.csv && result->isTruncated) printError("note: there are more rows than --limit");
    }
    if (options.output.empty()) return kDone;
    saveCatalogue(session.catalogue(), options.output, progress);
    printError(fmt::format("wrote {}: {}", options.output, counted(session.catalogue().relations.size(), "table")));
    return kDone;
}

} // namespace

Action defineSql(CLI::App& command) {
    const auto options = std::make_shared<SqlOptions>();
    addInput(command, "FILE", options->path, "A trace, a directory of ranks, a run or a memory snapshot")->required();
    command.add_option("QUERY", options->query, "One query in SQLite's dialect");
    command.add_flag("--schema", options->showsSchema, "List the file's tables, with each column and its unit")
        ->excludes("QUERY");
    command.add_flag("--json", options->json, "Print one JSON document");
    command.add_flag("--csv", options->csv, "Print CSV")->excludes("--json");
    command.add_option("--limit", options->top, "Only the first rows")->check(positive(true));
    command.add_option("-o,--output", options->output, "Save all its tables as an SQLite file");
    options->addAssumptionOptionsTo(command);
    return [options](ColumnCache& cache) {
        options->cache = &cache;
        return run(*options);
    };
}

} // namespace ks::cli
