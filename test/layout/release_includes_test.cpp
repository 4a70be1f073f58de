// A program for the first release, f173f1c, with every header that its manual names. It is never edited to suit us.
#include <gtest/gtest.h>

#include <stan_math_like/expr/array.hpp>
#include <stan_math_like/expr/dense_routine.hpp>
#include <stan_math_like/expr/ir.hpp>
#include <stan_math_like/expr/primitive.hpp>
#include <stan_math_like/fun/functions.hpp>
#include <stan_math_like/host/host_stage.hpp>
#include <stan_math_like/infer/bridgestan.hpp>
#include <stan_math_like/infer/nuts.hpp>
#include <stan_math_like/model/generated.hpp>
#include <stan_math_like/model/program.hpp>
#include <stan_math_like/model/tensor.hpp>
#include <stan_math_like/opencl/kernel_source.hpp>
#include <stan_math_like/opencl/single_work.hpp>
#include <stan_math_like/prob/family.hpp>
#include <stan_math_like/runtime/plan_cache.hpp>
#include <stan_math_like/stan_math_like.hpp>
#include <type_traits>

namespace {

namespace sml = stan_math_like;

static_assert(std::is_same_v<decltype(bs_param_unc_num), int(const bs_model*)>);

TEST(ReleaseProgram, FindsItsHeadersAndItsGradient) {
  const sml::tape_scope tape;
  const sml::matrix_cl<double> y = sml::to_matrix_cl(std::vector{1.0, 2.0, 6.0});
  const sml::var mu = 1.0;
  const sml::var density = sml::in_section("likelihood", [&] { return sml::normal_lpdf(y, mu, 2.0); });
  density.grad();
  EXPECT_DOUBLE_EQ(mu.adj(), 1.5);
}

}  // namespace
