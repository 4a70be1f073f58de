// One-line uses of Stan Math's OpenCL interface, each with the result that it has there.
#include <cstdio>
#include <limits>
#include <numbers>
#include <sstream>
#include <thread>

#include "test/idioms/sides.hpp"

namespace stan_math_like::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using var_matrix = Eigen::Matrix<var, -1, -1>;
using var_vector = Eigen::Matrix<var, -1, 1>;

class idiom_operands : public on_each_side {
 protected:
  const MatrixXd h{{1, 2}, {3, 4}};
  const MatrixXd k{{0.5, 2}, {-1, 7}};
  const VectorXd hv{{5.0, 6.0}};
  const MatrixXd ones = MatrixXd::Ones(2, 2);
  numbers a{h};
  numbers b{k};
  const numbers column{hv};
  const numbers line{hv.transpose()};
  const variables v{h};
  const variables w{k};
  const var s = 1.5;
};

class Idioms : public idiom_operands {};
class KernelIdioms : public idiom_operands {};
INSTANTIATE_TEST_SUITE_P(On, Idioms, host_or_all_sides(), side_name);
INSTANTIATE_TEST_SUITE_P(On, KernelIdioms, testing::Bool(), side_name);

TEST_P(Idioms, CopiesToTheDevice) {
  const MatrixXd two_columns{{5, 10}, {6, 12}};
  EXPECT_TRUE(holds(a, h));
  EXPECT_TRUE(holds(column, hv));
  EXPECT_TRUE(holds(matrix_cl<int>(std::vector{1, 2}), VectorXd{{1.0, 2.0}}));
  EXPECT_TRUE(holds(numbers(doubles{1, 3, 2, 4}, 2, 2), h));
  EXPECT_TRUE(holds(numbers(std::vector<VectorXd>{hv, 2 * hv}), two_columns));
  EXPECT_TRUE(holds(numbers(3, 3), MatrixXd::Zero(3, 3)));
  EXPECT_TRUE(holds(to_matrix_cl(h * 2 + h), 3 * h));
  EXPECT_TRUE(holds(to_matrix_cl(h.array()), h));
  EXPECT_TRUE(holds(to_matrix_cl(2.0), one_by_one(2)));
  EXPECT_TRUE(holds(to_matrix_cl(std::vector<VectorXd>{hv, 2 * hv}), two_columns));
  EXPECT_THROW(to_matrix_cl(std::vector<doubles>{{1}, {2, 3}}), std::invalid_argument);
  EXPECT_THROW(numbers(doubles{1, 2, 3}, 2, 2), std::invalid_argument);
}

TEST_P(Idioms, CopiesToTheHost) {
  EXPECT_EQ(from_matrix_cl(a + b), h + k);
  EXPECT_EQ(from_matrix_cl<VectorXd>(column), hv);
  EXPECT_THAT(from_matrix_cl<doubles>(column), ElementsAre(5, 6));
  EXPECT_EQ(from_matrix_cl<std::vector<VectorXd>>(a).at(1), h.col(1));
  EXPECT_EQ(from_matrix_cl<std::vector<Eigen::RowVectorXd>>(a).at(1), h.col(1).transpose());
  EXPECT_EQ(from_matrix_cl<double>(to_matrix_cl(2.0)), 2);
  EXPECT_THROW(from_matrix_cl<double>(a), std::invalid_argument);
  const Eigen::MatrixXi whole = from_matrix_cl(cast<int>(a));
  EXPECT_EQ(whole, h.cast<int>());
}

TEST_P(Idioms, CopiesKeepTheirValuesWhenTheOriginalChanges) {
  const numbers copy = copy_cl(a);
  const arena_matrix_cl<double> in_arena = a;
  const arena_t<numbers> kept = to_arena(a);
  const numbers operation = as_operation_cl(a);
  auto&& reference = to_ref(a + b);
  const auto& by_member = (a + b).eval();
  const numbers by_function = eval(a + b);
  a.setZero();
  a.wait_for_read_write_events();
  opencl_context.queue().finish();
  EXPECT_TRUE(holds(a, 0 * h));
  for (const numbers& x : {copy, in_arena, kept, operation}) EXPECT_TRUE(holds(x, h));
  for (const numbers& x : {reference, by_member, by_function}) EXPECT_TRUE(holds(x, h + k));
}

