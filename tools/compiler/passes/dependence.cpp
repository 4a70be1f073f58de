// A term of a density is a constant only if its value is fixed, and so is the number of times that it is added.
// A parameter can change that number through a branch, a loop's bounds, a jump, or the size of a container.
#include "tools/compiler/passes/passes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

namespace stan_math_like::detail::compiler {
namespace {

/// Past these, the answer is "it depends", which is always safe.
constexpr int most_rounds = 8;
constexpr int deepest_lookup = 16;

/// What a parameter may change. If the sizes, then the value too.
enum class reach : std::uint8_t { nothing, value, sizes };

using call_kind = std::pair<const function*, std::vector<reach>>;

/// The jumps out of a statement that a parameter decides.
struct jumps {
  bool continues = false, breaks = false, returns = false;

  bool any() const { return continues || breaks || returns; }
  void add(const jumps& more) { *this = {continues || more.continues, breaks || more.breaks, returns || more.returns}; }
};

/// What is known of each way in which a function is called.
class call_table {
 public:
  explicit call_table(program& checked) : program_(checked) {}

  /// The copy that drops constants. Its body is traced later, by `finish`.
  const function* dropping_copy(const call_kind& kind, location at);
  bool result_has_fixed_sizes(const call_kind& kind);
  void finish();

 private:
  program& program_;
  std::map<call_kind, function*> copies_;
  std::vector<std::pair<function*, std::vector<reach>>> untraced_;
  std::map<call_kind, bool> fixed_sizes_;
  int lookups_open_ = 0;
};

/// Traces one function, or the blocks of the density. It does not follow the order of assignments: a variable that ever
/// depends on a parameter always does.
class tracer {
 public:
  explicit tracer(call_table& calls) : calls_(calls) {}

  tracer(call_table& calls, const function& f, std::span<const reach> arguments) : calls_(calls), function_(&f) {
    for (std::size_t i = 0; i < arguments.size(); ++i) known_[&f.arguments[i]] = arguments[i];
    reals_vary_ =
        f.has(trait::adds_to_target) || std::ranges::any_of(arguments, [](reach r) { return r != reach::nothing; });
  }

  /// Returns the reach of what the statements return.
  reach settle(std::vector<statement>& statements) {
    for (int round = 0; std::exchange(changed_, false); ++round) {
      gave_up_ = gave_up_ || round >= most_rounds;
      visit(statements, false);
    }
    return result_;
  }

  /// Also decides each density and each call of one.
  void decide(std::vector<statement>& statements) {
    settle(statements);
    deciding_ = true;
    visit(statements, false);
    deciding_ = false;
    changed_ = true;
  }

 private:
  /// As in Stan, a real variable counts as a parameter even if it only ever holds data.
  reach of_variable(const variable& v) const {
    const bool is_data = v.block == block_kind::data || v.block == block_kind::transformed_data;
    if (gave_up_ && !is_data) return v.of.is_scalar() ? reach::value : reach::sizes;
    const bool by_type =
        reals_vary_ && !v.data_only && v.role != variable_role::argument && v.role != variable_role::temporary;
    const auto found = known_.find(&v);
    return std::max(found == known_.end() ? reach::nothing : found->second, by_type ? reach::value : reach::nothing);
  }

  void raise(const variable* v, reach level) {
    if (deciding_ || level <= of_variable(*v)) return;
    known_[v] = level;
    changed_ = true;
  }

  /// `controlled` says that a parameter decides whether, or how often, the expression is evaluated.
  reach visit(expr& e, bool controlled) {
    const bool chooses =
        e.kind == expr_kind::conditional || e.kind == expr_kind::logical_and || e.kind == expr_kind::logical_or;
    std::vector<reach> parts;
    parts.reserve(e.args.size());
    for (expr& part : e.args) {
      parts.push_back(visit(part, controlled || (chooses && !parts.empty() && parts[0] != reach::nothing)));
    }
    reach found = combine(e, parts);
    if (e.of.is_scalar()) found = std::min(found, reach::value);
    e.on_parameters = found != reach::nothing;
    if (deciding_ && e.kind == expr_kind::call) decide_call(e, parts, controlled);
    return found;
  }

