#include "stan_math_like/builtins/reshaping.hpp"

#include <algorithm>

#include "stan_math_like/values/calls.hpp"
#include "stan_math_like/values/elements.hpp"
#include "stan_math_like/values/indexing.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// `count` consecutive indices from `first`.
subscript stretch(const char* function, int first, int count) {
  if (count < 0) fail<std::domain_error>(function, "the size is ", count, ", but must be nonnegative");
  if (count == 0) return range(1, 0);
  return range(first, static_cast<int>(std::min<std::int64_t>(std::int64_t{first} + count - 1, -(unset_int + 1))));
}

/// The elements of `a`, then those of `b`.
tensor appended(const shape& type, const arg& a, const arg& b) {
  if (a.size() == 0 && !b.is_scalar()) return b.container().as(type);
  if (b.size() == 0 && !a.is_scalar()) return a.container().as(type);
  const auto is_lazy = [](const arg& x) { return !x.is_scalar() && reduces_lazily(x.container()); };
  if (is_lazy(a) || is_lazy(b)) {
    const array parts[] = {a.lowered(), b.lowered()};
    const std::size_t rows = type.kind == base::matrix && !type.is_array() ? type.rows() : type.size();
    return {type, detail::concat(std::span<const array>(parts), rows, type.size() / rows)};
  }
  const reader first(a);
  const reader second(b);
  const std::size_t split = a.size();
  return generate(type, [&](std::size_t i) { return i < split ? first[i] : second[i - split]; });
}

bool is_kind(const arg& x, base kind) { return x.is_scalar() || x.container().type().kind == kind; }

/// A matrix from elements that lie row by row.
tensor from_rows(const tensor& x, int rows, int cols) { return transpose(x.as({base::matrix, {cols, rows}})); }

}  // namespace

tensor dims(arg x) {
  const shape type = x.is_scalar() ? shape() : x.container().type();
  const bool is_vector = dims_of(type.kind) == 1;
  return generate(line_of(base::integer, type.rank + (is_vector ? 1 : 0)), [&](int d) {
    return d < type.array_rank() ? type.dims[d] : d == type.array_rank() ? type.rows() : type.cols();
  });
}

tensor head(const tensor& x, int n) { return slice(x, "head", {stretch("head", 1, n)}); }
tensor tail(const tensor& x, int n) { return slice(x, "tail", {stretch("tail", x.dim(0) - std::max(n, 0) + 1, n)}); }

/// Unlike its kin, it rejects the draw when it runs past an end, as in CmdStan.
tensor segment(const tensor& x, int first, int n) {
  if (n > 0 && (first < 1 || first - 1 > x.dim(0) - n)) {
    fail<std::domain_error>("segment", n, " elements from index ", first, " do not lie between 1 and ", x.dim(0));
  }
  return slice(x, "segment", {stretch("segment", first, n)});
}

tensor reverse(const tensor& x) {
  if (x.length() == 0) return x;
  const auto entry = static_cast<int>(x.type().stride(0));
  return strided(x, x.type(), entry, x.dim(0), {(x.dim(0) - 1) * entry, 1, -entry});
}

tensor col(const tensor& x, int j) { return slice(x, "col", {all, j}); }
tensor row(const tensor& x, int i) { return slice(x, "row", {i}); }

tensor block(const tensor& x, int i, int j, int rows, int cols) {
  return slice(x, "block", {stretch("block", i, rows), stretch("block", j, cols)});
}
tensor sub_col(const tensor& x, int i, int j, int n) { return slice(x, "sub_col", {stretch("sub_col", i, n), j}); }
tensor sub_row(const tensor& x, int i, int j, int n) { return slice(x, "sub_row", {i, stretch("sub_row", j, n)}); }

tensor diagonal(const tensor& x) {
  const int length = std::min(x.rows(), x.cols());
  return strided(x, {base::vector, {length}}, length, 1, {0, x.rows() + 1, 0});
}

tensor append_array(const tensor& a, const tensor& b) {
  const shape entry = (a.dim(0) == 0 ? b : a).type().without_leading(1);
  if (b.dim(0) != 0 && !entry.same_sizes(b.type().without_leading(1))) {
    fail("append_array", "the entries of ", describe(a.type()), " and ", describe(b.type()), " must match in size");
  }
  shape type = entry.with_leading(a.dim(0) + b.dim(0));
  type.kind = std::max(a.type().kind, b.type().kind);
  return appended(type, a, b);
}

tensor append_col(arg a, arg b) {
  if (is_kind(a, base::row_vector)) return appended(line_of(base::row_vector, a.size() + b.size()), a, b);
  const tensor& left = a.container();
  const tensor& right = b.container();
  if (left.rows() != right.rows()) {
    fail("append_col", "the rows of ", describe(left.type()), " and ", describe(right.type()), " must match");
  }
  return appended({base::matrix, {left.rows(), left.cols() + right.cols()}}, a, b);
}

tensor append_row(arg a, arg b) {
  if (is_kind(a, base::vector)) return appended(line_of(base::vector, a.size() + b.size()), a, b);
  const tensor& top = a.container();
  const tensor& bottom = b.container();
  if (top.cols() != bottom.cols()) {
    fail("append_row", "the columns of ", describe(top.type()), " and ", describe(bottom.type()), " must match");
  }
  return transpose(append_col(transpose(top), transpose(bottom)));
}

tensor to_vector(const tensor& x) { return x.as(line_of(base::vector, x.length())); }
tensor to_row_vector(const tensor& x) { return x.as(line_of(base::row_vector, x.length())); }

tensor to_matrix(const tensor& x) {
  return x.type().is_array() ? from_rows(x, x.dim(0), x.dim(1)) : x.as({base::matrix, {x.rows(), x.cols()}});
}

tensor to_matrix(const tensor& x, int rows, int cols, int column_major) {
  const shape type(base::matrix, {rows, cols});
  if (type.size() != x.length()) fail("to_matrix", describe(x.type()), " does not fill a ", describe(type));
  return column_major != 0 ? x.as(type) : from_rows(x, rows, cols);
}

tensor to_array_1d(const tensor& x) { return x.as(line_of(std::min(x.type().kind, base::real), x.length())); }
tensor to_array_2d(const tensor& x) { return transpose(x).as({base::real, {x.rows(), x.cols()}}); }

}  // namespace stan_math_like::detail::lang
