// The nodes that matter are cut into stretches. Within each, the calls of exp or log that do not wait for one another
// are brought together, and run as vectors. Start at `replay_writer::write`.
#include "stan_math_like/record/replay.hpp"

#include <algorithm>
#include <map>

#include "stan_math_like/host/each.hpp"
#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::uint32_t longest_stretch = 4096;
constexpr std::size_t least_batch = 3;
constexpr std::uint32_t unplaced = ~std::uint32_t{0};

bool is_batched(op code) { return code >= op::exp && code <= op::log1p; }
bool leaves_registers(op code) { return is_batched(code) || code == op::library || code == op::loop; }
bool is_effect(op code) { return code == op::store || code == op::scatter || code == op::require; }
bool is_source(op code) { return code == op::constant || code == op::load || code == op::gather; }

}  // namespace

class replay_writer {
 public:
  replay_writer(const recording& finished, replay& into)
      : source_(finished), graph_(finished.scalars), into_(into), notes_(graph_.size()) {}

  void write() {
    const std::vector<std::vector<scalar_id>> stretches = cut();
    into_.registers_.resize(into_.first_cell_ + 2 * std::size_t{into_.cell_count_});
    for (const std::vector<scalar_id>& nodes : stretches) {
      if (const scalar_node_code& first = graph_[nodes[0]]; first.code == op::dense) {
        into_.parts_.push_back({source_.steps[first.a].get(), first.b != 0});
      } else {
        into_.parts_.push_back({.list = into_.lists_.size()});
        into_.lists_.emplace_back();
        write_stretch(nodes);
        into_.operations_ += into_.lists_.back().size();
      }
    }
  }

 private:
  struct note {
    std::uint32_t reg = unplaced;
    std::uint32_t stretch = unplaced;
    std::uint32_t uses = 0;
    std::uint16_t level = 0;  // The calls that it waits for in its stretch, one after another.
    bool is_kept = false;
  };

  /// A step is a stretch by itself.
  std::vector<std::vector<scalar_id>> cut() {
    const auto matters = [&](scalar_id node) {
      const scalar_node_code& what = graph_[node];
      return notes_[node].uses > 0 || is_effect(what.code) || (what.code == op::dense && source_.steps[what.a]);
    };
    for (auto node = static_cast<scalar_id>(graph_.size()); node-- > 0;) {
      if (matters(node)) graph_.for_each_operand(node, [&](scalar_id operand) { ++notes_[operand].uses; });
    }
    std::vector<std::vector<scalar_id>> stretches;
    bool is_open = false;
    for (scalar_id node = 0; node < graph_.size(); ++node) {
      const op code = graph_[node].code;
      if (!matters(node) || is_source(code)) continue;
      if (code == op::dense || !is_open || (stretches.back().size() >= longest_stretch && code != op::loop_result))
        stretches.emplace_back();
      is_open = code != op::dense;
      stretches.back().push_back(node);
      into_.first_cell_ = std::max<std::uint32_t>(into_.first_cell_, stretches.back().size());
      note& own = notes_[node];
      own.stretch = static_cast<std::uint32_t>(stretches.size());
      graph_.for_each_operand(node, [&](scalar_id operand) {
        note& other = notes_[operand];
        other.is_kept = other.is_kept || other.stretch != own.stretch;
        if (other.stretch == own.stretch) own.level = std::max(own.level, other.level);
      });
      if (leaves_registers(code)) ++own.level;
    }
    return stretches;
  }

  std::uint32_t new_kept(std::size_t count, double value = 0) {
    into_.registers_.resize(into_.registers_.size() + count, value);
    return static_cast<std::uint32_t>(into_.registers_.size() - count);
  }

  std::uint32_t cell(std::uint32_t which) const { return into_.first_cell_ + which; }
  std::uint32_t adjoint(std::uint32_t which) const { return cell(which) + into_.cell_count_; }

  /// Counts as one of the node's uses.
  std::uint32_t read(scalar_id node) {
    const scalar_node_code& what = graph_[node];
    note& own = notes_[node];
    if (is_source(what.code) && what.code != op::constant)
      return what.code == op::load ? cell(what.a) : adjoint(what.a);
    if (own.reg == unplaced) own.reg = new_kept(1, graph_.value(node));
    if (--own.uses == 0 && own.reg < into_.first_cell_) idle_.push_back(own.reg);
    return own.reg;
  }

  std::uint32_t define(scalar_id node) {
    if (notes_[node].is_kept) return notes_[node].reg = new_kept(1);
    if (idle_.empty()) idle_.push_back(temporaries_++);
    notes_[node].reg = idle_.back();
    idle_.pop_back();
    return notes_[node].reg;
  }

  std::vector<flat_step>& steps() { return into_.lists_.back(); }

  void write_stretch(std::vector<scalar_id> nodes) {
    const auto rank = [&](scalar_id node) {
      return std::pair(notes_[node].level, leaves_registers(graph_[node].code) ? graph_[node].code : op::dense);
    };
    std::ranges::stable_sort(nodes, {}, rank);
    for (auto next = nodes.begin(); next != nodes.end();) {
      const auto end = std::find_if(next, nodes.end(), [&](scalar_id other) { return rank(other) != rank(*next); });
      if (is_batched(graph_[*next].code) && static_cast<std::size_t>(end - next) >= least_batch) {
        write_batch({next, end});
      } else {
        for (const scalar_id node : std::span(next, end)) write_node(node);
      }
      next = end;
    }
  }

