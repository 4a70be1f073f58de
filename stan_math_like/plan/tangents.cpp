// A tangent that is zero whatever the direction has no node.
#include "stan_math_like/plan/tangents.hpp"

#include <array>
#include <optional>
#include <utility>

#include "stan_math_like/plan/differentiate.hpp"
#include "stan_math_like/plan/smooth_partials.hpp"

namespace stan_math_like::detail {
namespace {

bool exists(sym tangent) { return tangent.node() >= 0; }
sym or_zero(sym tangent) { return exists(tangent) ? tangent : sym(0.0); }
sym tangent_sum(sym a, sym b) { return !exists(a) ? b : !exists(b) ? a : a + b; }
sym tangent_times(sym factor, sym tangent) { return exists(tangent) ? factor * tangent : tangent; }

/// A total that no adjoint passes. Its tangent is zero too, but passes them.
struct cut_total_row {
  static constexpr std::string_view name = "cut";
  static sym value(sym total) { return total; }
  static auto partials(sym /*total*/, sym /*result*/) { return std::tuple{0.0}; }
};

rooted_graph with_long_sums_cut(const rooted_graph& program) {
  return program.rewritten(true, [&](int node, graph& into, graph_copier& copy) {
    instruction what = program.code[node];
    if (!is_long_sum(what) || !what.active) return -1;
    what.operands[0] = copy(what.operands[0]);
    const building cut(into);
    return call(primitive_of<cut_total_row>, std::array{sym::at(into.add(what))}).node();
  });
}

class forward_sweep {
 public:
  /// With `along`, the direction is that argument's own.
  forward_sweep(graph& code, const tangent_setup& setup, std::optional<std::int32_t> along = {})
      : code_(code), setup_(setup), along_(along), tangents_(code.size()) {}

  void run(const std::vector<int>& roots) {
    std::vector<bool> is_needed(tangents_.size());
    for (const int root : roots) is_needed[root] = true;
    for (auto node = static_cast<int>(tangents_.size()); node-- > 0;) {
      const instruction& what = code_[node];
      is_needed[node] = is_needed[node] && what.active;
      // The value of a stated row is never differentiated.
      for (std::size_t k = what.code == op::stated ? 1 : 0; is_needed[node] && k < what.operands.size(); ++k)
        is_needed[what.operands[k]] = true;
    }
    for (std::size_t node = 0; node < tangents_.size(); ++node) {
      if (is_needed[node]) tangents_[node] = tangent(code_[static_cast<int>(node)], sym::at(static_cast<int>(node)));
    }
  }

  int result(int node) {
    if (exists(tangents_[node]) || !is_array(code_[node].code)) return or_zero(tangents_[node]).node();
    return code_.add({.code = op::assemble, .extent = code_[node].extent});
  }

 private:
  sym reduced(sym x, std::uint32_t extent) {
    return sym::at(code_.add({.code = op::sum, .operands = {x.node()}, .extent = extent}));
  }

  /// The same operation, on the tangent of one operand.
  sym linear(instruction what, std::size_t k) {
    const sym moved = tangents_[what.operands[k]];
    if (!exists(moved)) return moved;
    what.operands[k] = moved.node();
    return sym::at(code_.add(std::move(what)));
  }

  sym of_array(instruction what) {
    std::vector<int> writes;
    for (const int write : what.operands) {
      if (exists(tangents_[write])) writes.push_back(tangents_[write].node());
    }
    what.operands = std::move(writes);
    return what.operands.empty() ? sym() : sym::at(code_.add(std::move(what)));
  }

