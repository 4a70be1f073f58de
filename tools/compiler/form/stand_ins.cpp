// The number of rows is taken to be the int that is the first size of the most data variables.
#include "tools/compiler/form/stand_ins.hpp"

namespace stan_math_like::detail::compiler {

std::map<const variable*, int> stand_in_sizes(const program& checked) {
  constexpr int many = 1000, few = 4;
  std::map<const variable*, int> sizes, leading_uses;
  const variable* rows = nullptr;
  const auto note_size = [&](const expr& e) {
    if (e.var && e.of.is_int()) sizes[e.var] = few;
    return false;
  };
  for (const std::vector<statement>& block : checked.blocks) {
    for (const statement& s : block) {
      if (s.kind != statement_kind::declare) continue;
      const declared_type& declared = s.declared[0];
      for (const expr& size : declared.array_sizes) any_part(size, note_size);
      for (const expr& size : declared.sizes) any_part(size, note_size);

      const std::vector<expr>& outermost = declared.array_sizes.empty() ? declared.sizes : declared.array_sizes;
      const variable* leading = outermost.empty() || s.var->block != block_kind::data ? nullptr : outermost[0].var;
      if (leading && ++leading_uses[leading] > leading_uses[rows]) rows = leading;
    }
  }
  if (rows) sizes[rows] = many;
  return sizes;
}

}  // namespace stan_math_like::detail::compiler
