#include "stan_math_like/runtime/row_piece.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "stan_math_like/plan/known_data.hpp"

namespace stan_math_like::detail {
namespace {

/// Which operand is an array that the instruction reads row by row, or -1.
int swept_operand(const instruction& what) {
  return what.code == op::load || what.code == op::dot ? 0 : what.code == op::dot_transposed ? 1 : -1;
}

/// Which operand is an array that any row may read anywhere, or -1.
int shared_operand(const instruction& what) { return what.code == op::gather ? 0 : what.code == op::dot ? 1 : -1; }

/// What some rows of a load, a store or a product touch.
array_window window_of(const instruction& access, std::size_t first, std::size_t count) {
  const auto from = static_cast<std::ptrdiff_t>(first);
  if (access.code == op::load || access.code == op::store)
    return {access.offset + from * access.step, count, access.step};
  const auto width = static_cast<std::size_t>(access.width);
  if (access.blocked) return {from * access.width, (count + block_rows - 1) / block_rows * block_rows * width};
  return {from, count, 1, width, access.step};
}

std::size_t element_bytes(const instruction& array) {
  return array.derived ? bytes_of(array.derived->type) : sizeof(double);
}

void sort_uniquely(std::vector<int>& nodes) {
  std::sort(nodes.begin(), nodes.end());
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
}

}  // namespace

std::optional<piece_bytes> bytes_of_pieces(const plan& whole, const stage& sweep) {
  if (whole.is_general) return std::nullopt;
  piece_bytes bytes;
  const auto add_to_row = [&](std::size_t more) {
    bytes.per_row += more;
    bytes.widest_row = std::max(bytes.widest_row, more);
    bytes.fixed += buffer::padding * sizeof(double);
  };
  std::set<std::pair<int, array_window>> swept;
  std::set<int> shared;
  for (const int node : sweep.nodes) {
    const instruction& what = whole.code[node];
    if (what.code == op::store || what.code == op::iota) add_to_row(sizeof(double));
    if (const int k = swept_operand(what); k >= 0) {
      const array_window window = window_of(what, 0, block_rows);
      if (swept.emplace(what.operands[k], window).second)
        add_to_row(window.size() / block_rows * element_bytes(whole.code[what.operands[k]]));
    }
    if (const int k = shared_operand(what); k >= 0 && shared.insert(what.operands[k]).second) {
      const instruction& array = whole.code[what.operands[k]];
      const std::size_t size = (array.extent + buffer::padding) * element_bytes(array);
      bytes.fixed += size;
      bytes.largest_fixed = std::max(bytes.largest_fixed, size);
    }
  }
  return bytes;
}

row_piece::row_piece(plan whole, stage sweep, std::size_t first, std::size_t count)
    : whole_(std::move(whole)), sweep_(std::move(sweep)) {
  sweep_.length = static_cast<std::uint32_t>(count);
  sweep_.chunk_rows = sweep_.rows_per_chunk(count);
  sweep_.reads.clear();
  sweep_.stores.clear();
  for (const int node : sweep_.nodes) cut_down(node, first);
  sort_uniquely(whole_arrays_);
  // A device drops its copies of any other kind of array after a run, and with them the parts that other pieces use.
  for (const int array : whole_arrays_) {
    if (whole_.code[array].code != op::input)
      node_at(array) = {.code = op::input, .extent = whole_.code[array].extent, .active = true};
  }
  sweep_.reads.insert(sweep_.reads.end(), whole_arrays_.begin(), whole_arrays_.end());
  sort_uniquely(sweep_.reads);

  whole_.targets.resize(whole_.code.size(), -1);
  whole_.covered.resize(whole_.code.size());
  arrays_.resize(whole_.code.size());
  for (const int node : sweep_.reads) arrays_[node] = whole_.code[node].derived.get();
  for (const own_store& store : stores_) {
    whole_.covered[store.node] = true;
    arrays_[store.node] = store.values.get();
  }
}

/// A graph would share or simplify a node that is added anew, and the numbers must stay those of the frame.
instruction& row_piece::node_at(int node) { return const_cast<instruction&>(whole_.code[node]); }

int row_piece::add_input(const instruction& like, std::size_t size, std::shared_ptr<const buffer> derived) {
  const int node = whole_.code.add({.code = op::input,
                                    .extent = static_cast<std::uint32_t>(size),
                                    .offset = -whole_.code.size(),  // No other input is equal to it.
                                    .derived = std::move(derived),
                                    .data = like.data && like.code == op::input,
                                    .active = like.active || like.code != op::input});
  sweep_.reads.push_back(node);
  return node;
}

int row_piece::part_for(int array, const array_window& window) {
  if (const auto found = parts_.find({array, window}); found != parts_.end()) return found->second;
  const shared_buffer source = whole_.code[array].derived;
  const shared_buffer part = source ? shared_buffer(source, &part_of(*source, window)) : nullptr;
  return parts_[{array, window}] = add_input(whole_.code[array], window.size(), part);
}

void row_piece::cut_down(int node, std::size_t first) {
  instruction what = whole_.code[node];
  if (const int k = shared_operand(what); k >= 0) whole_arrays_.push_back(what.operands[k]);
  if (const int k = swept_operand(what); k >= 0) {
    what.operands[k] = part_for(what.operands[k], window_of(what, first, sweep_.length));
    if (what.code != op::load && !what.blocked) what.step = static_cast<std::int32_t>(sweep_.length);
  } else if (what.code == op::iota) {
    const std::shared_ptr<buffer> numbers = new_derived(sweep_.length, element_type::i32);
    auto* const each = static_cast<std::int32_t*>(numbers->memory);
    std::iota(each, each + sweep_.length, static_cast<std::int32_t>(first));
    what.code = op::load;
    what.operands = {add_input({.code = op::input, .data = true}, sweep_.length, numbers)};
  } else if (what.code == op::store) {
    int& target = whole_.targets[node];
    const int own = whole_.code.add({.code = op::assemble, .operands = {node}, .extent = sweep_.length});
    stores_.push_back(
        {target, window_of(what, first, sweep_.length), whole_.covered[target], own, std::make_unique<buffer>()});
    stores_.back().values->allocate(sweep_.length);
    sweep_.stores.push_back(target = own);
  }
  if (what.code == op::load || what.code == op::store) {
    what.offset = 0;
    what.step = 1;
  }
  if (what.extent != 0) what.extent = sweep_.length;
  if (what.length != 0) what.length = sweep_.length;
  node_at(node) = std::move(what);
}

frame row_piece::frame_for(const frame& state) {
  for (const int node : whole_arrays_) arrays_[node] = state.arrays[node];
  for (const auto& [source, node] : parts_) {
    if (!whole_.code[node].derived) arrays_[node] = &part_of(*state.arrays[source.first], source.second);
  }
  return {state.scalars, arrays_.data()};
}

void row_piece::hand_over(const frame& state) const {
  for (const own_store& store : stores_) {
    const double* const from = store.values->values();
    double* const to = state.arrays[store.target]->values() + store.window.first;
    for (std::ptrdiff_t i = 0; i < sweep_.length; ++i) {
      double& element = to[i * store.window.step];
      element = store.assigns ? from[i] : element + from[i];
    }
  }
}

}  // namespace stan_math_like::detail
