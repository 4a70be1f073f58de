#include "stan_math_like/folding/lane_class.hpp"

#include <algorithm>
#include <string_view>

#include "stan_math_like/record/replay_cost.hpp"

namespace stan_math_like::detail {
namespace {

/// The nodes that `is_wanted`, and what they read. One that `is_given` reads nothing.
std::vector<bool> needed_for(const scalar_graph& graph, const auto& is_wanted, const auto& is_given) {
  std::vector<bool> needed(graph.size());
  for (auto node = static_cast<scalar_id>(graph.size()); node-- > 0;) {
    needed[node] = needed[node] || is_wanted(node);
    if (needed[node] && !is_given(node))
      graph.for_each_operand(node, [&](scalar_id operand) { needed[operand] = true; });
  }
  return needed;
}

std::vector<bool> needed_for_effects(const scalar_graph& graph) {
  return needed_for(
      graph, [&](scalar_id node) { return is_effect(graph[node].code); }, [](scalar_id) { return false; });
}

/// Tells which columns of a table are the same, and which hold one value.
template <typename T>
class column_finder {
 public:
  column_finder(const std::vector<T>& table, std::size_t rows) : rows_(rows), columns_(table.size()) {
    const std::size_t width = table.size() / rows;
    for (std::size_t r = 0; r < rows; ++r) {
      for (std::size_t c = 0; c < width; ++c) columns_[c * rows + r] = table[r * width + c];
    }
  }

  const T* operator[](std::size_t c) const { return &columns_[c * rows_]; }
  bool is_uniform(std::size_t c) const { return bytes(c, 0, rows_ - 1) == bytes(c, 1, rows_ - 1); }
  std::size_t first_like(std::size_t c) { return known_.emplace(bytes(c, 0, rows_), c).first->second; }

 private:
  std::string_view bytes(std::size_t c, std::size_t first, std::size_t count) const {
    return {reinterpret_cast<const char*>((*this)[c] + first), count * sizeof(T)};
  }