  void write_batch(std::span<const scalar_id> nodes) {
    const std::uint32_t first = new_kept((nodes.size() + each_granule - 1) / each_granule * each_granule);
    for (std::uint32_t i = 0; i < nodes.size(); ++i)
      steps().push_back({.result = notes_[nodes[i]].reg = first + i, .operands = {read(graph_[nodes[i]].a)}});
    steps().push_back({.code = op::each,
                       .result = first,
                       .offset = static_cast<std::int32_t>(graph_[nodes[0]].code),
                       .width = static_cast<std::int32_t>(nodes.size())});
  }

  void write_loop(scalar_id node) {
    const scalar_graph::loop_call& loop = graph_.loops[graph_[node].a];
    const auto [entry, is_new] = loop_registers_.emplace(loop.code.get(), into_.registers_.size());
    const std::uint32_t first = entry->second;
    if (is_new)
      into_.registers_.insert(into_.registers_.end(), loop.code->registers.begin(), loop.code->registers.end());
    for (std::uint32_t k = 0; k < loop.operands.size(); ++k)
      steps().push_back({.result = first + k, .operands = {read(loop.operands[k])}});
    const auto start = static_cast<std::int32_t>(steps().size());
    for (flat_step step : loop.code->steps) {
      step.result += first;
      for (std::uint32_t& operand : step.operands) operand += first;
      step.offset += start;
      steps().push_back(step);
    }
    for (std::uint32_t k = 0; k < loop.code->results.size(); ++k) {
      if (notes_[node + 1 + k].uses > 0)
        steps().push_back({.result = define(node + 1 + k), .operands = {first + loop.code->results[k]}});
    }
  }

  void write_node(scalar_id node) {
    const scalar_node_code& what = graph_[node];
    if (what.code == op::loop) return write_loop(node);
    if (what.code == op::loop_result) return;
    flat_step step{.code = what.code};
    int count = 0;
    graph_.for_each_operand(node, [&](scalar_id operand) { step.operands[count++] = read(operand); });
    if (what.code == op::store) {
      step.code = op::copy;
      step.result = cell(what.b);
    } else if (what.code == op::scatter) {
      step.code = op::add;
      step.result = step.operands[1] = adjoint(what.b);
    } else if (what.code != op::require) {
      step.result = define(node);
    }
    if (what.code == op::library) step.function = graph_.functions[what.c];
    steps().push_back(step);
  }

  const recording& source_;
  const scalar_graph& graph_;
  replay& into_;
  std::vector<note> notes_;
  std::vector<std::uint32_t> idle_;
  std::uint32_t temporaries_ = 0;
  std::map<const loop_code*, std::uint32_t> loop_registers_;
};

replay::replay(recording& finished, std::uint32_t first_result, bool wants_machine_code)
    : cell_count_(static_cast<std::uint32_t>(finished.cell_count())), first_result_(first_result) {
  replay_writer(finished, *this).write();
  steps_ = std::move(finished.steps);
  std::erase(steps_, nullptr);
  if (wants_machine_code) machine_ = machine_code::compile(lists_, first_cell_);
  if (!machine_) return;
  for (part& next : parts_) {
    if (next.step == nullptr) next.routine = machine_->routines[next.list];
  }
  lists_ = {};
}

bool replay::run_with_steps(cell_memory cells) {
  const scoped_value outer(this_thread.at, current_placement());
  std::size_t started = 0;
  const auto run_part = [&](const part& next) {
    if (next.step == nullptr) return run_code(next);
    if (next.is_reverse) return next.step->reverse(cells), true;
    ++started;
    return next.step->forward(cells);
  };
  bool holds = false;
  try {
    holds = std::all_of(parts_.begin(), parts_.end(), run_part);
  } catch (const std::exception&) {  // The plain run that follows meets it again, and knows its line.
  }
  while (started > 0) steps_[--started]->finish();
  return holds;
}

replay::outcome replay::run(std::span<const double> point, std::span<double> results, std::span<double> gradient) {
  const cell_memory cells{registers_.data() + first_cell_, registers_.data() + first_cell_ + cell_count_};
  std::ranges::copy(point, cells.values);
  if (!gradient.empty()) std::fill_n(cells.adjoints, cell_count_, 0.0);
  const bool holds = steps_.empty() ? std::ranges::all_of(parts_, [&](const part& next) { return run_code(next); })
                                    : run_with_steps(cells);
  if (!holds) return outcome::does_not_hold;
  std::copy_n(cells.values + first_result_, results.size(), results.begin());
  bool has_nan = false;
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    gradient[i] = cells.adjoints[i];
    has_nan |= cells.adjoints[i] != cells.adjoints[i];
  }
  return has_nan ? outcome::has_nan : outcome::done;
}

}  // namespace stan_math_like::detail
