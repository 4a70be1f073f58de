// From the registry: a call of each function in each form that it has, and one Stan program that makes them all.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "tools/compiler/form/registry.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {

enum class call_form { plain, on_lanes, random };

struct library_case {
  std::string name;
  call_form form;
  /// A real that depends on all of the call's result.
  std::string digest;
};

/// The first type of a pattern, or one that holds many elements.
inline type type_for(std::string_view pattern, bool many) {
  static const std::map<std::string_view, std::string_view> sets{
      {"R", "r/v"}, {"I", "i/i[]"}, {"V", "v/v[]"}, {"E", "r/r[]"}, {"i*", "i/i[]"}, {"x*", "r/v"}, {"v*", "v/v[]"}};
  const std::vector<std::string_view> codes = split(sets.contains(pattern) ? sets.at(pattern) : pattern, '/');
  const std::string_view code = many ? codes.back() : codes.front();
  const auto base = code[0] == 'x' ? base_type::real : static_cast<base_type>(std::string_view(" irvwm").find(code[0]));
  return {base, static_cast<int>(std::ranges::count(code, '['))};
}

/// The variables are those of arguments.stan. `lane` is "j" inside a loop, and else "1".
inline std::string argument_for(const type& of, std::size_t slot, std::string_view lane) {
  const std::string at = concat('[', slot, ", ", lane, ']');
  if (of.has_scalar_base() && of.dims == 0) return (of.is_int() ? "ints" : "reals") + at;
  if (of.has_scalar_base() && of.dims == 1)
    return of.holds_ints() ? "lists" + at : concat("to_array_1d(vectors", at, ')');
  if (of.has_scalar_base()) return concat("to_array_2d(matrices[", slot, "])");
  if (of.base == base_type::matrix) return concat("matrices[", slot, ']');
  if (of.dims == 0) return concat("vectors", at, of.base == base_type::row_vector ? "'" : "");
  return concat(of.base == base_type::vector ? "vectors[" : "rows_of[", slot, ", 1:n]");
}

inline std::string digest_of(const std::string& value, const type& of) {
  if (of.is_scalar()) return concat("atan(", value, ')');
  if (of.is_tuple()) {
    std::vector<std::string> parts;
    parts.reserve(of.parts.size());
    for (const type& part : of.parts) parts.push_back(digest_of(concat(value, '.', parts.size() + 1), part));
    return join(parts, " + ");
  }
  if (of.dims > 0 && of.rank() > 1) return digest_of(value + "[1]", of.element());
  return concat("sum(atan(cumulative_sum(to_vector(", value, "))))");
}

inline bool has_form_on_lanes(const library_function& f, const call_types& types) {
  const bool shares_matrix = f.lifted == on_lanes::by_factor || f.lifted == on_lanes::by_covariance;
  const auto is_too_large = [](const type& of) { return of.rank() > 1; };
  if ((std::ranges::any_of(types.arguments, is_too_large) && !shares_matrix) || is_too_large(types.result))
    return false;
  if (types.arguments.empty() || (f.traits & trait::draws) != 0) return false;
  if (f.lifted == on_lanes::same_for_one) return types.arguments[0].is_int();
  return f.lifted != on_lanes::nothing || f.is_elementwise(types.arguments.size()) || !f.family.empty() ||
         !f.written.symbol.empty() || (f.traits & trait::divides) != 0;
}

inline library_case case_for(const library_function& f, const call_types& types, call_form form) {
  const bool takes_length = f.lifted == on_lanes::part || f.lifted == on_lanes::repeat;
  std::string call = f.name + '(';
  for (std::size_t i = 0; i < types.arguments.size(); ++i) {
    const bool varies = form == call_form::on_lanes && !(takes_length && i + 1 == types.arguments.size());
    call += i == 0 ? "" : i == 1 && (f.traits & trait::takes_bar) != 0 ? " | " : ", ";
    call += argument_for(types.arguments[i], i + 1, varies ? "j" : "1");
  }
  return {f.name, form, digest_of(call + ')', types.result)};
}