  reach combine(const expr& e, const std::vector<reach>& parts) {
    if (e.var) return of_variable(*e.var);
    const reach most = parts.empty() ? reach::nothing : std::ranges::max(parts);
    switch (e.kind) {
      case expr_kind::target: return reach::value;
      case expr_kind::range: return most == reach::nothing ? most : reach::sizes;
      case expr_kind::conditional: return parts[0] == reach::nothing ? most : reach::sizes;
      // The entries of a ragged array differ in size.
      case expr_kind::index: return e.args[0].ragged && most != reach::nothing ? reach::sizes : most;
      case expr_kind::call: return e.callee ? of_user_call(e, parts, most) : of_library_call(e, parts, most);
      default: return most;
    }
  }

  reach of_user_call(const expr& e, const std::vector<reach>& parts, reach most) {
    if (most == reach::nothing && !e.has(trait::adds_to_target)) return most;
    const bool fixed = e.of.is_scalar() || e.of.is_void() || calls_.result_has_fixed_sizes({e.callee, parts});
    return fixed ? reach::value : reach::sizes;
  }

  static reach of_library_call(const expr& e, const std::vector<reach>& parts, reach most) {
    if (e.has(trait::reads_sizes_only)) {
      return most == reach::sizes ? reach::value : reach::nothing;
    }
    // Any int may be a size.
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (parts[i] != reach::nothing && e.args[i].of.is_int()) return reach::sizes;
    }
    return most != reach::nothing && e.has(trait::sizes_from_values) ? reach::sizes : most;
  }

  /// The containers of a univariate density have one length, so one that is fixed fixes the number of terms.
  static bool has_fixed_terms(const expr& density, const std::vector<reach>& parts) {
    for (std::size_t i = 0; i < parts.size() && density.calls_family(); ++i) {
      if (!density.args[i].of.is_scalar() && parts[i] != reach::sizes) return true;
    }
    return std::ranges::find(parts, reach::sizes) == parts.end();
  }

  /// What a function that is passed to `e` gets as its arguments.
  static std::vector<reach> passed_on(const expr& e, std::vector<reach> parts) {
    if (!e.has(trait::sums_slices)) return std::vector(e.args[0].callee->arguments.size(), reach::value);
    const reach borders = parts[1] == reach::sizes || parts[2] != reach::nothing ? reach::value : reach::nothing;
    parts[0] = parts[1];
    parts[1] = parts[2] = borders;
    return parts;
  }

  void decide_call(expr& e, const std::vector<reach>& parts, bool controlled) {
    expr& call = e.passes_function() ? e.args[0] : e;
    if (!call.callee) {
      if (!e.unnormalized || controlled || !has_fixed_terms(e, parts)) return;
      e.kept = 0;
      for (std::size_t i = 0; i < parts.size(); ++i) *e.kept |= unsigned{parts[i] != reach::nothing} << i;
    } else if (!controlled && call.callee->drops_constants && (call.unnormalized || call.has(trait::adds_to_target))) {
      call.callee = calls_.dropping_copy({call.callee, e.passes_function() ? passed_on(e, parts) : parts}, e.at);
    }
  }

  /// Returns `sizes` if a parameter decides one of the type's.
  reach visit(declared_type& declared, bool controlled) {
    reach found = reach::nothing;
    for (std::vector<expr>* sizes : {&declared.array_sizes, &declared.sizes}) {
      for (expr& size : *sizes) found = visit(size, controlled) == reach::nothing ? found : reach::sizes;
    }
    for (declared_type& part : declared.parts) found = std::max(found, visit(part, controlled));
    return found;
  }

  jumps visit(std::vector<statement>& statements, bool controlled) {
    jumps found;
    for (statement& s : statements) found.add(visit(s, controlled || found.any()));
    return found;
  }

