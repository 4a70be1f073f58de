#include "stan_math_like/plan/single_rules.hpp"

#include <algorithm>
#include <cfloat>
#include <set>

namespace stan_math_like::detail {
namespace {

/// A smaller threshold parts two formulas by the rounding of doubles.
constexpr double least_threshold = 0x1p-20;
/// Of a check's bound: eight roundings.
constexpr double check_margin = 0x1p-21;

bool is_comparison(op code) { return code >= op::minimum && code <= op::not_equal; }

class single_judge {
 public:
  single_judge(const plan& whole, const stage& sweep) : whole_(whole), code_(whole.code), sweep_(sweep) {
    std::vector<int> results = whole.partials;
    results.push_back(whole.value);
    in_result_ = code_.reachable(results);
    in_value_ = code_.reachable({whole.value});
    find_counts();
  }

  std::optional<single_changes> verdict() {
    // A check may also be the branch of a formula, so the checks come first.
    for (const int node : sweep_.nodes) {
      if (!counts_.contains(node)) continue;
      if (!is_sure(code_[node].operands[0])) return std::nullopt;
      changes_.counts.push_back(node);
    }
    if (!std::ranges::all_of(sweep_.nodes, [&](int node) { return allows(node); })) return std::nullopt;
    return std::move(changes_);
  }

 private:
  /// The plan's failures are a sum of numbers of rows, less the counts of those that pass. All else is what is checked.
  void find_counts() {
    std::vector<int> checked;
    std::set<int> seen;
    for (std::vector<int> open{whole_.failures}; !open.empty();) {
      const int node = open.back();
      open.pop_back();
      if (!seen.insert(node).second) continue;
      const instruction& what = code_[node];
      if (what.code == op::sum) counts_.insert(node);
      std::vector<int>& next = what.code <= op::multiply_add ? open : checked;
      next.insert(next.end(), what.operands.begin(), what.operands.end());
    }
    in_check_ = code_.reachable(checked);
  }

  /// Whether a test can be made so strict that it passes in floats only if it would in doubles.
  bool is_sure(int test) {
    const instruction& what = code_[test];
    if (negated_.contains(test)) return false;
    if (what.length == 0 || what.data || !checks_.insert(test).second) return true;
    const std::vector<int>& x = what.operands;
    switch (what.code) {
      case op::multiply:  // By the number of rows that were merged.
      case op::both:
      case op::either: return is_sure(x[0]) && is_sure(x[1]);
      case op::select: return is_sure(x[1]) && is_sure(x[2]);
      case op::equal: return x[0] == x[1] || (code_.is_constant(x[0], 0) && is_sure_to_fail(x[1]));
      case op::not_equal:
        return code_.is_constant(x[0], 0) ? is_sure(x[1]) : code_.is_constant(x[1], 0) && is_sure(x[0]);
      case op::less:
      case op::less_equal: return tighten(test, true);
      default: return false;
    }
  }

  /// A check that lets NaN pass asks that a comparison fails. One bound cannot move both ways.
  bool is_sure_to_fail(int test) {
    if (code_[test].code != op::less && code_[test].code != op::less_equal) return false;
    negated_.insert(test);
    return checks_.insert(test).second && tighten(test, false);
  }

  bool tighten(int test, bool must_hold) {
    const std::vector<int>& x = code_[test].operands;
    const int side = code_[x[0]].code == op::constant ? 0 : 1;
    if (code_[x[side]].code != op::constant) return false;
    const double bound = code_[x[side]].number;
    if (std::isinf(bound)) return true;
    const double margin = std::max<double>(check_margin * std::fabs(bound), FLT_MIN);
    const double inside =
        std::clamp<double>((side == 0) == must_hold ? bound + margin : bound - margin, -FLT_MAX, FLT_MAX);
    changes_.bounds.push_back({test, side, inside});
    return !in_result_[test] || std::fabs(bound) == DBL_MAX;
  }

  /// Whole numbers that floats hold give an exact result in one step, since it lies inside an array.
  bool is_exact_position(int position, int array) const {
    const auto is_given = [&](int node) {
      const op how = code_[node].code;
      return code_[node].data && (how == op::load || how == op::iota || how == op::constant);
    };
    const instruction& what = code_[position];
    return code_[array].extent <= largest_single_whole &&
           (is_given(position) || (what.code <= op::multiply && std::ranges::all_of(what.operands, is_given)));
  }

  /// A huge constant splits or rounds a double, or guards its range.
  bool allows_constant(int user, int operand) {
    const double value = code_[code_[user].operands[operand]].number, size = std::fabs(value);
    if (size == 0 || !std::isfinite(size)) return true;
    if (!is_comparison(code_[user].code)) return size >= 0x1p-100 && size <= largest_single_whole;
    if (size == DBL_MAX) {
      changes_.bounds.push_back({user, operand, std::copysign(FLT_MAX, value)});
      return true;
    }
    const float rounded = static_cast<float>(std::min(size, largest_single_whole));
    return size >= least_threshold && (rounded == size || rounded != std::floor(rounded));
  }

  bool allows(int node) {
    const instruction& what = code_[node];
    if (is_sink(what.code) && in_check_[node]) return false;
    for (int k = 0; k < std::ssize(what.operands) && !checks_.contains(node); ++k) {
      if (code_[what.operands[k]].code == op::constant && !allows_constant(node, k)) return false;
    }
    switch (what.code) {
      case op::floor:
      case op::random:
      case op::loop:
      case op::product: return false;
      case op::library: return what.function->unary != nullptr;
      case op::iota: return sweep_.length <= largest_single_whole;
      case op::gather: return is_exact_position(what.operands[1], what.operands[0]);
      case op::scatter: return is_exact_position(what.operands[1], whole_.targets[node]);
      case op::dot: return what.width <= widest_single_product;
      // A store that adds could not be done again.
      case op::store: return whole_.covered[whole_.targets[node]] && !in_value_[node];
      default: return true;
    }
  }

  const plan& whole_;
  const graph& code_;
  const stage& sweep_;
  std::vector<bool> in_result_, in_value_, in_check_;  // By node.
  std::set<int> counts_, checks_, negated_;
  single_changes changes_;
};

}  // namespace

std::optional<single_changes> changes_for_singles(const plan& whole, const stage& sweep) {
  const bool is_a_gradient = !whole.leaves.empty() && whole.outputs.empty();
  const bool is_long = sweep.length >= least_single_rows && sweep.length > whole.longest_summary;
  const bool reads_data = std::ranges::any_of(sweep.reads, [&](int array) { return whole.code[array].data; });
  if (!is_a_gradient || whole.is_general || !is_long || !reads_data) return std::nullopt;
  return single_judge(whole, sweep).verdict();
}

}  // namespace stan_math_like::detail
