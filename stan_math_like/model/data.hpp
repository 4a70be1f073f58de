// Named arrays of numbers, as a data or init file gives them.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stan_math_like::detail {

class data_source {
 public:
  /// No variables at all.
  data_source() = default;
  static data_source from_file(const std::string& path);
  static data_source from_text(std::string_view json);

  bool contains(std::string_view name) const;

  /// Removes a variable and returns its values in the file's order: the last index runs fastest. The parts of a tuple
  /// are named `t.1`, `t.2`; in an array of tuples, each part has the array's dimensions first.
  /// Throws std::invalid_argument, naming the variable and the file, if it is missing, has other dimensions, or
  /// holds something other than integers where `integer` is set.
  std::vector<double> take(std::string_view name, std::span<const std::size_t> dims, bool integer);

 private:
  struct entry {
    std::vector<std::size_t> dims;
    std::vector<double> values;
  };
  std::string origin_;
  std::map<std::string, entry, std::less<>> entries_;
};

}  // namespace stan_math_like::detail
