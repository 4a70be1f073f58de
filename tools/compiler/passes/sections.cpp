// Divides the log density into sections, each of which the scheduler may move to a device as a whole.
//
// A section starts at a heavy operation and grows through every statement that shares an array with it, be that its
// producer, its consumer or another reader of the same data. So only scalars cross its border, and terms that could
// share a sweep do. Statements keep their order, so sections that would interleave are one.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>

#include "tools/compiler/passes/passes.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// Positions, both included, among the *steps*: the statements at the top of the density's two blocks.
struct placed_steps {
  std::size_t first, last;
  /// The first heavy operation.
  const expr* seed;
};

bool is_light(const expr& call) {
  const auto is_scalar = [](const expr& e) { return e.of.is_scalar(); };
  return call.has(trait::light) || (call.has(trait::light_with_a_scalar) && std::ranges::any_of(call.args, is_scalar));
}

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
    for (const function& f : checked.functions) {
      if (!f.original) is_heavy_[&f] = work_of(f.body, true).seed != nullptr;
    }
  }

  step_work work_of(const statement& step, bool has_fused_loop) {
    work_ = {};
    fused_ = has_fused_loop;
    visit(step, false, false);
    return work_;
  }

 private:
  void visit(const statement& s, bool in_loop, bool in_profile) {
    if (has_fallback(s)) return visit(s.body[1], in_loop, in_profile);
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
    const auto judged = is_heavy_.find(e.callee->original ? e.callee->original : e.callee);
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

/// The last line of `file` on which a part of `s` starts; 0 if there is none.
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

/// In order. The work inside a `profile` block is that block's, and starts no section.
std::vector<placed_steps> group_steps(const program& checked, const std::vector<const statement*>& steps) {
  work_finder finder(checked);
  std::vector<step_work> work;
  work.reserve(steps.size());
  for (const statement* step : steps) work.push_back(finder.work_of(*step, any_statement(*step, has_fallback)));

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
    const location start = steps[step]->at;
    const auto reaches_here = [&](const placed_steps& earlier) {
      return earlier.last > step || last_line_of(*steps[earlier.last], start.file) >= start.line;
    };
    if (!sections.empty() && reaches_here(sections.back())) {
      sections.back().last = std::max(sections.back().last, lasts[step]);
    } else {
      sections.push_back({step, lasts[step], group.seed});
    }
  }
  return sections;
}

void note_section(program& form, const std::string& name, location start, int last_line, std::string note) {
  form.sections.push_back({name, form.files[start.file].name, start.line, last_line});
  form.notes.add_section(start, last_line, std::move(note));
}

void note_profiles(program& form) {
  // Passes copy functions and loops.
  std::set<std::pair<int, std::size_t>> seen;
  const auto note = [&](const statement& s) {
    if (s.kind != statement_kind::profile || !seen.emplace(s.at.file, s.at.offset).second) return false;
    note_section(form, s.name, s.at, last_line_of(s, s.at.file), concat('"', s.name, "\", a profile block"));
    return false;
  };
  for (const std::vector<statement>& block : form.blocks) {
    for (const statement& s : block) any_statement(s, note);
  }
  for (const function* f : form.called) any_statement(f->body, note);
}

/// Returns the section's name.
std::string note_placed(program& form, std::span<const statement* const> steps, const expr& seed) {
  const location start = steps[0]->at;
  int last_line = start.line;
  for (const statement* step : steps) last_line = std::max(last_line, last_line_of(*step, start.file));
  std::string name =
      concat(last_line == start.line ? concat("(line ", start.line) : concat("(lines ", start.line, '-', last_line),
             start.file == 0 ? "" : concat(" of '", form.files[start.file].name, '\''), ')');
  const std::string origin = seed.symbol.empty() ? seed.name : concat('\'', seed.symbol, '\'');
  note_section(form, name, start, last_line,
               concat(name, ", grown from ", origin, ' ', line_from(form.files, seed.at, start)));
  return name;
}

}  // namespace

void place_sections(program& form) {
  note_profiles(form);
  constexpr block_kind blocks[] = {block_kind::transformed_parameters, block_kind::model};
  std::vector<const statement*> steps;
  for (const block_kind block : blocks) {
    for (const statement& s : form[block]) steps.push_back(&s);
  }
  std::map<const statement*, std::string> starts;
  std::set<const statement*> ends;
  for (const auto& [first, last, seed] : group_steps(form, steps)) {
    starts[steps[first]] = note_placed(form, std::span(steps).subspan(first, last + 1 - first), *seed);
    ends.insert(steps[last]);
  }
  for (const block_kind block : blocks) {
    rewrite_each(form[block], [&](statement& s, std::vector<statement>& into) {
      const location at = s.at;
      if (const auto start = starts.find(&s); start != starts.end()) {
        into.push_back({statement_kind::start_section, at, start->second});
      }
      const bool is_last = ends.contains(&s);
      into.push_back(std::move(s));
      if (is_last) into.push_back({statement_kind::end_section, at});
    });
  }
}

}  // namespace stan_math_like::detail::compiler
