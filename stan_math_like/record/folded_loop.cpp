// Start at `class_code`, which finds what the lanes of a class have in common.
#include "stan_math_like/record/folded_loop.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>

#include "stan_math_like/host/parallel.hpp"
#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/record/flat_program.hpp"
#include "stan_math_like/record/run_watch.hpp"

namespace stan_math_like::detail {

struct lane_class {
  explicit lane_class(scalar_graph first) : graph(std::move(first)), matters(graph.size()) {
    for (auto node = static_cast<scalar_id>(graph.size()); node-- > 0;) {
      matters[node] = matters[node] || is_effect(graph[node].code);
      if (!matters[node]) continue;
      graph.for_each_operand(node, [&](scalar_id operand) { matters[operand] = true; });
      if (graph[node].code == op::argument) data_nodes.push_back(node);
    }
  }

  scalar_graph graph;
  std::vector<bool> matters;
  std::vector<scalar_id> data_nodes;
  // A row for each lane.
  std::size_t lanes = 0;
  std::vector<double> data;
  std::vector<tape_id> captured;
};

namespace {

constexpr std::size_t most_tasks_of_a_class = 32;
constexpr std::size_t least_operations_of_a_task = 30000;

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

/// Its cells are the inputs that all lanes share, the other inputs, the data, and the result. The tables hold one
/// block of lanes after another, each laid out as the cells are; the last lane fills up the last block.
struct class_code {
  class_code(const lane_class& source, bool wants_machine_code, function_ref<std::uint32_t(tape_id)> outer_cell)
      : lanes(source.lanes) {
    column_finder inputs(source.captured, lanes);
    column_finder numbers(source.data, lanes);
    std::vector<std::size_t> own_columns, data_columns;
    std::vector<std::uint32_t> cell_of(source.captured.size() / lanes);
    for (const bool shared : {true, false}) {
      for (std::size_t c = 0; c < cell_of.size(); ++c) {
        if (inputs.is_uniform(c) != shared) continue;
        const std::size_t first = inputs.first_like(c);
        cell_of[c] = first < c ? cell_of[first] : static_cast<std::uint32_t>(shared_cells.size() + own_columns.size());
        if (first == c) shared ? shared_cells.push_back(outer_cell(inputs[c][0])) : own_columns.push_back(c);
      }
    }
    own_inputs = own_columns.size();
    const auto input_count = static_cast<std::uint32_t>(shared_cells.size() + own_inputs);

    scalar_graph graph;
    std::vector<scalar_id> copies(source.graph.size());
    for (std::size_t c = 0; c < source.data_nodes.size(); ++c) {
      scalar_id& copy = copies[source.data_nodes[c]];
      if (numbers.is_uniform(c)) {
        copy = graph.constant(numbers[c][0]);
      } else if (const std::size_t first = numbers.first_like(c); first < c) {
        copy = copies[source.data_nodes[first]];
      } else {
        copy = graph.append({op::load, input_count + static_cast<scalar_id>(data_columns.size())}, numbers[c][0]);
        data_columns.push_back(c);
      }
    }
    data_count = data_columns.size();
    copy_operations(source, cell_of, input_count, graph, copies);
    program.emplace(graph, result_cell() + 1, std::span<const std::unique_ptr<replay_step>>(),
                    wants_machine_code ? machine_code::wide : 0);
    width = program->is_machine_code() ? machine_code::wide : 1;

    for (std::size_t first = 0; first < lanes; first += width) {
      const auto lane = [&](std::size_t i) { return std::min(first + i, lanes - 1); };
      for (std::size_t k = 0; k < own_inputs * width; ++k)
        own_cells.push_back(outer_cell(inputs[own_columns[k / width]][lane(k % width)]));
      for (std::size_t k = 0; k < data_count * width; ++k)
        data.push_back(numbers[data_columns[k / width]][lane(k % width)]);
    }
    own_partials.resize(own_cells.size());
  }

