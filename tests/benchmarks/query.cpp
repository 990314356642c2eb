// Prints, as JSON, the seconds that some queries take on one trace. large_inputs.py judges them.

#include "model/documents/catalogue_loader.h"
#include "model/query/query_session.h"

int main(int argc, char** argv) try {
    using namespace ks;
    if (argc != 2) throw Error("usage: benchmark_query TRACE");
    const Stopwatch opening;
    std::vector<Note> notes;
    QuerySession session(loadCatalogue(argv[1], {}, notes));
    fmt::print(R"({{"opening": {})", opening.seconds());
    for (const auto& [name, query] :
         {std::pair{"by_name", "SELECT name, sum(duration_ns) FROM launches GROUP BY name"},
          {"first_step", "SELECT name, start_ns, duration_ns FROM launches WHERE step = 100"},
          {"second_step", "SELECT name, start_ns, duration_ns FROM launches WHERE step = 200"}}) {
        const Stopwatch running;
        if (session.run(query).rows.empty()) throw Error("no row answers {}", query);
        fmt::print(R"(, "{}": {})", name, running.seconds());
    }
    fmt::print("}}\n");
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
