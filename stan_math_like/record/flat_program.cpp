// Within each stretch, the calls of exp or log that do not wait for one another are brought together, and run as
// vectors. Start at `flat_writer::write`.
#include "stan_math_like/record/flat_program.hpp"

#include <algorithm>
#include <map>

#include "stan_math_like/host/each.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::uint32_t longest_stretch = 4096;
constexpr std::uint32_t unplaced = ~std::uint32_t{0};

bool is_batched(op code) { return code >= op::exp && code <= op::log1p; }
bool leaves_registers(op code) { return is_batched(code) || code == op::library || code == op::loop; }
bool is_source(op code) { return code == op::constant || code == op::load || code == op::gather; }

}  // namespace

class flat_writer {
 public:
  flat_writer(const scalar_graph& graph, std::span<const std::unique_ptr<replay_step>> steps, std::size_t least_batch,
              flat_program& into)
      : graph_(graph), steps_(steps), least_batch_(least_batch), into_(into), notes_(graph.size()) {}

  void write(std::size_t opening_nodes = 0) {
    const std::vector<std::vector<scalar_id>> stretches = cut(opening_nodes);
    for (const scalar_graph::loop_call& loop : graph_.loops)
      temporaries_ = std::max(temporaries_, loop.code->temporaries);
    into_.first_cell += temporaries_;
    into_.registers.resize(into_.first_cell + 2 * std::size_t{into_.cell_count});
    for (const std::vector<scalar_id>& nodes : stretches) {
      into_.opening_parts += nodes[0] < opening_nodes ? 1 : 0;
      if (const scalar_node_code& first = graph_[nodes[0]]; first.code == op::dense) {
        into_.parts.push_back({steps_[first.a].get(), first.b != 0});
      } else {
        into_.parts.push_back({.list = into_.lists_.size()});
        into_.lists_.emplace_back();
        write_stretch(nodes);
        into_.operations += into_.lists_.back().size();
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
  std::vector<std::vector<scalar_id>> cut(std::size_t opening_nodes) {
    const auto matters = [&](scalar_id node) {
      const scalar_node_code& what = graph_[node];
      return notes_[node].uses > 0 || is_effect(what.code) || (what.code == op::dense && steps_[what.a]);
    };
    for (auto node = static_cast<scalar_id>(graph_.size()); node-- > 0;) {
      if (matters(node)) graph_.for_each_operand(node, [&](scalar_id operand) { ++notes_[operand].uses; });
    }
    std::vector<std::vector<scalar_id>> stretches;
    bool is_open = false;
    for (scalar_id node = 0; node < graph_.size(); ++node) {
      const op code = graph_[node].code;
      if (!matters(node) || is_source(code)) continue;
      if (is_open && node >= opening_nodes && stretches.back()[0] < opening_nodes) is_open = false;
      if (code == op::dense || !is_open || (stretches.back().size() >= longest_stretch && code != op::loop_result))
        stretches.emplace_back();
      is_open = code != op::dense;
      stretches.back().push_back(node);
      into_.first_cell = std::max<std::uint32_t>(into_.first_cell, stretches.back().size());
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
    into_.registers.resize(into_.registers.size() + count, value);
    return static_cast<std::uint32_t>(into_.registers.size() - count);
  }

  std::uint32_t cell(std::uint32_t which) const { return into_.first_cell + which; }
  std::uint32_t adjoint(std::uint32_t which) const { return cell(which) + into_.cell_count; }

  /// Counts as one of the node's uses.
  std::uint32_t read(scalar_id node) {
    const scalar_node_code& what = graph_[node];
    note& own = notes_[node];
    if (is_source(what.code) && what.code != op::constant)
      return what.code == op::load ? cell(what.a) : adjoint(what.a);
    if (own.reg == unplaced) own.reg = new_kept(1, graph_.value(node));
    if (--own.uses == 0 && own.reg < into_.first_cell) idle_.push_back(own.reg);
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
      if (is_batched(graph_[*next].code) && static_cast<std::size_t>(end - next) >= least_batch_) {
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
    const auto [entry, is_new] = loop_registers_.emplace(loop.code.get(), into_.registers.size());
    const std::uint32_t first = entry->second;
    const loop_code& code = *loop.code;
    if (is_new)
      into_.registers.insert(into_.registers.end(), code.registers.begin() + code.temporaries, code.registers.end());
    for (std::uint32_t k = 0; k < loop.operands.size(); ++k)
      steps().push_back({.result = first + k, .operands = {read(loop.operands[k])}});
    append_moved(steps(), code.steps, first, code.temporaries);
    for (std::uint32_t k = 0; k < code.results.size(); ++k) {
      if (notes_[node + 1 + k].uses > 0)
        steps().push_back({.result = define(node + 1 + k), .operands = {first + code.results[k] - code.temporaries}});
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

  const scalar_graph& graph_;
  std::span<const std::unique_ptr<replay_step>> steps_;
  std::size_t least_batch_;
  flat_program& into_;
  std::vector<note> notes_;
  std::vector<std::uint32_t> idle_;
  std::uint32_t temporaries_ = 0;  // The first ones are those of loops.
  std::map<const loop_code*, std::uint32_t> loop_registers_;
};

flat_program::flat_program(const scalar_graph& graph, std::size_t cells,
                           std::span<const std::unique_ptr<replay_step>> steps, int lanes, std::size_t opening_nodes)
    : flat_program(cells) {
  flat_writer(graph, steps, lanes > 1 ? 1 : 3, *this).write(opening_nodes);
  if (lanes > 0) machine_ = machine_code::compile(lists_, first_cell, lanes > 1);
  if (!machine_) return;
  for (part& next : parts) {
    if (next.step == nullptr) next.routine = machine_->routines[next.list];
  }
  if (operations > longest_readable) lists_ = std::vector<std::vector<flat_step>>();
}

std::shared_ptr<const loop_code> flat_program::loop_of(const scalar_graph& body, std::size_t cells,
                                                       std::span<const std::uint32_t> next, std::uint32_t goes_on,
                                                       std::span<const std::uint32_t> results) {
  flat_program turn(cells);
  flat_writer(body, {}, 1, turn).write();
  const std::uint32_t first = turn.first_cell;
  loop_code loop{nullptr, {}, std::move(turn.registers), {}, first};
  for (const std::vector<flat_step>& list : turn.lists_) append_moved(loop.steps, list, 0);
  const auto end = static_cast<std::int32_t>(loop.steps.size() + next.size() + 2);
  loop.steps.push_back({.code = op::leave_unless, .operands = {first + goes_on}, .offset = end});
  for (std::uint32_t k = 0; k < next.size(); ++k)
    loop.steps.push_back({.result = first + k, .operands = {first + next[k]}});
  loop.steps.push_back({.code = op::jump});
  for (const std::uint32_t cell : results) loop.results.push_back(first + cell);
  return std::make_shared<loop_code>(std::move(loop));
}

}  // namespace stan_math_like::detail