TEST_P(Idioms, Triangles) {
  EXPECT_THAT(packed_copy<matrix_cl_view::Lower>(a), ElementsAre(1, 3, 4));
  EXPECT_THAT(packed_copy<matrix_cl_view::Upper>(a), ElementsAre(1, 2, 4));
  EXPECT_TRUE(holds(packed_copy<matrix_cl_view::Upper>(doubles{1, 2, 4}, 2), MatrixXd{{1, 2}, {0, 4}}));
  a.view(matrix_cl_view::Lower);
  EXPECT_TRUE(holds(a, MatrixXd{{1, 0}, {3, 4}}));
  b.view(matrix_cl_view::Diagonal);
  EXPECT_TRUE(holds(b, MatrixXd{{0.5, 0}, {0, 7}}));
}

TEST_P(Idioms, TruthValuesAreSmallIntegers) {
  const matrix_cl<bool> less = a < b;
  const matrix_cl<char> more = a > b;
  EXPECT_THAT(from_matrix_cl<std::vector<bool>>(less), ElementsAre(false, false, false, true));
  EXPECT_THAT(from_matrix_cl<std::vector<char>>(more), ElementsAre(1, 1, 0, 0));
  EXPECT_EQ(sum(matrix_cl<bool>(cast<int>(a))).eval(), 4);
  EXPECT_EQ(sum(cast<bool>(b)).eval(), 4);
}

TEST_P(Idioms, GradientsReachEigenMatricesOfVariables) {
  const var_matrix hm = h;
  const var_value<MatrixXd> declared(k);
  const var_vector hvv = hv;
  const variables x = to_matrix_cl(hm);
  const var_matrix back = from_matrix_cl<var_matrix>(elt_multiply(x, declared));
  const var total = back.sum() + dot_self(to_matrix_cl(std::vector{hvv, hvv}));
  grad(total.vi_);
  EXPECT_EQ(hm.adj(), k);
  EXPECT_EQ(declared.adj(), h);
  EXPECT_EQ(hvv.val().eval(), hv);
  EXPECT_EQ(hvv.adj().eval(), 4 * hv);
  EXPECT_EQ(h * hvv.adj(), 4 * h * hv);

  hvv.adj() += hv;
  EXPECT_EQ(hvv(1).adj(), 30);
  hm.adj() = declared.adj();
  hm.adj() -= ones;
  EXPECT_EQ(hm.adj(), h - ones);
}

TEST_P(Idioms, AdjointsCanBeWritten) {
  v.adj() += a;
  v.adj() = v.adj() + a;
  EXPECT_EQ(from_matrix_cl(v.val()) + from_matrix_cl(v.adj()), 3 * h);
  w.adj() = v.adj();
  v.adj() = b;
  EXPECT_TRUE(holds(adjoint_of(v), k));
  EXPECT_TRUE(holds(w.adj(), 2 * h));
  v.adj() = constant(1.0, 2, 2);
  EXPECT_TRUE(holds(v.adj(), ones));
  v.adj().setZero();
  EXPECT_TRUE(holds(v.adj(), 0 * ones));
  adjoint_of(s) += 1;
  EXPECT_EQ(s.adj(), 1);
  EXPECT_TRUE(holds(value_of(variables(a)), h));
  EXPECT_THROW(v.adj() = column, std::invalid_argument);
}

TEST_P(Idioms, SweepStartsFromSeededAdjoints) {
  const variables lazy = square(eval(3 * v));
  const variables kept = eval(square(w));
  lazy.adj() = b;
  kept.adj() = a;
  grad();
  EXPECT_TRUE(holds(v.adj(), 18 * h.cwiseProduct(k)));
  EXPECT_TRUE(holds(w.adj(), 2 * h.cwiseProduct(k)));
  // Its first adjoint has gone on to `v`, and cannot be taken back.
  EXPECT_THROW(lazy.adj() = a, std::logic_error);
  set_zero_all_adjoints();
  EXPECT_TRUE(holds(v.adj(), 0 * h));
}

