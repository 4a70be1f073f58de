// Indexing, assignment and the function library, on short tensors and on long ones, which take the lazy route.
#include "test/model/support.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr int long_size = 3000;

tensor matrix_2x3() { return row_of({row_of({1, 2, 3}), row_of({4, 5, 6})}); }

TEST(Indexing, SelectsAsStanDoes) {
  const tensor m = matrix_2x3();
  const tensor picks = array_of({3, 1, 3});
  EXPECT_EQ(at(m, "m", 2, 1), 4);
  EXPECT_EQ(message(slice(m, "m", {2})), "[4,5,6]");
  EXPECT_EQ(message(slice(m, "m", {all, 2})), "[2,5]");
  EXPECT_EQ(message(slice(m, "m", {from(2), picks})), "[[6,4,6]]");
  EXPECT_EQ(message(slice(m, "m", {1, range(3, 2)})), "[]");
  EXPECT_EQ(message(slice(m, "m", {range(2, 2), 3})), "[6]");
  EXPECT_THAT(error_of<std::out_of_range>([&] { slice(m, "m", {range(1, 3), 1}); }), HasSubstr("index 3"));
  EXPECT_THAT(error_of<std::out_of_range>([&] { slice(m, "m", {range(1, 2), 4}); }), HasSubstr("index 4"));
  EXPECT_EQ(describe(slice(m, "m", {1, up_to(2)}).type()), "row_vector[2]");

  const tensor stack = array_of({m, multiply(10, m), minus(m)});
  EXPECT_EQ(at(stack, "stack", 2, 1, 3), 30);
  EXPECT_EQ(message(slice(stack, "stack", {picks, 2, range(2, 3)})), "[[-5,-6],[5,6],[-5,-6]]");
  EXPECT_EQ(describe(slice(stack, "stack", {all, all, 1}).type()), "array[3] vector[2]");
}

TEST(Indexing, LongGathersPickTheSameElementsAndPassGradients) {
  const tensor rows = generate({base::integer, {long_size}}, [](int i) { return i % 2 + 1; });
  const tensor picked = slice(matrix_2x3(), "m", {rows, range(2, 3)});
  EXPECT_FALSE(picked.elements().is_stored());
  EXPECT_EQ(message(slice(picked, "picked", {from(long_size - 1)})), "[[2,3],[5,6]]");
  expect_gradient([&](const tensor& x) { return mixed(slice(to_matrix(x, 2, 3), "m", {rows})); }, scattered(6));
  expect_gradient([&](const tensor& x) { return mixed(slice(to_matrix(x, 3, 2), "m", {2, rows})); }, scattered(6));
}

TEST(Indexing, NamesTheVariableAndTheIndexOutOfRange) {
  const tensor v = vector_of({1, 2});
  for (const int size : {2, long_size}) {
    const tensor indices = generate({base::integer, {size}}, [&](int i) { return i + 1 == size ? 37 : 1; });
    const std::string error = error_of<std::out_of_range>([&] { slice(v, "effect", {indices}); });
    EXPECT_THAT(error, AllOf(HasSubstr("effect"), HasSubstr("37")));
  }
  EXPECT_THAT(error_of<std::out_of_range>([&] { at(v, "v", 0); }), HasSubstr("v: index 0 out of range"));
  EXPECT_THAT(error_of<std::out_of_range>([&] { slice(v, "v", {range(2, 3)}); }), HasSubstr("index 3"));
  EXPECT_THAT(error_of<std::out_of_range>([&] { head(v, 3); }), HasSubstr("head"));
}

TEST(Assignment, ReadsTheRightSideBeforeItWrites) {
  tensor v = vector_of({1, 2, 3});
  const tensor before = v;
  assign(v, "v", {range(2, 3)}, slice(v, "v", {range(1, 2)}));
  EXPECT_EQ(message(v, before), "[1,1,2][1,2,3]");

  tensor order = array_of({2, 3, 1});
  assign(order, "order", {order}, array_of({7, 8, 9}));
  EXPECT_EQ(message(order), "[9,7,8]");
}

TEST(Assignment, RefusesOtherSizesAndLeavesTheVariable) {
  tensor v = vector_of({1, 2, 3});
  EXPECT_THAT(error_of<std::invalid_argument>([&] { assign(v, "v", vector_of({1})); }), HasSubstr("vector[3]"));
  EXPECT_THAT(error_of<std::out_of_range>([&] {
                assign(v, "v", {array_of({1, 4})}, vector_of({0, 0}));
              }),
              HasSubstr("index 4"));
  EXPECT_EQ(message(v), "[1,2,3]");
}

TEST(Assignment, OverwrittenElementsLoseTheirGradient) {
  expect_gradient(
      [](const tensor& x) {
        tensor m = to_matrix(x, 2, 3);
        assign(m, "m", {1}, row_of({7, x[5] * x[0], 9}));
        set(m, "m", 3, 2, 2);
        return mixed(m);
      },
      scattered(6));
}

