#pragma once

#include "model/core/text/json.h"
#include "profiler/process/launcher.h"

namespace ks {

/// One thing that Kernelscope needs of a machine.
struct MachineCheck {
    std::string name;
    std::string neededFor;
    bool works = false;
    std::string found;
    std::string remedy; ///< Empty if it works.
};

/// In an engine's process, which a broken driver may bring down. `python` is the user's program's. Throws DeviceError
/// if the machine cannot be reached.
std::vector<MachineCheck> checkMachine(const Launcher& launcher, const std::string& python);

/// The engine's side of that.
Json serveCheckup(const std::string& python);

} // namespace ks
