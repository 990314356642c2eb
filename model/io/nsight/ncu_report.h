#pragma once

#include "model/io/input.h"
#include "model/trace/counted_launches.h"

namespace ks {

bool isNcuReport(std::string_view head);

/// Reads an `.ncu-rep`. Each kernel's profile is of its longest launch. A damaged report gives the launches that are
/// whole, with `damage` set. Throws Error if there are none.
CountedLaunches readNcuReport(Input& input, const Progress& progress);

} // namespace ks
