// Forms of a program that compute more from the draws of a finished run. None of them prints.
//
// Each takes a program and then each file that it includes, and throws `error` if the program is wrong.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/compiler/compiler.hpp"
#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

/// Its generated quantities leave out the statements on which no `wanted` variable depends. If one depends on random
/// numbers, all stay, so that its values are those that the whole block gives.
std::shared_ptr<const program> form_that_generates(const std::vector<source_file>& files, const options& settings,
                                                   const std::function<bool(const std::string&)>& wanted);

/// The generated quantities of a `likelihood_form`: the number of rows, and a vector with the term of each.
inline constexpr const char* row_count_variable = "rows__";
inline constexpr const char* row_terms_variable = "log_lik__";

struct likelihood_form {
  std::shared_ptr<const program> form;
  /// Of the statements that make up the likelihood, such as "12", or "3 of 'family.stan'".
  std::vector<std::string> lines;
};

/// Its generated quantities are the model block's terms for each row of data, with their constants. Without `rows` it
/// only counts them. A row that the model block skips has the term 0. Throws `error`, at the statement, unless each
/// term of the target is plainly a prior's or one row's.
likelihood_form form_of_likelihood(const std::vector<source_file>& files, const options& settings,
                                   std::optional<int> rows);

}  // namespace stan_math_like::detail::compiler