  sym of_row(const instruction& what, sym result) {
    std::vector<sym> arguments, moves;
    std::vector<bool> wanted;
    for (std::size_t k = 1; k < what.operands.size(); ++k) {
      arguments.push_back(sym::at(what.operands[k]));
      moves.push_back(tangents_[what.operands[k]]);
      wanted.push_back(exists(moves.back()));
    }
    if (what.row == &primitive_of<guarded_row>) return wanted[0] ? call(*what.row, moves) : sym();
    if (what.row == &primitive_of<cut_total_row>) return wanted[0] ? moves[0] - detach(moves[0]) : sym();
    const std::vector<sym> partials = smooth_partials(*what.row, arguments, result, wanted);
    sym total;
    for (std::size_t k = 0; k < moves.size(); ++k) {
      if (wanted[k] && !code_.is_constant(partials[k].node(), 0)) total = tangent_sum(total, partials[k] * moves[k]);
    }
    return total;
  }

  // A copy, since the graph grows.
  sym tangent(instruction what, sym result) {
    const auto operand = [&](int k) { return sym::at(what.operands[k]); };
    const auto moved = [&](int k) { return tangents_[what.operands[k]]; };
    const auto either = [&](sym condition, int k) {
      return exists(moved(k)) || exists(moved(k + 1)) ? select(condition, or_zero(moved(k)), or_zero(moved(k + 1)))
                                                      : sym();
    };
    switch (what.code) {
      case op::argument:
      case op::input:
        if (along_) return what.offset == *along_ ? sym(1.0) : sym();
        what.offset += what.code == op::input ? setup_.inputs : setup_.arguments;
        return sym::at(code_.add(what));
      case op::add:
      case op::add_term: return tangent_sum(moved(0), moved(1));
      case op::subtract: return tangent_sum(moved(0), tangent_times(-1.0, moved(1)));
      case op::negate: return tangent_times(-1.0, moved(0));
      case op::multiply: return tangent_sum(tangent_times(operand(1), moved(0)), tangent_times(operand(0), moved(1)));
      case op::divide: return tangent_times(1.0 / operand(1), tangent_sum(moved(0), tangent_times(-result, moved(1))));
      case op::minimum: return either(operand(0) < operand(1), 0);
      case op::maximum: return either(operand(0) > operand(1), 0);
      case op::select: return either(operand(0), 1);
      case op::stated: return of_row(what, result);
      case op::load:
      case op::gather:
      case op::sum:
      case op::store:
      case op::scatter: return linear(what, 0);
      case op::dot: return linear(what, 1);
      case op::assemble: return of_array(what);
      case op::largest: {
        const sym tied = operand(0) == result;
        return reduced(select(tied, or_zero(moved(0)), 0.0), what.extent) / reduced(tied, what.extent);
      }
      case op::product: return result * reduced(or_zero(moved(0)) / operand(0), what.extent);
      default: throw no_tangent{"it calls a routine on whole matrices"};
    }
  }

  graph& code_;
  tangent_setup setup_;
  std::optional<std::int32_t> along_;
  std::vector<sym> tangents_;
};

}  // namespace

bool is_long_sum(const instruction& what) { return what.code == op::sum && what.extent > few_columns; }

rooted_graph with_tangents(rooted_graph program, const tangent_setup& setup) {
  if (setup.kind == tangent_kind::local) program = with_long_sums_cut(program);
  const bool has_outputs = !program.outputs.empty();
  const building tangents(program.code);
  std::vector<int>& doubled = has_outputs ? program.outputs : program.leaves;
  std::vector<int> roots = doubled;
  roots.push_back(program.value);
  forward_sweep sweep(program.code, setup);
  sweep.run(roots);
  for (std::size_t k = 0; k + 1 < roots.size(); ++k) doubled.push_back(sweep.result(roots[k]));
  if (has_outputs) {
    program.leaves.clear();
  } else {
    program.outputs = {std::exchange(program.value, sweep.result(program.value))};
  }
  return program;
}

sym slope_by_argument(sym root, std::int32_t argument) {
  forward_sweep sweep(current_graph(), {}, argument);
  sweep.run({root.node()});
  return sym::at(sweep.result(root.node()));
}

}  // namespace stan_math_like::detail
