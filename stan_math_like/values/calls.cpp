#include "stan_math_like/values/calls.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "stan_math_like/linalg/product.hpp"
#include "stan_math_like/rev/edges.hpp"
#include "stan_math_like/runtime/short_call.hpp"
#include "stan_math_like/values/culprit.hpp"
#include "stan_math_like/values/elements.hpp"
#include "stan_math_like/values/indexing.hpp"
#include "stan_math_like/values/prior_search.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// The sizes that the tensors among the operands share, with reals for ints unless the result is `whole`.
shape common_shape(std::string_view function, std::span<const arg> operands, bool whole) {
  const tensor* first = nullptr;
  for (const arg& operand : operands) {
    if (operand.is_scalar()) continue;
    if (first == nullptr) first = &operand.container();
    check_same_sizes(function, *first, operand.container());
    if (first->type().kind <= base::real) first = &operand.container();
  }
  shape type = first != nullptr ? first->type() : shape();
  if (type.kind <= base::real) type.kind = whole ? base::integer : base::real;
  return type;
}

[[noreturn, gnu::noinline]] void refuse_lengths(std::string_view function, std::span<const argument> names,
                                                std::span<const arg> operands, std::size_t a, std::size_t b) {
  const auto sized = [&](std::size_t i) {
    return concat(i < names.size() ? concat(names[i].name) : concat("argument ", i + 1), " has size ",
                  operands[i].size());
  };
  fail(function, sized(a), " and ", sized(b), "; they must match");
}

/// The length that the tensors among a distribution's arguments share.
std::size_t common_length(std::string_view function, std::span<const argument> names, std::span<const arg> operands) {
  std::size_t first = operands.size();
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].is_scalar()) continue;
    if (first == operands.size()) first = i;
    if (operands[i].size() != operands[first].size()) refuse_lengths(function, names, operands, first, i);
  }
  return first == operands.size() ? 1 : operands[first].size();
}

array apply_lazily(const primitive& row, std::span<const arg> operands, kept_terms kept) {
  std::array<array, most_arguments> lowered;
  for (std::size_t i = 0; i < operands.size(); ++i) lowered[i] = operands[i].lowered();
  show_density<array>(row, {lowered.data(), operands.size()});
  return map(row, {lowered.data(), operands.size()}, kept);
}

/// The operands' elements at one position after another.
class operand_rows {
 public:
  explicit operand_rows(std::span<const arg> operands) : count_(operands.size()) {
    for (std::size_t k = 0; k < count_; ++k) readers_[k] = reader(operands[k]);
  }

  std::span<const var> operator[](std::size_t position) {
    for (std::size_t k = 0; k < count_; ++k) current_[k] = readers_[k][position];
    return {current_.data(), count_};
  }

 private:
  std::size_t count_;
  std::array<reader, most_arguments> readers_;
  std::array<var, most_arguments> current_;
};

/// Joins each element of a stored operand to its result, `first + i * step`, with the derivative `partial(i)`.
[[gnu::always_inline]] inline void link_elements(const arg& operand, std::size_t count, tape_id first, tape_id step,
                                                 const auto& partial) {
  const node* const stored = operand.is_scalar() ? nullptr : operand.container().elements().get();
  if (stored != nullptr ? !stored->differentiable : operand.scalar().id() == 0) return;
  const tape_id* const ids = stored != nullptr ? stored->ids : nullptr;
  const tape_id from = stored != nullptr ? stored->first_id : operand.scalar().id();
  const tape_id from_step = stored != nullptr ? 1 : 0;
  edge* const edges = append_edges(count);
  for (tape_id i = 0; i < count; ++i)
    edges[i] = {partial(i), ids != nullptr ? ids[i] : from + i * from_step, first + i * step};
}

bool has_gradient(const arg& x) {
  return x.is_scalar() ? x.scalar().id() != 0 : x.container().elements().is_differentiable();
}

/// Gives a new tensor's elements consecutive variables, and returns the first.
tape_id give_variables(tensor& x) {
  x.elements()->differentiable = true;
  return x.elements()->first_id = new_variables(x.length());
}

