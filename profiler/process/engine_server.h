#pragma once

namespace ks {

/// Serves the engine's protocol on standard input and output, until the input closes or the device faults.
[[noreturn]] void serveEngine();

} // namespace ks
