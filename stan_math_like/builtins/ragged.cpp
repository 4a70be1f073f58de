#include "stan_math_like/builtins/ragged.hpp"

#include <algorithm>
#include <vector>

#include "stan_math_like/builtins/builders.hpp"
#include "stan_math_like/builtins/reshaping.hpp"
#include "stan_math_like/values/calls.hpp"
#include "stan_math_like/values/elements.hpp"
#include "stan_math_like/values/emitted.hpp"
#include "stan_math_like/values/messages.hpp"

namespace stan_math_like::detail::lang::ragged {
namespace {

/// An entry's row of the table holds where its elements start, how many they are, and its sizes.
std::size_t table_width(const shape& whole) { return whole.rank + 1; }

/// Counts from 0.
tensor entry_of(const tensor& x, int i) {
  if (!is_ragged(x)) return lang::slice(x, "an array", {i + 1});
  const double* const row = x.values() + i * table_width(x.type());
  shape type = x.type().without_leading(1);
  std::transform(row + 2, row + 2 + type.rank, type.dims.begin(), [](double size) { return static_cast<int>(size); });
  const auto start = static_cast<std::size_t>(row[0]), count = static_cast<std::size_t>(row[1]);
  const reader from(x);
  return generate(line_of(base::real, count), [&](std::size_t k) { return from[start + k]; }).as(type);
}

std::vector<tensor> all_entries(const tensor& x) {
  std::vector<tensor> entries;
  entries.reserve(x.dim(0));
  for (int i = 0; i < x.dim(0); ++i) entries.push_back(entry_of(x, i));
  return entries;
}

/// `like` has the kind and rank of the entries, of which there may be none.
tensor packed(const std::vector<tensor>& entries, const shape& like) {
  const auto is_like_first = [&](const tensor& x) { return !is_ragged(x) && x.type().same_sizes(entries[0].type()); };
  const bool alike = std::ranges::all_of(entries, is_like_first);
  shape type = like;
  type.dims = alike && !entries.empty() ? entries[0].type().dims : shape().dims;
  type = type.with_leading(static_cast<int>(entries.size()));

  std::size_t next = alike ? 0 : entries.size() * table_width(type), size = next, cell = 0;
  for (const tensor& entry : entries) size += entry.length();
  writer out(line_of(base::real, size));
  for (const tensor& entry : entries) {
    if (!alike) {
      out.set(cell++, constant(static_cast<double>(next)));
      out.set(cell++, constant(static_cast<double>(entry.length())));
      for (const int each : entry.type().sizes()) out.set(cell++, constant(each));
    }
    const reader from(entry);
    for (std::size_t k = 0; k < entry.length(); ++k) out.set(next++, from[k]);
  }
  return out.finish().as(type);
}

/// The positions of the entries, from 1.
tensor positions(const tensor& x) {
  return generate(line_of(base::integer, x.dim(0)), [](int i) { return i + 1; });
}

tensor select(const tensor& x, const char* name, std::span<const subscript> indices) {
  if (indices.empty()) return x;
  if (!is_ragged(x)) return lang::slice(x, name, indices);
  if (indices[0].how == subscript::form::single) {
    return select(entry_of(x, static_cast<int>(checked_offset(name, indices[0].first, x.dim(0)))), name,
                  indices.subspan(1));
  }
  const tensor chosen = lang::slice(positions(x), name, indices.first(1));
  std::vector<tensor> entries;
  for (std::size_t k = 0; k < chosen.length(); ++k) {
    entries.push_back(select(entry_of(x, as_int(chosen[k]) - 1), name, indices.subspan(1)));
  }
  return packed(entries, (entries.empty() ? select(entry_of(x, 0), name, indices.subspan(1)) : entries[0]).type());
}

tensor map_entries(const primitive& row, std::span<const arg> operands) {
  const auto* const found = std::find_if(operands.data(), operands.data() + operands.size(),
                                         [](const arg& x) { return !x.is_scalar() && is_ragged(x.container()); });
  if (found == operands.data() + operands.size()) return lang::map_row(row, operands);
  std::vector<tensor> results;
  for (int i = 0; i < found->container().dim(0); ++i) {
    std::vector<tensor> entries(operands.size());
    std::vector<arg> each(operands.begin(), operands.end());
    for (std::size_t k = 0; k < each.size(); ++k) {
      if (each[k].is_scalar()) continue;
      if (each[k].container().dim(0) != found->container().dim(0)) fail(row.name, "the arrays' sizes must match");
      each[k] = entries[k] = entry_of(each[k].container(), i);
    }
    results.push_back(map_entries(row, each));
  }
  return packed(results, results[0].type());
}

/// The type that `x` would have if each entry were like the first.
shape nominal_type(const tensor& x) {
  return is_ragged(x) ? nominal_type(entry_of(x, 0)).with_leading(x.dim(0)) : x.type();
}

}  // namespace

void refuse(const tensor& x) {
  const std::vector<tensor> entries = all_entries(x);
  for (const tensor& entry : entries) check_same_sizes("an array expression", regular(entries[0]), regular(entry));
  fail("an array expression", "the sizes of its entries must match");
}

tensor array_of(std::span<const arg> items) {
  const tensor& first = items.begin()->container();
  const auto fits = [&](const arg& x) {
    return !is_ragged(x.container()) && x.container().type().same_sizes(first.type());
  };
  if (std::ranges::all_of(items, fits)) return lang::array_of(items);
  std::vector<tensor> entries;
  for (const arg& item : items) entries.push_back(item.container());
  return packed(entries, first.type());
}

tensor slice(const tensor& x, const char* name, subscripts indices) { return select(x, name, indices); }

tensor map_row(const primitive& row, std::initializer_list<arg> operands) { return map_entries(row, operands); }

std::string text(const tensor& x) {
  if (!is_ragged(x)) return message(x);
  std::string result;
  for (const tensor& entry : all_entries(x)) result += (result.empty() ? '[' : ',') + text(entry);
  return result + ']';
}

tensor dims(const tensor& x) { return lang::dims(x.as(nominal_type(x))); }
int num_elements(const tensor& x) { return static_cast<int>(nominal_type(x).size()); }

tensor head(const tensor& x, int n) { return ragged::slice(x, "head", {lang::head(positions(x), n)}); }
tensor tail(const tensor& x, int n) { return ragged::slice(x, "tail", {lang::tail(positions(x), n)}); }
tensor reverse(const tensor& x) { return ragged::slice(x, "reverse", {lang::reverse(positions(x))}); }

tensor segment(const tensor& x, int first, int n) {
  return ragged::slice(x, "segment", {lang::segment(positions(x), first, n)});
}

tensor append_array(const tensor& a, const tensor& b) {
  if (!is_ragged(a) && !is_ragged(b)) return lang::append_array(a, b);
  std::vector<tensor> entries = all_entries(a);
  std::ranges::move(all_entries(b), std::back_inserter(entries));
  shape like = a.type().without_leading(1);
  like.kind = std::max(like.kind, b.type().kind);
  return packed(entries, like);
}

tensor rep_array(const tensor& x, int n) {
  if (!is_ragged(x) || n <= 0) return lang::rep_array(x.as(nominal_type(x)), n);
  return packed(std::vector(n, x), x.type());
}
tensor rep_array(const tensor& x, int n1, int n2) { return ragged::rep_array(ragged::rep_array(x, n2), n1); }
tensor rep_array(const tensor& x, int n1, int n2, int n3) {
  return ragged::rep_array(ragged::rep_array(x, n2, n3), n1);
}

tensor to_array_1d(const tensor& x) {
  if (!is_ragged(x)) return lang::to_array_1d(x);
  tensor result = tensor::uninitialized(line_of(x.type().kind, 0));
  for (const tensor& entry : all_entries(x)) result = lang::append_array(result, ragged::to_array_1d(entry));
  return result;
}

}  // namespace stan_math_like::detail::lang::ragged
