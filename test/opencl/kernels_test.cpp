// What a gradient costs on the device, counted; and that both shapes of kernel give the host's results.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

#include "stan_math_like/opencl/discovery.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "stan_math_like/rev/extension.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

using density_of = std::function<var(const matrix_cl<var>&)>;

constexpr int rows = 3001;

doubles gradient_at(const density_of& density, const doubles& point) {
  const tape_scope tape;
  const matrix_cl<var> theta = to_matrix_cl(point);
  const var total = density(theta);
  total.grad();
  doubles all = values_of(theta.adj());
  all.push_back(total.val());
  return all;
}

/// The cost of one gradient after the first, which must be the host's. A stage keeps its shape, so each shape gets a
/// thread of its own.
detail::device_usage steady_cost(const density_of& density, std::size_t parameters, bool gpu_shape) {
  rng source(9);
  const doubles first = uniforms(source, parameters, 0.1, 0.4);
  const doubles second = uniforms(source, parameters, 0.1, 0.4);
  const doubles expected = gradient_at(density, second);
  detail::device_usage cost;
  std::jthread([&] {
    const on_device device(gpu_shape);
    gradient_at(density, first);
    detail::device_usage_so_far() = {};
    expect_close(gradient_at(density, second), expected);
    cost = detail::device_usage_so_far();
  }).join();
  return cost;
}

void expect_one_pass(const detail::device_usage& cost) {
  EXPECT_THAT(cost.launches, testing::AnyOf(1U, 2U));
  // Only NVIDIA's driver has mailboxes, which need neither.
  const auto one = testing::AnyOf(1U, detail::survey_drivers().nvidia.empty() ? 1U : 0U);
  EXPECT_THAT(cost.uploads, one);
  EXPECT_THAT(cost.read_backs, one);
  EXPECT_EQ(cost.data_uploads, 0U);
  EXPECT_EQ(cost.allocations, 0U);
  EXPECT_EQ(cost.builds, 0U);
}

class Kernels : public testing::TestWithParam<bool> {
 protected:
  matrix_cl<double> design(int cols) { return as_data(matrix_of(uniforms(source_, rows * cols), rows, cols)); }
  matrix_cl<int> groups(int count) { return as_data(to_matrix_cl(indices_up_to(source_, rows, count))); }

  rng source_{8};
};

INSTANTIATE_TEST_SUITE_P(Shapes, Kernels, testing::Bool(),
                         [](const auto& shape) { return shape.param ? "Gpu" : "Cpu"; });

TEST_P(Kernels, LogisticLikelihoodIsOnePassAndStoresNothing) {
  const matrix_cl<double> x = design(20);
  const matrix_cl<int> y = as_data(groups(2) - 1);
  const density_of logistic = [&](const matrix_cl<var>& theta) {
    return bernoulli_logit_lpmf<true>(y, sum(head(theta, 1)) + x * tail(theta, 20));
  };
  const detail::device_usage cost = steady_cost(logistic, 21, GetParam());
  expect_one_pass(cost);
  EXPECT_EQ(cost.elements_stored, 0U);
}

TEST_P(Kernels, EmaxLikelihoodIsOnePassAndStoresNothing) {
  const matrix_cl<double> dose = as_data(exp(design(1)));
  const matrix_cl<double> y = design(1);
  const density_of emax = [&](const matrix_cl<var>& theta) {
    const auto p = from_matrix_cl<std::vector<var>>(theta);
    const auto mu = p[0] + p[1] * inv_logit(p[2] * (log(dose) - p[3]));
    return student_t_lpdf<true>(y, 1 + p[4], mu, p[5] * sqrt(1 + 0.1 * square(mu)));
  };
  const detail::device_usage cost = steady_cost(emax, 6, GetParam());
  expect_one_pass(cost);
  EXPECT_EQ(cost.elements_stored, 0U);
}

TEST_P(Kernels, CrossedAndSkewedGroupsAreOnePass) {
  const matrix_cl<int> even = groups(40);
  const matrix_cl<int> skewed = as_data(select(design(1) < 0.9, 1, groups(40)));
  const matrix_cl<double> y = design(1);
  const density_of crossed = [&](const matrix_cl<var>& theta) {
    return cauchy_lpdf(y, gather(head(theta, 40), even), gather(exp(tail(theta, 40)), skewed));
  };
  expect_one_pass(steady_cost(crossed, 80, GetParam()));
}

