// Checks calls of the embedded Laplace approximation, and rewrites them as ordinary ones.
//
// As written, a call has two functions, each with a tuple of arguments, and maybe a tuple of options. The registry has
// it as it is afterwards: the covariance function has been called, and the other two tuples are taken apart, with the
// likelihood's arguments last.
#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "tools/compiler/front/checker.hpp"

namespace stan_math_like::detail::compiler {
namespace {

using overload_table = std::map<std::string, std::vector<function*>, std::less<>>;

/// A call in the function, or in those that it calls, that has no second derivative. Bodies may be unchecked yet.
std::string solver_within(const std::string& name, const overload_table& functions, std::set<std::string>& seen) {
  std::string found;
  const auto is_solver = [&](const expr& e) {
    if (e.kind != expr_kind::call) return false;
    const library_function* const row = find_function(e.name);
    if (functions.contains(e.name)) {
      if (seen.insert(e.name).second) found = solver_within(e.name, functions, seen);
    } else if (row != nullptr && (!row->higher_order.empty() || (row->traits & trait::embeds_laplace) != 0)) {
      found = e.name;
    }
    return !found.empty();
  };
  for (const function* f : functions.at(name)) {
    if (any_expression(f->body, is_solver)) break;
  }
  return found;
}

type type_of_code(std::string_view code) {
  if (code.starts_with('!')) code.remove_prefix(1);
  if (code == "v,m") return {base_type::tuple, 0, {vector_type, matrix_type}};
  return code == "v" ? vector_type : code == "r" ? real_type : int_type.with_dims(code == "i" ? 0 : 1);
}

}  // namespace

/// A tuple that is no literal is evaluated for each part.
std::vector<expr> checker::parts_of_tuple(expr whole, std::string_view what) {
  check(whole);
  if (!whole.of.is_tuple()) {
    files_.fail(whole.at, concat(what, " must be a tuple, but this is ", whole.of.name()),
                "A tuple of one value is written (x, ).");
  }
  if (whole.kind == expr_kind::tuple_literal) return std::move(whole.args);
  if (any_part(whole, has_effect))
    files_.fail(whole.at, concat(what, " come from a call with an effect: assign them to a variable first"));
  std::vector<expr> parts;
  for (const type& part : whole.of.parts) {
    parts.push_back({.kind = expr_kind::tuple_part, .at = whole.at, .args = {whole}, .of = part});
    parts.back().number = static_cast<int>(parts.size());
  }
  return parts;
}

/// The call of the function that `name` names, on `leading` and then the parts of `tuple`.
expr checker::call_with_tuple(const expr& name, std::vector<expr> leading, expr tuple, const type& result,
                              std::string_view role) {
  if (name.kind != expr_kind::variable || !functions_.contains(name.name)) {
    files_.fail(name.at, concat(role, " must name a function of this program"),
                suggestion(name.name, function_names()));
  }
  expr call = make_call(name.at, name.name, std::move(leading));
  if (traits_of_suffix(name.name) != 0)
    files_.fail(name.at, concat(role, " must be a plain function, with no suffix such as _lpdf, _lp or _rng"));
  for (expr& part : parts_of_tuple(std::move(tuple), concat("the arguments of ", role)))
    call.args.push_back(std::move(part));
  resolve_call(call);
  if (call.callee == nullptr || call.of != result)
    files_.fail(name.at, concat(role, " must be a function of this program that returns ", result.name()));
  return call;
}

void checker::check_laplace(expr& e) {
  const library_function& row = *find_function(e.name);
  const bool has_function = !row.higher_order.empty();
  const std::vector<std::string_view> codes =
      has_function ? split(row.higher_order[0].arguments, ' ') : row.signatures[0].arguments;
  const auto covariance = static_cast<std::size_t>(std::ranges::find(codes, "m") - codes.begin());
  const std::size_t options = codes.size() - covariance - 1, first = has_function ? 2 : 0;
  if (e.args.size() != first + covariance + 2 + (options > 0 ? 1 : 0)) {
    std::vector<std::string> form{"the likelihood", "a tuple of its arguments"};
    form.resize(first);
    for (std::size_t i = 0; i + 1 < covariance; ++i) form.push_back(type_of_code(codes[i]).name());
    files_.fail(e.at, concat('\'', e.name, "' cannot take ", e.args.size(), " arguments"),
                concat("It takes: ", join(form), ", the Hessian's block size, the covariance function, a tuple of its ",
                       "arguments", options > 0 ? ", a tuple of options." : ". Only its _tol form takes options."));
  }
  std::vector<expr> given = std::exchange(e.args, {}), shared;
  if (has_function) {
    const expr latent{.kind = expr_kind::unset, .at = given[0].at, .of = vector_type};
    expr call = call_with_tuple(given[0], {latent}, given[1], real_type, "the likelihood");
    if (const variable& theta = call.callee->arguments[0]; theta.of != vector_type || theta.data_only)
      files_.fail(call.at, "the likelihood's first argument must be a vector, and not marked as data");
    std::set<std::string> seen;
    if (const std::string solver = solver_within(call.name, functions_, seen); !solver.empty())
      files_.fail(call.at, concat("the likelihood calls '", solver, "', which has no second derivative"));
    shared.assign(call.args.begin() + 1, call.args.end());
    e.args.push_back({.kind = expr_kind::function_name, .at = call.at, .name = call.name, .callee = call.callee});
    e.args[0].of = {base_type::function};
  }
  for (std::size_t i = 0; i < covariance; ++i) {
    check_as(given[first + i], type_of_code(codes[i]), concat("argument ", first + i + 1, " of '", e.name, '\''));
    e.args.push_back(std::move(given[first + i]));
  }
  e.args.push_back(call_with_tuple(given[first + covariance], {}, given[first + covariance + 1], matrix_type,
                                   "the covariance function"));
  if (options > 0) {
    std::vector<expr> parts = parts_of_tuple(given.back(), "the options");
    if (parts.size() != options) {
      files_.fail(given.back().at, concat("the options must be a tuple of ", options, ", but this has ", parts.size()),
                  "They are the initial guess, tolerance, max_num_steps, solver, max_steps_line_search and "
                  "allow_fallthrough.");
    }
    for (std::size_t i = 0; i < options; ++i) {
      convert(parts[i], type_of_code(codes[covariance + 1 + i]), concat("option ", i + 1));
      const bool is_from_library = parts[i].kind == expr_kind::tuple_part && parts[i].args[0].builtin != nullptr;
      if (parts[i].of.is_real() && !is_from_library) require_data(parts[i], "the tolerance");
      e.args.push_back(std::move(parts[i]));
    }
  }
  e.args.insert(e.args.end(), shared.begin(), shared.end());
  e.builtin = &row;
  e.of = type_of_code(has_function ? split(row.higher_order[0].results, ' ')[1] : row.signatures[0].result);
  // The mean and the factor have no derivatives.
  for (const expr& argument : std::span(e.args).subspan(e.of.is_tuple() ? 1 : e.args.size()))
    require_data(argument, concat("outside generated quantities, each argument of '", e.name, '\''));
}

}  // namespace stan_math_like::detail::compiler
