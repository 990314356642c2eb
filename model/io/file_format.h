#pragma once

#include "model/io/input.h"

#include <memory>
#include <variant>
#include <vector>

namespace ks {

class TraceBuilder;
struct ImportInput;
struct MemoryHistory;
struct Run;
struct Workload;

/// In the order of FileFormat::read's alternatives.
enum class FileKind {
    Trace,
    Run,
    RunDirectory,
    Workload,
    Snapshot, ///< Of a framework's memory.
    Job,      ///< A directory of traces, one for each rank.
    Foreign   ///< Known, and not read.
};

/// How well an input's first bytes suit a format.
enum class Fit {
    No,
    Weak,  ///< Only its syntax or its name does. Reading it will give the best message.
    Fair,  ///< It can be read so, but may be meant otherwise.
    Strong ///< It has the format's own mark.
};

constexpr Fit fitIf(bool suits, Fit fit = Fit::Strong) { return suits ? fit : Fit::No; }

/// One kind of file that Kernelscope knows. Each is defined beside its reader, and listed in registry.cpp.
struct FileFormat {
    using TraceReader = TraceBuilder (*)(Input&, const Progress&);
    using RunReader = Run (*)(const ImportInput&);
    /// Gives the files of a directory, each of which is then read by its own format.
    struct RunLister {
        std::vector<Path> (*list)(const Path&);
    };
    using WorkloadReader = std::shared_ptr<const Workload> (*)(const Path&);
    using SnapshotReader = std::vector<MemoryHistory> (*)(Input&, const Progress&);
    struct RankLister {
        std::vector<Path> (*list)(const Path&);
    };
    using Advice = const char*;

    const char* name;     ///< To follow "this is" or "expected".
    const char* patterns; ///< Of its usual file names, with spaces between.
    Fit (*fit)(Input&);
    std::variant<TraceReader, RunReader, RunLister, WorkloadReader, SnapshotReader, RankLister, Advice> read;

    FileKind kind() const { return static_cast<FileKind>(read.index()); }
};

} // namespace ks
