// Whatever depends on data alone is computed once, while the plan is made, and becomes a constant or a derived array.
// Long sweeps wait on memory, so their data is also narrowed where that is exact, and matrices are stored in blocks.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>

#include "stan_math_like/plan/passes.hpp"

namespace stan_math_like::detail {
namespace {

/// Shorter arrays sit in the cache whatever their type.
constexpr std::size_t least_size_to_narrow = 16384;

std::span<const double> elements_of(const buffer& values) { return {values.values(), values.size}; }

template <typename Narrow>
bool holds_exactly(double x) {
  using limits = std::numeric_limits<Narrow>;
  return x >= limits::lowest() && x <= limits::max() && static_cast<Narrow>(x) == x && (x != 0 || !std::signbit(x));
}

element_type narrowest_type(std::span<const double> values) {
  if (values.size() < least_size_to_narrow) return element_type::f64;
  if (std::all_of(values.begin(), values.end(), holds_exactly<std::int8_t>)) return element_type::i8;
  if (std::all_of(values.begin(), values.end(), holds_exactly<std::int16_t>)) return element_type::i16;
  if (std::all_of(values.begin(), values.end(), holds_exactly<std::int32_t>)) return element_type::i32;
  return std::all_of(values.begin(), values.end(), holds_exactly<float>) ? element_type::f32 : element_type::f64;
}

/// `values` in a narrower type; null if there is none.
shared_buffer narrowed(const buffer& values) {
  const element_type type = narrowest_type(elements_of(values));
  if (type == element_type::f64) return nullptr;
  const std::shared_ptr<buffer> copy = new_derived(values.size, type);
  with_elements(type, copy->memory, [&](auto* elements) { std::copy_n(values.values(), values.size, elements); });
  return copy;
}

/// Null unless all elements are finite: only then may a masked row be multiplied by its zero adjoint.
shared_buffer in_blocks(const buffer& matrix, std::size_t rows, std::size_t cols) {
  const std::span<const double> values = elements_of(matrix);
  const std::size_t size = (rows + block_rows - 1) / block_rows * block_rows * cols;
  if (size > std::numeric_limits<std::int32_t>::max() || !derived_data_fits(size * sizeof(double)) ||
      !std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); })) {
    return nullptr;
  }
  const std::shared_ptr<buffer> copy = new_derived(size, narrowest_type(values));
  with_elements(copy->type, copy->memory, [&](auto* next) {
    for (std::size_t first = 0; first < rows; first += block_rows) {
      const std::size_t count = std::min(block_rows, rows - first);
      for (std::size_t c = 0; c < cols; ++c, next += block_rows) {
        std::fill(std::copy_n(&values[c * rows + first], count, next), next + block_rows, 0);
      }
    }
  });
  return copy;
}

/// All plans over one matrix of data share one copy in blocks.
shared_buffer shared_blocks(std::uint64_t data_id, const buffer& matrix, std::size_t rows, std::size_t cols) {
  if (data_id == 0) return in_blocks(matrix, rows, cols);
  static std::mutex lock;
  static std::map<std::pair<std::uint64_t, std::size_t>, std::weak_ptr<const buffer>> copies;
  const std::lock_guard hold(lock);
  std::erase_if(copies, [](const auto& entry) { return entry.second.expired(); });
  shared_buffer copy = copies[{data_id, rows}].lock();
  if (!copy) copies[{data_id, rows}] = copy = in_blocks(matrix, rows, cols);
  return copy;
}

/// One cheap step from loaded data costs less than loading its result as well.
bool is_worth_keeping(const graph& code, const instruction& what) {
  if (what.length == 0) return what.code != op::constant && what.code != op::input && !is_write(what.code);
  if (what.code == op::iota) return false;
  const auto is_loaded = [&](int operand) {
    return code[operand].length == 0 || code[operand].code == op::load || code[operand].code == op::iota;
  };
  return what.code > op::negate || cost_of(what) > 1 ||
         !std::all_of(what.operands.begin(), what.operands.end(), is_loaded);
}

std::vector<int> nodes_to_hoist(const rooted_graph& program) {
  const graph& code = program.code;
  std::vector<bool> needed(code.size());
  for (const int root : program.roots()) needed[root] = true;
  // A result is handed over to the caller, so the plan must build it in each run.
  std::vector<bool> is_result(code.size());
  for (const std::vector<int>* list : {&program.outputs, &program.partials}) {
    for (const int node : *list) is_result[node] = is_array(code[node].code);
  }
  std::vector<int> hoisted;
  for (int node = code.size() - 1; node >= 0; --node) {
    if (!needed[node]) continue;
    if (code[node].data && !is_result[node] && is_worth_keeping(code, code[node])) {
      hoisted.push_back(node);
    } else {
      for (const int operand : code[node].operands) needed[operand] = true;
    }
  }
  return hoisted;
}

int replacement_for(const instruction& what, const shared_buffer& values, graph& into) {
  if (is_array(what.code)) return add_derived_input(into, values);
  const std::span<const double> all = elements_of(*values);
  if (std::memcmp(all.data(), all.data() + 1, all.size_bytes() - sizeof(double)) == 0)
    return into.constant(all[0], true);
  if (shared_buffer narrow = narrowed(*values)) return load_derived(into, std::move(narrow)).node();
  return what.code == op::load && what.step == 1 && values.use_count() == 0 ? -1 : load_derived(into, values).node();
}

}  // namespace

rooted_graph hoist_data(const rooted_graph& program, const data_access& access) {
  const graph& code = program.code;
  const std::vector<int> hoisted = nodes_to_hoist(program);
  known_data known(code, access);
  known.compute(hoisted);

  std::map<std::pair<int, int>, shared_buffer> blocks;
  return program.rewritten(false, [&](int node, graph& into, graph_copier& copy) {
    instruction what = code[node];
    if (std::binary_search(hoisted.rbegin(), hoisted.rend(), node))
      return replacement_for(what, known.values_of(node), into);
    if (what.code != op::dot && what.code != op::dot_transposed) return -1;

    const int matrix_at = what.code == op::dot ? 0 : 1;
    const int matrix = what.operands[matrix_at];
    if (!code[matrix].data) return -1;
    const auto [entry, is_new] = blocks.emplace(std::pair{matrix, what.step}, nullptr);
    if (is_new)
      entry->second = shared_blocks(known.data_id_of(matrix), *known.values_of(matrix), what.step, what.width);
    if (!entry->second) return -1;
    what.blocked = true;
    what.step = block_rows;
    what.operands[1 - matrix_at] = copy(what.operands[1 - matrix_at]);
    what.operands[matrix_at] = add_derived_input(into, entry->second);
    return into.add(what);
  });
}

}  // namespace stan_math_like::detail
