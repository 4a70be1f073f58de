// What both back ends ask of the program form, so that they make the same calls and word errors alike.
#pragma once

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

/// A part of a declared variable that is no tuple.
struct leaf {
  /// As data files and errors have it: "t.2".
  std::string name;
  /// The part taken at each tuple on the way, from 0.
  std::vector<int> path;
  const declared_type& declared;
  /// Those of the arrays around it come first.
  std::vector<const expr*> sizes;
  std::vector<int> tuple_ranks;
};

std::vector<leaf> leaves_of(const statement& declaration);
std::vector<const statement*> declarations_in(const std::vector<statement>& block);

/// Whether it lives as long as the model, and not for one run of a block.
bool is_kept_data(const variable& v);

/// The name of the library's `constraint`.
std::string_view constraint_of(const declared_type& declared);
/// Lower and upper, or offset and multiplier. Either may be omitted.
std::array<const expr*, 2> limits_of(const declared_type& declared);
/// Whether some value of the right sizes breaks the type.
bool needs_validation(const declared_type& declared);

bool has_placed_sections(const program& form);

/// The file's stem, then `_model`.
std::string default_model_name(const program& form);
std::string place_in_errors(const sources& files, location at);
/// What errors call a value that is indexed.
std::string name_in_errors(const expr& e);
/// What `blame` calls the variable of a loop.
std::string counter_label(const expr& counter);

bool is_test(const expr& e);
/// Whether it calls a solver, on a function that neither prints nor reads the context.
bool solves_pure_function(const expr& call);
bool all_single(const std::vector<const expr*>& indices);
/// The library's struct for an element-wise function, or for a density or cdf of a family.
std::string row_type(const library_function& f);
/// The library's function of containers that does the work of this call.
std::string_view library_name(const expr& call);

}  // namespace stan_math_like::detail::compiler
