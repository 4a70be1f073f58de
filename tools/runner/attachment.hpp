// A program as it travels at the end of a built executable or library: its sources and options, and a closing line
// with the format's version, the length and a checksum.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/compiler/compiler.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::runner {

struct attachment {
  /// The program, then what each `#include` read.
  std::vector<compiler::source_file> files;
  /// Without the paths and names that have gone into `files`.
  compiler::options settings;
  /// The OpenCL platform and device that the model uses unless it is told otherwise.
  std::optional<std::pair<int, int>> device;
};

/// The bytes to append.
std::string attached_bytes(const attachment& program);

/// Nothing if the file does not end with one. Throws std::runtime_error if it cannot be read, or if the program is
/// damaged or of another version.
std::optional<attachment> read_attachment(const std::string& path);

}  // namespace stan_math_like::detail::runner
