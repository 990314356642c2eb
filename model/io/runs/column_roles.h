#pragma once

#include <map>
#include <optional>
#include <string>

namespace ks {

/// What a column of a table of timings is.
enum class ColumnRole { Kernel, Shape, Parameter, Status, Repeat, Ignored };
constexpr const char* kColumnRoles[] = {"kernel", "shape", "parameter", "status", "repeat", "ignored"};

/// By titles, in any case.
using ColumnRoles = std::map<std::string, ColumnRole>;

// These take a name in lower case and without spaces.
bool namesTime(const std::string& name);
/// Nothing where the name does not tell a parameter, among which the fastest is chosen, from a part of the shape.
std::optional<ColumnRole> roleByName(const std::string& name);

/// "ns|nsec|…", for an expression.
std::string anyTimeUnit();

} // namespace ks
