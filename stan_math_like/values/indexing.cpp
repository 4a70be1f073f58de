// Resolves a list of indices into a `selection`, and reads or writes the elements that it names.
#include "stan_math_like/values/indexing.hpp"

#include <algorithm>
#include <array>

#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/values/elements.hpp"
#include "stan_math_like/values/tuples.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// The entries chosen along one dimension: those of `list`, or else `count` consecutive ones.
struct chosen_entries {
  std::size_t count;
  std::size_t stride;
  const tensor* list;
  int limit;
};

/// The chosen elements lie at `offset` plus one step along each of `runs`, of which the first changes fastest.
class selection {
 public:
  selection(const shape& type, const char* name, std::span<const subscript> indices) : name_(name) {
    std::array<chosen_entries, shape::most_dims> along;
    std::array<int, shape::most_dims> sizes;
    std::array<bool, shape::most_dims> kept;
    std::size_t rank = 0;
    for (int d = 0; d < type.rank; ++d) {
      const subscript& index = d < static_cast<int>(indices.size()) ? indices[d] : all;
      along[d] = resolve(index, type.dims[d], type.stride(d));
      kept[d] = index.how != subscript::form::single;
      if (kept[d]) sizes[rank++] = static_cast<int>(along[d].count);
    }
    result = shape(kind_left(type, kept.data() + type.array_rank()), std::span<const int>(sizes.data(), rank));
    if (type.kind == base::matrix) std::swap(along[type.rank - 2], along[type.rank - 1]);
    for (int d = type.rank - 1; d >= 0; --d) append(along[d]);
  }

  void check_lists() const {
    for (int r = 0; r < run_count; ++r) {
      if (runs[r].list == nullptr) continue;
      const double* const indices = runs[r].list->values();
      for (std::size_t i = 0; i < runs[r].count; ++i) {
        checked_offset(name_, static_cast<int>(indices[i]), runs[r].limit);
      }
    }
  }

  /// Calls `visit(position)` for each chosen element, in the order of the result.
  void for_each(const auto& visit) const { visit_from(run_count - 1, offset, visit); }

  shape result;
  std::size_t offset = 0;
  std::array<chosen_entries, shape::most_dims> runs;
  int run_count = 0;
  int list_count = 0;

 private:
  chosen_entries resolve(const subscript& index, int size, std::size_t stride) {
    if (index.how == subscript::form::multiple) return {index.list->length(), stride, index.list, size};
    const bool open = index.how == subscript::form::from;
    const int last = index.how == subscript::form::single ? index.first : open ? size : index.last;
    if (last < index.first && (!open || index.first - 1 == size)) return {0, stride, nullptr, size};
    const std::size_t start = checked_offset(name_, index.first, size);
    offset += start * stride;
    return {checked_offset(name_, last, size) + 1 - start, stride, nullptr, size};
  }

  static base kind_left(const shape& type, const bool* kept) {
    if (type.kind <= base::real) return type.kind;
    if (type.kind != base::matrix) return kept[0] ? type.kind : base::real;
    if (kept[0]) return kept[1] ? base::matrix : base::vector;
    return kept[1] ? base::row_vector : base::real;
  }

  /// Ranges that continue one another become one.
  void append(const chosen_entries& next) {
    if (next.list != nullptr) {
      ++list_count;
    } else if (next.count == 1) {
      return;
    } else if (run_count > 0) {
      chosen_entries& last = runs[run_count - 1];
      if (last.list == nullptr && last.count * last.stride == next.stride) {
        last.count *= next.count;
        return;
      }
    }
    runs[run_count++] = next;
  }

  void visit_from(int r, std::size_t start, const auto& visit) const {
    if (r < 0) return visit(start);
    const chosen_entries& run = runs[r];
    const double* const indices = run.list != nullptr ? run.list->values() : nullptr;
    for (std::size_t i = 0; i < run.count; ++i) {
      const std::size_t position = start + run.stride * (indices != nullptr ? static_cast<int>(indices[i]) - 1 : i);
      if (r == 0) {
        visit(position);
      } else {
        visit_from(r - 1, position, visit);
      }
    }
  }

