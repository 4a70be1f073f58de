// Checks calls: where each kind of function may be used, and which overload is meant.
#include <algorithm>

#include "tools/compiler/form/registry.hpp"
#include "tools/compiler/front/checker.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// The types of a `higher_order_form`, in which `x` stands for `any`.
std::vector<type> decode_types(std::string_view codes, const type& any) {
  std::vector<type> types;
  for (std::string_view code : split(codes, ' ')) {
    if (code[0] == '!') code.remove_prefix(1);
    const type& base = code[0] == 'i' ? int_type : code[0] == 'r' ? real_type : vector_type;
    types.push_back(code[0] == 'x' ? any : base.with_dims(static_cast<int>(code.size() / 2)));
  }
  return types;
}

std::vector<type> types_of(const std::vector<expr>& args) {
  std::vector<type> types;
  types.reserve(args.size());
  for (const expr& argument : args) types.push_back(argument.of);
  return types;
}

struct overload_choice {
  const function* best = nullptr;
  int promotions = 0;
  bool tied = false;
};

overload_choice choose_overload(const std::vector<function*>& overloads, const std::vector<type>& given) {
  overload_choice choice;
  for (const function* f : overloads) {
    const auto count = promotions({base_type::tuple, 0, given}, {base_type::tuple, 0, f->argument_types()});
    if (!count) continue;
    if (!choice.best || *count < choice.promotions) {
      choice = {f, *count};
    } else if (*count == choice.promotions) {
      choice.tied = true;
    }
  }
  return choice;
}

/// Turns `_lupdf` and `_lupmf` into the density's own name and a flag.
void normalize_density_name(expr& e) {
  if ((traits_of_suffix(e.name) & trait::unnormalized) == 0) return;
  e.name.erase(e.name.size() - 4, 1);
  e.unnormalized = true;
}

}  // namespace

bool checker::is_function(std::string_view name) const { return functions_.contains(name) || find_function(name); }

std::vector<std::string> checker::function_names() const {
  std::vector<std::string> names;
  for (const auto& entry : functions_) names.push_back(entry.first);
  for (const auto& entry : registry()) names.push_back(entry.first);
  return names;
}

void checker::check_suffix(expr& e) {
  if (e.has(trait::draws) && block_ != block_kind::transformed_data && block_ != block_kind::generated_quantities &&
      !in_function(trait::draws)) {
    files_.fail(e.at, concat('\'', e.name, "' draws random numbers"),
                "It is allowed only in transformed data, generated quantities and functions that end in _rng.");
  }
  if (e.has(trait::adds_to_target) && !may_add_to_target() && block_ != block_kind::transformed_parameters) {
    files_.fail(e.at, concat('\'', e.name, "' adds to the log density"),
                "It is allowed only in the model, transformed parameters and functions that end in _lp.");
  }
  if (e.has(trait::adds_to_jacobian) && !may_add_to_jacobian()) {
    files_.fail(e.at, concat('\'', e.name, "' adds to the Jacobian"),
                "It is allowed only in transformed parameters and functions that end in _jacobian.");
  }
  if (e.unnormalized && !may_add_to_target() && !in_function(trait::density)) {
    files_.fail(e.at, "_lupdf and _lupmf are allowed only in the model block, densities and functions that end in _lp");
  }
}

void checker::check_call(expr& e) {
  if (!e.symbol.empty()) return check_operator(e);
  normalize_density_name(e);
  if (!is_function(e.name)) modernize(e);
  if (e.kind != expr_kind::call) return check(e);
  if (!is_function(e.name)) {
    files_.fail(e.at, concat("there is no function '", e.name, '\''), suggestion(e.name, function_names()));
  }
  if (e.bar && !e.has(trait::takes_bar)) files_.fail(e.at, "only a density or a cdf takes '|'");
  if (!e.bar && e.has(trait::takes_bar) && e.args.size() > 1) {
    if (!e.has(trait::once_took_comma))
      files_.fail(e.args[1].at, concat('\'', e.name, "' takes '|' after its variate"));
    warn_of_refusal(files_, e.at, "a comma after the variate of a cdf is old syntax; write '|'");
  }
  check_suffix(e);
  if (!functions_.contains(e.name) && (find_function(e.name)->traits & trait::embeds_laplace) != 0)
    return check_laplace(e);
  if (!functions_.contains(e.name) && !find_function(e.name)->higher_order.empty()) return check_higher_order(e);
  for (expr& argument : e.args) check(argument);
  resolve_call(e);
}

void checker::check_operator(expr& e) {
  for (expr& operand : e.args) check(operand);
  if (find_function(e.name)->role == op::divide && e.args[1].of.real_part().is_matrix() && e.args[0].of.rank() > 0)
    e.name = "mdivide_right";
  if (e.symbol == "/" && e.args[0].of.is_int() && e.args[1].of.is_int()) {
    files_.warn(e.at, "dividing two integers rounds toward zero; write '%/%' if that is meant");
  }
  if (e.symbol == "^" && (e.args[0].of.rank() > 0 || e.args[1].of.rank() > 0)) {
    files_.warn(e.at, "'^' takes the power of each element here; write '.^' to say so, or use matrix_power");
  }
  resolve_call(e);
}

bool checker::can_call(const std::string& name, const std::vector<type>& given) const {
  const auto own = functions_.find(name);
  return match_library_call(name, given) || (own != functions_.end() && choose_overload(own->second, given).best);
}

