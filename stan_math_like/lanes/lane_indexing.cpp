// Reads and writes by index in a lifted loop. Indices become positions in a tensor's elements; linear positions are
// then a view, and any others a gather.
#include <algorithm>
#include <optional>

#include "stan_math_like/lanes/lane_state.hpp"
#include "stan_math_like/linalg/diagonal.hpp"
#include "stan_math_like/linalg/product.hpp"
#include "stan_math_like/rev/matrix_cl.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail::lang::lanes {
namespace {

/// A loop that writes less than one part in this many of a variable writes in place, and does not rebuild it.
constexpr std::size_t least_share_rebuilt = 4;

bool lies_within(const lane& x, std::int64_t least, std::int64_t greatest) {
  if (x.how != lane::form::linear) return false;
  const auto [low, high] = extremes(x.steps);
  return low >= least && high <= greatest;
}

/// The indices, counted from 1, that a choice makes in a dimension of `size`. They are checked.
lane indices_of(const choice& chosen, int size) {
  if (chosen.range.how == subscript::form::single) {
    return each_part(chosen.index, [&](const lane& index) {
      if (lies_within(index, 1, size)) return index;
      if (size == 0) throw cannot_lift(empty_container);
      std::optional<mask_scope> masked;
      if (state().mask) masked.emplace(state().mask);
      defer_index_check(spread(index), size, "lifted loop");
      return index;
    });
  }
  const int first = chosen.range.first, last = chosen.range.how == subscript::form::from ? size : chosen.range.last;
  if (first < 1 || last > size || first > size + 1) throw cannot_lift(may_be_out_of_range);
  require_short(std::int64_t{last} - first + 1);
  std::vector<lane> list;
  for (int index = first; index <= last; ++index) list.emplace_back(index);
  return lane(std::move(list));
}

/// The common case, one linear index in range for each dimension, which needs no arithmetic on lanes.
std::optional<strides> linear_position(const shape& type, choices indices) {
  if (indices.size() != type.rank) return std::nullopt;
  strides place{};
  int d = 0;
  for (const auto& [index, range] : indices) {
    if (range.how != subscript::form::single || !lies_within(index, 1, type.dims[d])) return std::nullopt;
    const auto stride = static_cast<std::int64_t>(type.stride(d++));
    place.offset += static_cast<int>((index.steps.offset - 1) * stride);
    place.row_step += static_cast<int>(index.steps.row_step * stride);
    place.col_step += static_cast<int>(index.steps.col_step * stride);
  }
  return place;
}

lane element_of(const lane& container, const lane& index) {
  if (is_constant(index) && lies_within(index, 1, container.size())) return container.parts[index.steps.offset - 1];
  lane result = container.parts[0];
  for (int k = 1; k < container.size(); ++k) result = where(index == k + 1, container.parts[k], result);
  return result;
}

/// An element of a scratch variable that this iteration has not written holds what an earlier one left.
const lane& known(const lane& x) {
  const auto unknown = [](const lane& part) { return part.how == lane::form::unknown; };
  if (unknown(x) || std::any_of(x.parts.begin(), x.parts.end(), unknown)) throw cannot_lift(reads_leftover);
  return x;
}

void keep_last_iteration(tensor& variable, const lane& container) {
  std::vector<array> last;
  for (const lane& part : container.parts) {
    const bool written = part.how != lane::form::unknown;
    last.push_back(written ? as_scalar(spread(part), state().count() - 1)
                           : as_scalar(variable.elements(), last.size()));
  }
  if (!last.empty()) variable.elements() = concat(last, last.size(), 1);
}

/// Draws are dear, so nothing later should make them again. The checks and the loop's other results share their pass.
void store_results(const loop_state& loop) {
  std::vector<array> results;
  for (const auto& each : loop.outputs) each->list_values(results);
  if (!results.empty()) read_back(results);
}

/// Each iteration's elements lie at even steps from the last one's.
class even_output final : public output {
 public:
  explicit even_output(tensor& variable) : variable_(&variable) {}
  lane get(choices indices) override;
  void set(choices indices, const lane& value) override;
  void list_values(std::vector<array>& all) const override;
  void commit() override;

 private:
  /// One element for each iteration. Two pieces never overlap.
  struct piece {
    strides place;
    array values;
  };
  void require_in_range(choices indices) const;
  std::size_t find(const lane& position) const;
  array rebuilt() const;

  tensor* variable_;
  std::vector<piece> pieces_;
};

}  // namespace

