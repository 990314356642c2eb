#pragma once

// Copies of other machines' files. Each file or directory that was asked for has an entry in the cache, which says
// where it came from, and holds the files under their paths on that machine.

#include "model/core/system/files.h"

namespace ks {

/// A file or a directory on another machine.
struct RemotePlace {
    std::string launcher;
    std::string path; ///< As the user gave it.

    /// HOST:PATH, as scp reads it, for ssh. Nothing for any other name, or for that of a file that is here.
    static std::optional<RemotePlace> named(const std::string& name);
    /// Nothing unless `copy` is what a fetch returned.
    static std::optional<RemotePlace> ofCopy(const Path& copy);

    /// For people.
    std::string name() const;
};

/// The launcher through which a file came, alone or in a directory. Empty for any other file.
std::string launcherOfCopy(const Path& file);

/// Makes its entry, or marks that as used, and returns what stands for the other machine's root. `absolute` is its path
/// there. Throws Error.
Path enterRemoteCopy(const RemotePlace& place, const Path& absolute);
/// No path that another machine names can lead out of `root`.
Path placeOfCopy(const Path& root, const Path& absolute);

/// Removes the copies that were used longest ago, until the rest and `moreBytes` fit the cache's limit. Those of the
/// last few minutes stay, since they may be about to be read.
void makeRoomForRemoteCopy(std::uintmax_t moreBytes);

} // namespace ks
