#include "app/cli/support/foreground.h"
#include "model/core/error.h"
#include "profiler/optimize/winners_module.h"

namespace ks::cli {

Action defineApply(CLI::App& command) {
    const auto directory = std::make_shared<std::string>();
    const auto words = std::make_shared<std::vector<std::string>>();
    command.add_option("DIRECTORY", *directory, "One that `optimize` wrote")->required();
    addUserCommand(command, *words, "python SCRIPT..., after --");
    return [directory, words] {
        const Path module = Path(*directory) / kWinnersFile;
        if (!holdsAnything(module))
            throw Error("{}: has no {}; `kernelscope optimize` writes one", *directory, kWinnersFile);
        if (words->front().ends_with(".py")) words->insert(words->begin(), "python3");
        return endAs(runInForeground(*words, applyingEnvironment(module)));
    };
}

} // namespace ks::cli
