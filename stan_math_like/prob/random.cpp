// Each distribution is a row whose first three arguments are the key, the number of the call and the position.
#include "stan_math_like/prob/random.hpp"

#include <algorithm>
#include <vector>

#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/prob/counter_stream.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like {
namespace detail {
namespace {

template <typename... Argument>
constexpr auto after_counters(Argument... parameters) {
  constexpr argument counter{"counter", rules::anything};
  return std::tuple{counter, counter, counter, parameters...};
}

struct std_uniform_draw {
  static constexpr std::string_view name = "std_uniform";
  static sym value(sym key, sym stream, sym position) { return random_uniform(key, stream, position); }
};

struct std_normal_draw {
  static constexpr std::string_view name = "std_normal";
  static sym value(sym key, sym stream, sym position) { return inv_Phi(random_uniform(key, stream, position)); }
};

struct uniform_draw {
  static constexpr std::string_view name = "uniform_rng";
  static constexpr auto arguments = after_counters(argument{"alpha", rules::finite}, argument{"beta", rules::finite});
  static std::vector<relation> relations(sym /*key*/, sym /*stream*/, sym /*position*/, sym alpha, sym beta) {
    return {{4, "greater than alpha", beta > alpha}};
  }
  static sym value(sym key, sym stream, sym position, sym alpha, sym beta) {
    return alpha + (beta - alpha) * random_uniform(key, stream, position);
  }
};

struct normal_draw {
  static constexpr std::string_view name = "normal_rng";
  static constexpr auto arguments =
      after_counters(argument{"mu", rules::finite}, argument{"sigma", rules::positive_finite});
  static sym value(sym key, sym stream, sym position, sym mu, sym sigma) {
    return mu + sigma * std_normal_draw::value(key, stream, position);
  }
};

struct lognormal_draw : normal_draw {
  static constexpr std::string_view name = "lognormal_rng";
  static sym value(sym key, sym stream, sym position, sym mu, sym sigma) {
    return exp(normal_draw::value(key, stream, position, mu, sigma));
  }
};

struct bernoulli_draw {
  static constexpr std::string_view name = "bernoulli_rng";
  static constexpr bool whole_valued = true;
  static constexpr auto arguments = after_counters(argument{"theta", rules::unit_interval});
  static sym value(sym key, sym stream, sym position, sym theta) {
    return random_uniform(key, stream, position) < theta;
  }
};

struct poisson_draw {
  static constexpr std::string_view name = "poisson_rng";
  static constexpr bool whole_valued = true;
  static constexpr auto arguments = after_counters(argument{"lambda", {"in the interval [0, 2^30]", 0, 0x1p30}});
  static sym value(sym key, sym stream, sym position, sym rate) {
    sample::counter_stream source(key, stream, position);
    return sample::poisson(source, name, rate);
  }
};

}  // namespace
}  // namespace detail

// Hashed, so that all bits of the seed count in the 53 that a double holds.
counter_rng::counter_rng(std::uint64_t seed) : key_(static_cast<double>(rng(seed)() >> 11)) {}

matrix_cl<double> counter_rng::std_uniform(std::size_t rows, std::size_t cols) {
  return matrix_cl<double>(next(detail::primitive_of<detail::std_uniform_draw>, rows, cols, {}));
}

matrix_cl<double> counter_rng::std_normal(std::size_t rows, std::size_t cols) {
  return matrix_cl<double>(next(detail::primitive_of<detail::std_normal_draw>, rows, cols, {}));
}

detail::array counter_rng::drawn_array(kind which, std::initializer_list<detail::array> parameters) {
  using namespace detail;
  static constexpr const primitive* rows[] = {&primitive_of<uniform_draw>, &primitive_of<normal_draw>,
                                              &primitive_of<lognormal_draw>, &primitive_of<bernoulli_draw>,
                                              &primitive_of<poisson_draw>};
  const primitive& row = *rows[static_cast<int>(which)];
  check_same_shape(row.name, parameters);
  const array& shaped =
      *std::find_if(parameters.begin(), parameters.end(), [](const array& x) { return !x.is_scalar(); });
  return next(row, shaped.rows(), shaped.cols(), parameters);
}

detail::array counter_rng::next(const detail::primitive& row, std::size_t rows, std::size_t cols,
                                std::initializer_list<detail::array> parameters) {
  using namespace detail;
  std::vector<array> operands{array::number(key_), array::number(calls_++), reshape(iota(rows * cols), rows, cols)};
  operands.insert(operands.end(), parameters);
  return map(row, operands);
}

}  // namespace stan_math_like
