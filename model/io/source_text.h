#pragma once

#include "model/core/system/files.h"
#include "model/trace/trace.h"

#include <functional>
#include <map>
#include <vector>

namespace ks {

/// A file of a program's source.
struct SourceText {
    std::string hash; ///< Of its bytes.
    std::vector<std::string> lines;

    /// Very long lines are cut short.
    static SourceText of(std::string_view bytes);
    /// Nothing unless it is a regular file that can be read, of at most 16 MB.
    static std::optional<SourceText> read(const Path& path);
};

/// As much of one of a trace's source files as can be trusted.
struct HeldFile {
    std::map<int, std::string> lines; ///< By number.
    std::string whyNotWhole;          ///< A sentence; empty if it is.
    Path onDisk;                      ///< Where it was found on this machine; absolute, or empty.
};

/// Reads a file on another machine, given its path and the hash that it should have.
using RemoteSource = std::function<std::optional<SourceText>(const std::string& file, const std::string& hash)>;

/// From the disk, if the file there or one of its name beside the trace has the recorded hash; else from `remote`, on
/// the same condition; else from the trace.
HeldFile sourceIn(const Trace& trace, const std::string& file, const RemoteSource& remote = {});

} // namespace ks
