// What the values in a model block are made from, as far as that tells a prior from the likelihood.
//
// It reads the program as it was written, and goes by names: variables that share one share their origins too.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

namespace origin {
using set = unsigned;
enum : set {
  parameters = 1 << 0,
  data = 1 << 1,
  /// An element of a container of data. It comes with `data`.
  rows = 1 << 2,

  // A density or a cdf, by its variate.
  prior = 1 << 3,       // Made of parameters alone.
  likelihood = 1 << 4,  // Made of data alone.
  unclear = 1 << 5,     // Made of both, as a residual is.
  normaliser = 1 << 6,  // A literal, as in `normal_lccdf(0 | mu, s)`.

  values = parameters | data | rows
};
}  // namespace origin

class term_origins {
 public:
  /// `parsed` has not been checked, and `checked` is the same program after that.
  term_origins(const program& parsed, const program& checked);

  origin::set of(const expr& e) const;
  /// Of what a `~` or a `target +=` adds.
  origin::set of_term(const statement& s) const;
  /// Of the test or the bounds of a branch or a loop; nothing for other statements.
  origin::set of_control(const statement& s) const;

  /// The checked form of a call of a density or a cdf; null for any other expression.
  const expr* checked_density(const expr& e) const;

 private:
  origin::set of_density(const expr& call) const;
  bool spread(const statement& s, origin::set control);
  bool add_to(const expr& target, origin::set more);

  std::map<std::string, origin::set> variables_;
  std::map<std::string, block_kind> blocks_;
  std::map<std::pair<int, std::size_t>, const expr*> densities_;
};

}  // namespace stan_math_like::detail::compiler
