// Decides how each `reduce_sum` runs: as one call, where its function is array work that fuses, or in slices on
// threads, where it stays scalar.
#include <algorithm>
#include <map>
#include <set>

#include "tools/compiler/passes/passes.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// Gives the slicing that the costliest scalar work calls for.
class scalar_work_finder {
 public:
  /// `sliced` is the partial sum itself, if `s` lies in it.
  slicing in(const statement& s, const function* sliced) {
    if (s.kind == statement_kind::split_loop) return in(s.body[1], sliced);
    if (s.kind == statement_kind::lifted_loop) {
      if (sliced != nullptr && grows_with_the_slice(s, sliced)) return slicing::lifted;
      has_other_lifted_loops = true;
      return slicing::whole;
    }
    const bool is_long =
        s.kind == statement_kind::while_loop ||
        (s.kind == statement_kind::for_range && (sliced == nullptr || grows_with_the_slice(s, sliced)));
    slicing found = is_long ? slicing::loops : slicing::whole;
    for (const expr& e : s.args) found = std::max(found, in(e));
    for (const statement& inner : s.body) found = std::max(found, in(inner, sliced));
    return found;
  }

  /// Such a loop may be short, so its staying scalar is no reason to slice.
  bool has_other_lifted_loops = false;

 private:
  slicing in(const expr& e) {
    if (e.has(trait::solves)) return slicing::solvers;
    slicing found = e.callee != nullptr ? in(*e.callee) : slicing::whole;
    for (const expr& part : e.args) found = std::max(found, in(part));
    return found;
  }

  slicing in(const function& callee) {
    // A function that reaches itself is a loop.
    const auto [entry, is_new] = known_.emplace(&callee, slicing::loops);
    if (is_new) entry->second = in(callee.body, nullptr);
    return entry->second;
  }

  /// A loop whose bounds come from the shared arguments alone would run in full in every slice.
  static bool grows_with_the_slice(const statement& loop, const function* sliced) {
    const auto is_not_shared = [&](const expr& e) {
      const auto is_it = [&](const variable& argument) { return &argument == e.var; };
      return e.var != nullptr && std::none_of(sliced->arguments.begin() + 3, sliced->arguments.end(), is_it);
    };
    return any_part(loop.args[0], is_not_shared) || any_part(loop.args[1], is_not_shared);
  }

  std::map<const function*, slicing> known_;
};

bool leads_to(const function* start, const function* goal) {
  std::set<const function*> seen{start};
  for (std::vector<const function*> pending{start}; !pending.empty();) {
    const function* next = pending.back();
    pending.pop_back();
    any_expression(next->body, [&](const expr& e) {
      if (e.callee && seen.insert(e.callee).second) pending.push_back(e.callee);
      return false;
    });
  }
  return seen.contains(goal);
}

slicing slicing_for(const function& sliced, const function* caller) {
  if (caller && leads_to(&sliced, caller)) return slicing::halves;
  scalar_work_finder finder;
  const slicing found = finder.in(sliced.body, &sliced);
  // A call that is abandoned must not have printed.
  return found == slicing::lifted && (finder.has_other_lifted_loops || sliced.prints) ? slicing::whole : found;
}

void note_slicing(explanation& notes, const expr& call) {
  const std::string name = concat('\'', call.args[0].name, '\'');
  if (call.sliced == slicing::halves) {
    notes.add(call.at, note_kind::scalar, name + " leads back here, so each half is a slice");
  } else if (call.sliced > slicing::lifted) {
    notes.add(
        call.at, note_kind::sliced,
        concat("slices of ", name, " run on the free cores and the ranks",
               call.sliced == slicing::solvers ? ", unless its loop is folded" : ", unless the gradient is replayed"));
  } else {
    notes.add(call.at, note_kind::fused,
              concat("one call of ", name, " over the whole range",
                     call.sliced == slicing::lifted ? "; slices if its loop runs as a scalar one" : ""));
  }
}

}  // namespace

void choose_slicings(program& form) {
  for_each_body(form, [&](std::vector<statement>& statements, const function* owner) {
    for (statement& s : statements) {
      for_each_expression(s, [&](expr& e) {
        if (!e.has(trait::sums_slices)) return;
        e.sliced = slicing_for(*e.args[0].callee, owner);
        note_slicing(form.notes, e);
      });
    }
  });
}

}  // namespace stan_math_like::detail::compiler
