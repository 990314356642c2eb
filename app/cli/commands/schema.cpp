#include "app/cli/command.h"
#include "app/cli/support/terminal.h"
#include "model/core/system/locations.h"
#include "model/core/text/text.h"

#include <set>

namespace ks::cli {

Action defineSchema(CLI::App& command) {
    const auto name = std::make_shared<std::string>();
    command.add_option("COMMAND", *name, "A command that has --json")->required();
    return [name](ColumnCache&) {
        const Path directory = resourceDirectory() / "schemas";
        std::set<std::string> known;
        for (const auto& entry : std::filesystem::directory_iterator(directory)) known.insert(entry.path().stem());
        const std::string wanted = *name == "tune" ? "bench" : *name;
        if (!known.contains(wanted))
            throw Error("'{}' prints no JSON; these do: {}, tune", *name, joined({known.begin(), known.end()}, ", "));
        print(readFile(directory / (wanted + ".json")));
        return kDone;
    };
}

} // namespace ks::cli