lane positions_in(const shape& type, choices indices) {
  if (const std::optional<strides> place = linear_position(type, indices)) return linear(*place);
  lane positions(0);
  for (int d = 0; d < type.rank; ++d) {
    const bool given = static_cast<std::size_t>(d) < indices.size();
    const lane chosen = indices_of(given ? indices.begin()[d] : choice(all), type.dims[d]);
    const int stride = static_cast<int>(type.stride(d));
    const lane offsets = each_part(chosen, [&](const lane& i) { return stride == 1 ? i - 1 : (i - 1) * stride; });
    if (d == 0) {
      positions = offsets;
    } else if (is_container(offsets)) {
      positions = each_part(offsets, [&](const lane& offset) { return positions + offset; });
    } else {
      positions = each_part(positions, [&](const lane& position) { return position + offsets; });
    }
  }
  return positions;
}

lane fetch(const array& source, const lane& position) {
  count_node();
  if (source.size() == 0) throw cannot_lift(empty_container);
  if (!lies_within(position, 0, static_cast<std::int64_t>(source.size()) - 1))
    return lane(gather(source, spread(position)));
  if (is_constant(position)) return element(source, position.steps.offset);
  return lane(view(source, state().rows, state().cols, position.steps));
}

lane at(const tensor& x, choices indices) {
  return each_part(positions_in(x.type(), indices),
                   [&](const lane& position) { return fetch(x.elements(), position); });
}

lane pick(const lane& container, choices indices) {
  if (!is_container(container)) throw cannot_lift{"it indexes a value that is no container"};
  return known(each_part(indices_of(*indices.begin(), container.size()),
                         [&](const lane& index) { return element_of(container, index); }));
}

lane row_times(const tensor& x, const lane& row, const tensor& v) {
  const loop_state& loop = state();
  if (static_cast<std::size_t>(x.dim(1)) != v.length()) throw cannot_lift(sizes_differ);
  // Under a mask, a NaN in a row that is not used would reach the gradient of `v` through a product.
  if (!loop.mask && loop.cols == 1 && v.length() > 0 && lies_within(row, 1, x.dim(0))) {
    const int down = static_cast<int>(x.type().stride(0)), across = static_cast<int>(x.type().stride(1));
    const strides steps{(row.steps.offset - 1) * down, row.steps.row_step * down, across};
    const array rows = view(x.elements(), loop.rows, v.length(), steps), column = reshape(v.elements(), v.length(), 1);
    if (is_skinny_product(rows, column) || v.length() > 16) return lane(matrix_product(rows, column));
  }
  return dot_product(at(x, {row}), v);
}

lane sum_between(const tensor& x, int first, const lane& last) {
  const int size = static_cast<int>(x.length());
  if (first < 1 || first > size) throw cannot_lift(may_be_out_of_range);
  require(last <= size);
  tensor sums = tensor::uninitialized({base::real, {size - first + 2}});
  sums.set(0, 0.0);
  for (int i = first; i <= size; ++i) sums.set(i - first + 1, sums[i - first] + x[i - 1]);
  // The clamp of a gather gives an empty range the sum of nothing.
  return lane(gather(sums.elements(), spread(last - (first - 1))));
}

void assign(lane& variable, const lane& value) {
  if (variable.size() != value.size() || is_container(variable) != is_container(value)) throw cannot_lift(sizes_differ);
  variable = where_running(known(value), variable);
}

void assign(lane& container, choices indices, const lane& value) {
  const lane copy = known(value);  // The value may be the container itself.
  each_pair(indices_of(*indices.begin(), container.size()), copy, [&](const lane& index, const lane& part) {
    if (is_constant(index) && lies_within(index, 1, container.size())) {
      return assign(container.parts[index.steps.offset - 1], part);
    }
    for (int k = 0; k < container.size(); ++k)
      assign(container.parts[k], where(index == k + 1, part, container.parts[k]));
  });
}

std::size_t even_output::find(const lane& position) const {
  if (!lies_within(position, 0, static_cast<std::int64_t>(variable_->length()) - 1))
    throw cannot_lift{"the places that it writes are out of bounds, or not evenly spaced"};
  return std::find_if(pieces_.begin(), pieces_.end(),
                      [&](const piece& each) { return each.place.offset == position.steps.offset; }) -
         pieces_.begin();
}

/// Even where it is masked, an index out of range could land on the elements of another piece.
void even_output::require_in_range(choices indices) const {
  int d = 0;
  for (const auto& [index, range] : indices) {
    const auto in_range = [size = variable_->dim(d++)](const lane& each) { return lies_within(each, 1, size); };
    if (range.how != subscript::form::single || in_range(index)) continue;
    if (!is_container(index) || !std::all_of(index.parts.begin(), index.parts.end(), in_range))
      throw cannot_lift{"the places that it writes are out of bounds, or not evenly spaced"};
  }
}