  const char* name_;
};

/// A small part of a container is most likely one of many that a loop takes, and a view at each offset would need a
/// plan of its own.
bool is_better_copied(const tensor& x, std::size_t count) {
  constexpr std::size_t longest_copy = 1024;
  if (count == 0 || (count <= longest_copy && count * 8 <= x.length())) return true;
  return x.elements().is_stored() && !(count < x.length() ? cheap_work_prefers_graph(count) : prefers_graph(count));
}

std::int32_t narrow_step(std::size_t step) { return static_cast<std::int32_t>(step); }

/// The offsets that a run adds, as a column.
array run_offsets(const chosen_entries& run, const char* name) {
  const auto stride = static_cast<double>(run.stride);
  if (run.list == nullptr) return map<multiply_row>(iota(run.count), stride);
  defer_index_check(run.list->elements(), run.limit, name);
  return map<multiply_row>(map<subtract_row>(run.list->elements(), array::literal(1)), stride);
}

tensor gather_lazily(const tensor& x, const char* name, const selection& chosen) {
  const chosen_entries& fast = chosen.runs[0];
  if (chosen.run_count == 1) {
    const strides line{narrow_step(chosen.offset), narrow_step(fast.stride), 0};
    const tensor source = strided(x, line_of(base::real, fast.limit), fast.limit, 1, line);
    return {chosen.result, gather_checked(source.elements(), fast.list->elements(), name)};
  }
  const chosen_entries& slow = chosen.runs[1];
  const array down = view(run_offsets(fast, name), fast.count, slow.count, {0, 1, 0});
  const array across = view(run_offsets(slow, name), fast.count, slow.count, {0, 0, 1});
  const array positions = map<add_row>(map<add_row>(down, across), static_cast<double>(chosen.offset));
  return {chosen.result, gather(x.elements(), positions)};
}

}  // namespace

void index_out_of_range(const char* name, int index, int size) {
  fail<std::out_of_range>(name, "index ", index, " out of range; ",
                          size == 0 ? "there are no elements" : concat("expecting index to be between 1 and ", size));
}

std::size_t position_of(const tensor& x, const char* name, subscripts indices) {
  return selection(x.type(), name, indices).offset;
}

tensor strided(const tensor& x, const shape& result, std::size_t rows, std::size_t cols, strides steps) {
  const std::size_t count = rows * cols;
  const bool consecutive = (rows == 1 || steps.row_step == 1) && (cols == 1 || steps.col_step == narrow_step(rows));
  if (consecutive && count == x.length()) return x.as(result);
  if (!is_better_copied(x, count)) return {result, view(x.elements(), rows, cols, steps)};
  if (count == 0) return tensor::uninitialized(result);

  const reader from(x);
  if (consecutive) {
    tensor copy = tensor::uninitialized(result);
    std::copy_n(carried_values(x.elements()) + steps.offset, count, copy.writable_values());
    node& made = *copy.elements().get();
    made.differentiable = from.has_variables();
    if (x.elements()->ids != nullptr) {
      made.ids = pool_allocator<tape_id>{}.allocate(count);
      std::copy_n(x.elements()->ids + steps.offset, count, made.ids);
    } else {
      made.first_id = from.id(steps.offset);
    }
    return copy;
  }
  writer out(result);
  for (std::ptrdiff_t c = 0, next = 0; c < static_cast<std::ptrdiff_t>(cols); ++c) {
    std::ptrdiff_t position = steps.offset + c * steps.col_step;
    for (std::size_t r = 0; r < rows; ++r, position += steps.row_step) out.set(next++, from[position]);
  }
  return out.finish();
}

tensor slice(const tensor& x, const char* name, subscripts indices) { return slice(x, name, std::span(indices)); }

