#include "stan_math_like/plan/passes.hpp"

#include "stan_math_like/plan/differentiate.hpp"

namespace stan_math_like::detail {

plan make_plan(rooted_graph program, const data_access* access, const tangent_setup& tangents) {
  // Sums shrink before differentiation, so that their adjoints are swept over the short form too.
  if (access != nullptr) program = merge_rows(summarise_squares(std::move(program), *access), *access);
  if (tangents.kind != tangent_kind::none) program = with_tangents(std::move(program), tangents);
  program.partials = differentiate(program.code, program.value, program.leaves);
  program = program.rewritten(false);
  if (access != nullptr) program = hoist_data(program, *access);
  return split_into_stages(std::move(program));
}

}  // namespace stan_math_like::detail