/// Functions whose arguments no search would find: a function, tolerances, or sizes that must differ.
inline std::string written_call(const library_function& f, const higher_order_form* form) {
  static const std::map<std::string_view, std::string_view> by_arguments{
      {"v r r[]", "decay, vectors[1, 1], 0, {0.5}, reals[2, 1])[1][1]"},
      {"v r r[] !r !r i", "decay, vectors[1, 1], 0, {0.5}, 1e-10, 1e-10, 10000, reals[2, 1])[1][1]"},
      {"v r r[] !r !v !r !v !r !r i i i i i",
       "decay, vectors[1, 1], 0, {0.5}, 1e-10, tiny, 1e-10, tiny, 1e-10, 1e-10, 10000, 100, 1, 2, 2, reals[2, "
       "1])[1][1]"},
      {"v v !r !r[]", "implicit_decay, vectors[1, 1], vectors[2, 1], 0, {0.5}, reals[2, 1])[1][1]"},
      {"v v !r !r[] !r !r i",
       "implicit_decay, vectors[1, 1], vectors[2, 1], 0, {0.5}, 1e-12, 1e-12, 10000, reals[2, 1])[1][1]"},
      {"r[] r r[] r[] !r[] i[]", "old_decay, reals[1, 1:2], 0, {0.5}, reals[2], r, k)[1, 1]"},
      {"r[] r r[] r[] !r[] i[] !r !r !r",
       "old_decay, reals[1, 1:2], 0, {0.5}, reals[2], r, k, 1e-10, 1e-10, 1e4)[1, 1]"},
      {"r r r[] !r[] i[]", "bell, 0, reals[1, 1], reals[2], r, k)"},
      {"r r r[] !r[] i[] !r", "bell, 0, reals[1, 1], reals[2], r, k, 1e-10)"},
      {"v v !r[] i[]", "old_cubic, ramp, vectors[1, 1], r, k)[1]"},
      {"v v !r[] i[] !r !r !r", "old_cubic, ramp, vectors[1, 1], r, k, 1e-12, 1e-10, 1e3)[1]"},
      {"v", "cubic, ramp, vectors[1, 1])[1]"},
      {"v !r !r i", "cubic, ramp, 1e-12, 1e-10, 1000, vectors[1, 1])[1]"},
      {"v v[] !r[][] i[][]", "old_cubic, vectors[1, 1], vectors[2, 1:2], {r, r}, {k, k})[n + 1]"},
      {"x i", "squares, reals[1], 1, reals[2, 1])"}};
  static const std::map<std::string_view, std::string_view> by_name{
      {"hypergeometric_3F2", "reals[1, 1:3], reals[2, 1:2], reals[3, 1])"},
      {"csr_matrix_times_vector", "2, n, vectors[1, 1, 1:3], {1, 3, 2}, {1, 3, 4}, vectors[2, 1])[1]"},
      {"not_a_number", ") != 0"}};
  if (form) return concat(f.name, '(', by_arguments.at(form->arguments));
  return by_name.contains(f.name) ? concat(f.name, '(', by_name.at(f.name)) : "";
}

inline void add_cases(const library_function& f, const signature& pattern, std::vector<library_case>& cases) {
  std::vector<type> before;
  for (const bool many : {false, true}) {
    // Only Wiener's functions have so many, and each of their rows is then a double integral.
    if (many && pattern.arguments.size() >= 8) return;
    std::vector<type> given;
    given.reserve(pattern.arguments.size());
    for (const std::string_view each : pattern.arguments) given.push_back(type_for(each, many));
    std::optional<call_types> types = match_library_call(f.name, given);
    if (!types || (many && given == before)) continue;
    types->arguments = before = given;
    cases.push_back(case_for(f, *types, (f.traits & trait::draws) != 0 ? call_form::random : call_form::plain));
    if (!many && has_form_on_lanes(f, *types)) cases.push_back(case_for(f, *types, call_form::on_lanes));
  }
}

inline std::vector<library_case> library_cases() {
  std::vector<library_case> cases;
  for (const auto& [name, f] : registry()) {
    if ((f.traits & trait::embeds_laplace) != 0) continue;  // test/laplace has them.
    for (const higher_order_form& form : f.higher_order)
      cases.push_back({name, call_form::plain, written_call(f, &form)});
    if (const std::string call = written_call(f, nullptr); !call.empty()) {
      cases.push_back({name, call_form::plain, call});
      continue;
    }
    for (const signature& pattern : f.signatures) add_cases(f, pattern, cases);
  }
  return cases;
}

/// Its datum `which` chooses among `cases`.
inline std::string library_program(const std::vector<library_case>& cases = library_cases(), int which = 0) {
  std::string terms, draws;
  for (const library_case& each : cases) {
    const char* const action = each.form == call_form::random     ? "drawn = "
                               : each.form == call_form::on_lanes ? "for (j in 1:J) jacobian += "
                                                                  : "jacobian += ";
    (each.form == call_form::random ? draws : terms) +=
        concat("if (which == ", which++, ") ", action, each.digest, ";\n");
  }
  std::string text = read_source("test/library/arguments.stan");
  text.insert(text.find("// DRAWS"), draws);
  return text.insert(text.find("// TERMS"), terms);
}

}  // namespace stan_math_like::detail::compiler
