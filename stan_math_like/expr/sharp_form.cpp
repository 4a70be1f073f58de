// Bounds an array without computing it, by interval arithmetic over the few operations that concentrations are made of.
#include "stan_math_like/expr/sharp_form.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {

struct value_range {
  double least = -HUGE_VAL;
  double greatest = HUGE_VAL;
};

struct data_ranges : std::unordered_map<std::uint64_t, value_range> {};

namespace {

value_range range_of_stored(const node& x) {
  const double* values = x.storage.values();
  value_range range{HUGE_VAL, -HUGE_VAL};
  for (std::size_t i = 0; i < x.size(); ++i) {
    range = {std::min(range.least, values[i]), std::max(range.greatest, values[i])};
  }
  return range;
}

/// Data is read once in each thread.
value_range range_of_data(const node& x) {
  constexpr std::size_t most_remembered = 4096;
  data_ranges& known = this_thread.ranges.get();
  if (const auto found = known.find(x.data_id); found != known.end()) return found->second;
  if (known.size() == most_remembered) known.clear();
  return known[x.data_id] = range_of_stored(x);
}

value_range range_of_product(value_range a, value_range b) {
  const auto corners = {a.least * b.least, a.least * b.greatest, a.greatest * b.least, a.greatest * b.greatest};
  if (std::any_of(corners.begin(), corners.end(), [](double x) { return std::isnan(x); })) return {};
  return {std::min(corners), std::max(corners)};
}

value_range range_of_inverse(value_range a) {
  return a.least > 0 ? value_range{1 / a.greatest, 1 / a.least} : value_range{};
}

class range_finder {
 public:
  explicit range_finder(std::size_t size) : longest_read_(4 * size + 16) {}

  value_range of(const node& x) {
    if (--visits_left_ < 0) return {};
    switch (x.kind) {
      case node_kind::number:
      case node_kind::literal: return {x.number, x.number};
      case node_kind::stored:
        return x.data_id != 0 ? range_of_data(x) : x.size() <= longest_read_ ? range_of_stored(x) : value_range{};
      case node_kind::view:
      case node_kind::gather: return of(*x.operands[0]);
      case node_kind::product: {
        const auto inner = static_cast<double>(x.operands[0]->cols);
        return range_of_product(range_of_product(of(*x.operands[0]), of(*x.operands[1])), {inner, inner});
      }
      case node_kind::apply: return x.arity == 1 ? of_unary(x) : x.arity == 2 ? of_binary(x) : value_range{};
      default: return {};
    }
  }

 private:
  value_range of_unary(const node& x) {
    const std::string_view name = x.row->name;
    if (name == "inv_logit" || name == "Phi" || name == "Phi_approx" || name == "inv_cloglog") return {0, 1};
    const value_range a = of(*x.operands[0]);
    if (name == "exp") return {std::exp(a.least), std::exp(a.greatest)};
    if (name == "minus") return {-a.greatest, -a.least};
    if (name == "square") return range_of_product(a, a);
    return name == "inv" ? range_of_inverse(a) : value_range{};
  }

  value_range of_binary(const node& x) {
    const std::string_view name = x.row->name;
    const value_range a = of(*x.operands[0]);
    const value_range b = of(*x.operands[1]);
    if (name == "add") return {a.least + b.least, a.greatest + b.greatest};
    if (name == "subtract") return {a.least - b.greatest, a.greatest - b.least};
    if (name == "elt_multiply") return range_of_product(a, b);
    return name == "elt_divide" ? range_of_product(a, range_of_inverse(b)) : value_range{};
  }

  std::size_t longest_read_;  // Many short views of one long array must not each read all of it.
  int visits_left_ = 64;
};

}  // namespace

double bound_on(const node& x) {
  const double greatest = range_finder(x.size()).of(x).greatest;
  return std::isnan(greatest) ? HUGE_VAL : greatest;
}

}  // namespace stan_math_like::detail