TEST(Tensors, LongArithmeticStaysLazy) {
  tensor mu = declare("mu", {base::vector, {long_size}}, rep_vector(0, long_size));
  assign(mu, "mu", add(mu, call<exp_row>(vector_of(scattered(long_size)))));
  const tensor part = segment(mu, 2, long_size - 2);
  EXPECT_TRUE(dot_product(part, part).pending);
  EXPECT_FALSE(mu.elements().is_stored());
}

TEST(Tensors, ShortArraysAgreeWithScalarCalls) {
  for (const std::size_t size : {2, 5, 8, 16}) {
    const auto together = [&](const tensor& x) -> real {
      const tensor shapes = call<exp_row>(multiply(4, x));
      return real(lcdf<gamma_family>(elt_divide(2, shapes), shapes, exp(x[0]))) + mixed(call<lgamma_row>(shapes));
    };
    const tensor x = vector_of(scattered(size));
    double apart = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const double a = std::exp(4 * x[i].val());
      apart += lcdf<gamma_family>(2 / a, a, exp(x[0])).val() + std::lgamma(a) * x[i].val();
    }
    EXPECT_NEAR(together(x).val(), apart, 1e-10);
    expect_gradient(together, scattered(size), 1e-4);
  }
  const tensor scales = vector_of({1, 2, -3});
  EXPECT_THAT(error_of<std::domain_error>([&] { density<normal_family>(all_terms, 0, 0, scales); }), HasSubstr("-3"));
  EXPECT_THAT(error_of<std::domain_error>([&] { density<uniform_family>(all_terms, 0, 0, scales); }), HasSubstr("-3"));
}

TEST(Categories, OneObservationAgreesWithMany) {
  const tensor many = rep_array(2, long_size);
  const tensor cuts = vector_of({-1, 0.5});
  const tensor chances = vector_of({0.2, 0.5, 0.3});
  for (const arg& y : {arg(2), arg(many)}) {
    const auto each = [&](real total) { return total.val() / static_cast<double>(y.size()); };
    EXPECT_NEAR(each(categorical_lpmf(all_terms, y, chances)), std::log(0.5), 1e-12);
    EXPECT_NEAR(each(categorical_logit_lpmf(all_terms, y, call<log_row>(multiply(7, chances)))), std::log(0.5), 1e-12);
    EXPECT_NEAR(each(ordered_logistic_lpmf(all_terms, y, 0.5, cuts)), std::log(0.5 - 1 / (1 + std::exp(1.5))), 1e-12);
  }
  EXPECT_THAT(error_of<std::domain_error>([&] { categorical_lpmf(all_terms, 4, chances); }), HasSubstr("4"));
  EXPECT_THAT(error_of<std::domain_error>([&] { categorical_lpmf(all_terms, 1, cuts); }), HasSubstr("theta"));
}

TEST(Tensors, RefuseImpossibleSizes) {
  EXPECT_THAT(error_of<std::invalid_argument>([] { shape(base::vector, {-1}); }), HasSubstr("negative"));
  EXPECT_THAT(error_of<std::invalid_argument>([] { shape(base::matrix, {70000, 70000}); }), HasSubstr("at most"));
  EXPECT_THAT(error_of<std::invalid_argument>([] { add(vector_of({1}), vector_of({1, 2})); }), HasSubstr("must match"));
}

TEST(Integers, DivideTowardZeroAndRefuseWhatHasNoAnswer) {
  EXPECT_EQ(quotient(-7, 2), -3);
  EXPECT_EQ(modulus(-7, 2), -1);
  EXPECT_EQ(modulus(unset_int, -1), 0);
  EXPECT_THROW(quotient(1, 0), std::domain_error);
  EXPECT_THROW(quotient(unset_int, -1), std::domain_error);
  EXPECT_THROW(modulus(1, 0), std::domain_error);
}

TEST(Library, ReshapesAsTheManualSays) {
  const tensor m = matrix_2x3();
  EXPECT_EQ(message(to_vector(m), to_array_2d(m), dims(row(m, 1))), "[1,4,2,5,3,6][[1,2,3],[4,5,6]][1,3]");
  EXPECT_EQ(message(to_matrix(to_array_2d(m)), to_matrix(m, 3, 2, 0)), "[[1,2,3],[4,5,6]][[1,4],[2,5],[3,6]]");
  EXPECT_EQ(message(append_row(row(m, 2), m), append_col(m, col(m, 1))),
            "[[4,5,6],[1,2,3],[4,5,6]][[1,2,3,1],[4,5,6,4]]");
  EXPECT_EQ(message(append_row(0, col(m, 3)), reverse(to_array_2d(m))), "[0,3,6][[4,5,6],[1,2,3]]");
  EXPECT_EQ(message(block(m, 1, 2, 2, 2), diagonal(m), tail(row(m, 1), 2)), "[[2,3],[5,6]][1,5][2,3]");
  EXPECT_EQ(message(rep_array(col(m, 1), 2), rep_matrix(row(m, 1), 2)), "[[1,4],[1,4]][[1,2,3],[1,2,3]]");
  EXPECT_EQ(message(linspaced_vector(3, 0, 1), linspaced_int_array(3, 1, 6), linspaced_int_array(5, 2, 3)),
            "[0,0.5,1][1,3,5][2,2,2,3,3]");
  EXPECT_EQ(message(quad_form_diag(add_diag(identity_matrix(2), 1), col(m, 1))), "[[2,0],[0,32]]");
  EXPECT_EQ(message(multiply(m, transpose(m))), "[[14,32],[32,77]]");
}

