#include "app/cli/support/inputs.h"

#include "app/cli/support/terminal.h"
#include "model/io/watch_files.h"
#include "profiler/process/remote_files.h"

#include <fcntl.h>
#include <sys/file.h>

namespace ks::cli {
namespace {

struct Inputs {
    std::vector<std::string*> single;
    std::vector<std::vector<std::string>*> lists;
    std::string launcher;
};

Inputs& inputsOf(const CLI::App& command) {
    static std::map<const CLI::App*, Inputs> all;
    return all[&command];
}

struct Fetched {
    std::string copy, name;
    std::optional<Descriptor> lock; ///< A watch that runs holds one, so its copy must have one too.
};

Fetched fetchInput(const RemotePlace& place) {
    RemoteFetch fetch(place, {}, launcherFrom({}).onWaiting);
    StatusLine status;
    Fetched fetched{
        fetch.copy({.onFraction = [&](double fraction) { status.show("Fetching " + place.name(), fraction); }}),
        place.name()};
    if (fetch.isRunningWatch()) {
        fetched.lock = Descriptor(open((Path(fetched.copy) / kWatchLockFile).c_str(), O_RDWR | O_CLOEXEC));
        flock(fetched.lock->get(), LOCK_EX);
    }
    return fetched;
}

} // namespace

CLI::Option* addInput(CLI::App& command, const std::string& name, std::string& path, const std::string& help) {
    inputsOf(command).single.push_back(&path);
    return command.add_option(name, path, help);
}

CLI::Option* addInput(CLI::App& command, const std::string& name, std::vector<std::string>& paths,
                      const std::string& help) {
    inputsOf(command).lists.push_back(&paths);
    return command.add_option(name, paths, help);
}

void offerLauncherForInputs(CLI::App& command) {
    Inputs& inputs = inputsOf(command);
    if ((inputs.single.empty() && inputs.lists.empty()) || command.get_option_no_throw("--launcher") != nullptr) return;
    command.add_option("--launcher", inputs.launcher,
                       "Read the files on another machine through this prefix; for plain ssh, write HOST:PATH");
}

ExitCode runWithInputs(const CLI::App& command, const std::function<ExitCode()>& run) {
    const Inputs& inputs = inputsOf(command);
    std::vector<std::string*> paths = inputs.single;
    for (std::vector<std::string>* list : inputs.lists) {
        for (std::string& path : *list) paths.push_back(&path);
    }
    std::map<std::string, Fetched> fetched; // By the argument, so that none is locked twice.
    for (std::string* path : paths) {
        const auto place = inputs.launcher.empty() ? RemotePlace::named(*path) : RemotePlace{inputs.launcher, *path};
        if (!place) continue;
        if (!fetched.contains(*path)) fetched[*path] = fetchInput(*place);
        *path = fetched[*path].copy;
    }
    try {
        return run();
    } catch (const Error& error) {
        for (const auto& [argument, file] : fetched) {
            if (const std::string_view message = error.what(); message.starts_with(file.copy))
                throw Error("{}{}", file.name, message.substr(file.copy.size()));
        }
        throw;
    }
}

} // namespace ks::cli
