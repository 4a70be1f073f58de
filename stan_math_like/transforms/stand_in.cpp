#include "stan_math_like/transforms/stand_in.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>

#include "stan_math_like/support/rng.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

double made_up_int(std::size_t position, const arg& lower, const arg& upper) {
  if (!lower.given()) return stand_in_int(1, none, upper);
  const double least = lower[0].val();
  const double count = upper.given() ? std::max(1.0, upper[0].val() - least + 1) : 2;
  return least + static_cast<double>(position % static_cast<std::uint64_t>(count));
}

}  // namespace

tensor stand_in(const char* name, const shape& type, constraint rule, const arg& first, const arg& second) {
  tensor result;
  if (type.kind == base::integer) {
    result = generate(type, [&](std::size_t i) { return made_up_int(i, first, second); });
  } else {
    rng random(std::hash<std::string_view>{}(name), 0);
    const tensor free = generate(free_shape(rule, type), [&](std::size_t /*i*/) { return random.uniform(); });
    result = constrain(rule, type, free, first, second, nullptr);
  }
  lang::freeze(result);
  return result;
}

int stand_in_int(int wanted, const arg& lower, const arg& upper) {
  if (lower.given()) wanted = std::max(wanted, as_int(lower[0]));
  return upper.given() ? std::min(wanted, as_int(upper[0])) : wanted;
}

}  // namespace stan_math_like::detail::lang