tensor slice(const tensor& x, const char* name, std::span<const subscript> indices) {
  // A stretch of a vector or of a column is what scalar loops take, and needs no `selection`.
  const shape& type = x.type();
  const subscript* const given = indices.data();
  const bool is_column =
      type.kind == base::matrix && type.rank == 2 && indices.size() == 2 && given[1].how == subscript::form::single;
  if ((is_column || (type.rank == 1 && indices.size() == 1)) && given[0].how == subscript::form::between &&
      given[0].first <= given[0].last) {
    const std::size_t start = checked_offset(name, given[0].first, type.dims[0]);
    const std::size_t count = checked_offset(name, given[0].last, type.dims[0]) + 1 - start;
    const std::size_t column = is_column ? checked_offset(name, given[1].first, type.dims[1]) : 0;
    return strided(x, line_of(is_column ? base::vector : type.kind, count), count, 1,
                   {narrow_step(start + column * type.dims[0]), 1, 0});
  }
  // In CmdStan this one slice past the end rejects the draw, where the others stop the run.
  if (type.is_array() && given[0].how == subscript::form::from && given[0].first - 1 > type.dims[0]) {
    fail<std::domain_error>(name, "the slice starts at ", given[0].first, ", but the size is ", type.dims[0]);
  }
  const selection chosen(x.type(), name, indices);
  const std::size_t count = chosen.result.size();
  if (chosen.run_count <= 2 && chosen.list_count == 0) {
    const chosen_entries one{1, 0, nullptr, 1};
    const chosen_entries& fast = chosen.run_count > 0 ? chosen.runs[0] : one;
    const chosen_entries& slow = chosen.run_count > 1 ? chosen.runs[1] : one;
    return strided(x, chosen.result, fast.count, slow.count,
                   {narrow_step(chosen.offset), narrow_step(fast.stride), narrow_step(slow.stride)});
  }
  if (chosen.run_count <= 2 && count != 0 && x.length() != 0 && prefers_graph(count)) {
    return gather_lazily(x, name, chosen);
  }
  chosen.check_lists();
  const reader from(x);
  writer out(chosen.result);
  std::size_t next = 0;
  chosen.for_each([&](std::size_t position) { out.set(next++, from[position]); });
  return out.finish();
}

void check_assignable(const char* name, const shape& wanted, const shape& given) {
  if (wanted.same_sizes(given)) return;
  // An empty array has no entries whose sizes could differ.
  for (int d = 0; d < wanted.array_rank() && wanted.dims[d] == given.dims[d]; ++d) {
    if (wanted.dims[d] == 0) return;
  }
  fail(name, "the left side is ", describe(wanted), " and the right side is ", describe(given),
       "; their sizes must match");
}

void assign(tensor& x, const char* name, tensor value) {
  if (!x.elements()) {
    x = std::move(value);
    return;
  }
  check_assignable(name, x.type(), value.type());
  x.elements() = std::move(value.elements());
}

void assign(tensor& x, const char* name, subscripts indices, tensor value) {
  const selection chosen(x.type(), name, indices);
  check_assignable(name, chosen.result, value.type());
  if (chosen.list_count == 0 && value.length() == x.length()) {
    x.elements() = std::move(value.elements());
    return;
  }
  chosen.check_lists();
  if (value.length() == 0) return;
  const reader from(value);
  // If `x` is one of its own indices, this copy is written while the original is read.
  const auto is_x = [&](const subscript& index) { return index.list == &x; };
  array written = std::any_of(indices.begin(), indices.end(), is_x) ? x.elements() : std::move(x.elements());
  make_writable(written, from.has_variables() || written.is_differentiable());
  double* const values = written->storage.values();
  tape_id* const ids = written->ids;
  std::size_t next = 0;
  chosen.for_each([&](std::size_t position) {
    values[position] = from[next].carried();
    if (ids != nullptr) ids[position] = from.id(next);
    ++next;
  });
  x.elements() = std::move(written);
}

}  // namespace stan_math_like::detail::lang
