#include "stan_math_like/values/tensor.hpp"

#include <algorithm>
#include <cmath>

#include "stan_math_like/values/calls.hpp"
#include "stan_math_like/values/culprit.hpp"
#include "stan_math_like/values/elements.hpp"
#include "stan_math_like/values/emitted.hpp"
#include "stan_math_like/values/indexing.hpp"

namespace stan_math_like::detail::lang {
namespace {

tensor stored_fill(const shape& type, var value) {
  tensor result = tensor::uninitialized(type);
  std::fill_n(result.writable_values(), result.length(), value.carried());
  if (value.id() != 0 && result.length() != 0) {
    make_writable(result.elements(), true);
    std::fill_n(result.elements()->ids, result.length(), value.id());
  }
  return result;
}

/// The items' elements, one item after another.
tensor join(const char* function, const shape& type, std::span<const arg> items) {
  const arg& first = *items.begin();
  for (const arg& item : items) {
    if (!item.is_scalar()) check_same_sizes(function, first.container(), item.container());
  }
  const auto is_lazy = [](const arg& item) { return !item.is_scalar() && reduces_lazily(item.container()); };
  if (std::any_of(items.begin(), items.end(), is_lazy)) {
    pooled_vector<array> parts;
    for (const arg& item : items) parts.push_back(item.lowered());
    return {type, detail::concat(std::span<const array>(parts), first.size(), items.size())};
  }
  writer out(type);
  std::size_t next = 0;
  for (const arg& item : items) {
    const reader from(item);
    for (std::size_t i = 0; i < first.size(); ++i) out.set(next++, from[i]);
  }
  return out.finish();
}

void show_rows(const array& terms) {
  if (culprit_search* search = culprit_search::current()) [[unlikely]] {
    search->look_at_rows(terms);
  }
}

}  // namespace

var total_of(const summands& sum) {
  show_rows(sum.pending);
  return sum.ready + evaluate(sum.pending.is_scalar() ? sum.pending : sum_all(sum.pending));
}

tensor filled(const shape& type, real value) {
  if (type.size() == 0 || !prefers_graph(type.size())) return stored_fill(type, value);
  const bool zero = value.id() == 0 && value.val() == 0 && !std::signbit(value.val());
  return {type, broadcast(zero ? array::literal(0) : to_array(value), type.flat_rows(), type.flat_cols())};
}

tensor declare(const char* /*name*/, const shape& type) {
  // Most such variables are then written element by element, so only a very long one waits to see if it is.
  constexpr std::size_t longest_filled = 1024;
  const real unset = type.kind == base::integer ? unset_int : unset_real;
  return type.size() <= longest_filled ? stored_fill(type, unset) : filled(type, unset);
}

tensor declare(const char* name, const shape& type, tensor value) {
  check_assignable(name, type, value.type());
  return {type, std::move(value.elements())};
}

tensor promote(tensor x) { return {x.type().promoted(), std::move(x.elements())}; }

void freeze(tensor& x) {
  if (x.elements().is_data()) return;
  array shaped = x.as_matrix();
  x.elements() = array();
  x.elements() = detail::freeze(std::move(shaped));
}

tensor array_of(std::span<const arg> items) {
  const arg& first = *items.begin();
  shape entry = first.is_scalar() ? shape(base::integer, {}) : first.container().type();
  const bool integers = std::all_of(items.begin(), items.end(), [](const arg& item) { return item.is_integer(); });
  if (entry.kind == base::integer && !integers) entry.kind = base::real;
  return join("an array expression", entry.with_leading(static_cast<int>(items.size())), items);
}

tensor row_of(std::span<const arg> items) {
  const int count = static_cast<int>(items.size());
  if (count == 0) return tensor::uninitialized({base::row_vector, {0}});
  if (items.begin()->is_scalar()) return join("a row vector expression", {base::row_vector, {count}}, items);
  const int cols = static_cast<int>(items.begin()->size());
  return transpose(join("a matrix expression", {base::matrix, {cols, count}}, items));
}

tensor array_of(std::initializer_list<arg> items) { return array_of(std::span(items)); }
tensor row_of(std::initializer_list<arg> items) { return row_of(std::span(items)); }

void increment(running_sum& target, const summands& x) {
  target.add(x.ready);
  if (!x.pending) return;
  show_rows(x.pending);
  target.add(x.pending);
}

void increment(running_sum& target, const tensor& x) {
  show_rows(x.elements());
  if (reduces_lazily(x)) return target.add(x.elements());
  const reader terms(x);
  for (std::size_t i = 0; i < x.length(); ++i) target.add(terms[i]);
}

void check_same_sizes(std::string_view function, const tensor& a, const tensor& b) {
  if (a.type().same_sizes(b.type())) return;
  fail(function, "the sizes of ", describe(a.type()), " and ", describe(b.type()), " must match");
}

}  // namespace stan_math_like::detail::lang
