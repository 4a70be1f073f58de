// The code of doc/tutorial.md. A test runs it, and checks that each listing there stands here.
#include <iostream>
#include <stan_math_like/stan_math_like.hpp>

namespace sml = stan_math_like;

namespace {

void first_gradient() {
  const Eigen::MatrixXd x_host{{1.0, 0.5}, {1.0, -1.0}, {1.0, 2.0}};
  const sml::matrix_cl<double> x = sml::as_data(sml::to_matrix_cl(x_host));
  const sml::matrix_cl<int> y = sml::as_data(sml::to_matrix_cl(std::vector{1, 0, 1}));

  const sml::tape_scope tape;
  const sml::matrix_cl<sml::var> beta = sml::to_matrix_cl(Eigen::Vector2d(0.0, 0.0));
  const sml::var lp = sml::in_section("likelihood", [&] { return sml::bernoulli_logit_lpmf(y, x * beta); });
  lp.grad();
  std::cout << sml::from_matrix_cl(beta.adj()).transpose() << '\n';  // 0.5 1.75
}

void views_and_results() {
  sml::matrix_cl<double> a = sml::to_matrix_cl(Eigen::Matrix2d{{1, 2}, {3, 4}});
  a = sml::transpose(a);
  sml::diagonal(a) += 10;
  sml::matrix_cl<double> totals;
  sml::matrix_cl<double> largest;
  sml::results(totals, largest) = sml::expressions(sml::rowwise_sum(a), sml::rowwise_max(a));
  std::cout << sml::from_matrix_cl(totals + largest).transpose() << '\n';  // 25 30
}

struct softsign_row {
  static constexpr std::string_view name = "softsign";
  static auto value(auto x) { return x / (1.0 + fabs(x)); }
  static auto partials(auto x, auto /*result*/) { return std::tuple{1.0 / square(1.0 + fabs(x))}; }
};

auto softsign(const sml::operand auto& x) { return sml::elementwise<softsign_row>(x); }

sml::matrix_cl<sml::var> cube(const sml::matrix_cl<sml::var>& x) {
  static const sml::kernel_cl kernel("cube", R"(
    __kernel void cube(__global double* out, __global const double* x) {
      const int i = get_global_id(0);
      out[i] = x[i] * x[i] * x[i];
    })");
  return sml::make_callback_var(kernel(x.rows(), x.cols(), x), [x](const auto& result) {
    x.adj() += 3 * sml::elt_multiply(sml::square(x.val()), result.adj());
  });
}

void extensions() {
  const sml::tape_scope tape;
  const sml::matrix_cl<sml::var> x = sml::to_matrix_cl(std::vector{1.0, 3.0});
  sml::sum(softsign(x) + cube(2 * x)).grad();
  std::cout << sml::from_matrix_cl(x.adj()).transpose() << '\n';  // 24.25 216.062
}

}  // namespace

int main() try {
  first_gradient();
  views_and_results();
  extensions();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
