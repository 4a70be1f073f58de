// Libraries that are opened at run time, so that a program starts on a machine without them. None is ever closed.
#pragma once

#include <string>

namespace stan_math_like::detail {

class shared_library {
 public:
  /// With `global`, libraries that are opened later see its symbols.
  explicit shared_library(const char* name, bool global = false);
  /// Stands for all that were loaded after ours, as by LD_PRELOAD.
  static shared_library preloaded();
  static bool is_loaded(const char* name);

  /// Null if the symbol or the library is missing, and `last_error` then says why.
  void* find(const char* symbol) const;
  static std::string last_error();

 private:
  shared_library() = default;

  void* handle_ = nullptr;
};

/// The executable or the shared library that holds this code. Empty if that is not known.
std::string own_binary();
/// A path that opens that file: for an executable, whatever has become of its name.
std::string file_of_own_code();
/// A model that is a mere link to the runner has its program in a file of the link's name, with this ending.
inline constexpr const char* program_file_ending = ".program";

}  // namespace stan_math_like::detail
