// The samplers of sampling.hpp once more, over `sym`: each element draws from its own part of a counter-based stream,
// so a whole array of draws is a function of the key, whichever thread or device computes which element.
//
// The sequential samplers look up tables and branch, which suits one number; these run straight, which suits a tile.
// A family's `draw` is written once, and takes either source.
#pragma once

#include <span>
#include <string_view>

#include "stan_math_like/expr/primitive.hpp"

namespace stan_math_like::detail::sample {

class counter_stream {
 public:
  /// `call` is below 2^32, and `position` is the element's.
  counter_stream(sym key, sym call, sym position) : key_(key), stream_(call), position_(position) {}

  /// A new number on (0, 1).
  sym uniform() { return random_uniform(key_, stream_ + 0x1p32 * taken_++, position_); }

  /// Repeats `attempt()`, which gives a value and whether it is rejected, for each element that is `wanted`. More than
  /// half of all attempts must succeed, so that 64 never fail together.
  sym until_accepted(sym wanted, auto attempt) {
    using state = std::array<sym, 3>;
    const sym outer = stream_;
    const state last = iterate(
        64, state{0.0, wanted, outer}, [](const state& s) { return s[1]; },
        [&](const state& s) {
          stream_ = s[2];
          const auto [value, rejected] = attempt();
          return state{value, rejected, s[2] + 0x1p40};
        });
    stream_ = outer;
    return last[0];
  }

  /// Where a sequential draw would throw, `checked` gives NaN.
  void require(sym holds) { valid_ = valid_ && holds; }
  /// That each parameter is finite, and keeps its rule.
  void require_rules(std::span<const argument> rules, std::initializer_list<sym> parameters);
  sym checked(sym draw) const;

 private:
  sym key_, stream_, position_;
  sym valid_ = 1.0;
  int taken_ = 0;  // Below 256.
};

sym normal(counter_stream& source);
sym exponential(counter_stream& source);
sym gamma(counter_stream& source, sym shape);
sym log_of_gamma(counter_stream& source, sym shape);
sym poisson(counter_stream& source, std::string_view family, sym rate);
sym binomial(counter_stream& source, sym trials, sym chance);
sym whole(counter_stream& source, sym least, sym greatest);
sym between(counter_stream& source, sym least, sym greatest);

inline void require(counter_stream& source, sym holds, auto... /*wording*/) { source.require(holds); }

}  // namespace stan_math_like::detail::sample
