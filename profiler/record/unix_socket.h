#pragma once

#include "model/core/system/files.h"

#include <sys/socket.h>

namespace ks {

/// Throws Error.
Descriptor listenAt(const Path& path);
/// Not open if nobody listens there. A send on it gives up after ten seconds.
Descriptor connectTo(const Path& path);
/// False, with errno set, if not all of it could be sent. It raises no signal.
bool sendAll(const Descriptor& socket, std::string_view bytes);

} // namespace ks
