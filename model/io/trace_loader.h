#pragma once

#include "model/io/chrome/chrome_trace_reader.h"
#include "model/trace/trace.h"

namespace ks {

/// Opens a trace of any supported format, told by content. Throws an Error that names the file, or Cancelled.
std::shared_ptr<const Trace> loadTrace(const Path& path, const Progress& progress = {});

/// The same from a stream; `name` stands for it in messages.
std::shared_ptr<const Trace> loadTrace(std::unique_ptr<ByteSource> source, const std::string& name,
                                       const CategoryRules& rules, const Progress& progress = {},
                                       std::size_t chunkBytes = kTraceChunkBytes);

} // namespace ks
