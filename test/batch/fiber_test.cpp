// A fiber keeps its own stack and exceptions on whichever thread it goes on.
#include "stan_math_like/platform/fiber.hpp"

#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>

#include "stan_math_like/platform/stack_guard.hpp"

namespace stan_math_like::detail {
namespace {

TEST(Fiber, HandlesItsOwnExceptionAfterMovingToAnotherThread) {
  std::string caught;
  fiber moving([&] {
    try {
      try {
        throw std::domain_error("its own");
      } catch (...) {
        moving.suspend();
        throw;
      }
    } catch (const std::domain_error& error) {
      caught = error.what();
    }
  });
  moving.resume();
  EXPECT_FALSE(moving.has_ended());
  EXPECT_EQ(std::current_exception(), nullptr);
  std::jthread([&] { moving.resume(); }).join();
  EXPECT_TRUE(moving.has_ended());
  EXPECT_EQ(caught, "its own");
}

void descend(int& depth) {
  const stack_guard guard("descend");
  if (++depth > 0) descend(depth);
}

TEST(Fiber, StopsAnEndlessRecursionAsAThreadDoes) {
  int depth = 0;
  fiber deep([&] { EXPECT_THROW(descend(depth), std::runtime_error); });
  deep.resume();
  EXPECT_GT(depth, 10000);
  EXPECT_NO_THROW(stack_guard("after"));
}

}  // namespace
}  // namespace stan_math_like::detail
