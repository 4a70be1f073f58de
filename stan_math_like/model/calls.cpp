#include "stan_math_like/model/calls.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "stan_math_like/linalg/product.hpp"
#include "stan_math_like/model/elements.hpp"
#include "stan_math_like/model/indexing.hpp"
#include "stan_math_like/runtime/scalar_call.hpp"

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

/// The length that the tensors among a distribution's arguments share.
std::size_t common_length(std::string_view function, std::span<const argument> names, std::span<const arg> operands) {
  const auto name = [&](std::size_t i) {
    return i < names.size() ? concat(names[i].name) : concat("argument ", i + 1);
  };
  std::size_t first = operands.size();
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].is_scalar()) continue;
    if (first == operands.size()) first = i;
    if (operands[i].size() == operands[first].size()) continue;
    fail(function, name(first), " has size ", operands[first].size(), " and ", name(i), " has size ",
         operands[i].size(), "; they must match");
  }
  return first == operands.size() ? 1 : operands[first].size();
}

array apply_lazily(const primitive& row, std::span<const arg> operands, kept_terms kept) {
  std::array<array, most_arguments> lowered;
  for (std::size_t i = 0; i < operands.size(); ++i) lowered[i] = operands[i].lowered();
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

/// One variable for the whole sum, with one edge from each scalar operand.
real sum_at_once(const primitive& row, std::span<const arg> operands, std::size_t length, kept_terms kept) {
  operand_rows each(operands);
  scalar_node total;
  std::array<double, most_arguments> values;
  std::array<double, most_arguments> partials;
  std::array<double, most_arguments> by_scalars{};
  for (std::size_t i = 0; i < length; ++i) {
    const std::span<const var> given = each[i];
    unsigned active = 0;
    for (std::size_t k = 0; k < given.size(); ++k) {
      values[k] = given[k].val();
      active |= static_cast<unsigned>(given[k].id() != 0) << k;
    }
    total.value += call_on_scalars(row, kept, active, values.data(), partials.data());
    for (std::size_t k = 0; k < given.size(); ++k) {
      if (given[k].id() == 0) continue;
      if (operands[k].is_scalar()) {
        by_scalars[k] += partials[k];
      } else {
        total.depend_on(given[k].id(), partials[k]);
      }
    }
  }
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (operands[k].is_scalar()) total.depend_on(operands[k].scalar().id(), by_scalars[k]);
  }
  return total.result();
}

template <typename Row>
tensor arithmetic(const arg& a, const arg& b, const auto& operation) {
  const arg operands[] = {a, b};
  const shape type = common_shape(Row::name, operands, a.is_integer() && b.is_integer());
  if (runs_lazily(operands)) return {type, map<Row>(a.lowered(), b.lowered())};
  const reader left(a);
  const reader right(b);
  return generate(type, [&](std::size_t i) { return operation(left[i], right[i]); });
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

bool runs_lazily(const tensor& x) { return x.size() != 0 && (!x.elements().is_stored() || prefers_graph(x.size())); }

bool runs_lazily(std::span<const arg> operands) {
  return std::any_of(operands.begin(), operands.end(),
                     [](const arg& operand) { return !operand.is_scalar() && runs_lazily(operand.container()); });
}

tensor map_row(const primitive& row, std::span<const arg> operands, var (*on_scalars)(const var*)) {
  const shape type = common_shape(row.name, operands, row.whole_valued);
  if (runs_lazily(operands)) return {type, apply_lazily(row, operands, all_terms)};
  operand_rows each(operands);
  return generate(type, [&](std::size_t i) {
    return on_scalars != nullptr ? on_scalars(each[i].data()) : apply_scalar(row, each[i]);
  });
}

summands sum_row(const primitive& row, std::span<const arg> operands, kept_terms kept) {
  const std::size_t length = common_length(row.name, row.arguments, operands);
  if (runs_lazily(operands)) return {var(), apply_lazily(row, operands, kept)};
  return {sum_at_once(row, operands, length, kept), array()};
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

tensor add(arg a, arg b) { return arithmetic<add_row>(a, b, std::plus()); }
tensor subtract(arg a, arg b) { return arithmetic<subtract_row>(a, b, std::minus()); }
tensor elt_multiply(arg a, arg b) { return arithmetic<multiply_row>(a, b, std::multiplies()); }
tensor elt_divide(arg a, arg b) { return arithmetic<divide_row>(a, b, std::divides()); }
tensor divide(arg a, arg b) { return elt_divide(a, b); }

tensor minus(const tensor& x) {
  if (runs_lazily(x)) return {x.type(), map<negate_row>(x.elements())};
  const reader from(x);
  return generate(x.type(), [&](std::size_t i) { return -from[i]; });
}

tensor transpose(const tensor& x) {
  const base kind = x.type().kind;
  if (kind != base::matrix) return x.as(line_of(kind == base::vector ? base::row_vector : base::vector, x.size()));
  return strided(x, {base::matrix, {x.cols(), x.rows()}}, x.cols(), x.rows(), {0, x.rows(), 1});
}

tensor multiply(arg a, arg b) {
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
  if (work == 0) return tensor::filled(type, 0);
  if (!prefers_graph(type.size()) && !cheap_work_prefers_graph(work)) return small_product(type, left, right);
  return {type, matrix_product(left.as_matrix(), right.as_matrix())};
}

void bad_division(int a, int b) {
  fail<std::domain_error>("integer division", a, " by ", b, b == 0 ? " is undefined" : " does not fit an int");
}

}  // namespace stan_math_like::detail::lang
