#pragma once

#include "model/columns/table_set.h"
#include "model/trace/tables/allocations.h"
#include "model/trace/tables/event_operands.h"
#include "model/trace/tables/event_readings.h"
#include "model/trace/tables/event_stacks.h"
#include "model/trace/tables/frames.h"
#include "model/trace/tables/kernel_profiles.h"
#include "model/trace/tables/source_files.h"
#include "model/trace/tables/source_lines.h"
#include "model/trace/tables/stack_samples.h"
#include "model/trace/tables/stalls.h"

namespace ks {

/// The tables that stay as a reader filled them. Loading in parallel, the memory limit, the cache, excerpts, a job's
/// ranks and SQL all go by this list. Rows that refer to an event are in the order of their events.
using StatedTables = TableSet<EventOperands, EventReading, Allocation, StackFrame, EventStack, StackSample, SourceFile,
                              SourceLine, ProfiledKernel, Stall>;

} // namespace ks
