// Steps that name the same array form a group; each group with a heavy operation becomes a section.
#include "tools/compiler/placement.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "tools/compiler/lift.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// These do so little with each element that moving it to a device would cost more.
bool is_light(const expr& call) {
  if (is_one_of(call.name, "multiply divide")) return call.args[0].of.is_scalar() || call.args[1].of.is_scalar();
  return call.name.starts_with("rep_") || call.name.starts_with("to_") || call.name.starts_with("append_") ||
         is_one_of(call.name,
                   "add subtract plus minus elt_multiply elt_divide sum mean transpose head tail segment row col block "
                   "sub_row sub_col reverse diagonal diag_matrix add_diag");
}

bool is_loop(const statement& s) { return s.kind == statement_kind::for_range || s.kind == statement_kind::while_loop; }

/// What a step, or a group of steps, does.
struct step_work {
  const expr* seed = nullptr;
  bool adds_to_target = false;
  bool has_profile = false;
  std::vector<const variable*> arrays = {};
};

class work_finder {
 public:
  /// Functions are judged in order, so one that is only declared so far counts as heavy.
  explicit work_finder(const program& checked) {
    for (const function& f : checked.functions) is_heavy_[&f] = work_of({&f.body, true}).seed != nullptr;
  }

  step_work work_of(const density_step& step) {
    work_ = {};
    fused_ = step.has_fused_loop;
    visit(*step.source, false, false);
    return work_;
  }

 private:
  void visit(const statement& s, bool in_loop, bool in_profile) {
    in_profile = in_profile || s.kind == statement_kind::profile;
    work_.has_profile = work_.has_profile || in_profile;
    work_.adds_to_target = work_.adds_to_target || (s.kind == statement_kind::target_add && !in_profile);
    if (s.var && !s.args.empty() && s.args[0].given()) note_array(s.var);
    for (const expr& e : s.args) visit(e, in_loop, in_profile);
    for (const statement& inner : s.body) visit(inner, in_loop || is_loop(s), in_profile);
  }

  void visit(const expr& e, bool in_loop, bool in_profile) {
    // One element of an array that is already stored crosses a border as cheaply as any scalar.
    const bool is_element = e.kind == expr_kind::index && e.of.is_scalar() && !in_loop;
    const variable* indexed = is_element || measures(e) ? e.args[0].var : nullptr;
    const bool skips_array = indexed && (measures(e) || indexed->block <= block_kind::parameters);
    if (e.var) note_array(e.var);
    if (!work_.seed && !in_profile && is_heavy(e, in_loop && fused_)) work_.seed = &e;
    for (std::size_t i = skips_array ? 1 : 0; i < e.args.size(); ++i) visit(e.args[i], in_loop, in_profile);
  }

  void note_array(const variable* v) {
    if (!v->of.is_scalar()) work_.arrays.push_back(v);
  }

  bool is_heavy(const expr& e, bool in_fused_loop) const {
    if (e.kind != expr_kind::call || (!e.of.holds_reals() && !e.of.is_void())) return false;
    const bool on_arrays = std::any_of(e.args.begin(), e.args.end(), [](const expr& a) { return a.of.rank() > 0; });
    if (!on_arrays && !in_fused_loop) return false;
    if (!e.callee) return !e.args.empty() && !is_light(e);
    const auto judged = is_heavy_.find(e.callee);
    return in_fused_loop || judged == is_heavy_.end() || judged->second;
  }

  std::map<const function*, bool> is_heavy_;
  step_work work_;
  bool fused_ = false;
};

/// For each step, the first step that it is joined to by a chain of shared arrays.
std::vector<std::size_t> group_leaders(const std::vector<step_work>& work) {
  std::vector<std::size_t> leaders(work.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](std::size_t step) {
    while (leaders[step] != step) step = leaders[step] = leaders[leaders[step]];
    return step;
  };
  std::map<const variable*, std::size_t> first_users;
  for (std::size_t step = 0; step < work.size(); ++step) {
    for (const variable* array : work[step].arrays) {
      const std::size_t a = leader_of(first_users.emplace(array, step).first->second), b = leader_of(step);
      leaders[std::max(a, b)] = std::min(a, b);
    }
  }
  for (std::size_t step = 0; step < work.size(); ++step) leaders[step] = leader_of(step);
  return leaders;
}

}  // namespace

int last_line_of(const statement& s, int file) {
  int last = 0;
  const auto reach = [&](const auto& part) {
    if (part.at.file == file) last = std::max(last, part.at.line);
    return false;
  };
  any_statement(s, reach);
  any_expression(s, [&](const expr& e) { return e.given() && reach(e); });
  return last;
}

std::vector<placed_steps> place_sections(const program& checked, const std::vector<density_step>& steps) {
  work_finder finder(checked);
  std::vector<step_work> work;
  work.reserve(steps.size());
  for (const density_step& step : steps) work.push_back(finder.work_of(step));

  // A group's work and its last step are gathered at its leader.
  const std::vector<std::size_t> leaders = group_leaders(work);
  std::vector<std::size_t> lasts(steps.size());
  for (std::size_t step = 0; step < steps.size(); ++step) {
    step_work& group = work[leaders[step]];
    lasts[leaders[step]] = step;
    if (!group.seed) group.seed = work[step].seed;
    group.adds_to_target = group.adds_to_target || work[step].adds_to_target;
    group.has_profile = group.has_profile || work[step].has_profile;
  }

  std::vector<placed_steps> sections;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    const step_work& group = work[step];
    // Lazy arrays that only feed a profile block are computed inside it.
    if (leaders[step] != step || !group.seed || (group.has_profile && !group.adds_to_target)) continue;
    const location start = steps[step].source->at;
    const auto reaches_here = [&](const placed_steps& earlier) {
      return earlier.last > step || last_line_of(*steps[earlier.last].source, start.file) >= start.line;
    };
    if (!sections.empty() && reaches_here(sections.back())) {
      sections.back().last = std::max(sections.back().last, lasts[step]);
    } else {
      sections.push_back({step, lasts[step], group.seed});
    }
  }
  return sections;
}

}  // namespace stan_math_like::detail::compiler
