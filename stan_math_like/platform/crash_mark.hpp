// A file that tells later runs that a process died while this object lived.
#pragma once

#include <string>
#include <string_view>

namespace stan_math_like::detail {

class crash_mark {
 public:
  /// The file is named after the thread.
  crash_mark(std::string_view folder, std::string_view extension);
  ~crash_mark();
  crash_mark(const crash_mark&) = delete;
  crash_mark& operator=(const crash_mark&) = delete;

  static bool is_abandoned(const std::string& mark);

 private:
  std::string path_;
  int file_;
};

}  // namespace stan_math_like::detail