lane even_output::get(choices indices) {
  require_in_range(indices);
  return each_part(positions_in(variable_->type(), indices), [&](const lane& position) {
    const std::size_t found = find(position);
    return found < pieces_.size() ? lane(pieces_[found].values) : fetch(variable_->elements(), position);
  });
}

void even_output::set(choices indices, const lane& value) {
  require_in_range(indices);
  const lane merged = state().mask ? where_running(value, get(indices)) : value;
  each_pair(positions_in(variable_->type(), indices), merged, [&](const lane& position, const lane& part) {
    const std::size_t found = find(position);
    if (found == pieces_.size()) pieces_.push_back({position.steps, {}});
    pieces_[found].values = spread(variable_->type().kind == base::integer ? promote(part) : part);
  });
}

/// The variable as a lazy array, if the pieces, which are in order, lie so that it can be one.
array even_output::rebuilt() const {
  const loop_state& loop = state();
  const array& old = variable_->elements();
  const std::size_t count = loop.count(), size = old.size();
  const auto steps_are = [&](std::size_t down, std::size_t across) {
    return std::all_of(pieces_.begin(), pieces_.end(), [&](const piece& each) {
      return (loop.rows == 1 || std::cmp_equal(each.place.row_step, down)) &&
             (loop.cols == 1 || std::cmp_equal(each.place.col_step, across));
    });
  };
  if (count >= least_lazy_square && !old.is_stored() && pieces_.size() == 1 && loop.cols == 1 &&
      size == count * count && pieces_[0].place.offset == 0 && steps_are(count + 1, 0)) {
    return with_diagonal(reshape(old, count, count), pieces_[0].values);
  }
  const bool whole = count * pieces_.size() == size;
  const bool in_order = steps_are(1, loop.rows), crosswise = !in_order && steps_are(loop.cols, 1);
  const bool interleaved = !in_order && whole && steps_are(pieces_.size(), pieces_.size() * loop.rows);
  if (count * pieces_.size() * least_share_rebuilt < size || !(in_order || crosswise || interleaved)) return {};

  std::vector<array> parts;
  std::size_t next = 0;
  const auto keep_until = [&](std::size_t end) {
    if (end > next && !interleaved) parts.push_back(view(old, end - next, 1, {static_cast<int>(next), 1, 0}));
  };
  for (const piece& each : pieces_) {
    keep_until(each.place.offset);
    parts.push_back(crosswise && !interleaved ? transposed(reshape(each.values, loop.rows, loop.cols)) : each.values);
    next = each.place.offset + count;
  }
  keep_until(size);
  if (interleaved) return transposed(concat(parts, count, pieces_.size()));
  if (parts.size() == 1) return parts[0];
  return whole ? concat(parts, count, pieces_.size()) : concat(parts, size, 1);
}

void even_output::list_values(std::vector<array>& all) const {
  for (const piece& each : pieces_) all.push_back(each.values);
}

void even_output::commit() {
  if (pieces_.empty()) return;
  std::sort(pieces_.begin(), pieces_.end(),
            [](const piece& a, const piece& b) { return a.place.offset < b.place.offset; });
  if (array whole = rebuilt()) {
    variable_->elements() = std::move(whole);
    return;
  }
  std::vector<array> computed;
  list_values(computed);
  store(computed);
  const auto rows = static_cast<std::int64_t>(state().rows), cols = static_cast<std::int64_t>(state().cols);
  for (const auto& [place, values] : pieces_) {
    for (std::int64_t col = 0; col < cols; ++col) {
      for (std::int64_t row = 0; row < rows; ++row) {
        variable_->set(place.offset + row * place.row_step + col * place.col_step, element(values, row + col * rows));
      }
    }
  }
}

output& write_to(tensor& variable) { return *state().outputs.emplace_back(std::make_unique<even_output>(variable)); }

lane& scratch(tensor& variable) {
  lane unknown(0);
  unknown.how = lane::form::unknown;
  return state().scratches.emplace_back(&variable, repeat(unknown, static_cast<int>(variable.length()))).second;
}

void accumulate(tensor& totals, choices indices, const lane& term) {
  each_pair(positions_in(totals.type(), indices), term, [&](const lane& position, const lane& part) {
    state().scatters.push_back({&totals, spread(position), contribution(part)});
  });
}

void commit_writes(loop_state& loop) {
  if (loop.has_drawn) store_results(loop);
  for (const auto& each : loop.outputs) each->commit();
  for (const auto& [variable, container] : loop.scratches) keep_last_iteration(*variable, container);
  for (const auto& [totals, positions, values] : loop.scatters) {
    totals->elements() = map<add_row>(totals->elements(), scatter_add(values, positions, totals->length()));
  }
}

}  // namespace stan_math_like::detail::lang::lanes
