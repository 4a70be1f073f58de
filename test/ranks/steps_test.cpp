// The steps that ranks take together. Each test starts this program again under mpirun, to run that test alone.
#include <filesystem>
#include <functional>

#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/mpi/ranks.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/cold_data.hpp"
#include "stan_math_like/runtime/row_share.hpp"
#include "test/common/arrays.hpp"
#include "test/ranks/launch.hpp"

namespace stan_math_like::test {
namespace {

using namespace detail;

struct order_and_outcome {
  std::function<void()> order;
  std::string error = "nothing was thrown";
};

void carry_out(int ranks, const std::vector<order_and_outcome>& orders) {
  if (!launched_as_a_rank()) {
    const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
    const std::string command = concat(mpirun(ranks), " '", std::filesystem::read_symlink("/proc/self/exe").string(),
                                       "' --gtest_filter=", test.test_suite_name(), '.', test.name(), " >&2");
    // The ranks print counts of tests too, so their output is shown only after a failure.
    if (std::system(concat('(', command, ") 2>/dev/null").c_str()) != 0) FAIL() << std::system(command.c_str());
    return;
  }
  join_ranks();
  const auto run = [&](std::size_t k) {
    const in_step_scope together(true);
    orders[k].order();
  };
  for (std::size_t k = 0; this_rank() == 0 && k < orders.size(); ++k)
    EXPECT_EQ(message_of<std::exception>([&] { give_order({1.0 * k}, [&] { run(k); }); }), orders[k].error) << k;
  for (std::exception_ptr failure; this_rank() != 0;) {
    const std::span<const double> order = next_order(std::exchange(failure, nullptr));
    if (order.empty()) break;
    try {
      run(static_cast<std::size_t>(order[0]));
    } catch (...) {
      failure = std::current_exception();
    }
  }
  leave_ranks();
}

void add_and_gather() {
  packet sums{1, 1.0 * this_rank()}, all(this_rank(), this_rank());
  add_over_ranks(sums, 1);
  gather_over_ranks(all, 2);
  EXPECT_EQ(sums, (packet{5, 10}));
  EXPECT_EQ(all, (packet{1, 2, 2, 3, 3, 3, 4, 4, 4, 4}));
}

TEST(Steps, NoRankWaitsForOneThatRejectsOrGoesAnotherWay) {
  const std::string astray = "the ranks took different ways through the model";
  const auto on_rank = [](int rank, const std::function<void()>& first) {
    return [=] {
      if (this_rank() == rank) first();
      add_and_gather();
    };
  };
  const auto add = [](std::size_t count, double mark) {
    return [=] {
      packet numbers(count);
      add_over_ranks(numbers, mark);
    };
  };
  const auto reject = [] { throw std::domain_error("no"); };
  const auto reject_and_fail = [] {
    if (this_rank() == 4) throw std::runtime_error("fatal");
    throw std::domain_error("no");
  };
  carry_out(5, {{add_and_gather},
                {on_rank(0, reject), "no"},
                {on_rank(3, reject), "no (on rank 3)"},
                {add_and_gather},
                {reject_and_fail, "fatal (on rank 4)"},
                {on_rank(2, add(2, 9)), astray},
                {on_rank(3, add(3, 1)), astray},
                {[&] { this_rank() == 1 ? add(1, 1)() : void(); }, astray},
                {[&] { this_rank() == 0 ? add(1, 1)() : void(); }, astray},
                {add_and_gather}});
}

constexpr int shared_rows = 8201;

struct regression_inputs {
  rng source{1};
  matrix_cl<double> x = as_data(matrix_of(uniforms(source, 3 * shared_rows), shared_rows, 3));
  matrix_cl<double> wide = as_data(matrix_of(uniforms(source, 40 * shared_rows), shared_rows, 40));
  matrix_cl<double> y = as_data(to_matrix_cl(uniforms(source, shared_rows)));
  matrix_cl<int> group = as_data(to_matrix_cl(indices_up_to(source, shared_rows, 40)));
  doubles point = uniforms(source, 40);
};

const regression_inputs& inputs() {
  const setting_data_aside aside;
  static const regression_inputs all;
  return all;
}

/// Holds the divided sum and its gradient to those that one rank finds alone.
order_and_outcome divided(const std::function<lazy_scalar<var>(const matrix_cl<var>&)>& sum_of) {
  return {[=] {
    const auto gradient = [&](bool together) {
      const in_step_scope scope(together);
      const tape_scope tape;
      const matrix_cl<var> at = to_matrix_cl(inputs().point);
      const lazy_scalar<var> total = sum_of(at);
      EXPECT_EQ(row_share({.terms = {&total.graph(), 1}}).is_divided(), together) << describe_graph(total.graph());
      const var value = total;
      value.grad();
      doubles found = values_of(at.adj());
      found.push_back(value.val());
      return found;
    };
    expect_close(gradient(true), gradient(false));
  }};
}

TEST(Steps, DividedSumsEqualWholeOnes) {
  const auto slopes = [](const matrix_cl<var>& at) { return head(at, 3); };
  const auto three = [](const matrix_cl<var>& at) { return to_matrix(head(at, 9), 3, 3); };
  const regression_inputs& in = inputs();
  const int n = shared_rows;
  // A check rides with a sum, or runs by itself.
  const auto names_its_row = [&](bool with_sum) -> order_and_outcome {
    return {[&, with_sum] {
              const tape_scope tape;
              std::vector<int> indices(n, 1);
              indices[n - 2] = 41;
              const auto chosen = gather(matrix_cl<var>(to_matrix_cl(in.point)), as_data(to_matrix_cl(indices)));
              with_sum ? sum(chosen).grad() : settle_checks();
            },
            "gather: index 41 is out of range; it must be between 1 and 40 (element 8200 of the indices)"};
  };
  carry_out(3, {
                   divided([&](auto at) { return sum(exp(in.x * slopes(at) + gather(at, in.group))); }),
                   divided([&](auto at) { return sum(square(in.y - in.wide * at)); }),
                   divided([&](auto at) { return sum(rowwise_log_sum_exp(in.x * three(at))); }),
                   divided([&](auto at) { return sum(exp(transpose(in.x * three(at)))); }),
                   divided([&](auto at) { return sum(exp(to_vector(in.x * three(at)))); }),
                   divided([&](auto at) { return sum(exp(in.wide * sum(at))); }),
                   divided([&](auto at) { return sum(exp(transpose(col(in.x * three(at), 2)) + transpose(in.y))); }),
                   divided([&](auto at) { return dot_product(reverse(in.x * slopes(at)), in.y); }),
                   divided([&](auto at) { return sum(exp(tail(in.x * slopes(at), n - 1) - head(in.y, n - 1))); }),
                   divided([&](auto at) { return sum(exp(block(in.wide, 3, 2, n - 5, 3) * slopes(at))); }),
                   divided([&](auto at) { return sum(rowwise_max(append_col(in.x * slopes(at), in.y))); }),
                   divided([&](auto at) { return sum(exp(append_row(in.y * sum(at), in.y))); }),
                   divided([&](auto at) { return sum(exp(in.x + colwise_broadcast(slopes(at), n))); }),
                   divided([&](auto at) { return sum(exp(in.x * slopes(at) - mean(exp(in.y * sum(at))))); }),
                   divided([&](auto at) {
                     const auto a = sum(exp(in.x * slopes(at))), b = sum(exp(in.y * sum(at)));
                     return sum(at) - a * b / a + 3.0 * -b + log(a) * 1e3;
                   }),
                   names_its_row(true),
                   names_its_row(false),
               });
}

}  // namespace
}  // namespace stan_math_like::test
