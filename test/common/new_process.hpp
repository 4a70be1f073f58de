// For tests of what a process does only once, such as reading a device's properties or giving a warning.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <iostream>
#include <string>

namespace stan_math_like::test {

/// Expects `body` to pass there. `pattern` is for all that it prints to the standard error.
inline void run_in_a_new_process(const std::function<void()>& body, const std::string& pattern = ".*") {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const auto run_and_exit = [&] {
    body();
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int k = 0; k < result.total_part_count(); ++k) std::cerr << result.GetTestPartResult(k);
    std::exit(result.Failed());
  };
  EXPECT_EXIT(run_and_exit(), testing::ExitedWithCode(0), '^' + pattern + '$');
}

}  // namespace stan_math_like::test