TEST_P(Kernels, ProductsTooWideForRegistersAreOnePass) {
  const matrix_cl<double> wide = design(70);
  const matrix_cl<double> narrow = design(6);
  const density_of classes = [&](const matrix_cl<var>& theta) {
    return sum(rowwise_log_sum_exp(narrow * to_matrix(head(theta, 54), 6, 9)) - exp(wide * theta / 70));
  };
  expect_one_pass(steady_cost(classes, 70, GetParam()));
}

TEST_P(Kernels, StoresAndOtherReductionsMatchTheHost) {
  const density_of mixed = [&](const matrix_cl<var>& theta) {
    return max(theta) * prod(1 + theta / 100) + dot_product(head(theta, 299), tail(theta, 299));
  };
  EXPECT_GT(steady_cost(mixed, 300, GetParam()).elements_stored, 0U);
}

TEST_P(Kernels, FailedCheckNamesItsRowAndReadsNothingOutside) {
  std::jthread([&] {
    const on_device device(GetParam());
    const tape_scope tape;
    std::vector<int> index(rows, 1);
    index[2500] = 1000000;
    const matrix_cl<var> theta = to_matrix_cl(doubles{1, 2});
    EXPECT_THAT(message_of<std::out_of_range>([&] { sum(gather(theta, index)).val(); }),
                testing::AllOf(testing::HasSubstr("index 1000000"), testing::HasSubstr("element 2501")));
  }).join();
}

TEST_P(Kernels, DenseProductAndItsAdjointMatchTheHost) {
  const density_of product = [](const matrix_cl<var>& theta) {
    const matrix_cl<var> a = to_matrix(head(theta, 130 * 70), 130, 70);
    return sum(log(a * to_matrix(tail(theta, 70 * 65), 70, 65)));
  };
  EXPECT_GT(steady_cost(product, 10000, GetParam()).launches, 3U);
}

TEST(KernelArguments, MoreArraysThanADeviceTakesStillRun) {
  const on_device device;
  std::vector<matrix_cl<double>> parts;
  parts.reserve(130);
  for (int k = 0; k < 130; ++k) parts.push_back(to_matrix_cl(doubles(100, k)));
  for (std::size_t k = 0; k + 1 < parts.size(); k += 2) parts.push_back(parts[k] + parts[k + 1]);
  EXPECT_EQ(sum(parts.back()).val(), 100 * 129 * 65);
}

TEST(KernelArguments, UsersKernelThatDoesNotBuildGivesTheLog) {
  const kernel_cl broken("broken", "__kernel void broken(__global double* out) { out[0] = undeclared; }");
  EXPECT_THAT(message_of<std::runtime_error>([&] { broken(1, 1); }), testing::HasSubstr("undeclared"));
}

TEST(Discovery, EachDriverInTheLoadersListCounts) {
  const auto survey_with = [](const char* drivers) {
    ::setenv("OCL_ICD_VENDORS", "/no/such/folder", 1);
    ::setenv("OCL_ICD_FILENAMES", drivers, 1);
    const detail::driver_survey found = detail::make_survey();
    std::_Exit(found.any + found.accelerator);
  };
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(survey_with(""), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(survey_with("libpocl.so.2"), testing::ExitedWithCode(1), "");
  EXPECT_EXIT(survey_with("libpocl.so.2:libnvidia-opencl.so.1"), testing::ExitedWithCode(2), "");
}

TEST(KernelCache, DamagedBinaryIsNotLoaded) {
  const std::vector<unsigned char> binary{1, 0, 2, '\n', 3};
  detail::save_kernel_binary("some key", binary);
  EXPECT_EQ(detail::load_kernel_binary("some key"), binary);
  EXPECT_THAT(detail::load_kernel_binary("another key"), testing::IsEmpty());
  const std::string path =
      detail::cache_folder("opencl") + "/" + std::to_string(std::hash<std::string>{}("some key")) + ".bin";
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  EXPECT_THAT(detail::load_kernel_binary("some key"), testing::IsEmpty());
}

}  // namespace
}  // namespace stan_math_like::test
