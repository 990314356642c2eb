#pragma once

#include "model/core/text/json_document.h"
#include "model/workload/workload.h"

namespace ks {

// The parts of a workload file that `kernelscope export` writes.

ExportedProgram readExportedProgram(const JsonNode& node);
/// The config lists that a kernel's "binaries" make up. The unnamed one holds them all.
std::vector<ConfigList> readPrebuiltLists(const JsonNode& binaries);
TensorMapLayout readTensorMap(const JsonNode& node);
/// A scalar written in hexadecimal.
std::uint64_t readBits(const JsonNode& node);

} // namespace ks
