#include "stan_math_like/host/machine_code.hpp"

#include <algorithm>
#include <cmath>

#include "stan_math_like/expr/scalar_ops.hpp"
#include "stan_math_like/host/back_ends.hpp"

namespace stan_math_like::detail {

void append_moved(std::vector<flat_step>& steps, std::span<const flat_step> body, std::uint32_t first_register,
                  std::uint32_t staying) {
  const auto start = static_cast<std::int32_t>(steps.size());
  const auto move = [&](std::uint32_t& reg) { reg += reg < staying ? 0 : first_register - staying; };
  for (flat_step step : body) {
    move(step.result);
    std::ranges::for_each(step.operands, move);
    if (step.code != op::each) step.offset += start;
    steps.push_back(step);
  }
}

const void* function_of_step(const flat_step& step) {
  const auto unary = [](double (*function)(double)) { return reinterpret_cast<const void*>(function); };
  switch (step.code) {
    case op::exp: return unary(std::exp);
    case op::log: return unary(std::log);
    case op::log1p: return unary(std::log1p);
    case op::random: return reinterpret_cast<const void*>(philox_uniform);
    default:
      return step.function->unary != nullptr ? unary(step.function->unary)
                                             : reinterpret_cast<const void*>(step.function->binary);
  }
}

void compute_wide(double* out, const double* a, const double* b, const double* c, op code,
                  const library_function* function) {
  for (int i = 0; i < machine_code::wide; ++i) out[i] = compute(code, a[i], b[i], c[i], function);
}

std::unique_ptr<machine_code> machine_code::compile([[maybe_unused]] std::span<const std::vector<flat_step>> lists,
                                                    [[maybe_unused]] std::uint32_t first_kept,
                                                    [[maybe_unused]] bool is_wide) {
#if defined(__x86_64__)
  return compile_for_x86(lists, first_kept, is_wide);
#elif defined(__aarch64__)
  return compile_for_arm(lists, first_kept, is_wide);
#else
  return nullptr;
#endif
}

}  // namespace stan_math_like::detail
