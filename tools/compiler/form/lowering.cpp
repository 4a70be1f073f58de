#include "tools/compiler/form/lowering.hpp"

#include <algorithm>
#include <cctype>

#include "stan_math_like/support/complex_names.hpp"

namespace stan_math_like::detail::compiler {
namespace {

void collect_leaves(leaf part, std::vector<leaf>& into) {
  for (const expr& size : part.declared.array_sizes) part.sizes.push_back(&size);
  for (const expr& size : part.declared.sizes) part.sizes.push_back(&size);
  if (part.declared.parts.empty()) return into.push_back(std::move(part));
  part.tuple_ranks.push_back(static_cast<int>(part.declared.array_sizes.size()));
  part.path.push_back(0);
  for (const declared_type& inner : part.declared.parts) {
    const int number = part.path.back();
    std::string name =
        part.declared.is_pair ? concat(part.name, complex_suffixes[number]) : concat(part.name, '.', number + 1);
    collect_leaves({std::move(name), part.path, inner, part.sizes, part.tuple_ranks}, into);
    ++part.path.back();
  }
}

bool is_scaled(const declared_type& declared) { return declared.offset.given() || declared.multiplier.given(); }

}  // namespace

std::vector<leaf> leaves_of(const statement& declaration) {
  std::vector<leaf> result;
  collect_leaves({declaration.name, {}, declaration.declared[0], {}, {}}, result);
  return result;
}

std::vector<const statement*> declarations_in(const std::vector<statement>& block) {
  std::vector<const statement*> result;
  for (const statement& s : block) {
    if (s.kind == statement_kind::declare) result.push_back(&s);
  }
  return result;
}

bool is_kept_data(const variable& v) {
  return v.role == variable_role::block_level &&
         (v.block == block_kind::data || v.block == block_kind::transformed_data);
}

std::string_view constraint_of(const declared_type& declared) {
  const std::string_view name = declared.keyword;
  if (declared.lower.given() || declared.upper.given()) return "bounded";
  if (is_scaled(declared)) return "scaled";
  if (!declared.constrained()) return "free";
  return name.starts_with("sum_to_zero") || name.ends_with("stochastic_matrix") ? name.substr(0, name.rfind('_'))
                                                                                : name;
}

std::array<const expr*, 2> limits_of(const declared_type& declared) {
  if (is_scaled(declared)) return {&declared.offset, &declared.multiplier};
  return {&declared.lower, &declared.upper};
}

bool needs_validation(const declared_type& declared) { return declared.constrained() && !is_scaled(declared); }

bool has_placed_sections(const program& form) {
  const auto is_start = [](const statement& s) { return s.kind == statement_kind::start_section; };
  return std::ranges::any_of(form.blocks, [&](const auto& block) { return std::ranges::any_of(block, is_start); });
}

std::string default_model_name(const program& form) {
  const std::string& path = form.files[0].path;
  std::string stem = path.substr(path.rfind('/') + 1);
  stem = stem.substr(0, stem.rfind('.'));
  std::replace_if(
      stem.begin(), stem.end(), [](unsigned char c) { return !std::isalnum(c); }, '_');
  return stem + "_model";
}

std::string place_in_errors(const sources& files, location at) {
  return concat('\'', files[at.file].name, "', line ", at.line);
}

std::string name_in_errors(const expr& e) {
  if (e.kind == expr_kind::remembered) return name_in_errors(e.args[0]);
  if (e.var && e.var->role == variable_role::temporary) return "a value";
  return e.var ? std::string(without_complex_part(e.name)) : e.kind == expr_kind::call ? e.name + "(...)" : "a value";
}

std::string counter_label(const expr& counter) {
  return counter.name.ends_with("__") ? "element" : counter.name + " =";
}

bool is_test(const expr& e) {
  return e.kind == expr_kind::logical_and || e.kind == expr_kind::logical_or || e.has(trait::truth_valued);
}

bool solves_pure_function(const expr& call) {
  if (!call.has(trait::solves)) return false;
  const function& passed = *call.args[0].callee;
  return !passed.prints && !passed.drops_constants && !passed.has(trait::needs_context);
}

bool all_single(const std::vector<const expr*>& indices) {
  return std::ranges::all_of(indices, [](const expr* index) { return index->of.is_int(); });
}

std::string row_type(const library_function& f) {
  if (!f.family.empty()) return concat(f.part_of_family, "_row<", f.family, "_family>");
  return f.role == op::minus ? "negate_row" : f.name + "_row";
}

std::string_view library_name(const expr& call) {
  if (call.calls(op::multiply) && call.of.is_real()) return "dot_product";
  if (call.calls(op::divide) && call.args[0].of.is_scalar()) return "elt_divide";
  return call.name;
}

}  // namespace stan_math_like::detail::compiler
