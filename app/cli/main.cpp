#include "app/cli/command.h"
#include "app/cli/support/inputs.h"
#include "app/cli/support/terminal.h"
#include "model/cache/column_cache.h"
#include "model/core/system/abrupt_end.h"
#include "model/core/text/text.h"
#include "profiler/process/engine_server.h"

#include <csignal>

namespace ks::cli {
namespace {

struct Command {
    const char* name;
    const char* purpose;
    const char* example;
    Action (*define)(CLI::App&);
};

constexpr Command kCommands[] = {
    {"summary", "Where the time goes in a trace, or in a directory of ranks", "kernelscope summary trace.json.gz",
     defineSummary},
    {"steps", "The program's loop, its phases and its start-up", "kernelscope steps trace.json.gz", defineSteps},
    {"path", "The chain of work that sets a step's length", "kernelscope path trace.json.gz", definePath},
    {"whatif", "What a change would gain", "kernelscope whatif trace.json.gz --faster category:gemm=2 --no-sync",
     defineWhatIf},
    {"kernels", "A trace's kernels, with their time and bandwidth",
     "kernelscope kernels trace.json.gz --filter gemm --csv", defineKernels},
    {"lines", "Each line of your code, with its GPU time, idle time and waits",
     "kernelscope lines trace.json.gz --top 10", defineLines},
    {"slices", "A trace's host slices, with their self and total time", "kernelscope slices trace.json --top 20",
     defineSlices},
    {"operators", "GPU time by annotation, module, Python line and operator",
     "kernelscope operators trace.json.gz --bottom-up", defineOperators},
    {"memory", "The peak of a device's memory, and what is live then", "kernelscope memory snapshot.pickle",
     defineMemory},
    {"sql", "Ask a trace, a job, a run or a snapshot anything, in SQL",
     "kernelscope sql trace.json.gz 'SELECT * FROM gaps ORDER BY duration_ns DESC LIMIT 10'", defineSql},
    {"report", "Write one self-contained HTML file on a trace, a job, a diff or runs",
     "kernelscope report trace.json.gz -o report.html", defineReport},
    {"cut", "Save a range or a step as a smaller Chrome trace",
     "kernelscope cut trace.json.gz --step 3 -o step.json.gz", defineCut},
    {"diff", "What changed between two traces", "kernelscope diff before.json after.json --fail-above 5", defineDiff},
    {"bench", "Time a workload's kernels, their configs, or all of it", "kernelscope bench suite -k -c -o run.json",
     defineBench},
    {"tune", "Find each kernel's best config", "kernelscope tune gemm --configs new -o new.json", defineTune},
    {"compare", "Put runs side by side", "kernelscope compare old.json new.json", defineCompare},
    {"record", "Trace any CUDA program, unmodified", "kernelscope record -o trace.json.gz -- python train.py",
     defineRecord},
    {"watch", "Follow a long run, and save its rare slow steps", "kernelscope watch -o run -- python train.py",
     defineWatch},
    {"capture", "Ask a running watch for a trace of its next steps", "kernelscope capture run --steps 10",
     defineCapture},
    {"export", "Save the Triton kernels that a script launches as a workload",
     "kernelscope export -o model -- python train.py", defineExport},
    {"optimize", "Find faster configs for a program's Triton kernels, and confirm them in the program",
     "kernelscope optimize -o tuned -- python train.py", defineOptimize},
    {"apply", "Run a program, unedited, with the configs that optimize found",
     "kernelscope apply tuned -- python train.py", defineApply},
    {"devices", "List the devices, with their data-sheet and measured rates", "kernelscope devices", defineDevices},
    {"doctor", "Say what works on this machine, and how to mend what does not", "kernelscope doctor", defineDoctor},
    {"schema", "Print the JSON Schema of a command's --json", "kernelscope schema summary", defineSchema},
    {"init", "Write a workload file for your own kernel", "kernelscope init saxpy.cu", defineInit},
    {"completion", "Print the completion script for a shell", "source <(kernelscope completion bash)",
     defineCompletion},
    {"manual", "Print the manual page", "kernelscope manual | man -l -", defineManual},
    {"engine", "Serve the engine's protocol on standard input and output; other commands start this",
     "kernelscope engine", [](CLI::App&) -> Action { return [](ColumnCache&) -> ExitCode { serveEngine(); }; }},
};

/// CLI11 would split "[a,b]" and drop empty words, so it is shown only the first word of a user's command.
std::vector<std::string> userCommand;

void offerJsonBound(CLI::App& command) {
    if (command.get_option_no_throw("--json") == nullptr) return;
    command
        .add_option_function<std::size_t>("--max-items", boundJson,
                                          "Cut each list in the JSON to this many items, and say what was cut")
        ->check(positive(true))
        ->needs("--json");
}

int run(int argc, char** argv) {
    char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
    constexpr std::string_view kRunners[] = {"record", "watch", "export", "optimize", "apply"};
    if (dashes + 1 < argv + argc && std::ranges::count(kRunners, argv[1]) > 0) {
        userCommand.assign(dashes + 1, argv + argc);
        argc = static_cast<int>(dashes - argv) + 2;
    }
    CLI::App app("Kernelscope: where a GPU program's time goes, and which kernel config wins.", "kernelscope");
    app.set_version_flag("--version", "kernelscope " KERNELSCOPE_VERSION);
    app.require_subcommand(0, 1);
    app.footer("Example:\n  kernelscope summary trace.json.gz\n\n`kernelscope COMMAND --help` has a command's options. "
               "kernelscope-ui is the window.");
    std::map<const CLI::App*, Action> actions;
    for (const Command& command : kCommands) {
        CLI::App* subcommand = app.add_subcommand(command.name, command.purpose);
        subcommand->footer(fmt::format("Example:\n  {}", command.example));
        actions[subcommand] = command.define(*subcommand);
        offerLauncherForInputs(*subcommand);
        offerJsonBound(*subcommand);
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        if (error.get_exit_code() == 0) return app.exit(error);
        throw Error("{}; see --help", error.what());
    }
    if (app.get_subcommands().empty()) throw Error("expected a command; see --help");
    ColumnCache cache(ColumnCache::Owner::Command);
    const CLI::App* chosen = app.get_subcommands().front();
    return runWithInputs(*chosen, [&] { return actions.at(chosen)(cache); });
}

} // namespace

CLI::Validator positive(bool orZero) {
    const auto check = [orZero](const std::string& text) {
        const double value = parseNumber(text).value_or(-1);
        if (value > 0 || (orZero && value == 0)) return std::string();
        return fmt::format("expected a number {}, found {}", orZero ? "of zero or more" : "above zero", text);
    };
    return {check, ""};
}

void addLauncherOption(CLI::App& command, std::string& launcher) {
    command.add_option("--launcher", launcher,
                       "Run on another machine through this prefix, such as 'ssh host' or 'docker exec -i box'");
}

CLI::Option* addUserCommand(CLI::App& command, std::vector<std::string>& words, const std::string& help) {
    command.final_callback([&words] {
        if (!userCommand.empty()) words = userCommand;
    });
    return command.add_option("COMMAND", words, help)->required();
}

} // namespace ks::cli

int main(int argc, char** argv) {
    using namespace ks;
    std::signal(SIGXFSZ, SIG_IGN); // A file size limit is then an error to report, as a full disk is.
    tidyUpOnSignals();
    const auto fail = [](const std::exception& error, cli::ExitCode code) {
        cli::printError(error.what());
        return code;
    };
    try {
        return cli::run(argc, argv);
    } catch (const Cancelled& cancelled) {
        return fail(cancelled, cli::kInterrupted);
    } catch (const DeviceError& error) {
        return fail(error, cli::kDeviceFailed);
    } catch (const Error& error) {
        return fail(error, cli::kBadInput);
    } catch (const std::exception& error) {
        return fail(error, cli::kDeviceFailed);
    }
}
