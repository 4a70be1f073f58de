// C++'s operators by their symbols, for ints, reals and lanes alike.
#pragma once

#include <functional>
#include <string_view>

namespace stan_math_like::detail::runner {

auto with_arithmetic(std::string_view symbol, const auto& use) {
  if (symbol == "+") return use(std::plus<>{});
  if (symbol == "-") return use(std::minus<>{});
  return symbol == "*" ? use(std::multiplies<>{}) : use(std::divides<>{});
}

auto with_comparison(std::string_view symbol, const auto& use) {
  if (symbol == "==") return use(std::equal_to<>{});
  if (symbol == "!=") return use(std::not_equal_to<>{});
  if (symbol == "<") return use(std::less<>{});
  if (symbol == "<=") return use(std::less_equal<>{});
  return symbol == ">" ? use(std::greater<>{}) : use(std::greater_equal<>{});
}

}  // namespace stan_math_like::detail::runner
