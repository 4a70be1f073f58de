// Matches a call's argument types against the table of signatures.
#include "tools/compiler/form/registry.hpp"

#include <algorithm>

#include "tools/compiler/form/complex_rows.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {
namespace {

struct shorthand {
  std::string_view code, meaning, name;
};

constexpr shorthand shorthands[] = {{"R", "r/v/w/r[]", "reals"},
                                    {"I", "i/i[]", "ints"},
                                    {"V", "v/w/v[]/w[]", "vectors"},
                                    {"E", "r*/v*/w*/m*", "real or any container of reals"},
                                    {"Z", "Cr*/Cv*/Cw*/Cm*", "complex or any container of them"}};

const shorthand* find_shorthand(std::string_view code) {
  const auto* found =
      std::find_if(std::begin(shorthands), std::end(shorthands), [&](const shorthand& s) { return s.code == code; });
  return found == std::end(shorthands) ? nullptr : found;
}

int bracket_count(std::string_view code) { return static_cast<int>(std::count(code.begin(), code.end(), '[')); }

/// The type that `code` stands for; its open parts are taken from `given`.
type decode(std::string_view code, const type& given) {
  if (code[0] == 'C') return decode(code.substr(1), given).as_complex();
  const int dims = code.ends_with('*') ? std::max(given.dims, bracket_count(code)) : bracket_count(code);
  if (code[0] == 'x') return given.with_dims(dims);
  return {static_cast<base_type>(std::string_view(" irvwm").find(code[0])), dims};
}

std::optional<type> match_argument(std::string_view pattern, const type& given) {
  if (given.is_void() || given.base == base_type::function) return std::nullopt;
  if (const shorthand* known = find_shorthand(pattern)) pattern = known->meaning;
  for (const std::string_view code : split(pattern, '/')) {
    if (type wanted = decode(code, given); promotions(given, wanted)) return wanted;
  }
  return std::nullopt;
}

/// The shape that all the arguments share, scalars apart.
std::optional<type> broadcast_shape(const std::vector<type>& arguments) {
  std::optional<type> shape;
  for (const type& argument : arguments) {
    if (!argument.is_scalar() && argument.base != base_type::integer && shape && *shape != argument) return {};
    if (!argument.is_scalar() && argument.base != base_type::integer) shape = argument;
  }
  for (const type& argument : arguments) {
    if (argument.is_scalar() || argument.base != base_type::integer) continue;
    if (!shape) shape = argument.as_real();
    if (shape->rank() != argument.dims) return {};
  }
  return shape.value_or(real_type);
}

std::optional<type> result_type(std::string_view code, std::vector<type>& arguments) {
  if (code.starts_with("each_of_")) {
    std::vector<type> parts(arguments.size());
    std::ranges::transform(arguments, parts.begin(), &type::real_part);
    const std::optional<type> shape = broadcast_shape(parts);
    return shape && code == "each_of_complex" ? shape->as_complex() : shape;
  }
  if (code == "each") return broadcast_shape(arguments);
  if (code == "each_int") {
    const std::optional<type> shape = broadcast_shape(arguments);
    return shape ? std::optional(int_type.with_dims(shape->dims)) : std::nullopt;
  }
  if (code == "draw" || code == "draw_int") {
    const bool many = std::any_of(arguments.begin(), arguments.end(), [](const type& t) { return !t.is_scalar(); });
    return (code == "draw" ? real_type : int_type).with_dims(many);
  }
  if (code == "common") {
    std::optional<type> common = common_type(arguments[0], arguments[1]);
    if (common) arguments = {*common, *common};
    return common;
  }
  if (code.starts_with("same")) return arguments[0].with_dims(arguments[0].dims + bracket_count(code));
  if (code.find(',') != std::string_view::npos) {
    type tuple{base_type::tuple};
    for (const std::string_view part : split(code, ',')) tuple.parts.push_back(decode(part, {}));
    return tuple;
  }
  return decode(code, arguments.empty() ? type{} : arguments[0]);
}

std::string describe_pattern(std::string_view pattern) {
  if (const shorthand* known = find_shorthand(pattern)) return std::string(known->name);
  std::vector<std::string> names;
  for (const std::string_view code : split(pattern, '/')) {
    if (code[0] == 'x') {
      names.emplace_back(bracket_count(code) > 0 ? "any array" : "any type");
    } else {
      names.push_back(decode(code, {}).name() + (code.ends_with('*') ? " (or an array of them)" : ""));
    }
  }
  return join(names, " or ");
}

}  // namespace

std::vector<signature> signatures_in(std::string_view overloads) {
  std::vector<signature> result;
  for (const std::string_view overload : split(overloads, '|')) {
    const std::vector<std::string_view> words = split(overload, ' ');
    result.push_back({{words.begin(), words.end() - 2}, words.back()});
  }
  return result;
}

std::optional<call_types> match_signature(const signature& candidate, const std::vector<type>& given) {
  if (candidate.arguments.size() != given.size()) return std::nullopt;
  call_types match;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::optional<type> wanted = match_argument(candidate.arguments[i], given[i]);
    if (!wanted) return std::nullopt;
    match.promotions += *promotions(given[i], *wanted);
    match.arguments.push_back(*wanted);
  }
  const std::optional<type> result = result_type(candidate.result, match.arguments);
  if (!result) return std::nullopt;
  match.result = *result;
  return match;
}

std::optional<call_types> match_call(const library_function& f, const std::vector<type>& given) {
  std::optional<call_types> best;
  const auto consider = [&](const signature& candidate) {
    std::optional<call_types> match = match_signature(candidate, given);
    if (match && (!best || match->promotions < best->promotions)) best = std::move(match);
  };
  std::ranges::for_each(f.signatures, consider);
  std::ranges::for_each(complex_overloads_of(f), consider, &complex_overload::types);
  return best;
}

std::optional<call_types> match_library_call(std::string_view name, const std::vector<type>& given) {
  const library_function* found = find_function(name);
  return found ? match_call(*found, given) : std::nullopt;
}

std::vector<std::string> describe_signatures(std::string_view name) {
  std::vector<std::string> lines;
  const library_function* found = find_function(name);
  if (!found) return lines;
  std::vector<signature> all = found->signatures;
  for (const complex_overload& each : complex_overloads_of(*found)) all.push_back(each.types);
  for (const signature& each : all) {
    std::vector<std::string> arguments;
    arguments.reserve(each.arguments.size());
    for (const std::string_view pattern : each.arguments) arguments.push_back(describe_pattern(pattern));
    const bool shared = each.result.starts_with("each") && arguments.size() > 1;
    lines.push_back(concat('(', join(arguments), shared ? "), containers of one type" : ")"));
  }
  return lines;
}

}  // namespace stan_math_like::detail::compiler
