#pragma once

#include "model/core/system/files.h"
#include "model/workload/workload.h"

#include <memory>

namespace ks {

constexpr int kWorkloadFormatVersion = 3;
/// A directory that holds one of these is a workload.
constexpr const char* kWorkloadFileNames[] = {"workload.json", "cuda.json", "cpu.json"};

/// The workload files that `name` stands for, by back end. It is a file, a built-in's name, or a directory with
/// workload.json, or with cuda.json and cpu.json. Throws Error.
std::map<std::string, Path> locateWorkload(const std::string& name);

std::vector<std::string> builtInWorkloads();

/// Reads the file and all that it names. A mistake is an Error with its line and what was expected.
std::shared_ptr<const Workload> loadWorkload(const Path& path);

/// The same from files that another process read.
std::shared_ptr<const Workload> loadWorkload(WorkloadFiles files);

/// The workload file, and every file that it names or includes.
std::vector<Path> pathsOf(const WorkloadFiles& files);

} // namespace ks