  jumps visit(statement& s, bool controlled) {
    // A loop's test and its last bound are evaluated in each iteration.
    controlled = controlled || cut_short_.contains(&s) || (gave_up_ && !s.body.empty());
    reach most = reach::nothing;
    for (expr& e : s.args) most = std::max(most, visit(e, controlled));
    const reach written = std::max(std::min(most, reach::value), controlled ? reach::value : reach::nothing);
    switch (s.kind) {
      case statement_kind::declare:
        raise(s.var, std::max(std::min(most, reach::value), visit(s.declared[0], controlled)));
        return {};
      case statement_kind::let: raise(s.var, most); return {};
      case statement_kind::assign:
        for (const variable* v : variables_assigned_by(s)) raise(v, written);
        return {};
      case statement_kind::break_loop: return {.breaks = controlled};
      case statement_kind::continue_loop: return {.continues = controlled};
      case statement_kind::return_value: return visit_return(s, most, controlled);
      case statement_kind::if_else: {
        jumps found = visit(s.body[0], written != reach::nothing);
        found.add(visit(s.body[1], written != reach::nothing));
        return found;
      }
      case statement_kind::for_range:
      case statement_kind::while_loop: return visit_loop(s, written != reach::nothing);
      default: return visit(s.body, controlled);
    }
  }

  jumps visit_return(const statement& s, reach returned, bool controlled) {
    result_ = std::max(result_, controlled ? reach::sizes : returned);
    // No constant makes a density of zero any other.
    const bool rules_out = function_->has(trait::density) && s.args[0].calls(op::negative_infinity);
    return {.returns = controlled && !rules_out};
  }

  jumps visit_loop(statement& s, bool controlled) {
    if (s.var && controlled) raise(s.var, reach::value);
    const jumps found = visit(s.body, controlled);
    if (!deciding_ && (controlled || found.breaks || found.returns)) changed_ |= cut_short_.insert(&s).second;
    return {.returns = found.returns};
  }

  call_table& calls_;
  const function* function_ = nullptr;
  std::map<const variable*, reach> known_;
  /// The loops whose number of iterations a parameter decides.
  std::set<const statement*> cut_short_;
  reach result_ = reach::nothing;
  bool reals_vary_ = true;
  bool changed_ = true;
  bool gave_up_ = false;
  bool deciding_ = false;
};

const function* call_table::dropping_copy(const call_kind& kind, location at) {
  function*& copy = copies_[kind];
  if (copy) return copy;
  if (copies_.size() > max_instances) {
    program_.files.fail(at, concat("functions are called in more than ", max_instances, " different ways"));
  }
  copy = &program_.functions.emplace_back(copy_of(*kind.first));
  untraced_.emplace_back(copy, kind.second);
  return copy;
}

bool call_table::result_has_fixed_sizes(const call_kind& kind) {
  if (const auto known = fixed_sizes_.find(kind); known != fixed_sizes_.end()) return known->second;
  if (!kind.first->defined || lookups_open_ == deepest_lookup || fixed_sizes_.size() == max_instances) return false;
  bool& fixed = fixed_sizes_[kind];
  function copy = copy_of(*kind.first);
  ++lookups_open_;
  fixed = tracer(*this, copy, kind.second).settle(copy.body.body) != reach::sizes;
  --lookups_open_;
  return fixed;
}

void call_table::finish() {
  while (!untraced_.empty()) {
    const auto [copy, arguments] = std::move(untraced_.back());
    untraced_.pop_back();
    tracer(*this, *copy, arguments).decide(copy->body.body);
  }
}

}  // namespace

void trace_dependence(program& checked) {
  const std::size_t originals = checked.functions.size();
  call_table calls(checked);
  tracer blocks(calls);
  for (const block_kind block : {block_kind::transformed_parameters, block_kind::model}) {
    blocks.decide(checked[block]);
  }
  calls.finish();

  // What is left drops nothing, so it only matters which values have a derivative.
  const auto mark_derivatives = [](expr& e) {
    e.on_parameters = e.var ? !e.var->data_only
                            : e.kind == expr_kind::target || e.has(trait::adds_to_target) ||
                                  std::ranges::any_of(e.args, &expr::on_parameters);
    e.on_parameters &= e.of.holds_reals();
  };
  for (std::size_t i = 0; i < originals; ++i) {
    checked.functions[i].drops_constants = false;
    for_each_expression(checked.functions[i].body, mark_derivatives);
  }
  for (statement& s : checked[block_kind::transformed_data]) for_each_expression(s, mark_derivatives);
}

}  // namespace stan_math_like::detail::compiler
