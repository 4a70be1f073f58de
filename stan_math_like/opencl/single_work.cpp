#include "stan_math_like/opencl/single_work.hpp"

#include <algorithm>
#include <string_view>

#include "stan_math_like/plan/single_rules.hpp"

namespace stan_math_like::detail {
namespace {

/// The most that any user asks of a value.
enum class demand : std::uint8_t {
  none,
  rounded,  // It is used only as the nearest float.
  operand,  // Other operations take it as it is, on the way to a float or a check.
  result    // It reaches a result of the plan with no rounding in between.
};

bool is_rounding(const instruction& what) {
  return what.code == op::library && std::string_view(what.function->name) == "nearest_float";
}

demand demand_on_operand(const instruction& user, std::size_t position, demand on_user) {
  if (is_rounding(user)) return demand::rounded;
  const bool hands_on = user.code == op::negate || user.code == op::fabs || user.code == op::sum ||
                        (user.code == op::select && position > 0);
  return hands_on ? on_user : std::max(on_user, demand::operand);
}

std::vector<demand> demands_in(const plan& whole) {
  std::vector<demand> demands(whole.code.size(), demand::none);
  demands[whole.failures] = demand::operand;
  demands[whole.value] = demand::result;
  for (const int output : whole.outputs) demands[output] = demand::result;
  for (int node = whole.code.size() - 1; node >= 0; --node) {
    const instruction& user = whole.code[node];
    for (std::size_t k = 0; demands[node] != demand::none && k < user.operands.size(); ++k) {
      demand& asked = demands[user.operands[k]];
      asked = std::max(asked, demand_on_operand(user, k, demands[node]));
    }
  }
  return demands;
}

bool has_single_form(const plan& whole, int node, demand asked) {
  const instruction& what = whole.code[node];
  switch (what.code) {
    case op::negate:
    case op::fabs:
    case op::floor:
    case op::minimum:
    case op::maximum:
    case op::less:
    case op::less_equal:
    case op::equal:
    case op::not_equal:
    case op::both:
    case op::either:
    case op::select:
    case op::iota:
    case op::load:
    case op::gather:
    case op::largest: return true;
    case op::add:
    case op::subtract:
    case op::multiply:
    case op::divide:
    case op::sqrt:
    case op::exp:
    case op::log:
    case op::log1p:
    case op::dot: return asked == demand::rounded;
    case op::library: return asked == demand::rounded || is_rounding(what);
    case op::sum: return asked != demand::result;
    case op::store: return whole.covered[whole.targets[node]];
    default: return false;
  }
}

}  // namespace

bool is_single_work(const plan& whole, const stage& sweep) {
  if (!whole.leaves.empty() || whole.is_general || sweep.length > largest_single_whole) return false;
  const graph& code = whole.code;
  const std::vector<demand> demands = demands_in(whole);
  const auto all = [](const std::vector<int>& nodes, auto test) {
    return std::all_of(nodes.begin(), nodes.end(), test);
  };
  const auto is_short = [&](int array) { return code[array].extent <= largest_single_whole; };
  return std::count(demands.begin(), demands.end(), demand::rounded) > 0 && all(sweep.reads, is_short) &&
         all(sweep.stores, is_short) &&
         all(sweep.uniforms,
             [&](int node) { return code[node].code != op::constant || float_holds(code[node].number); }) &&
         all(sweep.nodes, [&](int node) { return has_single_form(whole, node, demands[node]); });
}

}  // namespace stan_math_like::detail
