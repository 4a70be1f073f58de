// Named arrays of numbers, as a data or init file gives them.
//
// A file may hold anything beside what a model declares, so a fault within a variable is kept with it and reported
// only when that variable is taken.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stan_math_like {
namespace detail {

struct lent_array;

/// A variable, or one part of a tuple, as a reader found it.
struct data_entry {
  std::vector<std::size_t> dims;
  /// The values, in pieces of bounded size: a growing array is never copied, so reading needs no spare memory.
  std::vector<std::vector<double>> pieces;
  /// If set, the values are there instead.
  std::shared_ptr<const lent_array> lent;
  bool is_tuple = false;
  /// Why it cannot be used, as the rest of a sentence that starts with its name. Empty if it can.
  std::string fault;
};

using data_entries = std::map<std::string, data_entry, std::less<>>;

/// The place of element `flat` of an array with these dimensions, as `[2, 1]`; empty for a scalar.
std::string element_place(std::span<const std::size_t> dims, std::size_t flat);

}  // namespace detail

class data_source {
 public:
  /// No variables at all.
  data_source() = default;
  /// The same, where messages call what is added `origin`.
  explicit data_source(std::string_view origin) : origin_(origin) {}
  /// NumPy's archive if the name ends in `.npz`; JSON if it ends in `.json` or the text opens with a bracket; else an
  /// R dump.
  static data_source from_file(const std::string& path);
  static data_source from_text(std::string_view json);

  /// Adds or replaces a variable. In `values`, the last index runs fastest.
  void set(const std::string& name, std::vector<std::size_t> dims, std::vector<double> values);
  /// The same with no copy. The memory must last until the variable is taken.
  void lend(const std::string& name, detail::lent_array values);

  bool contains(std::string_view name) const;
  /// The variables that are not empty, with a tuple's parts in its place.
  std::vector<std::string> names() const;

  /// The dimensions that the file gives a variable. Throws as `take` does if it is missing or faulty.
  std::vector<std::size_t> dimensions(std::string_view name) const;

  /// Removes a variable and returns its values in the file's order: the last index runs fastest. The parts of a tuple
  /// are named `t.1`, `t.2`; in an array of tuples, each part has the array's dimensions first.
  /// Throws std::invalid_argument, naming the variable and the file, if it is missing, has other dimensions, or
  /// holds something other than integers where `integer` is set. A variable with no elements may be missing.
  std::vector<double> take(std::string_view name, std::span<const std::size_t> dims, bool integer);
  /// The same into room for all elements. With `as_matrices`, the last two indices are swapped.
  void take_into(std::string_view name, std::span<const std::size_t> dims, bool integer, bool as_matrices,
                 double* values);
  /// Throws as `take` does if the variable does not have these dimensions.
  void check_dimensions(std::string_view name, std::span<const std::size_t> dims) const;

 private:
  [[noreturn]] void refuse(std::string_view name, std::string_view reason) const;
  /// Null if the variable is missing; throws if it, or the tuple that it is part of, is faulty.
  const detail::data_entry* find_sound(std::string_view name) const;
  [[noreturn]] void refuse_missing(std::string_view name) const;

  std::string origin_;
  detail::data_entries entries_;
};

}  // namespace stan_math_like
