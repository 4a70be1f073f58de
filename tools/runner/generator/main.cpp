// Writes the tables of tools/runner/library.hpp from the registry: `rows`, or `thunks` for all the others.
//
// A thunk spells its call as the C++ printer would, so that C++ picks the same overload.
#include <algorithm>
#include <iostream>
#include <set>

#include "tools/compiler/form/complex_rows.hpp"
#include "tools/compiler/form/lowering.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// The kinds of C++ value that a pattern of the registry may stand for.
std::set<char> kinds_in(std::string_view pattern) {
  std::set<char> kinds;
  for (std::string_view code : split(pattern, '/')) {
    if (code[0] == '!') code.remove_prefix(1);
    if (code != "i" && code != "r") kinds.insert('t');
    if (is_one_of(code, "i i* I x*")) kinds.insert('i');
    if (is_one_of(code, "r r* R E x*")) kinds.insert('r');
  }
  return kinds;
}

char letter_for(std::string_view pattern) { return kinds_in(pattern).size() == 1 ? *kinds_in(pattern).begin() : 'a'; }

/// C++ may overload on the first argument. Any other that has several kinds is an `arg`.
std::set<std::string> overloads_of(const library_function& f) {
  std::set<std::string> result;
  for (const signature& each : f.signatures) {
    if (f.written.symbol.empty() && f.is_elementwise(each.arguments.size())) continue;
    std::string kinds;
    for (const std::string_view pattern : each.arguments) kinds += letter_for(pattern);
    if (kinds.empty()) {
      result.insert(kinds);
      continue;
    }
    for (const char first : kinds_in(each.arguments[0])) result.insert(first + kinds.substr(1));
  }
  return result;
}

void add_arguments(std::string_view kinds, std::vector<std::string>& into) {
  std::size_t lanes = 0, others = 0;
  for (const char letter : kinds) {
    const char* read = letter == 'i' ? "integer" : letter == 'r' ? "scalar" : letter == 't' ? "container" : "as_arg";
    into.push_back(letter == 'l' ? concat("each[", lanes++, ']') : concat("x[", others++, "].", read, "()"));
  }
}

std::string entry(const library_function& f, std::string_view kinds, std::string_view head, const std::string& call) {
  return concat("    {\"", f.name, "\", \"", kinds, "\", []", head, " { return ", call, "; }},\n");
}

constexpr std::string_view container_head = "(const call_site& site, value_span x) -> value";

std::string container_entry(const library_function& f, std::string_view kinds, std::string_view space) {
  std::vector<std::string> arguments;
  if ((f.traits & trait::adds_to_jacobian) != 0) arguments.emplace_back("site.c");
  if ((f.traits & trait::draws) != 0) arguments.emplace_back("*site.c.random");
  if ((f.traits & trait::density) != 0) arguments.emplace_back("site.kept");
  add_arguments(kinds, arguments);
  return entry(f, kinds, container_head, concat(space, f.name, '(', join(arguments), ')'));
}

std::string higher_order_entry(const library_function& f, const higher_order_form& form) {
  if ((f.traits & trait::sums_slices) != 0) return entry(f, ".", container_head, "sum_over_slices(site, x)");
  std::string kinds;
  for (const std::string_view pattern : split(form.arguments, ' ')) kinds += letter_for(pattern);
  std::vector<std::string> arguments{
      concat("passed_function<", form.results.starts_with("r ") ? "real" : "tensor", ">(site)")};
  add_arguments(kinds, arguments);
  if ((f.traits & trait::draws) != 0) arguments.insert(arguments.begin(), "*site.c.random");
  if (form.variadic) arguments.push_back(concat("passed_values{x.subspan(", kinds.size(), ")}"));
  return entry(f, form.variadic ? "." : kinds, container_head, concat("lang::", f.name, '(', join(arguments), ')'));
}

