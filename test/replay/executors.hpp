// Runs a test as machine code, as byte code, and with the OpenCL device.
#pragma once

#include <gtest/gtest.h>

#include <tuple>

#include "stan_math_like/schedule/context.hpp"

namespace stan_math_like::test {

class on_each_executor : public testing::TestWithParam<std::tuple<device_setting, bool>> {
 protected:
  static bool on_device() { return std::get<0>(GetParam()) == device_setting::opencl; }

 private:
  evaluation_context context_{{.device = std::get<0>(GetParam()), .machine_code = std::get<1>(GetParam())}};
  context_scope entered_{context_};
};

inline auto all_executors() {
  return testing::Values(std::tuple(device_setting::host, true), std::tuple(device_setting::host, false),
                         std::tuple(device_setting::opencl, true));
}

}  // namespace stan_math_like::test