  /// What the lanes' own graphs could not share or fold, this one does.
  void copy_operations(const lane_class& source, const std::vector<std::uint32_t>& cell_of, std::uint32_t input_count,
                       scalar_graph& graph, std::vector<scalar_id>& copies) const {
    const scalar_graph& from = source.graph;
    std::vector<scalar_id> loads(input_count, scalar_graph::zero), adjoints = loads, loop_results;
    for (scalar_id node = 0; node < from.size(); ++node) {
      const auto [code, a, b, c] = from[node];
      if (!source.matters[node] || code == op::argument) continue;
      if (code == op::constant) {
        copies[node] = graph.constant(from.value(node));
      } else if (code == op::load) {
        scalar_id& load = loads[cell_of[a]];
        if (load == scalar_graph::zero) load = graph.append({op::load, cell_of[a]}, from.value(node));
        copies[node] = load;
      } else if (code == op::store) {
        graph.append({op::store, copies[a], result_cell()});
      } else if (code == op::scatter) {
        adjoints[cell_of[b]] = graph.add(op::add, adjoints[cell_of[b]], copies[a]);
      } else if (code == op::require) {
        graph.require(graph.add(op::less_equal, copies[a], copies[b]));
      } else if (code == op::loop) {
        scalar_graph::loop_call loop = from.loops[a];
        for (scalar_id& operand : loop.operands) operand = copies[operand];
        loop_results = graph.run(std::move(loop));
      } else if (code == op::loop_result) {
        copies[node] = loop_results[b];
      } else {
        copies[node] = code == op::library ? graph.call(*from.functions[c], copies[a], copies[b])
                                           : graph.add(code, copies[a], copies[b], copies[c]);
      }
    }
    // An adjoint is stored as a cell would be, so none has to start from zero.
    for (std::uint32_t k = 0; k < input_count; ++k) graph.append({op::store, adjoints[k], result_cell() + 1 + k});
  }

  std::uint32_t result_cell() const {
    return static_cast<std::uint32_t>(shared_cells.size() + own_inputs + data_count);
  }
  std::size_t blocks() const { return (lanes + width - 1) / width; }

  std::size_t lanes, width = 1, own_inputs = 0, data_count = 0;
  std::optional<flat_program> program;
  std::vector<std::uint32_t> shared_cells, own_cells;
  std::vector<double> data, own_partials;
};

/// Some blocks of one class. The tasks do not depend on the number of threads, so sums have a fixed order.
class lane_task {
 public:
  lane_task(class_code& code, std::size_t first_block, std::size_t end_block)
      : code_(&code), first_block_(first_block), end_block_(end_block), shared_partials_(code.shared_cells.size()) {
    registers_.reserve(code.program->registers.size() * code.width);
    for (const double first : code.program->registers) registers_.insert(registers_.end(), code.width, first);
  }

  void run(const double* outer) {
    holds = code_->width == 1 ? run_blocks<1>(outer) : run_blocks<machine_code::wide>(outer);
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
  bool run_blocks(const double* outer) {
    class_code& code = *code_;
    const flat_program& program = *code.program;
    const std::size_t shared = code.shared_cells.size(), own = code.own_inputs * Width, data = code.data_count * Width;
    double* const cells = registers_.data() + program.first_cell * Width;
    double* const results = cells + code.result_cell() * Width;
    for (std::size_t k = 0; k < shared; ++k) std::fill_n(cells + k * Width, Width, outer[code.shared_cells[k]]);
    std::ranges::fill(shared_partials_, 0.0);
    sum = 0;
    for (std::size_t block = first_block_; block < end_block_; ++block) {
      for (std::size_t i = 0; i < own; ++i) cells[shared * Width + i] = outer[code.own_cells[block * own + i]];
      std::copy_n(code.data.data() + block * data, data, cells + shared * Width + own);
      for (const flat_program::part& next : program.parts) {
        if (!program.run(next, registers_.data())) return false;
      }
      for (std::size_t lane = code.lanes - block * Width; lane < Width; ++lane) {
        for (std::size_t k = 0; k <= shared + code.own_inputs; ++k) results[k * Width + lane] = 0;
      }
      const auto total = [&](std::size_t k) {
        const double* const x = results + k * Width;
        return Width == 1 ? x[0] : (x[0] + x[Width / 2]) + (x[Width / 4] + x[Width - 1]);
      };
      sum += total(0);
      for (std::size_t k = 0; k < shared; ++k) shared_partials_[k] += total(1 + k);
      std::copy_n(results + (1 + shared) * Width, own, code.own_partials.data() + block * own);
    }
    return true;
  }

  class_code* code_;
  std::size_t first_block_, end_block_;
  pooled_vector<double> registers_;
  std::vector<double> shared_partials_;
};

class lanes_step final : public replay_step {
 public:
  void add(std::unique_ptr<class_code> code) {
    const std::size_t blocks = code->blocks(), operations = blocks * code->program->operations;
    const std::size_t count =
        std::clamp<std::size_t>(operations / least_operations_of_a_task, 1, std::min(blocks, most_tasks_of_a_class));
    for (std::size_t k = 0; k < count; ++k) tasks_.emplace_back(*code, k * blocks / count, (k + 1) * blocks / count);
    operations_ += operations;
    classes_.push_back(std::move(code));
  }

