// Decides how each `reduce_sum` runs: as one call, where its function is array work that fuses, or in slices on
// threads, where it stays scalar. That is known only once the function is written, so a call names a constant.
#include <algorithm>

#include "tools/compiler/emitter.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// As `lang::slicing`.
enum scalar_work { no_scalar_work, lifted_loops, scalar_loops, solver_calls };

class scalar_work_finder {
 public:
  explicit scalar_work_finder(const std::set<std::pair<int, std::size_t>>& fused) : fused_(fused) {}

  /// `sliced` is the partial sum itself, if `s` lies in it.
  scalar_work in(const statement& s, const function* sliced) {
    if (s.kind == statement_kind::for_range && fused_.contains({s.at.file, s.at.offset})) {
      if (sliced != nullptr && grows_with_the_slice(s, sliced)) return lifted_loops;
      has_other_lifted_loops = true;
      return no_scalar_work;
    }
    scalar_work found = grows_with_the_slice(s, sliced) ? scalar_loops : no_scalar_work;
    for (const expr& e : s.args) found = std::max(found, in(e));
    for (const statement& inner : s.body) found = std::max(found, in(inner, sliced));
    return found;
  }

  /// Such a loop may be short, so its staying scalar is no reason to slice.
  bool has_other_lifted_loops = false;

 private:
  scalar_work in(const expr& e) {
    const bool takes_function = !e.args.empty() && e.args[0].kind == expr_kind::function_name;
    if (takes_function && !e.name.starts_with("reduce_sum") && e.name != "map_rect") return solver_calls;
    scalar_work found = e.callee != nullptr ? in(*e.callee) : no_scalar_work;
    for (const expr& part : e.args) found = std::max(found, in(part));
    return found;
  }

  scalar_work in(const function& callee) {
    // A function that reaches itself is a loop.
    const auto [entry, is_new] = known_.emplace(&callee, scalar_loops);
    if (is_new) entry->second = in(callee.body, nullptr);
    return entry->second;
  }

  /// A loop whose bounds come from the shared arguments alone would run in full in every slice.
  static bool grows_with_the_slice(const statement& s, const function* sliced) {
    if (s.kind != statement_kind::for_range) return s.kind == statement_kind::while_loop;
    const auto is_not_shared = [&](const expr& e) {
      const auto is_it = [&](const variable& argument) { return &argument == e.var; };
      return e.var != nullptr && std::none_of(sliced->arguments.begin() + 3, sliced->arguments.end(), is_it);
    };
    return sliced == nullptr || any_part(s.args[0], is_not_shared) || any_part(s.args[1], is_not_shared);
  }

  const std::set<std::pair<int, std::size_t>>& fused_;
  std::map<const function*, scalar_work> known_;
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

}  // namespace

std::string emitter::slicing_of(const expr& call) {
  if (frame_.called_as && leads_to(call.args[0].callee, frame_.called_as->callee)) {
    notes_.add(call.at, note_kind::scalar,
               concat('\'', call.args[0].name, "' leads back here, so each half is a slice"));
    return "<slicing::halves>";
  }
  partial_sums_.emplace_back(call.args[0].callee, call.at);
  return concat("<slicing", partial_sums_.size(), '>');
}

void emitter::declare_slicings() {
  constexpr const char* names[] = {"whole", "lifted", "loops", "solvers"};
  for (std::size_t k = 0; k < partial_sums_.size(); ++k) {
    const auto& [sliced, at] = partial_sums_[k];
    scalar_work_finder finder(fused_loops_);
    scalar_work found = finder.in(sliced->body, sliced);
    // A call that is abandoned must not have printed.
    if (found == lifted_loops && (finder.has_other_lifted_loops || sliced->prints)) found = no_scalar_work;
    prototypes_ += concat("constexpr slicing slicing", k + 1, " = slicing::", names[found], ";\n");
    if (found <= lifted_loops) {
      notes_.add(at, note_kind::fused,
                 concat("one call of '", sliced->name, "' over the whole range",
                        found == lifted_loops ? "; slices if its loop runs as a scalar one" : ""));
    } else {
      notes_.add(at, note_kind::scalar, concat("slices of '", sliced->name, "' run on the free cores and the ranks"));
    }
  }
}

}  // namespace stan_math_like::detail::compiler