TEST_P(Idioms, CallbacksRunInTheSweep) {
  reverse_pass_callback([this] { v.adj() += w.adj(); });
  const variables result = make_callback_var(a, [this](auto& r) { w.adj() += r.adj(); });
  const var total = sum(elt_multiply(result, b));
  total.grad();
  EXPECT_TRUE(holds(v.adj(), k));
}

TEST_P(KernelIdioms, AdjointResultsSumForScalarsAndSkipConstants) {
  const variables lazy = 2 * w;
  adjoint_results(v, lazy, s, a, v) += expressions(a + b, colwise_broadcast(line), a, b, calc_if<false>(a));
  EXPECT_TRUE(holds(v.adj(), h + k));
  EXPECT_TRUE(holds(w.adj(), 2 * hv.transpose().replicate(2, 1)));
  EXPECT_EQ(s.adj(), 10);
  results(v.adj(), lazy.adj()) += expressions(a, a);
  EXPECT_TRUE(holds(v.adj(), 2 * h + k));
  EXPECT_TRUE(holds(w.adj(), 2 * hv.transpose().replicate(2, 1) + 2 * h));
}

TEST_P(Idioms, MemberViewsPassGradients) {
  const variables flat = variables(hv.transpose()).as_column_vector_or_scalar();
  EXPECT_TRUE(holds(flat.val(), hv));
  EXPECT_TRUE(holds(as_column_vector_or_scalar(line), hv));
  (10 * sum(v.block(0, 1, 1, 1)) + sum(elt_multiply(v.transpose(), b))).grad();
  EXPECT_TRUE(holds(v.adj(), k.transpose() + MatrixXd{{0, 10}, {0, 0}}));
}

TEST_P(Idioms, ScopesOpenedByHandFreeTheirTape) {
  const std::size_t before = detail::tape_size();
  start_nested();
  (s * s).grad();
  recover_memory_nested();
  EXPECT_EQ(s.adj(), 3);
  EXPECT_EQ(detail::tape_size(), before);
  {
    const nested_rev_autodiff nested;
    (s * s).grad();
    start_nested();  // Left open.
  }
  EXPECT_EQ(s.adj(), 6);
  EXPECT_EQ(detail::tape_size(), before);
}

TEST_P(Idioms, Arithmetic) {
  const auto x = h.array();
  const auto y = k.array();
  EXPECT_TRUE(holds(2 * a + elt_multiply(a, exp(b)) - elt_divide(1.0, b), 2 * x + x * y.exp() - y.inverse()));
  EXPECT_TRUE(holds(select(b > 0 && !(a == b), +a, 0.0), MatrixXd{{1, 0}, {0, 4}}));
  EXPECT_TRUE(holds(a * transpose(b), h * k.transpose()));
  EXPECT_TRUE(holds(add(a, subtract(b, multiply(a, b))), h + k - h * k));
  EXPECT_TRUE(holds(rsqrt(a), x.rsqrt()));
  EXPECT_TRUE(holds(matrix_vector_multiply(a, column), h * hv));
  const matrix_cl<int> remainders = to_matrix_cl(std::vector{7, -7, 6}) % 2;
  EXPECT_TRUE(holds(cast<double>(remainders), VectorXd{{1.0, -1.0, 0.0}}));
}

