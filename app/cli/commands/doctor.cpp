#include "app/cli/command.h"
#include "app/cli/support/terminal.h"
#include "profiler/process/checkup.h"

namespace ks::cli {
namespace {

Report checkupReport(const std::vector<MachineCheck>& checks) {
    Report report;
    for (const MachineCheck& check : checks) {
        report.addSentence(fmt::format("{:<4}{:<16}{}", check.works ? "ok" : "NO", check.name, check.found));
        if (check.works) continue;
        report.addSentence(fmt::format("{:20}Needed for {}.", "", check.neededFor));
        report.addSentence(fmt::format("{:20}{}", "", check.remedy));
    }
    const std::vector<Column<MachineCheck>> columns = {
        {inJson("name"), &MachineCheck::name},
        {inJson("needed_for"), &MachineCheck::neededFor},
        {inJson("works"), &MachineCheck::works},
        {inJson("found"), &MachineCheck::found},
        {inJson("remedy"), [](const MachineCheck& check) { return Cell::textOrUnknown(check.remedy); }}};
    report.addRows({checks, columns}).named("checks").only(kJson);
    return report;
}

} // namespace

Action defineDoctor(CLI::App& command) {
    struct Options {
        std::string python = "python3", launcher;
        bool json = false;
    };
    const auto options = std::make_shared<Options>();
    command.add_option("--python", options->python, "The Python that runs your program; python3 by default");
    addLauncherOption(command, options->launcher);
    command.add_flag("--json", options->json, "Print one JSON document");
    return [options](ColumnCache&) {
        printReport(checkupReport(checkMachine(launcherFrom(options->launcher), options->python)),
                    options->json ? kJson : kText);
        return kDone;
    };
}

} // namespace ks::cli