std::string lane_entries(const library_function& f) {
  // A container that all lanes share is tried first.
  std::set<std::string, std::greater<>> overloads;
  for (const std::string& scalar_kinds : overloads_of(f)) {
    const std::string kinds(scalar_kinds.size(), 'l');
    if (f.lifted == on_lanes::same || f.lifted == on_lanes::same_for_one) overloads.insert(kinds);
    if (f.lifted == on_lanes::by_factor) overloads.insert(kinds.substr(1) + 't');
    if (f.lifted == on_lanes::part) overloads.insert({kinds.substr(1) + 'i', concat('t', kinds.substr(2), 'i')});
  }
  std::string text;
  for (const std::string& kinds : overloads) {
    std::vector<std::string> arguments;
    if ((f.traits & trait::density) != 0) arguments.emplace_back("kept");
    if ((f.traits & trait::draws) != 0) arguments.emplace_back("c");
    add_arguments(kinds, arguments);
    text += entry(f, kinds, "(context& c, kept_terms kept, std::span<const lane> each, value_span x)",
                  concat("lanes::", f.name, '(', join(arguments), ')'));
  }
  return text;
}

std::string table(std::string_view name, std::string_view type, const std::string& entries) {
  return concat("constexpr ", type, ' ', name, "_entries[] = {\n", entries, "};\nconstinit const std::span<const ",
                type, "> ", name, "_table = ", name, "_entries;\n\n");
}

std::string thunk_tables() {
  std::string containers, ragged, integers, lanes;
  for (const auto& [name, f] : registry_with_helpers()) {
    if (!f.family.empty() || f.role == op::plus || (f.traits & trait::truth_valued) != 0) continue;
    for (const higher_order_form& form : f.higher_order) containers += higher_order_entry(f, form);
    lanes += lane_entries(f);
    const bool divides = (f.traits & trait::divides) != 0, is_operator = !f.written.symbol.empty();
    const bool keeps_ints = std::ranges::any_of(f.signatures, [](const signature& each) { return each.result == "i"; });
    for (const std::string& kinds : overloads_of(f)) {
      if (kinds == "ii" && keeps_ints && (divides || !is_operator)) {
        integers += entry(f, kinds, "(int a, int b)", concat("lang::", divides ? "quotient" : name, "(a, b)"));
      } else if (!is_operator || kinds.find_first_of("ta") != std::string::npos) {
        containers += container_entry(f, kinds, "lang::");
      }
      if ((f.traits & trait::takes_ragged) != 0 && f.role != op::size && kinds[0] == 't') {
        ragged += container_entry(f, kinds, "lang::ragged::");
      }
    }
  }
  return table("container", "thunk_entry<container_thunk>", containers) +
         table("ragged", "thunk_entry<container_thunk>", ragged) +
         table("integer", "thunk_entry<integer_thunk>", integers) + table("lane", "thunk_entry<lane_thunk>", lanes);
}

std::string row_table() {
  std::string rows;
  for (const auto& [name, f] : registry_with_helpers()) {
    const auto is_row = [&f = f](const signature& each) { return f.is_elementwise(each.arguments.size()); };
    std::string maker;
    if (f.part_of_family == "random") {
      maker = concat("entry_for_rng<", f.family, "_family>");
    } else if (!f.family.empty() || f.role == op::minus ||
               (f.written.symbol.empty() && std::ranges::any_of(f.signatures, is_row))) {
      maker = concat("entry_for_row<", row_type(f), '>');
    }
    if (!maker.empty()) rows += concat("    ", maker, "(\"", name, "\"),\n");
  }
  return table("row", "row_entry", rows);
}

}  // namespace
}  // namespace stan_math_like::detail::compiler

int main(int count, char** words) {
  namespace compiler = stan_math_like::detail::compiler;
  const bool rows = count > 1 && words[1] == std::string_view("rows");
  std::cout << "// Generated from the registry.\n"
            << (rows ? "#include \"tools/runner/row_entries.hpp\"\n"
                     : "#include \"stan_math_like/generated.hpp\"\n#include \"tools/runner/higher_order.hpp\"\n")
            << "\nnamespace stan_math_like::detail::runner {\n\n"
            << (rows ? compiler::row_table() : compiler::thunk_tables()) << "}\n";
  return std::cout.flush() ? 0 : 1;
}
