// Stan Math's functions of whole matrices: values against Eigen or closed forms, gradients against differences.
#include <functional>
#include <limits>
#include <numbers>

#include "test/idioms/sides.hpp"

namespace stan_math_like::test {
namespace {

constexpr double no_limit = std::numeric_limits<double>::infinity();

template <typename T>
using matrix_function = std::function<matrix_cl<T>(const std::vector<matrix_cl<T>>&)>;

void expect_erased(const MatrixXd& expected, const matrix_function<double>& of_numbers,
                   const matrix_function<var>& of_variables, const std::vector<MatrixXd>& at) {
  const std::vector<numbers> constants(at.begin(), at.end());
  EXPECT_TRUE(holds(of_numbers(constants), expected));

  const tape_scope tape;
  const std::vector<variables> inputs(at.begin(), at.end());
  const MatrixXd weights =
      VectorXd::LinSpaced(expected.size(), 1, 9).array().sin().reshaped(expected.rows(), expected.cols());
  const variables result = of_variables(inputs);
  const var total = dot_product(result, weights);
  total.grad();
  EXPECT_NEAR(total.val(), weights.cwiseProduct(expected).sum(), 1e-12);

  const detail::side_scope on_host(detail::side::host);
  for (std::size_t which = 0; which < at.size(); ++which) {
    MatrixXd slopes = at[which];
    for (Eigen::Index i = 0; i < slopes.size(); ++i) {
      const auto moved_by = [&](double step) {
        MatrixXd x = at[which];
        x(i) += step;
        std::vector<numbers> moved = constants;
        moved[which] = numbers(x);
        return weights.cwiseProduct(from_matrix_cl(of_numbers(moved))).sum();
      };
      slopes(i) = (moved_by(1e-6) - moved_by(-1e-6)) / 2e-6;
    }
    EXPECT_TRUE(holds(inputs[which].adj(), slopes, 1e-7)) << "the gradient by argument " << which;
  }
}

/// `function` takes the list of its arguments, and gives a matrix or a scalar.
void expect_function(const char* name, const MatrixXd& expected, const std::vector<MatrixXd>& at, auto function) {
  SCOPED_TRACE(name);
  const auto as_matrix = [&](const auto& x) {
    if constexpr (detail::array_operand<decltype(function(x))>) {
      return function(x);
    } else {
      return rep_matrix(function(x), 1, 1);
    }
  };
  expect_erased(expected, as_matrix, as_matrix, at);
}

class name_operands : public on_each_side {
 protected:
  const MatrixXd tall{{1, -2}, {0.5, 3}, {-1.5, 0.25}};
  const MatrixXd other{{2, 1}, {-0.5, 0.75}, {4, -3}};
  const MatrixXd block{{2, -1}, {0.5, 4}};
  const VectorXd three{{0.7, -1.2, 0.1}};
  const VectorXd two{{0.3, 0.7}};
};

class Names : public name_operands {};
class KernelNames : public name_operands {};
INSTANTIATE_TEST_SUITE_P(On, Names, host_or_all_sides(), side_name);
INSTANTIATE_TEST_SUITE_P(On, KernelNames, testing::Bool(), side_name);

TEST_P(Names, Sizes) {
  const variables x(tall);
  std::vector<int> sizes{7};
  dims(x, sizes);
  EXPECT_THAT(sizes, testing::ElementsAre(7, 3, 2));
  EXPECT_THAT(dims(x), testing::ElementsAre(rows(x), cols(x)));
  EXPECT_EQ(size(x), 6);
  EXPECT_EQ(num_elements(x), 6);
}

TEST_P(Names, Diagonals) {
  MatrixXd added = tall;
  added.diagonal() += two;
  const auto plus = [](const auto& x) { return add_diag(x[0], x[1]); };
  expect_function("add_diag, tall", added, {tall, two}, plus);
  expect_function("add_diag, wide", added.transpose(), {tall.transpose(), two.transpose()}, plus);
  expect_function("add_diag of a scalar", block + MatrixXd::Identity(2, 2), {two},
                  [&](const auto& x) { return add_diag(block, sum(x[0])); });
  expect_function("diag_matrix", three.asDiagonal(), {three}, [](const auto& x) { return diag_matrix(x[0]); });
  expect_function("diag_pre_multiply", three.asDiagonal() * tall, {three.transpose(), tall},
                  [](const auto& x) { return diag_pre_multiply(x[0], x[1]); });
  expect_function("diag_post_multiply", tall * two.asDiagonal(), {tall, two},
                  [](const auto& x) { return diag_post_multiply(x[0], x[1]); });
  expect_function("trace", one_by_one(4), {tall}, [](const auto& x) { return trace(x[0]); });
  expect_function("divide_columns", tall.array().colwise() / three.array() / 2, {tall, three}, [](auto x) {
    divide_columns(x[0], x[1]);
    divide_columns(x[0], 2.0);
    return x[0];
  });
  EXPECT_THROW(add_diag(numbers(tall), three), std::invalid_argument);
  EXPECT_THROW(diag_pre_multiply(two, numbers(tall)), std::invalid_argument);
  EXPECT_THROW(diag_post_multiply(numbers(3, 4), block), std::invalid_argument);
}

TEST_P(Names, Products) {
  const MatrixXd each = tall.cwiseProduct(other);
  expect_function("rows_dot_product", each.rowwise().sum(), {tall, other},
                  [](const auto& x) { return rows_dot_product(x[0], x[1]); });
  expect_function("columns_dot_product", each.colwise().sum(), {tall, other},
                  [](const auto& x) { return columns_dot_product(x[0], x[1]); });
  expect_function("rows_dot_self", tall.rowwise().squaredNorm(), {tall},
                  [](const auto& x) { return rows_dot_self(x[0]); });
  expect_function("columns_dot_self", tall.colwise().squaredNorm(), {tall},
                  [](const auto& x) { return columns_dot_self(x[0]); });
  const VectorXd gap = three - tall.col(0);
  expect_function("squared_distance", one_by_one(gap.squaredNorm()), {three.transpose(), tall.col(0)},
                  [](const auto& x) { return squared_distance(x[0], x[1]); });
  expect_function("distance", one_by_one(gap.norm()), {three, tall.col(0)},
                  [](const auto& x) { return distance(x[0], x[1]); });
  expect_function("multiply_transpose", tall * tall.transpose(), {tall},
                  [](const auto& x) { return multiply_transpose(x[0]); });
  expect_function("mdivide_left_tri_low", MatrixXd{{0.5, 0}, {-0.0625, 0.25}}, {block},
                  [](const auto& x) { return mdivide_left_tri_low(x[0]); });
}

TEST_P(Names, Rearrangements) {
  expect_function("symmetrize_from_upper_tri", MatrixXd{{2, -1}, {-1, 4}}, {block},
                  [](const auto& x) { return symmetrize_from_upper_tri(x[0]); });
  expect_function("sub_col", tall.block(1, 1, 2, 1), {tall}, [](const auto& x) { return sub_col(x[0], 2, 2, 2); });
  expect_function("sub_row", tall.row(2), {tall}, [](const auto& x) { return sub_row(x[0], 3, 1, 2); });
  expect_function("append_array", VectorXd{{0.3, 0.7, 2.0, 0.5, -1.0, 4.0}}, {two, block},
                  [](const auto& x) { return append_array(x[0], to_array_1d(to_array_2d(x[1]))); });
  expect_function("to_matrix by rows", MatrixXd{{1, 0.5, -1.5}, {-2, 3, 0.25}}, {tall.reshaped()},
                  [](const auto& x) { return to_matrix(x[0], 2, 3, false); });
  expect_function("rep_matrix of a column", three.replicate(1, 2), {three},
                  [](const auto& x) { return rep_matrix(x[0], 2); });
  expect_function("rep_matrix of a row", two.transpose().replicate(3, 1), {two.transpose()},
                  [](const auto& x) { return rep_matrix(x[0], 3); });
  expect_function("assigned transpose", tall.transpose(), {other.transpose(), tall}, [](auto x) {
    transpose(x[0]) = x[1];
    return x[0];
  });
}

TEST_P(KernelNames, BroadcastsAndIndexing) {
  expect_function(
      "broadcasts", tall.cwiseProduct(three * two.transpose()), {tall, three, two.transpose()},
      [](const auto& x) { return elt_multiply(x[0], elt_multiply(rowwise_broadcast(x[1]), colwise_broadcast(x[2]))); });
  expect_function("indexing", VectorXd{{0.25, -2.0, 0.25}}, {tall}, [](const auto& x) {
    return indexing(x[0], std::vector{2, 0, 2}, 1);
  });
}

TEST_P(Names, Order) {
  expect_function("sort_asc", VectorXd{{-1.2, 0.1, 0.7}}, {three}, [](const auto& x) { return sort_asc(x[0]); });
  expect_function("sort_desc", MatrixXd{{0.7, 0.1, -1.2}}, {three.transpose()},
                  [](const auto& x) { return sort_desc(x[0]); });
  EXPECT_EQ(rank(numbers(three), 1), 2);
  EXPECT_EQ(rank(variables(three.transpose()), 3), 1);
  EXPECT_THROW(rank(numbers(three), 4), std::out_of_range);
  EXPECT_THROW(sort_asc(sqrt(three)), std::domain_error);
}

TEST_P(Names, Mixtures) {
  const auto mix = [](const auto& x) { return log_mix(x[0], x[1]); };
  const VectorXd each = (tall.array().exp().matrix() * two).array().log();
  expect_function("log_mix", one_by_one(each.sum()), {two, tall.transpose()}, mix);
  expect_function("log_mix of a row", one_by_one(each[0]), {two, tall.row(0)}, mix);
  EXPECT_THROW(log_mix(two, tall), std::invalid_argument);
  EXPECT_THROW(log_mix(three, tall), std::domain_error);
}

TEST_P(Names, DensitiesOfColumns) {
  const double squares = (tall.rowwise() - two.transpose()).squaredNorm();
  expect_function("multi_normal_cholesky", one_by_one(-squares / 2 - 3 * std::log(2 * std::numbers::pi)),
                  {tall.transpose(), two},
                  [](const auto& x) { return multi_normal_cholesky_lpdf(x[0], x[1], identity_matrix(2)); });
  expect_function("dirichlet", one_by_one(std::log(2 * 0.3 * 2 * 0.6)), {VectorXd{{2.0, 1.0}}}, [](const auto& x) {
    return dirichlet_lpdf(numbers(MatrixXd{{0.3, 0.6}, {0.7, 0.4}}), x[0]);
  });
}

/// The constrained column, with what was added to a log density of 1 below it.
void expect_transform(const char* name, const VectorXd& values, double added, const std::vector<MatrixXd>& at,
                      auto transform) {
  VectorXd expected(values.size() + 1);
  expected << values, 1 + added;
  expect_function(name, expected, at, [&](const auto& x) {
    return_type_t<decltype(x[0])> lp = 1;
    const auto result = transform(x, lp);
    return append_row(result, lp);
  });
}

TEST_P(Names, TransformsWithOneLimitForAll) {
  const auto x = three.array();
  const Eigen::ArrayXd share = x.logistic();
  const double log_slopes = (2.5 * share * (1 - share)).log().sum();
  const MatrixXd limits{{-0.5}, {2}};
  // The elements of a stored array are plain scalars, and its sums are lazy ones.
  const auto at = [](const auto& list, int i) { return from_matrix_cl(list[1])(i); };
  expect_transform("lb", x.exp() - 0.5, x.sum(), {three, limits},
                   [&](const auto& y, auto& lp) { return lb_constrain(y[0], at(y, 0), lp); });
  expect_transform("ub", 1.5 - x.exp(), x.sum(), {three, limits},
                   [](const auto& y, auto& lp) { return ub_constrain(y[0], sum(y[1]), lp); });
  expect_transform("lub", 2.5 * share - 0.5, log_slopes, {three, limits},
                   [&](const auto& y, auto& lp) { return lub_constrain(y[0], at(y, 0), at(y, 1), lp); });
  expect_transform("offset", 2 * x - 0.5, 3 * std::log(2), {three, limits},
                   [&](const auto& y, auto& lp) { return offset_multiplier_constrain(y[0], at(y, 0), at(y, 1), lp); });
  expect_transform("unit", three.normalized(), -three.squaredNorm() / 2, {three},
                   [](const auto& y, auto& lp) { return unit_vector_constrain(y[0], lp); });
  expect_transform("no Jacobian", x.exp(), 0, {three},
                   [](const auto& y, auto& lp) { return lb_constrain<false>(y[0], 0, lp); });
  expect_function("no bound", three, {three}, [](const auto& y) { return lb_constrain(y[0], -no_limit); });
}

TEST_P(KernelNames, BoundsOfEachElementMayBeInfinite) {
  const VectorXd x{{0.7, -1.2, 0.1, 2.0}};
  const VectorXd lower{{-1.0, 0.5, -no_limit, -no_limit}};
  const VectorXd upper{{2.0, no_limit, 3.0, no_limit}};
  const double share = 1 / (1 + std::exp(-0.7));
  const VectorXd values{{3 * share - 1, 0.5 + std::exp(-1.2), 3 - std::exp(0.1), 2.0}};
  expect_transform("lub", values, std::log(3 * share * (1 - share)) - 1.1, {x, lower, upper},
                   [](const auto& y, auto& lp) { return lub_constrain(y[0], y[1], y[2], lp); });
}

TEST_P(Names, OffsetAndMultiplierOfEachElement) {
  const VectorXd scale{{2.0, 0.5, 3.0}};
  expect_transform("offset", tall.col(0) + three.cwiseProduct(scale), std::log(3), {three, tall.col(0), scale},
                   [](const auto& y, auto& lp) { return offset_multiplier_constrain(y[0], y[1], y[2], lp); });
}

TEST_P(Names, TransformsRefuseBadLimits) {
  const numbers x(three);
  EXPECT_EQ(message_of<std::domain_error>([&] { lub_constrain(x, 2, 1); }),
            "lub_constrain: lb is 2, but must be less than ub");
  EXPECT_EQ(message_of<std::domain_error>([&] { lub_constrain(x, x, 0.5).eval(); }),
            "lub_constrain: lb[1] is 0.7, but must be less than ub");
  EXPECT_THROW(offset_multiplier_constrain(x, 0, -1), std::domain_error);
  EXPECT_THROW(offset_multiplier_constrain(x, 0, x).eval(), std::domain_error);
  EXPECT_THROW(unit_vector_constrain(0 * x).eval(), std::domain_error);
  EXPECT_THROW(lb_constrain(x, two), std::invalid_argument);
}

}  // namespace
}  // namespace stan_math_like::test