TEST(Library, SummarisesAsTheManualSays) {
  const tensor v = vector_of({3, 1, 4, 1, 5});
  EXPECT_EQ(message(real(sum(v)), " ", prod(v), " ", mean(v), " ", variance(v), " ", min(v), " ", max(v)),
            "14 60 2.8 3.2 1 5");
  EXPECT_EQ(message(sort_desc(v), sort_indices_asc(v), rank(v, 3), cumulative_sum(v)),
            "[5,4,3,1,1][2,4,1,3,5]3[3,4,8,9,14]");
  EXPECT_EQ(message(quantile(v, array_of({0.0, 0.6, 1.0})), rows_dot_self(matrix_2x3())), "[1,3.4,5][14,77]");
  EXPECT_DOUBLE_EQ(log_sum_exp(vector_of({1000, 1000})).val(), 1000 + std::log(2));
  EXPECT_EQ(message(log_sum_exp(vector_of({})), " ", log_sum_exp(vector_of({-INFINITY, -INFINITY}))), "-inf -inf");
  EXPECT_EQ(message(softmax(vector_of({800, 800 + std::log(3)}))), "[0.25,0.75]");
}

TEST(Library, GradientsMatchFiniteDifferences) {
  const std::vector<scalar_function> functions = {
      [](const tensor& x) { return sd(x) * prod(x) + max(x) + log_sum_exp(x) + norm1(x) * norm2(x); },
      [](const tensor& x) { return mixed(softmax(x)) + mixed(log_softmax(x)) + mixed(cumulative_sum(sort_asc(x))); },
      [](const tensor& x) { return log_mix(softmax(head(x, 3)), tail(x, 3)) + distance(head(x, 3), tail(x, 3)); },
      [](const tensor& x) { return mixed(multiply(to_matrix(x, 2, 3), diag_matrix(head(x, 3)))); },
      [](const tensor& x) { return mixed(diag_post_multiply(rep_matrix(to_row_vector(x), long_size), x)); },
      [](const tensor& x) {
        return mixed(append_row(x[0], columns_dot_self(rep_matrix(x, long_size)).as({base::vector, {long_size}})));
      },
      [](const tensor& x) {
        const tensor moves = stochastic_row_constrain(to_matrix(head(x, 2), 2, 1));
        return hmm_marginal(to_matrix(x, 2, 3), moves, softmax(tail(x, 2)));
      }};
  for (const scalar_function& f : functions) expect_gradient(f, scattered(6));
}

TEST(Markov, AgreesWithTheSumOverAllPaths) {
  const tensor log_omega = call<log_row>(row_of({row_of({0.2, 0.5}), row_of({0.4, 0.1})}));
  const tensor moves = row_of({row_of({0.9, 0.1}), row_of({0.3, 0.7})});
  const tensor first = vector_of({0.25, 0.75});
  const double from_first = 0.25 * 0.2 * (0.9 * 0.5 + 0.1 * 0.1);
  const double total = from_first + 0.75 * 0.4 * (0.3 * 0.5 + 0.7 * 0.1);
  EXPECT_NEAR(hmm_marginal(log_omega, moves, first).val(), std::log(total), 1e-14);
  EXPECT_NEAR(hmm_hidden_state_prob(log_omega, moves, first)[0].val(), from_first / total, 1e-14);
  rng random(1);
  int hits = 0;
  for (int i = 0; i < 4000; ++i) hits += hmm_latent_rng(random, log_omega, moves, first)[0] == 1 ? 1 : 0;
  EXPECT_NEAR(hits / 4000.0, from_first / total, 0.03);
}

TEST(Tuples, AnArrayOfThemIndexesAssignsAndPrintsAsOne) {
  using entry = std::tuple<int, tensor>;
  auto list = array_of_tuples(entry{1, vector_of({1, 2})}, entry{2, vector_of({3, 4})});
  assign(list, "list", {1}, slice_as<entry>(list, "list", {2}));
  set(std::get<0>(list), "list", 7, 2);
  EXPECT_EQ(message(printed_tuple{list, {1}}), "[(2,[3,4]),(7,[3,4])]");
}

}  // namespace
}  // namespace stan_math_like::detail::lang