/// A row on stored operands, for all elements together where short_call.hpp can do that.
class short_rows {
 public:
  short_rows(const primitive& row, std::span<const arg> operands, std::size_t count, kept_terms kept)
      : operands_(operands), count_(count) {
    if (this_thread.recorder != nullptr) return;
    std::array<double, most_arguments> scalars;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const bool scalar = operands[k].is_scalar();
      scalars[k] = operands[k].scalar().val();
      given_[k] = {scalar ? &scalars[k] : operands[k].container().values(), scalar,
                   !row.whole_valued && has_gradient(operands[k])};
      active_ = active_ || given_[k].active;
    }
    done_ = call_on_short_arrays(row, kept, {given_.data(), operands.size()}, count, result_);
  }

  bool done() const { return done_; }

  real sum() const {
    const tape_id total = active_ ? new_variables(1) : 0;
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      if (!given_[k].active) continue;
      const double* const partials = result_.partials[k];
      if (given_[k].scalar) {
        add_edge(total, operands_[k].scalar().id(), std::reduce(partials, partials + count_));
      } else {
        link_elements(operands_[k], count_, total, 0, [&](std::size_t i) { return partials[i]; });
      }
    }
    return var(std::reduce(result_.values, result_.values + count_), total);
  }

  tensor elements(const shape& type) const {
    tensor out = tensor::uninitialized(type);
    std::copy_n(result_.values, count_, out.writable_values());
    const tape_id first = active_ ? give_variables(out) : 0;
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      if (!given_[k].active) continue;
      link_elements(operands_[k], count_, first, 1, [&](std::size_t i) { return result_.partials[k][i]; });
    }
    return out;
  }

 private:
  std::span<const arg> operands_;
  std::size_t count_;
  std::array<short_operand, most_arguments> given_;
  short_result result_;
  bool active_ = false;
  bool done_ = false;
};

/// The value of an operator, and its derivatives by the two operands.
struct binary_result {
  double value;
  double by_a;
  double by_b;
};

template <typename Row>
tensor arithmetic(const arg& a, const arg& b, const auto& operation) {
  if (!a.is_scalar() && !b.is_scalar()) check_same_sizes(Row::name, a.container(), b.container());
  const shape& type = (a.is_scalar() || (a.is_integer() && !b.is_scalar()) ? b : a).container().type();
  const auto is_lazy = [](const arg& x) { return !x.is_scalar() && !x.container().elements().is_stored(); };
  const std::size_t count = (a.is_scalar() ? b : a).size();
  if (count != 0 && (is_lazy(a) || is_lazy(b) || prefers_graph(count)))
    return {type, map<Row>(a.lowered(), b.lowered())};

  if (this_thread.recorder != nullptr) {
    const reader left(a), right(b);
    return generate(type, [&](std::size_t i) { return apply_to_scalars<Row>(left[i], right[i]); });
  }
  const double scalars[] = {a.scalar().val(), b.scalar().val()};
  const double* const left = a.is_scalar() ? &scalars[0] : a.container().values();
  const double* const right = b.is_scalar() ? &scalars[1] : b.container().values();
  const std::size_t left_step = a.is_scalar() ? 0 : 1;
  const std::size_t right_step = b.is_scalar() ? 0 : 1;
  const auto at_position = [=](std::size_t i) -> binary_result {
    return operation(left[i * left_step], right[i * right_step]);
  };
  tensor out = tensor::uninitialized(type);
  double* const values = out.writable_values();
  for (std::size_t i = 0; i < count; ++i) values[i] = at_position(i).value;
  if (count == 0 || (!has_gradient(a) && !has_gradient(b))) return out;
  const tape_id first = give_variables(out);
  link_elements(a, count, first, 1, [&](std::size_t i) { return at_position(i).by_a; });
  link_elements(b, count, first, 1, [&](std::size_t i) { return at_position(i).by_b; });
  return out;
}

tensor small_product(const shape& type, const tensor& a, const tensor& b) {
  const reader left(a);
  const reader right(b);
  const std::size_t rows = a.rows();
  const std::size_t inner = a.cols();
  writer out(type);
  for (std::size_t c = 0, cols = b.cols(); c < cols; ++c) {
    for (std::size_t r = 0; r < rows; ++r) {
      scalar_node entry;
      for (std::size_t k = 0; k < inner; ++k) entry.add_product(left[r + k * rows], right[k + c * inner]);
      out.set(r + c * rows, entry.result());
    }
  }
  return out.finish();
}

}  // namespace

bool runs_lazily(const tensor& x) {
  return x.length() != 0 && (!x.elements().is_stored() || prefers_graph(x.length()));
}

bool runs_lazily(std::span<const arg> operands) {
  std::size_t size = 0;
  for (const arg& operand : operands) {
    if (operand.is_scalar()) continue;
    size = operand.size();
    if (!operand.container().elements().is_stored()) return size != 0;
  }
  return size != 0 && prefers_graph(size);
}

