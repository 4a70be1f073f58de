// The text is written over unknowns in a graph of its own, so that no simplification mixes it with its arguments.
#include "stan_math_like/plan/smooth_partials.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "stan_math_like/expr/arithmetic.hpp"
#include "stan_math_like/expr/ir.hpp"

namespace stan_math_like::detail {
namespace {

template <typename Row>
sym stated_call(auto... arguments) {
  return call(primitive_of<Row>, std::array{arguments...});
}

/// Formulas that fold their argument test it by `x < 0`, so zero belongs to the right side.
struct folding_row {
  static constexpr std::string_view name = "fabs";
  static sym value(sym x) { return make_sym(op::fabs, {x}); }
  static auto partials(sym x, sym /*result*/) { return std::tuple{select(x < 0.0, -1.0, 1.0)}; }
};

/// `given`, with the derivative of `model`.
struct sloping_as_row {
  static constexpr std::string_view name = "sloping_as";
  static sym value(sym given, sym /*model*/) { return given; }
  static auto partials(sym /*given*/, sym /*model*/, sym /*result*/) { return std::tuple{0.0, 1.0}; }
};

sym sloping_as(sym given, sym model) { return stated_call<sloping_as_row>(detach(given), model); }

constexpr library_function plain_sine{"sin", [](double x) { return std::sin(x); }, nullptr};
constexpr library_function plain_cosine{"cos", [](double x) { return std::cos(x); }, nullptr};
constexpr library_function plain_tangent{"tan", [](double x) { return std::tan(x); }, nullptr};

// The few routines of the C library that the text of partials calls without a row.

struct bare_sine_row {
  static constexpr std::string_view name = "sin";
  static sym value(sym x) { return call_library(plain_sine, x); }
  static auto partials(sym x, sym /*result*/) { return std::tuple{call_library(plain_cosine, x)}; }
};

struct bare_cosine_row {
  static constexpr std::string_view name = "cos";
  static sym value(sym x) { return call_library(plain_cosine, x); }
  static auto partials(sym x, sym /*result*/) { return std::tuple{-call_library(plain_sine, x)}; }
};

struct bare_tangent_row {
  static constexpr std::string_view name = "tan";
  static sym value(sym x) { return call_library(plain_tangent, x); }
  static auto partials(sym /*x*/, sym result) { return std::tuple{1.0 + result * result}; }
};

sym with_library_slope(std::string_view name, sym x) {
  if (name == bare_sine_row::name) return stated_call<bare_sine_row>(x);
  if (name == bare_cosine_row::name) return stated_call<bare_cosine_row>(x);
  if (name == bare_tangent_row::name) return stated_call<bare_tangent_row>(x);
  throw no_tangent{"a function's derivative comes from a routine that has none"};
}

/// Copies text into the current graph.
class smoother {
 public:
  smoother(const graph& text, std::vector<sym> arguments) : text_(text), arguments_(std::move(arguments)) {}

  sym of(int node) {
    if (const auto found = copies_.find(node); found != copies_.end()) return found->second;
    const sym copy = smoothed(node);
    return copies_[node] = copy;
  }

 private:
  bool is_active(sym x) const { return into_[x.node()].active; }

  /// For a part whose derivative is not asked for.
  sym plain(int node) {
    graph_copier copy(text_, into_, false, [&](int old) {
      return text_[old].code == op::argument ? arguments_[text_[old].offset].node() : -1;
    });
    return detach(sym::at(copy(node)));
  }

  /// A truth as it is around the point, where no moving value equals another.
  sym nearby(sym truth) {
    if (is_active(truth)) return 1.0;
    const instruction what = into_[truth.node()];
    const auto operand = [&](int k) { return sym::at(what.operands[k]); };
    if (what.code == op::both) return nearby(operand(0)) && nearby(operand(1));
    if (what.code == op::either) return nearby(operand(0)) || nearby(operand(1));
    if ((what.code != op::equal && what.code != op::not_equal) || what.operands[0] == what.operands[1]) return truth;
    if (is_active(operand(0)) || is_active(operand(1))) return what.code == op::equal ? 0.0 : 1.0;
    return make_sym(what.code, {nearby(operand(0)), nearby(operand(1))});
  }

  sym chosen(sym condition, sym a, sym b) {
    const sym here = select(condition, a, b), around = select(nearby(condition), a, b);
    return here.node() == around.node() ? here : sloping_as(here, around);
  }

  /// A body that runs at most once becomes a selection.
  sym loop_result(int node) {
    const instruction& loop = text_[text_[node].operands[0]];
    std::vector<sym> operands;
    for (const int operand : loop.operands) operands.push_back(of(operand));
    if (std::ranges::none_of(operands, [&](sym x) { return is_active(x); })) return plain(node);
    if (loop.body->repeats) throw no_tangent{"a function's derivative is the sum of a series"};
    smoother body(loop.body->code, operands);
    const int which = text_[node].offset;
    return chosen(body.of(loop.body->goes_on), body.of(loop.body->next[which]), operands[which]);
  }

  sym smoothed(int node) {
    instruction what = text_[node];
    if (what.code == op::argument) return arguments_[what.offset];
    if (what.code == op::loop_result) return loop_result(node);
    if (what.code == op::detach) return plain(node);
    if (what.code == op::stated && what.row == &primitive_of<fabs_row>)
      return stated_call<folding_row>(of(what.operands[1]));
    for (std::size_t k = 0; k < what.operands.size(); ++k)
      what.operands[k] = (k == 0 && what.code == op::stated ? plain(what.operands[k]) : of(what.operands[k])).node();
    const auto operand = [&](int k) { return sym::at(what.operands[k]); };
    switch (what.code) {
      case op::fabs: return stated_call<folding_row>(operand(0));
      case op::sqrt: return stated_call<sqrt_row>(operand(0));
      case op::exp: return stated_call<exp_row>(operand(0));
      case op::log: return stated_call<log_row>(operand(0));
      case op::log1p: return stated_call<raw_log1p_row>(operand(0));
      case op::select: return chosen(operand(0), operand(1), operand(2));
      default: break;
    }
    const sym result = sym::at(into_.add(what));
    if (what.code != op::library || !is_active(result)) return result;
    return with_library_slope(what.function->name, operand(0));
  }

  const graph& text_;
  graph& into_ = current_graph();
  std::vector<sym> arguments_;
  std::map<int, sym> copies_;
};

}  // namespace

std::vector<sym> smooth_partials(const primitive& row, std::span<const sym> arguments, sym result,
                                 const std::vector<bool>& wanted) {
  std::vector<sym> given(arguments.begin(), arguments.end());
  given.push_back(result);
  const graph& outer = current_graph();
  graph text;
  std::vector<sym> partials;
  {
    const building apart(text);
    std::vector<sym> unknowns;
    for (const sym x : given) {
      const instruction& like = outer[x.node()];
      unknowns.push_back(sym::at(text.add({.code = op::argument,
                                           .offset = static_cast<std::int32_t>(unknowns.size()),
                                           .data = like.data,
                                           .active = like.active,
                                           .length = like.length})));
    }
    partials = row.partials(unknowns.data(), unknowns.back()).parts;
  }
  smoother copy(text, given);
  for (std::size_t k = 0; k < partials.size(); ++k) {
    partials[k] = wanted[k] ? copy.of(partials[k].node()) : sym();
    // Such a row is handed its slope as a number.
    if (wanted[k] && outer[partials[k].node()].code == op::detach)
      throw no_tangent{"a function's derivative is the sum of a series"};
  }
  return partials;
}

}  // namespace stan_math_like::detail
