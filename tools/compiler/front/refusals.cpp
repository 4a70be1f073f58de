// Each rule here is one of stanc 2.39's, to the letter: a program that it accepts must get no warning.
#include "tools/compiler/front/refusals.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "tools/compiler/form/usage.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr std::string_view reserved_in_stan =
    "lower upper offset multiplier jacobian repeat until then true false typedef struct var export extern static auto";

/// What Stan concludes of how a statement ends. It reads no further than the first jump in a block.
enum class ending { open, returns, breaks };

ending ending_of(const statement& s) {
  using enum statement_kind;
  switch (s.kind) {
    case return_value:
    case reject:
    case fatal_error: return ending::returns;
    case break_loop: return ending::breaks;
    case if_else: {
      const ending first = ending_of(s.body[0]), second = ending_of(s.body[1]);
      return first == second ? first : std::max(first, second) == ending::breaks ? ending::breaks : ending::open;
    }
    case for_range:
    case while_loop: {
      const ending body = ending_of(s.body[0]);
      const bool endless = s.kind == while_loop && s.args[0].kind == expr_kind::integer && s.args[0].number != 0;
      return body == ending::returns || (body == ending::open && endless) ? ending::returns : ending::open;
    }
    default: break;
  }
  ending last = ending::open;
  for (const statement& inner : s.body) {
    last = ending_of(inner);
    const bool jumps = inner.body.empty() && (last == ending::returns || inner.kind == continue_loop);
    if (jumps || last == ending::breaks) break;
  }
  return last;
}

/// Stan's view: an operator passes on a parameter even to an integer, but a function that returns one does not.
bool may_vary_in_stan(const expr& e) {
  if (e.kind == expr_kind::target) return true;
  if (e.var) return !e.var->data_only && e.of.holds_reals();
  if (e.kind == expr_kind::call && e.symbol.empty() && !e.of.holds_reals()) return false;
  return std::ranges::any_of(e.args, may_vary_in_stan);
}

/// The type that an argument had before it was promoted.
type type_as_written(const expr& e) { return e.kind == expr_kind::promote ? e.args[0].of : e.of; }

/// Stan does not look into the indices of what an index reads.
const expr* read_in_index(const expr& e, const std::set<const variable*>& written) {
  if (written.contains(e.var)) return &e;
  for (const expr& part : e.args) {
    if (const expr* found = read_in_index(part, written)) return found;
    if (e.kind == expr_kind::index) break;
  }
  return nullptr;
}

void find_targets(const expr& target, std::vector<const expr*>& into) {
  if (target.kind != expr_kind::tuple_literal) return into.push_back(&target);
  for (const expr& part : target.args) find_targets(part, into);
}

/// The variable and the parts of tuples that lead to a target. Stan takes any two indices to be equal.
std::string route_to(const expr& target) {
  if (target.var) return target.name + '.';
  return route_to(target.args[0]) + (target.kind == expr_kind::tuple_part ? concat(target.number, '.') : "");
}

class refusal_finder {
 public:
  explicit refusal_finder(program& checked) : program_(checked) {
    for (const function& f : checked.functions) overloads_[f.name].push_back(&f);
  }

  void run() {
    for (function& f : program_.functions) examine_function(f);
    function_ = nullptr;
    for (std::size_t i = 1; i < program_.blocks.size(); ++i) {
      block_ = static_cast<block_kind>(i);
      const std::size_t outer = hidden_.size();
      for (statement& s : program_[block_]) examine(s);
      if (block_ == block_kind::model) hidden_.resize(outer);
    }
  }

 private:
  void warn(location at, const auto&... cause) { warn_of_refusal(program_.files, at, concat(cause...)); }

  void examine_name(const std::string& name, location at) {
    if (is_one_of(name, reserved_in_stan)) warn(at, '\'', name, "' is a reserved word");
  }

  void examine_variable(const variable& v) {
    examine_name(v.name, v.at);
    if ((traits_of_suffix(v.name) & trait::unnormalized) != 0) {
      warn(v.at, "the name of a variable may not end in _lupdf or _lupmf");
    }
    if (overloads_.contains(v.name) && !find_function(v.name)) hidden_.push_back(&v);
  }

  void examine_signature(const function& f) {
    const std::vector<type> types = f.argument_types();
    if (!can_be_overloaded_in_stan(f.name)) return warn(f.at, "the library's '", f.name, "' cannot be overloaded");
    const auto match = match_library_call(f.name, types);
    if (match && (match->promotions == 0 || is_listed_for_integers_in_stan(f.name, types))) {
      const std::string cause = concat('\'', f.name, list_of_types(types), "' hides the library's function");
      has_usage(f.name, usage::wider_here) ? program_.files.warn(f.at, cause) : warn(f.at, cause);
    }
    for (const function* earlier : overloads_[f.name]) {
      if (earlier == &f) break;
      if (earlier->argument_types() == types &&
          !std::ranges::equal(earlier->arguments, f.arguments, {}, &variable::data_only, &variable::data_only)) {
        warn(f.at, '\'', f.name, "' marks other arguments as 'data' than its declaration on line ", earlier->at.line);
      }
    }
  }

  void examine_function(function& f) {
    function_ = &f;
    examine_name(f.name, f.at);
    examine_signature(f);
    for (const variable& argument : f.arguments) examine_variable(argument);
    examine(f.body);
    hidden_.clear();
    if (!f.defined || f.result.is_void()) return;
    // The checker ends a function that may fall through with an error of its own, in the place of the function's name.
    statement written = f.body;
    if (written.body.back().at.file == f.at.file && written.body.back().at.offset == f.at.offset) {
      written.body.pop_back();
    }
    if (ending_of(written) != ending::returns) warn(f.at, "not every path through '", f.name, "' ends in a 'return'");
  }