void checker::resolve_call(expr& e) {
  const std::vector<type> given = types_of(e.args);
  std::optional<call_types> match = match_library_call(e.name, given);
  if (const auto own = functions_.find(e.name); own != functions_.end() && e.symbol.empty()) {
    const overload_choice choice = choose_overload(own->second, given);
    const bool is_unopposed = !match || (find_function(e.name)->traits & trait::yields_its_name) != 0;
    if (choice.best && (is_unopposed || choice.promotions <= match->promotions)) {
      if (choice.tied) {
        files_.fail(e.at, concat("several overloads of '", e.name, "' fit ", list_of_types(given), " equally well"));
      }
      e.callee = choice.best;
      match = {e.callee->argument_types(), e.callee->result};
    }
  }
  if (!match) fail_call(e, given);
  for (std::size_t i = 0; i < given.size(); ++i) {
    convert(e.args[i], match->arguments[i], "the argument");
    if (e.callee && e.callee->arguments[i].data_only) require_data(e.args[i], concat("argument ", i + 1));
  }
  e.builtin = e.callee ? nullptr : find_function(e.name);
  e.of = match->result;
}

void checker::fail_call(const expr& e, const std::vector<type>& given) {
  std::vector<std::string> lines = describe_signatures(e.name);
  if (const auto own = functions_.find(e.name); own != functions_.end()) {
    for (const function* f : own->second) lines.push_back(list_of_types(f->argument_types()));
  }
  std::string hint = "It takes:\n  " + join(lines, "\n  ");
  const library_function* row = find_function(e.name);
  if (row && row->role == op::multiply && !given.empty() && given[0] == given.back())
    hint += "\nFor the product of each pair of elements, write '.*'.";
  const std::string_view name = e.symbol.empty() || e.symbol.size() > 3 ? e.name : e.symbol;
  files_.fail(e.at, concat('\'', name, "' cannot take ", list_of_types(given)), hint);
}

void checker::bind_function_argument(expr& e, const std::vector<type>& given, const type& result,
                                     std::size_t first_shared) {
  expr& name = e.args[0];
  normalize_density_name(name);
  const auto own = functions_.find(name.name);
  if (name.kind != expr_kind::variable || own == functions_.end()) {
    files_.fail(name.at, concat("the first argument of '", e.name, "' must name a function of this program"),
                suggestion(name.name, function_names()));
  }
  const overload_choice choice = choose_overload(own->second, given);
  if (choice.tied && e.has(trait::refuses_ties)) {
    files_.fail(name.at, concat("several overloads of '", name.name, "' fit ", list_of_types(given), " equally well"));
  }
  const function* f = choice.best;
  const std::size_t leading = given.size() - (e.args.size() - first_shared);
  const std::vector<type> wanted = f ? f->argument_types() : given;
  if (!f || f->result != result || !std::equal(given.begin(), given.begin() + leading, wanted.begin())) {
    files_.fail(name.at,
                concat('\'', e.name, "' needs a function ", result.name(), ' ', name.name, list_of_types(given)),
                concat("It is declared as ", own->second[0]->result.name(), ' ', name.name,
                       list_of_types(own->second[0]->argument_types()), '.'));
  }
  if (f->has(trait::needs_context)) {
    files_.fail(name.at, "a function that ends in _rng, _lp or _jacobian cannot be passed to another");
  }
  check_suffix(name);
  for (std::size_t i = leading; i < given.size(); ++i) {
    expr& shared = e.args[first_shared + i - leading];
    convert(shared, wanted[i], "the argument");
    if (f->arguments[i].data_only) require_data(shared, concat("argument '", f->arguments[i].name, '\''));
  }
  name.kind = expr_kind::function_name;
  name.callee = f;
  name.of = {base_type::function};
}

void checker::check_higher_order(expr& e) {
  for (std::size_t i = 1; i < e.args.size(); ++i) check(e.args[i]);
  const type sliced = e.args.size() > 1 && e.args[1].of.dims > 0 ? e.args[1].of : real_type.with_dims(1);
  std::vector<std::string> forms;
  e.builtin = find_function(e.name);
  if (e.has(trait::sums_slices) && sliced.holds_complex()) {
    files_.fail(e.args[1].at, concat('\'', e.name, "' cannot slice complex numbers"),
                "Pass them as a shared argument.");
  }
  for (const higher_order_form& form : e.builtin->higher_order) {
    const std::vector<type> fixed = decode_types(form.arguments, sliced);
    forms.push_back(concat("a function, then ", list_of_types(fixed), form.variadic ? ", then its own arguments" : ""));
    if (e.args.size() <= fixed.size() || (!form.variadic && e.args.size() != fixed.size() + 1)) continue;

    const std::vector<std::string_view> codes = split(form.arguments, ' ');
    for (std::size_t i = 0; i < fixed.size(); ++i) {
      const std::string what = concat("argument ", i + 2, " of '", e.name, '\'');
      convert(e.args[i + 1], fixed[i], what);
      if (codes[i][0] == '!') require_data(e.args[i + 1], what);
    }
    std::vector<type> given = decode_types(form.leading_arguments_of_function, sliced);
    for (std::size_t i = fixed.size() + 1; i < e.args.size(); ++i) given.push_back(e.args[i].of);
    const std::vector<type> results = decode_types(form.results, sliced);
    bind_function_argument(e, given, results[0], fixed.size() + 1);
    e.of = results[1];
    return;
  }
  files_.fail(e.at, concat('\'', e.name, "' cannot take ", e.args.size(), " arguments"),
              "It takes:\n  " + join(forms, "\n  "));
}

}  // namespace stan_math_like::detail::compiler
