// Operators on scalars. Only operands that no parameter reaches are read as doubles.
#include <algorithm>

#include "tools/runner/assembler.hpp"
#include "tools/runner/operators.hpp"

namespace stan_math_like::detail::runner {

code assembler::arithmetic(const expr& e) {
  const bool on_ints = e.args[0].of.is_int(), on_data = std::ranges::none_of(e.args, &expr::on_parameters);
  if (e.calls(op::logical_negation)) {
    if (on_ints) return computed<int>([x = integer(e.args[0])](frame& f) { return x.get(f) == 0; });
    return computed<int>([x = scalar(e.args[0])](frame& f) { return x.get(f) == 0.0; });
  }
  // Ints wrap around.
  if (e.calls(op::minus)) {
    if (on_ints) return computed<int>([x = integer(e.args[0])](frame& f) { return -static_cast<unsigned>(x.get(f)); });
    if (on_data) return computed<real>([x = scalar(e.args[0])](frame& f) { return -x.get(f).val(); });
    return computed<real>([x = scalar(e.args[0])](frame& f) { return -x.get(f); });
  }

  const std::string_view symbol = operator_of(e)->symbol;
  if (on_ints) {
    const auto on = [&]<typename Number>(auto apply) {
      return computed<int>([apply, a = integer(e.args[0]), b = integer(e.args[1])](frame& f) {
        const Number first = a.get(f);
        return apply(first, static_cast<Number>(b.get(f)));
      });
    };
    if (is_test(e)) return with_comparison(symbol, [&](auto apply) { return on.operator()<int>(apply); });
    return with_arithmetic(symbol, [&](auto apply) { return on.operator()<unsigned>(apply); });
  }

  const operand<real> a = scalar(e.args[0]), b = scalar(e.args[1]);
  const auto on_vars = [&]<typename Result>(auto apply) {
    return computed<Result>([apply, a, b](frame& f) {
      const var second = b.get(f);
      return apply(a.get(f), second);
    });
  };
  if (is_test(e)) return with_comparison(symbol, [&](auto apply) { return on_vars.operator()<int>(apply); });
  return with_arithmetic(symbol, [&](auto apply) {
    if (!on_data) return on_vars.operator()<real>(apply);
    return computed<real>([apply, a, b](frame& f) {
      const double second = b.get(f).val();
      return apply(a.get(f).val(), second);
    });
  });
}

}  // namespace stan_math_like::detail::runner
