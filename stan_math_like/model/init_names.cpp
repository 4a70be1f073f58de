#include "stan_math_like/model/init_names.hpp"

#include <algorithm>
#include <set>

#include "stan_math_like/model/column_values.hpp"
#include "stan_math_like/support/near_name.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_names_shown = 8;

std::set<std::string> variables_in(const std::vector<std::string>& columns) {
  std::set<std::string> variables;
  for (const std::string& column : columns) variables.insert(column_place(column).variable);
  return variables;
}

std::string_view stem_of(std::string_view name) { return name.substr(0, name.find_first_of("[.:(")); }

std::string advice_on(const std::string& name, const std::set<std::string>& parameters,
                      const std::vector<std::string>& left_out) {
  const std::string stem(stem_of(name));
  if (parameters.contains(stem)) return concat(" Did you mean '", stem, "'? Give all of its elements, as one array.");
  std::string hint = suggest_name(name, left_out);
  if (hint.empty()) hint = suggest_name(stem, {parameters.begin(), parameters.end()});
  if (!hint.empty()) return ' ' + hint;
  for (std::size_t i = 0; i < std::min(left_out.size(), most_names_shown); ++i) {
    hint += concat(i == 0 ? " It leaves out " : ", ", left_out[i]);
  }
  return hint.empty() ? hint : hint + (left_out.size() > most_names_shown ? " and more." : ".");
}

}  // namespace

std::vector<std::string> remarks_on_init_names(const model& target, const std::vector<std::string>& given) {
  if (given.empty()) return {};
  const std::set<std::string> parameters = variables_in(target.column_names({false, false}));
  const std::set<std::string> variables = variables_in(target.column_names({}));
  std::vector<std::string> left_out;
  std::set_difference(parameters.begin(), parameters.end(), given.begin(), given.end(), std::back_inserter(left_out));

  std::vector<std::string> remarks;
  std::set<std::string_view> stems;  // One remark serves `z[1]`, `z[2]` and the rest.
  for (const std::string& name : given) {
    const bool is_computed = variables.contains(name);
    if (parameters.contains(name) || name.ends_with("__") || (is_computed && left_out.empty())) continue;
    if (!stems.insert(stem_of(name)).second || stems.size() > most_names_shown) continue;
    remarks.push_back(concat("gives '", name, "', which ", is_computed ? "the model computes" : "is not a parameter",
                             ", so it is ignored.", advice_on(name, parameters, left_out)));
  }
  if (stems.size() > most_names_shown)
    remarks.push_back(concat("gives ", stems.size() - most_names_shown, " more such names."));
  return remarks;
}

}  // namespace stan_math_like::detail
