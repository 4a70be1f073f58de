// Start at `class_code`, which finds what the lanes of a class have in common.
#include "stan_math_like/record/lane_class.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "stan_math_like/host/parallel.hpp"
#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/record/flat_program.hpp"
#include "stan_math_like/record/replay_cost.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_tasks_of_a_class = 32;
constexpr std::size_t least_operations_of_a_task = 30000;

std::vector<bool> needed_for(const scalar_graph& graph, const auto& is_wanted) {
  std::vector<bool> needed(graph.size());
  for (auto node = static_cast<scalar_id>(graph.size()); node-- > 0;) {
    needed[node] = needed[node] || is_wanted(graph[node].code);
    if (needed[node]) graph.for_each_operand(node, [&](scalar_id operand) { needed[operand] = true; });
  }
  return needed;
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

/// Its cells are the inputs that all lanes share, the other inputs, the data, the results or their adjoints, and the
/// inputs' adjoints. The tables hold one block of lanes after another, each laid out as the cells are; the last lane
/// fills up the last block.
class class_code {
 public:
  class_code(const lane_class& source, bool is_sum, function_ref<std::uint32_t(tape_id)> outer_cell)
      : lanes(source.lanes), results(is_sum ? 1 : source.outputs.size()) {
    const recording_options& options = source.first->options;
    const scalar_graph& from = source.first->scalars;
    column_finder inputs(source.captured, lanes);
    std::vector<std::size_t> own_columns, data_columns;
    cell_of_.resize(source.captured.size() / lanes);
    for (const bool shared : {true, false}) {
      for (std::size_t c = 0; c < cell_of_.size(); ++c) {
        if (inputs.is_uniform(c) != shared) continue;
        const std::size_t first = inputs.first_like(c);
        cell_of_[c] =
            first < c ? cell_of_[first] : static_cast<std::uint32_t>(shared_cells.size() + own_columns.size());
        if (first == c) shared ? shared_cells.push_back(outer_cell(inputs[c][0])) : own_columns.push_back(c);
      }
    }
    own_inputs = own_columns.size();

    column_finder numbers(source.data, lanes);
    const std::vector<bool> needed = needed_for(from, is_effect);
    for (std::size_t c = 0; c < source.data_nodes.size(); ++c) {
      if (!needed[source.data_nodes[c]] || numbers.is_uniform(c)) continue;
      const std::size_t first = numbers.first_like(c);
      const std::size_t cell = first < c ? data_cells_[source.data_nodes[first]] : input_count() + data_columns.size();
      data_cells_[source.data_nodes[c]] = static_cast<std::uint32_t>(cell);
      if (first == c) data_columns.push_back(c);
    }
    data_count = data_columns.size();

    compile(forward, from, options.wants_machine_code,
            [&](op code) { return is_effect(code) && (is_sum || code != op::scatter); });
    width = forward->is_machine_code() ? machine_code::wide : 1;
    if (!is_sum && options.wants_gradient) {
      compile(backward, from, width > 1, [](op code) { return code == op::scatter; });
      if (backward->is_machine_code() != (width > 1)) throw cannot_record{"the system refuses more machine code"};
    }

    for (std::size_t first = 0; first < lanes; first += width) {
      const auto lane = [&](std::size_t i) { return std::min(first + i, lanes - 1); };
      for (std::size_t k = 0; k < own_inputs * width; ++k)
        own_cells.push_back(outer_cell(inputs[own_columns[k / width]][lane(k % width)]));
      for (std::size_t k = 0; k < data_count * width; ++k)
        data.push_back(numbers[data_columns[k / width]][lane(k % width)]);
    }
    own_partials.resize(own_cells.size());
  }

  std::size_t input_count() const { return shared_cells.size() + own_inputs; }
  std::uint32_t result_cell(std::size_t k = 0) const {
    return static_cast<std::uint32_t>(input_count() + data_count + k);
  }
  std::size_t blocks() const { return (lanes + width - 1) / width; }

  std::size_t lanes, results, width = 1, own_inputs = 0, data_count = 0, cost_of_block = 0;
  /// Where the results are summed, the first does both passes.
  std::optional<flat_program> forward, backward;
  std::vector<std::uint32_t> shared_cells, own_cells;
  std::vector<double> data, own_partials;
  std::size_t first_output = 0;

 private:
  /// What the lanes' own graphs could not share or fold, this one does.
  void compile(std::optional<flat_program>& program, const scalar_graph& from, bool wants_machine_code,
               const auto& is_wanted) {
    const std::vector<bool> needed = needed_for(from, is_wanted);
    scalar_graph graph;
    std::vector<scalar_id> copies(from.size()), loads(result_cell(results), scalar_graph::zero), loop_results;
    std::vector<scalar_id> adjoints(input_count(), scalar_graph::zero);
    const auto load = [&](std::uint32_t cell, scalar_id like) {
      if (loads[cell] == scalar_graph::zero) loads[cell] = graph.append({op::load, cell}, from.value(like));
      return loads[cell];
    };
    for (scalar_id node = 0; node < from.size(); ++node) {
      const auto [code, a, b, c] = from[node];
      if (!needed[node]) continue;
      switch (code) {
        case op::argument:
          if (const auto cell = data_cells_.find(node); cell != data_cells_.end()) {
            copies[node] = load(cell->second, node);
            break;
          }
          [[fallthrough]];
        case op::constant: copies[node] = graph.constant(from.value(node)); break;
        case op::load: copies[node] = load(cell_of_[a], node); break;
        case op::gather: copies[node] = load(result_cell(a), node); break;
        case op::store: graph.append({op::store, copies[a], result_cell(b)}); break;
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
    }
    // They are stored as cells are, so that none has to start from zero.
    for (std::size_t k = 0; k < adjoints.size() && is_wanted(op::scatter); ++k)
      graph.append({op::store, adjoints[k], result_cell(results + k)});
    cost_of_block += cost_of_scalars(graph);
    program.emplace(graph, result_cell(results), std::span<const std::unique_ptr<replay_step>>(),
                    wants_machine_code ? machine_code::wide : 0);
  }

  std::vector<std::uint32_t> cell_of_;
  std::unordered_map<scalar_id, std::uint32_t> data_cells_;  // Of the data that differ between lanes.
};

enum class lane_pass : std::uint8_t { summed, outputs, adjoints };

/// Some blocks of one class. The tasks do not depend on the number of threads, so sums have a fixed order.
class lane_task {
 public:
  lane_task(class_code& code, std::size_t first_block, std::size_t end_block)
      : code_(&code), first_block_(first_block), end_block_(end_block), shared_partials_(code.shared_cells.size()) {
    for (const double first : code.forward->registers) forward_.insert(forward_.end(), code.width, first);
    if (!code.backward) return;
    for (const double first : code.backward->registers) backward_.insert(backward_.end(), code.width, first);
  }

  void run(lane_pass pass, cell_memory outer) {
    holds = code_->width == 1 ? run_blocks<1>(pass, outer) : run_blocks<machine_code::wide>(pass, outer);
  }

  void pass_on(double weight, double* outer) const {
    for (std::size_t k = 0; k < shared_partials_.size(); ++k)
      outer[code_->shared_cells[k]] += weight * shared_partials_[k];
    const std::size_t each = code_->own_inputs * code_->width;
    for (std::size_t i = first_block_ * each; i < end_block_ * each; ++i)
      outer[code_->own_cells[i]] += weight * code_->own_partials[i];
  }

  double sum = 0;
  bool holds = false;

 private:
  template <std::size_t Width>
  bool run_blocks(lane_pass pass, cell_memory outer) {
    class_code& code = *code_;
    const flat_program& program = pass == lane_pass::adjoints ? *code.backward : *code.forward;
    double* const registers = (pass == lane_pass::adjoints ? backward_ : forward_).data();
    const std::size_t shared = code.shared_cells.size(), own = code.own_inputs * Width, data = code.data_count * Width;
    const std::size_t outputs = code.results * Width;
    double* const cells = registers + program.first_cell * Width;
    double* const results = cells + code.result_cell() * Width;
    const auto total = [&](std::size_t k) {
      const double* const x = results + k * Width;
      return Width == 1 ? x[0] : (x[0] + x[Width / 2]) + (x[Width / 4] + x[Width - 1]);
    };
    for (std::size_t k = 0; k < shared; ++k) std::fill_n(cells + k * Width, Width, outer.values[code.shared_cells[k]]);
    std::ranges::fill(shared_partials_, 0.0);
    sum = 0;
    for (std::size_t block = first_block_; block < end_block_; ++block) {
      const std::size_t first_output = code.first_output + block * outputs;
      for (std::size_t i = 0; i < own; ++i) cells[shared * Width + i] = outer.values[code.own_cells[block * own + i]];
      std::copy_n(code.data.data() + block * data, data, cells + shared * Width + own);
      if (pass == lane_pass::adjoints) std::copy_n(outer.adjoints + first_output, outputs, results);
      for (const flat_program::part& next : program.parts) {
        if (!program.run(next, registers)) return false;
      }
      if (pass == lane_pass::outputs) {
        std::copy_n(results, outputs, outer.values + first_output);
        continue;
      }
      for (std::size_t lane = code.lanes - block * Width; lane < Width; ++lane) {
        for (std::size_t k = 0; k < code.results + code.input_count(); ++k) results[k * Width + lane] = 0;
      }
      if (pass == lane_pass::summed) sum += total(0);
      for (std::size_t k = 0; k < shared; ++k) shared_partials_[k] += total(code.results + k);
      std::copy_n(results + outputs + shared * Width, own, code.own_partials.data() + block * own);
    }
    return true;
  }

  class_code* code_;
  std::size_t first_block_, end_block_;
  pooled_vector<double> forward_, backward_;  // The programs' registers.
  std::vector<double> shared_partials_;
};

class lanes_step final : public replay_step {
 public:
  lanes_step(recording& outer, std::vector<std::unique_ptr<lane_class>> classes, bool is_sum) {
    std::unordered_map<tape_id, std::uint32_t> cells;
    const auto outer_cell = [&](tape_id id) {
      const auto [entry, is_new] = cells.try_emplace(id);
      const recorded_value variable{.id = id};
      if (is_new) entry->second = outer.cells_with({&variable, 1});
      return entry->second;
    };
    for (std::unique_ptr<lane_class>& next : classes) {
      class_code& code = *codes.emplace_back(std::make_unique<class_code>(*next, is_sum, outer_cell));
      next.reset();
      const std::size_t blocks = code.blocks(), operations = blocks * code.forward->operations;
      const std::size_t count =
          std::clamp<std::size_t>(operations / least_operations_of_a_task, 1, std::min(blocks, most_tasks_of_a_class));
      for (std::size_t k = 0; k < count; ++k) tasks_.emplace_back(code, k * blocks / count, (k + 1) * blocks / count);
      operations_ += operations;
    }
  }

  bool forward(cell_memory cells) override {
    run(sum ? lane_pass::summed : lane_pass::outputs, cells);
    if (sum) {
      cells.values[*sum] = 0;
      for (const lane_task& task : tasks_) cells.values[*sum] += task.sum;
    }
    return std::ranges::all_of(tasks_, &lane_task::holds);
  }

  void reverse(cell_memory cells) override {
    const double weight = sum ? cells.adjoints[*sum] : 1;
    if (weight == 0) return;
    if (!sum) run(lane_pass::adjoints, cells);
    for (const lane_task& task : tasks_) task.pass_on(weight, cells.adjoints);
  }

  std::size_t cost() const override {
    std::size_t total = 0;
    for (const std::unique_ptr<class_code>& next : codes)
      total += 2 * next->blocks() * next->cost_of_block + 20 * next->own_cells.size();
    return total;
  }

  std::vector<std::unique_ptr<class_code>> codes;
  /// Its cell, unless the lanes have outputs.
  std::optional<std::uint32_t> sum;

 private:
  void run(lane_pass pass, cell_memory cells) {
    if (operations_ >= 2 * least_operations_of_a_task)
      return parallel_for(tasks_.size(), [&](std::size_t k) { tasks_[k].run(pass, cells); });
    for (lane_task& task : tasks_) task.run(pass, cells);
  }

  std::vector<lane_task> tasks_;
  std::size_t operations_ = 0;
};

}  // namespace

lane_class::lane_class(std::unique_ptr<recording> lane) : first(std::move(lane)) {
  const scalar_graph& graph = first->scalars;
  const std::vector<bool> needed = needed_for(graph, is_effect);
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

recorded_value record_sum_of_lanes(recording& outer, std::vector<std::unique_ptr<lane_class>> classes) {
  auto step = std::make_unique<lanes_step>(outer, std::move(classes), true);
  const std::uint32_t sum = step->sum.emplace(outer.new_cells(1));
  outer.run_step(std::move(step));
  return {.id = outer.variables_in(sum, 1)};
}

std::vector<output_cells> record_outputs_of_lanes(recording& outer, std::vector<std::unique_ptr<lane_class>> classes) {
  for (const std::unique_ptr<lane_class>& next : classes) next->first->finish_lane_with(next->outputs);
  auto step = std::make_unique<lanes_step>(outer, std::move(classes), false);
  std::vector<output_cells> places;
  for (const std::unique_ptr<class_code>& code : step->codes) {
    code->first_output = outer.new_cells(code->blocks() * code->width * code->results);
    places.push_back({code->first_output, code->results, code->width});
  }
  outer.run_step(std::move(step));
  return places;
}

}  // namespace stan_math_like::detail
