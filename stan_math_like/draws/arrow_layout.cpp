#include "stan_math_like/draws/arrow_layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "stan_math_like/support/complex_names.hpp"

namespace stan_math_like::detail {
namespace {

/// Ends the name of a field whose last dimension holds the real and the imaginary part.
constexpr std::string_view complex_mark = ".complex";

/// The real parts, if the variable is complex.
std::optional<arrow_variable> real_parts_of(const arrow_variable& whole) {
  if (!whole.name.ends_with(complex_mark) || whole.dims.empty() || whole.dims.back() != 2) return std::nullopt;
  return arrow_variable{whole.name.substr(0, whole.name.rfind('.')), {whole.dims.begin(), whole.dims.end() - 1}};
}

/// The indices of `a.1:2.3.4`, after the last part of a tuple, are `.3.4`.
std::string_view before_indices(std::string_view column) {
  return column.substr(0, column.find('.', column.rfind(':') + 1));
}

/// The array of which this would be the last column.
arrow_variable array_ending_with(const std::string& column) {
  arrow_variable array{std::string(before_indices(column)), {}};
  for (std::size_t dot = array.name.size(); dot < column.size(); dot = column.find('.', dot + 1)) {
    array.dims.push_back(std::strtoul(&column[dot + 1], nullptr, 10));
  }
  if (complex_part_in(column) && !array.dims.empty()) {
    array.name += complex_mark;
    array.dims.back() = 2;
  }
  return array;
}

}  // namespace

std::size_t arrow_variable::size() const {
  return std::accumulate(dims.begin(), dims.end(), std::size_t{1}, std::multiplies());
}

void arrow_variable::append_column_names(std::vector<std::string>& names) const {
  if (const std::optional<arrow_variable> parts = real_parts_of(*this)) {
    std::vector<std::string> numbers;
    parts->append_column_names(numbers);
    for (const std::string& number : numbers) {
      for (const std::string_view suffix : complex_suffixes) names.emplace_back(number).append(suffix);
    }
    return;
  }
  for (std::size_t column = 0, count = size(); column < count; ++column) {
    std::string& spelt = names.emplace_back(name);
    std::size_t rest = column;
    for (const std::size_t dim : dims) {
      (spelt += '.') += std::to_string(rest % dim + 1);
      rest /= dim;
    }
  }
}

std::vector<std::size_t> arrow_variable::places() const {
  std::vector<std::size_t> all(size());
  if (const std::optional<arrow_variable> parts = real_parts_of(*this)) {
    const std::vector<std::size_t> numbers = parts->places();
    for (std::size_t column = 0; column < all.size(); ++column) all[column] = 2 * numbers[column / 2] + column % 2;
    return all;
  }
  for (std::size_t column = 0; column < all.size(); ++column) {
    std::size_t rest = column;
    for (const std::size_t dim : dims) {
      all[column] = all[column] * dim + rest % dim;
      rest /= dim;
    }
  }
  return all;
}

std::vector<arrow_variable> variables_of_columns(std::span<const std::string> names) {
  std::vector<arrow_variable> variables;
  while (!names.empty()) {
    const auto is_other = [&](const std::string& name) { return before_indices(name) != before_indices(names[0]); };
    const std::span<const std::string> run(names.begin(), std::ranges::find_if(names, is_other));
    const arrow_variable array = array_ending_with(run.back());
    std::vector<std::string> spelt;
    if (array.size() == run.size()) array.append_column_names(spelt);
    if (std::ranges::equal(spelt, run)) {
      variables.push_back(array);
    } else {
      for (const std::string& name : run) variables.push_back({name, {}});
    }
    names = names.subspan(run.size());
  }
  return variables;
}

}  // namespace stan_math_like::detail