TEST_P(Idioms, KindsOfNumbers) {
  using limits = std::numeric_limits<double>;
  const numbers x(doubles{-2, -0.0, limits::infinity(), limits::quiet_NaN()});
  EXPECT_THAT(values_of(isfinite(x)), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(values_of(isinf(x)), ElementsAre(0, 0, 1, 0));
  EXPECT_THAT(values_of(isnan(x)), ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(values_of(sign(x)), ElementsAre(-1, 0, 1, 1));
  EXPECT_THAT(values_of(copysign(3.0, x)), ElementsAre(-3, -3, 3, 3));
}

TEST_P(KernelIdioms, IndicesTakeTheSizeOfTheirNeighbours) {
  const matrix_cl<int> sums = row_index(2, 2) + 2 * col_index(2, 2);
  EXPECT_TRUE(holds(sums, MatrixXd{{0, 2}, {1, 3}}));
  EXPECT_TRUE(holds(select(row_index() == col_index(), a, b), MatrixXd{{1, 2}, {-1, 4}}));
  EXPECT_TRUE(holds(a + indexing(b, col_index(), row_index()), h + k.transpose()));
  EXPECT_TRUE(holds(indexing(a, std::vector{1, 0, 1}, std::vector{0, 1, 1}), VectorXd{{3.0, 2.0, 4.0}}));
}

TEST_P(Idioms, BroadcastsTakeTheSizeOfTheirNeighbours) {
  EXPECT_TRUE(holds(a + rowwise_broadcast(column), h.colwise() + hv));
  EXPECT_TRUE(holds(a + colwise_broadcast(line), h.rowwise() + hv.transpose()));
  EXPECT_TRUE(holds(a + broadcast<true, true>(to_matrix_cl(3.0)), h + 3 * ones));
  EXPECT_TRUE(holds(a + rowwise_optional_broadcast(column), h.colwise() + hv));
  EXPECT_TRUE(holds(a + colwise_optional_broadcast(b), h + k));
  EXPECT_TRUE(holds(elt_multiply(2 * rowwise_broadcast(column), colwise_broadcast(line)), 2 * hv * hv.transpose()));
  EXPECT_TRUE(holds(a + indexing(b, 1, 0), h - ones));
  block_zero_based(a, 0, 0, 2, 2) = rowwise_broadcast(column);
  EXPECT_TRUE(holds(a, hv.replicate(1, 2)));

  EXPECT_THAT([&] { rowwise_broadcast(b); }, ThrowsMessage<std::invalid_argument>(HasSubstr("must have one column")));
  EXPECT_THROW(numbers(3, 2) + rowwise_broadcast(column), std::invalid_argument);
  EXPECT_THAT([&] { sum(rowwise_broadcast(column)).val(); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("has no size until")));
  EXPECT_THROW(indexing(b, std::vector{2}, 0).eval(), std::out_of_range);
}

TEST_P(Idioms, Reductions) {
  EXPECT_TRUE(holds(rowwise_sum(a) + rowwise_max(a) + rowwise_min(a), 2 * h.rowwise().sum()));
  EXPECT_TRUE(holds(colwise_sum(a), h.colwise().sum()));
  EXPECT_TRUE(holds(sum_2d(a), one_by_one(10)));
  EXPECT_TRUE(holds(append_col(prod_2d(a), append_col(min_2d(a), max_2d(a))), MatrixXd{{24, 1, 4}}));
}

TEST_P(Idioms, ViewsCanBeAssigned) {
  block_zero_based(a, 1, 0, 1, 2) = line;
  diagonal(a) = -column;
  EXPECT_TRUE(holds(a, MatrixXd{{-5, 2}, {5, -6}}));
  transpose(a) = b;
  EXPECT_TRUE(holds(a, k.transpose()));
  transpose(a) += transpose(b);
  EXPECT_TRUE(holds(a, k.transpose() + k));
  numbers wide(1, 2);
  results(transpose(wide)) = expressions(column);
  EXPECT_TRUE(holds(wide, hv.transpose()));
  EXPECT_THROW(transpose(wide) = line, std::invalid_argument);

  auto named = transpose(b);
  named = column;
  named += column;
  head(named, 2) += column;
  EXPECT_TRUE(holds(named, 3 * hv));
  EXPECT_TRUE(holds(b, k));
  static_assert(!std::is_assignable_v<decltype(reverse(a)), numbers>);
}

TEST_P(Idioms, SeveralResults) {
  const numbers c = append_row(line, append_col(to_matrix_cl(1.0), to_matrix_cl(2.0)));
  const MatrixXd expected{{5, 6}, {1, 2}};
  results(a, b) = expressions(c + 1, calc_if<true>(c * 2));
  results(a, b) += expressions(c, c);
  EXPECT_TRUE(holds(a, 2 * expected + ones));
  EXPECT_TRUE(holds(b, 3 * expected));
  results(check_cl("f", "a", a, "positive"), b) = expressions(a > 0, c);
  EXPECT_TRUE(holds(b, expected));
}

TEST_P(Idioms, ChecksThrowAtTheCall) {
  check_finite("f", "a", a);
  check_positive_finite("f", "s", s);
  check_matching_dims("f", "a", a, "v", v);
  check_symmetric("f", "a", a + transpose(a));
  EXPECT_EQ(message_of<std::domain_error>([&] { check_finite("f", "a", inv(a - 2)); }),
            "f: a[3] is inf, but must be finite");
  EXPECT_THROW(check_not_nan("f", "b", sqrt(b)), std::domain_error);
  EXPECT_THROW(check_nonnegative("f", "w", w), std::domain_error);
  EXPECT_THROW(check_positive("f", "x", 0), std::domain_error);
  EXPECT_THROW(check_symmetric("f", "a", a), std::domain_error);
  EXPECT_EQ(message_of<std::invalid_argument>([&] { check_matching_dims("f", "x", line, "y", column); }),
            "f: x (1 by 2) and y (2 by 1) must match in size");
  EXPECT_THROW(check_size_match("f", "x", 1, "y", 2), std::invalid_argument);
  EXPECT_THROW(check_vector("f", "a", a), std::invalid_argument);
  EXPECT_THROW(check_square("f", "x", line), std::invalid_argument);
}

TEST_P(Idioms, MatricesFromSizes) {
  EXPECT_TRUE(holds(constant(1.5, 3, 2), MatrixXd::Constant(3, 2, 1.5)));
  EXPECT_TRUE(holds(rep_matrix<numbers>(1.0, 2, 3), MatrixXd::Ones(2, 3)));
  EXPECT_TRUE(holds(rep_vector<numbers>(1.0, 3), VectorXd::Ones(3)));
  EXPECT_TRUE(holds(rep_row_vector<numbers>(1.0, 3), MatrixXd::Ones(1, 3)));
  EXPECT_TRUE(holds(rep_array<matrix_cl<int>>(1, 3), VectorXd::Ones(3)));
  EXPECT_TRUE(holds(identity_matrix<numbers>(3), MatrixXd::Identity(3, 3)));
  EXPECT_THROW(rep_matrix(a, 3), std::invalid_argument);
  sum(rep_matrix<variables>(s, 2, 3)).grad();
  EXPECT_EQ(s.adj(), 6);
}

TEST_P(Idioms, DenseAlgebra) {
  const MatrixXd lower{{2, 0}, {1, 4}};
  const numbers factor = cholesky_decompose(multiply_transpose(numbers(lower)));
  EXPECT_TRUE(holds(factor, lower));
  EXPECT_TRUE(holds(mdivide_left_tri_low(factor, a), MatrixXd{{0.5, 0}, {-0.125, 0.25}} * h));
  EXPECT_TRUE(holds(gp_exp_quad_cov(a, 1.0, 1.0), MatrixXd{{1, std::exp(-1)}, {std::exp(-1), 1}}));
}

TEST_P(Idioms, DensitiesActAsScalars) {
  const double squares = (h - k).squaredNorm();
  const double constant_term = -2 * std::log(2 * std::numbers::pi);
  const double plain = normal_lpdf(a, b, 1.0);
  EXPECT_NEAR(plain, constant_term - squares / 2, 1e-13);
  std::ostringstream printed;
  printed << normal_lpdf(a, b, 1.0);
  EXPECT_EQ(printed.str(), "-16.3008");

  auto x = normal_lpdf<true>(a, w, s);
  x += 1;
  x -= s;
  x *= 4;
  x /= 2;
  const return_type_t<variables, double> lp = x;
  lp.grad();
  EXPECT_NEAR(lp.val(), 2 * (-squares / 4.5 - 4 * std::log(1.5) - 0.5), 1e-13);
  EXPECT_TRUE(holds(w.adj(), 2 * (h - k) / 2.25));
  static_assert(std::same_as<return_type_t<const matrix_cl<int>&, float>, double>);
}

TEST_P(Idioms, RegressionsAreSumsOfScalarDensities) {
  const std::vector y{1, 0};
  const matrix_cl<int> i(y);
  const var_vector beta = VectorXd{{0.1, -0.2}};
  const variables slopes(beta);
  const variables intercepts(hv / 10);
  const var_vector alpha = from_matrix_cl<var_vector>(intercepts);
  const var_vector eta = h * beta;
  const var_matrix scores = h * from_matrix_cl(w);
  var expected = 0;
  for (int n = 0; n < 2; ++n) {
    expected += normal_lpdf(hv[n], s + eta[n], s) + bernoulli_logit_lpmf<true>(y[n], s + eta[n]);
    expected += poisson_log_lpmf(y[n], alpha[n] + eta[n]) + neg_binomial_2_log_lpmf(y[n], s + eta[n], s);
    expected += alpha[y[n]] + scores(n, y[n]) - log_sum_exp(alpha[0] + scores(n, 0), alpha[1] + scores(n, 1));
  }
  expected += log(inv_logit(eta[0] - alpha[0]) - inv_logit(eta[0] - alpha[1])) + log1m_inv_logit(eta[1] - alpha[0]);
  const var found = normal_id_glm_lpdf(column, a, s, slopes, s) + bernoulli_logit_glm_lpmf<true>(i, a, s, beta) +
                    poisson_log_glm_lpmf(i, a, intercepts, slopes) + neg_binomial_2_log_glm_lpmf(i, a, s, slopes, s) +
                    categorical_logit_glm_lpmf(i + 1, a, intercepts, w) +
                    ordered_logistic_glm_lpmf(i + 1, a, slopes, intercepts);
  EXPECT_NEAR(found.val(), expected.val(), 1e-12);
  (found - expected).grad();
  EXPECT_TRUE(holds(append_col(append_col(slopes.adj(), intercepts.adj()), w.adj()), MatrixXd::Zero(2, 4), 1e-12));
  EXPECT_NEAR(s.adj(), 0, 1e-12);
}

void leave_a_failed_check() { normal_lpdf(0, 0, doubles{1, -2}); }

TEST(UnusedCheck, IsThrownWhenTheTapeIsFreed) {
  const var x = 2.0;
  exp(x);
  leave_a_failed_check();
  EXPECT_THAT(recover_memory, ThrowsMessage<std::domain_error>(HasSubstr("[2] is -2")));
  EXPECT_EQ(detail::tape_size(), 0U);
  start_nested();
  leave_a_failed_check();
  EXPECT_THROW(recover_memory_nested(), std::domain_error);
  EXPECT_THAT(recover_memory_nested, ThrowsMessage<std::logic_error>(HasSubstr("no scope is open")));
  leave_a_failed_check();
  EXPECT_THROW(opencl_context.queue().finish(), std::domain_error);
}

TEST(UnusedCheck, IsPrintedAtTheEndOfItsOwnScope) {
  testing::internal::CaptureStderr();
  normal_lpdf(0, 0, doubles{-7});
  {
    const tape_scope scope;
    leave_a_failed_check();
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::ContainsRegex("^stanfuse: a check failed.*normal_lpdf.* is -2"));
  EXPECT_THAT(recover_memory, ThrowsMessage<std::domain_error>(HasSubstr("is -7")));
}

TEST(UnusedCheck, IsPrintedAtTheEndOfItsThreadOrProgram) {
  testing::internal::CaptureStderr();
  std::thread(leave_a_failed_check).join();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr(" is -2"));

  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto program = [] {
    normal_lpdf(0, 0, doubles{1, 2}).val();  // The plans then end before the checks do.
    leave_a_failed_check();
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "a check failed.* is -2");
}

TEST(NewProcess, RunsOnTheDeviceThatItSelects) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto program = [] {
    opencl_context.select_device(0, 0);
    const on_device device;
    std::exit(static_cast<int>(sum(to_matrix_cl(doubles{1, 2})).val()));
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(3), "^$");
}

TEST(RefusedIdioms, SayWhatToWrite) {
  std::FILE* const compiler = ::popen(
      "echo 'void f(stan_math_like::matrix_cl<double> a) { packed_copy(a); a.buffer(); }' | "
      "g++ -std=c++20 -I. -include stan_math_like/fun/views.hpp -fsyntax-only -x c++ - 2>&1 | grep error:",
      "r");
  ASSERT_NE(compiler, nullptr);
  std::string errors(2000, '\0');
  errors.resize(std::fread(errors.data(), 1, errors.size(), compiler));
  ::pclose(compiler);
  EXPECT_THAT(errors, HasSubstr("write packed_copy<matrix_cl_view::Lower>(x)"));
  EXPECT_THAT(errors, HasSubstr("pass it to a kernel_cl, or write from_matrix_cl(x)"));
  EXPECT_EQ(std::ranges::count(errors, '\n'), 2) << errors;
}

}  // namespace
}  // namespace stan_math_like::test