  void examine(statement& s) {
    for_each_own_expression(s, [&](const expr& e) { examine_expression(e); });
    if (s.kind == statement_kind::assign) examine_assignment(s);
    if (s.kind == statement_kind::declare && s.var->role == variable_role::block_level) examine_sizes(s.declared[0]);
    const std::size_t outer = hidden_.size();
    if (s.var) examine_variable(*s.var);
    for (statement& inner : s.body) examine(inner);
    if (!s.body.empty()) hidden_.resize(outer);
  }

  void examine_sizes(const declared_type& declared) {
    for (const std::vector<expr>* sizes : {&declared.array_sizes, &declared.sizes}) {
      for (const expr& size : *sizes) {
        if (any_part(size, [](const expr& e) { return e.has(trait::draws); })) {
          warn(size.at, "the size of a block's variable may not be drawn at random");
        }
      }
    }
    for (const declared_type& part : declared.parts) examine_sizes(part);
  }

  void examine_assignment(const statement& s) {
    if (has_usage(s.name, usage::assigns_containers) && s.args[0].of.is_scalar()) {
      warn(s.at, "'.*=' and './=' are for containers; write '*=' or '/=' for a scalar");
    }
    if (s.args[1].symbol == "/=" && s.args[1].args[1].of.is_matrix()) {
      warn(s.at, "'/=' cannot divide by a matrix; write 'a = a / b'");
    }
    std::vector<const expr*> targets;
    find_targets(s.args[0], targets);
    std::set<const variable*> written;
    std::multimap<std::string, const expr*> routes;
    for (const expr* target : targets) {
      written.insert(root_of(*target).var);
      routes.emplace(route_to(*target), target);
    }
    for (auto next = routes.begin(), last = next++; next != routes.end(); last = next++) {
      if (next->first.starts_with(last->first)) {
        warn(next->second->at, "this may assign to the same part of '", root_of(*next->second).name, "' twice");
      }
    }
    for (const expr* e : targets) {
      for (; !e->var; e = e->args.data()) {
        for (std::size_t i = 1; i < e->args.size(); ++i) {
          if (const expr* read = read_in_index(e->args[i], written)) {
            warn(read->at, '\'', read->name, "' is both assigned to and read on the left of this assignment");
          }
        }
      }
    }
  }

  /// The form marks the density of a `~` in the same way.
  bool is_spelt_unnormalized(const expr& e) const {
    const std::string_view text = program_.files[e.at.file].text;
    return e.unnormalized && (traits_of_suffix(text.substr(e.at.offset, e.name.size() + 1)) & trait::unnormalized) != 0;
  }

  void examine_expression(const expr& e) {
    if (!e.callee && !e.builtin) return;
    if (e.calls(op::logical_negation) && e.args[0].of.is_real()) {
      warn(e.at, "the negation of a real is old syntax; compare it with 0");
    }
    if (function_ && !function_->has(trait::density) && is_spelt_unnormalized(e)) {
      warn(e.at, "_lupdf and _lupmf belong in the model block and in densities; write '~' here");
    }
    for (const variable* v : hidden_) {
      if (v->name == e.name && e.callee) warn(e.at, "the variable '", v->name, "' hides the function of that name");
    }
    if (e.passes_function()) examine_passed_function(e);
    for (std::size_t i = 0; i < e.args.size() && block_ != block_kind::generated_quantities; ++i) {
      if (wants_data(e, i) && may_vary_in_stan(e.args[i])) {
        warn(e.args[i].at, "argument ", i + 1, " of '", e.name, "' must be data, but this may depend on a parameter");
      }
    }
  }

  /// The checker has seen to the reals that a function of the program or a solver wants to be data.
  static bool wants_data(const expr& call, std::size_t i) {
    if (call.callee) return call.callee->arguments[i].data_only;
    if (call.builtin->higher_order.empty()) return has_usage(call.name, usage::takes_only_data);
    const higher_order_form& form = call.builtin->higher_order[0];
    const bool fixed = !form.variadic || i <= split(form.arguments, ' ').size();
    return fixed && !call.has(trait::sums_slices) && call.args[i].of.base == base_type::integer;
  }

  /// The function's last arguments are the call's last ones, and may have been promoted for it.
  void examine_passed_function(const expr& call) {
    if (!call.builtin || call.builtin->higher_order.empty() || !call.builtin->higher_order[0].variadic) return;
    const function* chosen = call.args[0].callee;
    const std::vector<type> wanted = chosen->argument_types();
    const std::size_t leading = split(call.builtin->higher_order[0].leading_arguments_of_function, ' ').size();
    if (wanted.size() >= leading + call.args.size()) return;
    type given{base_type::tuple, 0, wanted};
    for (std::size_t i = leading; i < wanted.size(); ++i) {
      given.parts[i] = type_as_written(call.args[call.args.size() - (wanted.size() - i)]);
    }
    for (const function* other : overloads_[chosen->name]) {
      const std::vector<type> types = other->argument_types();
      if (types != wanted && other->result == chosen->result &&
          promotions(given, {base_type::tuple, 0, types}) == promotions(given, {base_type::tuple, 0, wanted})) {
        warn(call.args[0].at, "several overloads of '", chosen->name, "' fit equally well; the one on line ",
             chosen->at.line, " is used");
      }
    }
  }

  program& program_;
  std::map<std::string, std::vector<const function*>> overloads_;
  /// The variables in scope that have the name of one of the program's functions.
  std::vector<const variable*> hidden_;
  const function* function_ = nullptr;
  block_kind block_ = block_kind::functions;
};

}  // namespace

void warn_of_refusals(program& checked) { refusal_finder(checked).run(); }

}  // namespace stan_math_like::detail::compiler