  bool forward(cell_memory cells) override {
    if (operations_ < 2 * least_operations_of_a_task) {
      for (lane_task& task : tasks_) task.run(cells.values);
    } else {
      parallel_for(tasks_.size(), [&](std::size_t k) { tasks_[k].run(cells.values); });
    }
    cells.values[result] = 0;
    for (const lane_task& task : tasks_) cells.values[result] += task.sum;
    return std::ranges::all_of(tasks_, &lane_task::holds);
  }

  void reverse(cell_memory cells) override {
    if (cells.adjoints[result] == 0) return;
    for (const lane_task& task : tasks_) task.pass_on(cells.adjoints[result], cells.adjoints);
  }

  std::uint32_t result = 0;

 private:
  std::vector<std::unique_ptr<class_code>> classes_;
  std::vector<lane_task> tasks_;
  std::size_t operations_ = 0;
};

}  // namespace

bool folded_loop::repays(const recording& outer, std::size_t nodes_each, std::size_t iterations_left) {
  // Shorter code stays in the caches unrolled, where iterations can share what they have in common.
  constexpr std::size_t least_lanes = 8, least_nodes = 40000, least_nodes_each = 24;
  return outer.options.lifts_loops && !outer.shuns_plans && outer.mask == scalar_graph::one &&
         iterations_left >= least_lanes &&
         nodes_each * iterations_left >= (nodes_each >= least_nodes_each ? least_nodes : scalar_graph::most_nodes / 8);
}

folded_loop::folded_loop(recording& outer, const void* site) : outer_(outer), site_(site) { outer.start_lanes(site); }

folded_loop::~folded_loop() = default;

void folded_loop::add_lane(function_ref<recorded_value()> term) {
  recording lane(outer_);
  const scoped_value inside(this_thread.recorder, &lane);
  try {
    lane.finish_lane(term());
  } catch (const cannot_record& refusal) {
    if (refusal.is_about_the_point) throw;
    outer_.start_again_without(site_, refusal.reason);
  }
  keep(lane);
}

void folded_loop::keep(recording& lane) {
  constexpr std::size_t most_nodes_of_lanes = std::size_t{1} << 28;
  const std::size_t hash = lane.scalars.hash(), nodes = lane.scalars.size();
  const auto [first, end] = by_hash_.equal_range(hash);
  const auto same =
      std::find_if(first, end, [&](const auto& next) { return next.second->graph.does_as(lane.scalars); });
  lane_class* found = same != end ? same->second : nullptr;
  const scalar_graph* values = &lane.scalars;
  if (found == nullptr) {
    found = classes_.emplace_back(std::make_unique<lane_class>(std::move(lane.scalars))).get();
    by_hash_.emplace(hash, found);
    values = &found->graph;
    nodes_of_classes_ += nodes;
  }
  nodes_of_lanes_ += nodes;
  if (nodes_of_classes_ > scalar_graph::most_nodes || nodes_of_lanes_ > most_nodes_of_lanes)
    outer_.start_again_without(site_, "its lanes are too large");
  ++found->lanes;
  for (const scalar_id node : found->data_nodes) found->data.push_back(values->value(node));
  found->captured.insert(found->captured.end(), lane.captured.begin(), lane.captured.end());
}

recorded_value folded_loop::finish() {
  if (2 * nodes_of_classes_ > nodes_of_lanes_ && nodes_of_lanes_ < scalar_graph::most_nodes / 2)
    outer_.start_again_without(site_, "too few of its iterations do the same operations");
  std::unordered_map<tape_id, std::uint32_t> cells;
  const auto outer_cell = [&](tape_id id) {
    const auto [entry, is_new] = cells.try_emplace(id);
    const recorded_value variable{.id = id};
    if (is_new) entry->second = outer_.cells_with({&variable, 1});
    return entry->second;
  };
  auto step = std::make_unique<lanes_step>();
  std::size_t lanes = 0;
  for (std::unique_ptr<lane_class>& next : classes_) {
    lanes += next->lanes;
    step->add(std::make_unique<class_code>(*next, outer_.options.wants_machine_code, outer_cell));
    next.reset();
  }
  const std::uint32_t result = step->result = outer_.new_cells(1);
  outer_.run_step(std::move(step));
  ++outer_.folded_loops;
  tell_watch(run_event::folded, classes_.size() == 1 ? "{} lanes in 1 class" : "{} lanes in {} classes", lanes,
             classes_.size());
  return {.id = outer_.variables_in(result, 1)};
}

}  // namespace stan_math_like::detail
