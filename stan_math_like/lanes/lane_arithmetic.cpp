// The lane itself, and element-wise operations on it.
//
// Sums and multiples of a loop's variable stay linear for as long as they can, since a view is cheaper than a gather.
#include <algorithm>
#include <numeric>
#include <optional>

#include "stan_math_like/lanes/lane_state.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/values/prior_search.hpp"

namespace stan_math_like::detail::lang::lanes {
namespace {

struct required_row {
  static constexpr std::string_view name = "lifted loop";
  static constexpr std::tuple arguments{argument{"condition", rules::anything}};
  static constexpr bool whole_valued = true;
  static sym value(sym holds) { return holds; }
  static std::vector<relation> relations(sym holds) { return {{0, "true", holds}}; }
};

/// Exact, since both are 32-bit integers. A zero divisor, which only a masked iteration may have, gives some integer.
struct lane_quotient_row {
  static constexpr std::string_view name = "int_divide";
  static constexpr bool whole_valued = true;
  static sym value(sym a, sym b) {
    const sym ratio = a / select(b == 0.0, 1.0, b);
    return select(ratio < 0.0, 0.0 - make_sym(op::floor, {-ratio}), make_sym(op::floor, {ratio}));
  }
};

struct unsigned_zero_row {
  static constexpr std::string_view name = "promote";
  static constexpr bool whole_valued = true;
  static sym value(sym x) { return select(x == 0.0, 0.0, x); }
};

/// A literal costs less to look up than an argument, but each value makes another plan.
array whole_number(int x) {
  constexpr int largest_literal = 32;
  return x >= -largest_literal && x <= largest_literal ? array::literal(x) : array::number(x);
}

/// 0, 1, 2, ... A short run comes from a table of data, so that the planner hoists work on a loop's variable alone.
array counting(std::size_t count) {
  constexpr std::size_t table_size = 4096;
  if (count > table_size) return iota(count);
  // Never freed, since the pool that holds its node may end first.
  static const array& table = *new array([] {
    array numbers = array::uninitialized(table_size, 1);
    std::iota(numbers->storage.values(), numbers->storage.values() + table_size, 0.0);
    return detail::freeze(std::move(numbers));
  }());
  return view(table, count, 1, {0, 1, 0});
}

bool fits_int(std::int64_t x) { return x > unset_int && x <= std::numeric_limits<int>::max(); }

/// `a * times + b * plus`, if both are linear and the result can be.
std::optional<lane> combined(const lane& a, std::int64_t times, const lane& b, std::int64_t plus) {
  if (a.how != lane::form::linear || b.how != lane::form::linear) return std::nullopt;
  const std::int64_t offset = a.steps.offset * times + b.steps.offset * plus;
  const std::int64_t row_step = a.steps.row_step * times + b.steps.row_step * plus;
  const std::int64_t col_step = a.steps.col_step * times + b.steps.col_step * plus;
  if (!fits_int(offset) || !fits_int(row_step) || !fits_int(col_step)) return std::nullopt;
  return linear({static_cast<int>(offset), static_cast<int>(row_step), static_cast<int>(col_step)});
}

lane apply_to_scalars(const primitive& row, std::span<const array> operands, kept_terms kept) {
  count_node();
  show_density(row, operands);
  std::optional<mask_scope> masked;
  if (state().mask && (row.has_checks() || row.relations != nullptr)) masked.emplace(state().mask);
  return lane(map(row, operands, kept));
}

template <typename Row>
lane apply_row(const lane& a, const lane& b) {
  return apply(primitive_of<Row>, {a, b});
}

}  // namespace

lane::lane(double value) : lane(array::number(value)) {}
lane::lane(int value) : how(form::linear), steps{value, 0, 0} {}
lane::lane(var value) : lane(to_array(value)) {}
lane::lane(array computed) : how(form::computed), values(std::move(computed)) {}
lane::lane(std::vector<lane> elements) : how(form::container), parts(std::move(elements)) {}
lane::lane(const lane& other) = default;
lane::lane(lane&& other) noexcept = default;
lane::~lane() = default;

lane::lane(const tensor& elements) : how(form::container) {
  require_short(static_cast<std::int64_t>(elements.length()));
  parts.reserve(elements.length());
  const bool integers = elements.type().kind == base::integer;
  for (std::size_t i = 0; i < elements.length(); ++i) {
    parts.push_back(integers ? lane(as_int(elements[i])) : lane(elements[i]));
  }
}

lane& lane::operator=(lane other) noexcept {
  how = other.how;
  steps = other.steps;
  values = std::move(other.values);
  parts = std::move(other.parts);
  return *this;
}

lane linear(strides steps) {
  lane result(0);
  result.steps = steps;
  return result;
}

std::pair<std::int64_t, std::int64_t> extremes(strides steps) {
  const std::int64_t down = steps.row_step * static_cast<std::int64_t>(state().rows - 1);
  const std::int64_t across = steps.col_step * static_cast<std::int64_t>(state().cols - 1);
  return {steps.offset + std::min<std::int64_t>(down, 0) + std::min<std::int64_t>(across, 0),
          steps.offset + std::max<std::int64_t>(down, 0) + std::max<std::int64_t>(across, 0)};
}

array lowered(const lane& x) {
  if (x.how == lane::form::computed) return x.values;
  if (x.how != lane::form::linear) throw cannot_lift(reads_leftover);
  const loop_state& loop = state();
  array result = whole_number(x.steps.offset);
  const auto add_steps = [&](int step, std::size_t count, strides along) {
    if (step == 0) return;
    array counts =
        loop.cols == 1 && count == loop.rows ? counting(count) : view(counting(count), loop.rows, loop.cols, along);
    result = map<add_row>(step == 1 ? counts : map<multiply_row>(counts, whole_number(step)), result);
  };
  add_steps(x.steps.row_step, loop.rows, {0, 1, 0});
  add_steps(x.steps.col_step, loop.cols, {0, 0, 1});
  return result;
}

array spread(const lane& x) {
  array values = lowered(x);
  return values.is_scalar() ? broadcast(values, state().rows, state().cols) : values;
}

array contribution(const lane& x) { return spread(where_running(x, lane(array::literal(0)))); }

lane where(const lane& condition, const lane& then, const lane& otherwise) {
  if (is_container(then) != is_container(otherwise)) throw cannot_lift(sizes_differ);
  return apply(primitive_of<select_row>, {condition, then, otherwise});
}

lane where_running(const lane& value, const lane& old) {
  return state().mask ? where(lane(state().mask), value, old) : value;
}

void require(const lane& condition) { apply(primitive_of<required_row>, {condition}); }

lane apply(const primitive& row, std::initializer_list<lane> operands, kept_terms kept) {
  array each[most_arguments];
  const std::span<const array> arguments(each, operands.size());
  const lane* widest = std::find_if(operands.begin(), operands.end(), is_container);
  if (widest == operands.end()) {
    std::transform(operands.begin(), operands.end(), each, lowered);
    return apply_to_scalars(row, arguments, kept);
  }
  if (std::any_of(operands.begin(), operands.end(),
                  [&](const lane& x) { return is_container(x) && x.size() != widest->size(); })) {
    throw cannot_lift(sizes_differ);
  }
  std::vector<lane> results;
  results.reserve(widest->parts.size());
  for (std::size_t k = 0; k < widest->parts.size(); ++k) {
    std::transform(operands.begin(), operands.end(), each,
                   [&](const lane& x) { return lowered(is_container(x) ? x.parts[k] : x); });
    results.push_back(apply_to_scalars(row, arguments, kept));
  }
  return lane(std::move(results));
}

lane operator+(const lane& a, const lane& b) {
  std::optional<lane> sum = combined(a, 1, b, 1);
  return sum ? std::move(*sum) : apply_row<add_row>(a, b);
}

lane operator-(const lane& a, const lane& b) {
  std::optional<lane> difference = combined(a, 1, b, -1);
  return difference ? std::move(*difference) : apply_row<subtract_row>(a, b);
}

lane operator*(const lane& a, const lane& b) {
  std::optional<lane> product;
  if (is_constant(a)) product = combined(b, a.steps.offset, 0, 0);
  if (is_constant(b)) product = combined(a, b.steps.offset, 0, 0);
  return product ? std::move(*product) : apply_row<multiply_row>(a, b);
}

lane operator-(const lane& x) {
  std::optional<lane> negative = combined(x, -1, 0, 0);
  return negative ? std::move(*negative) : apply(primitive_of<negate_row>, {x});
}

lane operator/(const lane& a, const lane& b) { return apply_row<divide_row>(a, b); }
lane operator<(const lane& a, const lane& b) { return apply_row<less_row>(a, b); }
lane operator<=(const lane& a, const lane& b) { return apply_row<less_equal_row>(a, b); }
lane operator>(const lane& a, const lane& b) { return apply_row<less_row>(b, a); }
lane operator>=(const lane& a, const lane& b) { return apply_row<less_equal_row>(b, a); }
lane operator==(const lane& a, const lane& b) { return apply_row<equal_row>(a, b); }
lane operator!=(const lane& a, const lane& b) { return apply_row<not_equal_row>(a, b); }

lane promote(const lane& x) { return x.how == lane::form::linear ? x : apply(primitive_of<unsigned_zero_row>, {x}); }

lane quotient(const lane& a, const lane& b) {
  if (!is_constant(b) || b.steps.offset <= 0) require((b != 0) - (b == -1) * (a == unset_int));
  return apply_row<lane_quotient_row>(a, b);
}

lane modulus(const lane& a, const lane& b) { return a - quotient(a, b) * b; }

}  // namespace stan_math_like::detail::lang::lanes