tensor map_row(const primitive& row, std::span<const arg> operands) {
  const shape type = common_shape(row.name, operands, row.whole_valued);
  if (runs_lazily(operands)) return {type, apply_lazily(row, operands, all_terms)};
  if (const short_rows together(row, operands, type.size(), all_terms); together.done()) return together.elements(type);
  operand_rows each(operands);
  return generate(type, [&](std::size_t i) { return apply_scalar(row, each[i]); });
}

summands sum_row(const primitive& row, std::span<const arg> operands, kept_terms kept) {
  const std::size_t length = common_length(row.name, row.arguments, operands);
  if (runs_lazily(operands) || (culprit_search::current() != nullptr && length != 0))
    return {var(), apply_lazily(row, operands, kept)};
  if (const short_rows together(row, operands, length, kept); together.done()) return {together.sum(), array()};
  operand_rows each(operands);
  scalar_node total;
  for (std::size_t i = 0; i < length; ++i) total.add(apply_scalar(row, each[i], kept));
  return {total.result(), array()};
}

real multiply_row_out(const primitive& row, std::span<const arg> operands) {
  const std::size_t length = common_length(row.name, row.arguments, operands);
  if (runs_lazily(operands)) {
    return evaluate(reduce(reduction::product, axis::all, apply_lazily(row, operands, all_terms)));
  }
  operand_rows each(operands);
  var product = constant(1);
  for (std::size_t i = 0; i < length; ++i) product *= apply_scalar(row, each[i]);
  return product;
}

tensor draw_each(std::string_view family, sampler one, rng& random, std::span<const arg> parameters) {
  operand_rows each(parameters);
  return generate(line_of(base::real, common_length(family, {}, parameters)), [&](std::size_t i) {
    std::array<double, most_arguments> values;
    const std::span<const var> given = each[i];
    std::transform(given.begin(), given.end(), values.begin(), [](var x) { return x.val(); });
    return one(random, {values.data(), given.size()});
  });
}

tensor add(const arg& a, const arg& b) {
  return arithmetic<add_row>(a, b, [](double x, double y) { return binary_result{x + y, 1, 1}; });
}

tensor subtract(const arg& a, const arg& b) {
  return arithmetic<subtract_row>(a, b, [](double x, double y) { return binary_result{x - y, 1, -1}; });
}

tensor elt_multiply(const arg& a, const arg& b) {
  return arithmetic<multiply_row>(a, b, [](double x, double y) { return binary_result{x * y, y, x}; });
}

tensor elt_divide(const arg& a, const arg& b) {
  return arithmetic<divide_row>(a, b, [](double x, double y) { return binary_result{x / y, 1 / y, -(x / y) / y}; });
}

tensor divide(const arg& a, const arg& b) { return elt_divide(a, b); }

tensor minus(const tensor& x) {
  if (runs_lazily(x)) return {x.type(), map<negate_row>(x.elements())};
  const reader from(x);
  return generate(x.type(), [&](std::size_t i) { return -from[i]; });
}

tensor transpose(const tensor& x) {
  const base kind = x.type().kind;
  if (kind != base::matrix) return x.as(line_of(kind == base::vector ? base::row_vector : base::vector, x.length()));
  return strided(x, {base::matrix, {x.cols(), x.rows()}}, x.cols(), x.rows(), {0, x.rows(), 1});
}

tensor multiply(const arg& a, const arg& b) {
  if (a.is_scalar() || b.is_scalar()) return elt_multiply(a, b);
  const tensor& left = a.container();
  const tensor& right = b.container();
  if (left.cols() != right.rows()) {
    fail("multiply", "the columns of ", describe(left.type()), " and the rows of ", describe(right.type()),
         " must match in size");
  }
  const shape type = right.type().kind == base::vector      ? shape(base::vector, {left.rows()})
                     : left.type().kind == base::row_vector ? shape(base::row_vector, {right.cols()})
                                                            : shape(base::matrix, {left.rows(), right.cols()});
  const std::size_t work = type.size() * left.cols();
  if (work == 0) return filled(type, 0);
  if (!prefers_graph(type.size()) && !cheap_work_prefers_graph(work)) return small_product(type, left, right);
  return {type, matrix_product(left.as_matrix(), right.as_matrix())};
}

void bad_division(int a, int b) {
  fail<std::domain_error>("integer division", a, " by ", b, b == 0 ? " is undefined" : " does not fit an int");
}

}  // namespace stan_math_like::detail::lang