  std::size_t rows_;
  std::vector<T> columns_;
  std::unordered_map<std::string_view, std::size_t> known_;
};

}  // namespace

lane_class::lane_class(std::unique_ptr<recording> lane) : first(std::move(lane)) {
  const scalar_graph& graph = first->scalars;
  const std::vector<bool> needed = needed_for_effects(graph);
  for (scalar_id node = 0; node < graph.size(); ++node) {
    if (graph[node].code == op::argument && (needed[node] || !first->has_ended())) data_nodes.push_back(node);
  }
  add(*first);
}

void lane_class::add(const recording& lane) {
  ++lanes;
  for (const scalar_id node : data_nodes) data.push_back(lane.scalars.value(node));
  captured.insert(captured.end(), lane.captured.begin(), lane.captured.end());
}

void lane_class::rearrange(std::span<const std::uint32_t> rows) {
  const auto move_rows = [&]<typename T>(std::vector<T>& table) {
    const std::size_t width = table.size() / lanes;
    std::vector<T> moved(rows.size() * width);
    for (std::size_t i = 0; i < rows.size(); ++i)
      std::copy_n(table.data() + rows[i] * width, width, moved.data() + i * width);
    table = std::move(moved);
  };
  move_rows(data);
  move_rows(captured);
  lanes = rows.size();
}

class_code::class_code(const lane_class& source, bool is_sum, tape_id first_linked,
                       function_ref<std::uint32_t(tape_id)> outer_cell)
    : lanes(source.lanes),
      results(is_sum ? 1 : source.outputs.size()),
      has_adjoints(source.first->options.wants_gradient) {
  const recording_options& options = source.first->options;
  const scalar_graph& from = source.first->scalars;
  column_finder inputs(source.captured, lanes);
  std::vector<std::size_t> own_columns, data_columns;
  cell_of_.resize(source.captured.size() / lanes);
  for (const bool shared : {true, false}) {
    for (std::size_t c = 0; c < cell_of_.size(); ++c) {
      if ((inputs.is_uniform(c) && inputs[c][0] < first_linked) != shared) continue;
      const std::size_t first = inputs.first_like(c);
      cell_of_[c] = first < c ? cell_of_[first] : static_cast<std::uint32_t>(shared_cells.size() + own_columns.size());
      if (first == c) shared ? shared_cells.push_back(outer_cell(inputs[c][0])) : own_columns.push_back(c);
    }
  }
  own_inputs = own_columns.size();

  column_finder numbers(source.data, lanes);
  const std::vector<bool> needed = needed_for_effects(from);
  for (std::size_t c = 0; c < source.data_nodes.size(); ++c) {
    if (!needed[source.data_nodes[c]] || numbers.is_uniform(c)) continue;
    const std::size_t first = numbers.first_like(c);
    const std::size_t cell = first < c ? data_cells_[source.data_nodes[first]] : first_datum() + data_columns.size();
    data_cells_[source.data_nodes[c]] = static_cast<std::uint32_t>(cell);
    if (first == c) data_columns.push_back(c);
  }
  data_count = data_columns.size();

  find_shared(from);
  if (!is_sum) choose_kept(from);
  const int vector_lanes = !options.wants_machine_code ? 0 : source.is_narrow ? 1 : machine_code::wide;
  compile(forward, from, is_sum ? duty::both : duty::values, vector_lanes);
  const bool is_compiled = forward.program->is_machine_code();
  width = is_compiled ? vector_lanes : 1;
  if (!is_sum && has_adjoints) {
    compile(backward, from, duty::adjoints, is_compiled ? vector_lanes : 0);
    if (backward.program->is_machine_code() != is_compiled) throw cannot_record{"the system refuses more machine code"};
  }

  for (std::size_t first = 0; first < lanes; first += width) {
    const auto lane = [&](std::size_t i) { return std::min(first + i, lanes - 1); };
    for (std::size_t k = 0; k < own_inputs * width; ++k)
      own_cells.push_back(outer_cell(inputs[own_columns[k / width]][lane(k % width)]));
    for (std::size_t k = 0; k < data_count * width; ++k)
      data.push_back(numbers[data_columns[k / width]][lane(k % width)]);
  }
  if (!is_sum) output_cells.resize(blocks() * width * results, no_cell);
}

void class_code::find_shared(const scalar_graph& from) {
  is_shared_.resize(from.size());
  for (scalar_id node = 0; node < from.size(); ++node) {
    const op code = from[node].code;
    bool is_shared = code == op::load       ? cell_of_[from[node].a] < first_own()
                     : code == op::argument ? !data_cells_.contains(node)
                                            : code != op::gather && code != op::store && code != op::scatter;
    from.for_each_operand(node, [&](scalar_id operand) { is_shared = is_shared && is_shared_[operand]; });
    // A loop may fail for what a requirement before it rules out.
    is_shared_[node] = is_shared && code != op::loop;
  }
}

// The reverse pass does the cheap operations again, which takes less than to fetch their results.
void class_code::choose_kept(const scalar_graph& from) {
  const auto is_dear = [&](scalar_id node) {
    const op code = from[node].code;
    return !is_shared_[node] &&
           ((code >= op::exp && code <= op::log1p) || code == op::library || code == op::loop_result);
  };
  const std::vector<bool> needed = needed_for(
      from, [&](scalar_id node) { return from[node].code == op::scatter; }, is_dear);
  for (scalar_id node = 0; node < from.size(); ++node) {
    if (needed[node] && is_dear(node)) kept_cells_[node] = static_cast<std::uint32_t>(first_kept() + kept++);
  }
}

// What the lanes' own graphs could not share or fold, this one does.
void class_code::compile(pass& into, const scalar_graph& from, duty wanted, int vector_lanes) {
  const auto is_given = [&](scalar_id node) { return wanted == duty::adjoints && kept_cells_.contains(node); };
  const auto is_wanted = [&](scalar_id node) {
    if (from[node].code == op::scatter) return wanted != duty::values;
    return wanted != duty::adjoints && (is_effect(from[node].code) || kept_cells_.contains(node));
  };
  const std::vector<bool> needed = needed_for(from, is_wanted, is_given);
  scalar_graph& graph = into.graph;
  std::vector<scalar_id> copies(from.size()), loads(first_adjoint(), scalar_graph::zero), loop_results;
  std::vector<scalar_id> adjoints(first_datum(), scalar_graph::zero);
  const auto load = [&](std::size_t cell, scalar_id like) {
    if (loads[cell] == scalar_graph::zero)
      loads[cell] = graph.append({op::load, static_cast<scalar_id>(cell)}, from.value(like));
    return loads[cell];
  };
  const auto store = [&](std::size_t cell, scalar_id node) {
    graph.append({op::store, node, static_cast<scalar_id>(cell)});
  };
  std::vector<scalar_id> order;
  for (scalar_id node = 0; node < from.size(); ++node) {
    if (needed[node]) order.push_back(node);
  }
  const auto own = std::stable_partition(order.begin(), order.end(), [&](scalar_id node) { return is_shared_[node]; });
  std::size_t shared_nodes = 0;
  for (const scalar_id node : order) {
    const auto [code, a, b, c] = from[node];
    if (own != order.end() && node == *own) shared_nodes = graph.size();
    if (is_given(node)) {
      copies[node] = load(kept_cells_[node], node);
      continue;
    }
    switch (code) {
      case op::argument:
        if (const auto cell = data_cells_.find(node); cell != data_cells_.end()) {
          copies[node] = load(cell->second, node);
          break;
        }
        [[fallthrough]];
      case op::constant: copies[node] = graph.constant(from.value(node)); break;
      case op::load: copies[node] = load(cell_of_[a], node); break;
      case op::gather: copies[node] = load(first_result() + a, node); break;
      case op::store: store(first_result() + b, copies[a]); break;
      case op::scatter: adjoints[cell_of_[b]] = graph.add(op::add, adjoints[cell_of_[b]], copies[a]); break;
      case op::require: graph.require(graph.add(op::less_equal, copies[a], copies[b])); break;
      case op::loop: {
        scalar_graph::loop_call loop = from.loops[a];
        for (scalar_id& operand : loop.operands) operand = copies[operand];
        loop_results = graph.run(std::move(loop));
        break;
      }
      case op::loop_result: copies[node] = loop_results[b]; break;
      case op::library: copies[node] = graph.call(*from.functions[c], copies[a], copies[b]); break;
      default: copies[node] = graph.add(code, copies[a], copies[b], copies[c]);
    }
    if (const auto cell = kept_cells_.find(node); cell != kept_cells_.end()) store(cell->second, copies[node]);
  }
  // They are stored as cells are, so that none has to start from zero.
  for (std::size_t k = 0; k < adjoints.size() && wanted != duty::values; ++k) store(first_adjoint() + k, adjoints[k]);
  cost_of_block += cost_of_scalars(graph);
  into.program.emplace(graph, first_adjoint(), std::span<const std::unique_ptr<replay_step>>(), vector_lanes,
                       shared_nodes);
}

}  // namespace stan_math_like::detail
