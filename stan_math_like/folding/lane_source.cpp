#include "stan_math_like/folding/lane_source.hpp"

#include <algorithm>
#include <set>

#include "stan_math_like/opencl/kernel_source.hpp"
#include "stan_math_like/runtime/flat_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t longest_function = 768;
constexpr const char* function_start = "__attribute__((noinline)) int ";

std::string number_in_kernel(double value) { return concat('(', literal_text(value), ')'); }

}  // namespace

class pass_writer {
 public:
  pass_writer(lane_source& into, const scalar_graph& graph, const std::function<std::string(std::uint32_t)>& cell)
      : into_(into), graph_(graph), cell_(cell), notes_(graph.size()) {}

  void write(const std::string& name) {
    std::string calls;
    for (const std::vector<scalar_id>& nodes : cut()) {
      const std::string body = body_of(nodes), part = concat(name, '_', nodes[0]);
      into_.text += concat(function_start, part, "(double* kept, ", into_.parameters_, ") {\n  int holds = 1;\n", body,
                           "  return holds;\n}\n");
      calls += concat("  if (!", part, "(kept, ", into_.arguments_, ")) return 0;\n");
    }
    into_.text += concat(function_start, name, '(', into_.parameters_, ") {\n  double kept[", slots_ + 1, "];\n", calls,
                         "  return 1;\n}\n");
  }

 private:
  struct note {
    std::size_t part = 0, last_part = 0, slot = 0;  // Parts count from 1, and a leaf has none.
    bool is_needed = false;
  };

  bool is_leaf(scalar_id node) const { return graph_[node].code == op::constant || graph_[node].code == op::load; }

  std::vector<std::vector<scalar_id>> cut() {
    for (auto node = static_cast<scalar_id>(graph_.size()); node-- > 0;) {
      notes_[node].is_needed |= is_effect(graph_[node].code);
      if (notes_[node].is_needed) graph_.for_each_operand(node, [&](scalar_id x) { notes_[x].is_needed = true; });
    }
    std::vector<std::vector<scalar_id>> parts;
    for (scalar_id node = 0; node < graph_.size(); ++node) {
      if (!notes_[node].is_needed || is_leaf(node)) continue;
      if (parts.empty() || (parts.back().size() >= longest_function && graph_[node].code != op::loop_result))
        parts.emplace_back();
      parts.back().push_back(node);
      notes_[node].part = parts.size();
      graph_.for_each_operand(node, [&](scalar_id operand) { notes_[operand].last_part = parts.size(); });
    }
    return parts;
  }

  std::string operand(scalar_id node, std::size_t part) {
    if (graph_[node].code == op::constant) return number_in_kernel(graph_.value(node));
    if (graph_[node].code == op::load) return cell_(graph_[node].a);
    const note& own = notes_[node];
    if (own.part == part) return concat('v', node);
    if (own.last_part == part) ending_.insert(own.slot);
    return concat("kept[", own.slot, ']');
  }

  std::string statement(scalar_id node) {
    const scalar_node_code& what = graph_[node];
    if (what.code == op::loop_result) return concat("const double v", node, " = v", what.a, '[', what.b, "];");
    std::vector<std::string> x;
    graph_.for_each_operand(node, [&](scalar_id other) { x.push_back(operand(other, notes_[node].part)); });
    if (what.code == op::store) return concat(cell_(what.b), " = ", x[0], ';');
    if (what.code == op::require) return concat("holds &= ", x[0], " <= ", x[1], ';');
    if (what.code == op::loop) {
      const loop_code& loop = *graph_.loops[what.a].code;
      std::string text = concat("double v", node, '[', std::max(x.size(), loop.results.size()), "];");
      for (std::size_t k = 0; k < x.size(); ++k) text += concat(" v", node, '[', k, "] = ", x[k], ';');
      return concat(text, " if (!holds || !", into_.name_of(loop, x.size()), "(v", node, ")) return 0;");
    }
    const library_function* const function = what.code == op::library ? graph_.functions[what.c] : nullptr;
    x.resize(operand_count({.code = what.code, .function = function}));
    return concat("const double v", node, " = ", operation_text(what.code, function, x), ';');
  }

  std::string body_of(const std::vector<scalar_id>& nodes) {
    std::string body;
    for (const scalar_id node : nodes) {
      body += concat("  ", statement(node));
      if (note& own = notes_[node]; own.last_part > own.part) {
        own.slot = idle_.empty() ? slots_++ : idle_.extract(idle_.begin()).value();
        body += concat(" kept[", own.slot, "] = v", node, ';');
      }
      body += '\n';
    }
    idle_.merge(ending_);
    return body;
  }

  lane_source& into_;
  const scalar_graph& graph_;
  const std::function<std::string(std::uint32_t)>& cell_;
  std::vector<note> notes_;
  std::set<std::size_t> idle_, ending_;
  std::size_t slots_ = 0;
};

void lane_source::write(const std::string& name, const scalar_graph& graph,
                        const std::function<std::string(std::uint32_t)>& cell) {
  pass_writer(*this, graph, cell).write(name);
}

// Its one array holds the operands, and then the results.
std::string lane_source::name_of(const loop_code& loop, std::size_t operands) {
  const auto [entry, is_new] = loops_.try_emplace(&loop, concat("loop", loops_.size()));
  if (!is_new) return entry->second;
  std::set<std::uint32_t> used;
  const auto name = [&](std::uint32_t reg) { return used.insert(reg), concat('r', reg); };
  std::string body;
  for (std::size_t k = 0; k < operands; ++k) body += concat("  ", name(loop.temporaries + k), " = x[", k, "];\n");
  body += flat_code_text(loop.steps, name);
  for (std::size_t k = 0; k < loop.results.size(); ++k) body += concat("  x[", k, "] = ", name(loop.results[k]), ";\n");
  text += concat(function_start, entry->second, "(double* x) {\n");
  for (const std::uint32_t reg : used)
    text += concat("  double r", reg, " = ", literal_text(loop.registers[reg]), ";\n");
  text += concat(body, "  return 1;\n}\n");
  return entry->second;
}

}  // namespace stan_math_like::detail
