#pragma once

#include "model/trace/host_activity.h"

namespace ks {

struct ActivityWords {
    const char* kind;  ///< Of its finding.
    const char* label; ///< "Collection".
    const char* doing; ///< "collects garbage", after a line's place.
};

inline const ActivityWords& wordsFor(HostActivity activity) {
    static constexpr ActivityWords kWords[] = {{"host_bound", "Pause", "works on the host"},
                                               {"sleeping", "Sleep", "sleeps or waits"},
                                               {"input_output", "I/O", "waits for a file, a pipe or the network"},
                                               {"allocation", "Allocation", "allocates or frees memory through CUDA"},
                                               {"graph_capture", "Capture", "captures a graph"},
                                               {"host_communication", "Communication", "waits for other ranks"},
                                               {"importing", "Import", "imports a module"},
                                               {"logging", "Logging", "does logging"},
                                               {"data_loading", "Loading", "runs the data loader"},
                                               {"checkpoint", "Checkpoint", "saves a checkpoint"},
                                               {"recompilation", "Compilation", "compiles"},
                                               {"gil", "GIL", "waits for the GIL"},
                                               {"gil", "GIL", "holds the GIL on another thread"},
                                               {"no_core", "No core", "waits for a core"},
                                               {"garbage_collection", "Collection", "collects garbage"}};
    static_assert(sizeof kWords / sizeof *kWords == static_cast<unsigned>(HostActivity::Collecting) + 1);
    return kWords[static_cast<unsigned>(activity)];
}

} // namespace ks
