#pragma once

#include "model/io/file_format.h"

#include <initializer_list>
#include <span>

namespace ks {

std::span<const FileFormat* const> allFormats();

/// The format that suits the input best, or null. One of the `expected` kind is given the benefit of the doubt.
const FileFormat* identify(Input& input, std::optional<FileKind> expected = std::nullopt);

/// The same, but throws an Error that says what the input is, unless that is of the `expected` kind.
const FileFormat& require(Input& input, FileKind expected);

/// Anything unknown or unreadable counts as a trace, whose loading explains the failure. So does a pipe, which can be
/// read only once. A directory of runs is a run.
FileKind kindOf(const Path& path);

/// "*.json *.csv": the usual names of these kinds of file.
std::string filePatterns(std::initializer_list<FileKind> kinds);

} // namespace ks
