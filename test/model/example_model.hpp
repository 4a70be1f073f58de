// A Stan program, written by hand as the compiler would write it.
//
//  1 data { int<lower=0> N; vector[N] y; array[N] int<lower=1, upper=2> g; }
//  2 transformed data { vector[N] doubled = 2 * y; }
//  3 parameters { real<lower=0> sigma; vector<upper=sigma>[2] a; }
//  4 transformed parameters { vector<lower=-50>[N] mu = a[g]; }
//  5 model {
//  6   vector[N] r;
//  7   for (n in 1:N) r[n] = doubled[n] - mu[n];
//  8   if (sigma > 100) reject("sigma is ", sigma);
//  9   r ~ normal(0, sigma);
// 10   target += exp(a[1:2]);
// 11 }
// 12 generated quantities { real replica = normal_rng(a[1], sigma); matrix[2, 2] m = [[1, 2], [3, 4]]; }
#pragma once

#include "stan_math_like/generated.hpp"

namespace stan_math_like::detail::lang {

inline constexpr const char* example_locations[] = {"",
                                                    "'example.stan', line 1",
                                                    "'example.stan', line 2",
                                                    "'example.stan', line 3",
                                                    "'example.stan', line 4",
                                                    "'example.stan', line 7",
                                                    "'example.stan', line 8",
                                                    "'example.stan', line 9",
                                                    "'example.stan', line 12"};

class example_model final : public program {
 public:
  example_model() : program("example_model", example_locations) {}

 private:
  static constexpr auto exp = call<exp_row>;
  static constexpr auto normal_lupdf = density<normal_family>;
  static constexpr auto normal_rng = random<normal_family>;

  int n_ = unset_int;
  matrix_cl<var> y_;
  matrix_cl<var> g_;
  matrix_cl<var> doubled_;

  void read_data(data_source& data) override {
    current_location = 1;
    n_ = read_int(data, "N");
    validate("N", n_, constraint::bounded, 0, none);
    y_ = read(data, "y", {base::vector, {n_}});
    g_ = read(data, "g", {base::integer, {n_}});
    validate("g", g_, constraint::bounded, 1, 2);
  }

  void transform_data(context& /*c*/) override {
    current_location = 2;
    doubled_ = declare("doubled", {base::vector, {n_}}, 2.0 * y_);
    lang::freeze(doubled_);
  }

  void declare_variables() override {
    current_location = 3;
    declare_variable({program_block::parameters, "sigma", {base::real, {}}, constraint::bounded});
    declare_variable({program_block::parameters, "a", {base::vector, {2}}, constraint::bounded});
    declare_variable({program_block::transformed_parameters, "mu", {base::vector, {n_}}});
    declare_variable({program_block::generated_quantities, "replica", {base::real, {}}});
    declare_variable({program_block::generated_quantities, "m", {base::matrix, {2, 2}}});
  }

  void run(context& c) const override {
    current_location = 3;
    const real sigma = c.real_parameter(0, none);
    const matrix_cl<var> a = c.parameter(none, sigma);
    if (!c.wants_transformed_parameters) return;

    current_location = 4;
    const matrix_cl<var> mu = declare("mu", {base::vector, {n_}}, slice(a, "a", {g_}));
    validate("mu", mu, constraint::bounded, -50, none);
    c.output(mu);

    if (c.wants_model) {
      current_location = 5;
      matrix_cl<var> r = declare("r", {base::vector, {n_}});
      for (int n = 1; n <= n_; ++n) set(r, "r", at(doubled_, "doubled", n) - at(mu, "mu", n), n);
      current_location = 6;
      if (sigma > 100) reject("sigma is ", sigma);
      current_location = 7;
      increment(c.target, normal_lupdf(c.kept(0b101), r, 0, sigma));
      increment(c.target, exp(slice(a, "a", {range(1, 2)})));
    }

    if (c.wants_generated_quantities) {
      current_location = 8;
      const real replica = real(normal_rng(*c.random, at(a, "a", 1), sigma));
      const matrix_cl<var> m = declare("m", {base::matrix, {2, 2}}, row_of({row_of({1, 2}), row_of({3, 4})}));
      c.output(replica);
      c.output(m);
    }
  }
};

// A generated file ends with `detail::make_model`, which returns
// `program::start(std::make_unique<example_model>(), data, seed)`.

}  // namespace stan_math_like::detail::lang
