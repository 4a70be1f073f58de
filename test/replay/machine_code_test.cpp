// Machine code against byte code, on random steps and hostile numbers.
#include "stan_math_like/host/machine_code.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

namespace stan_math_like::detail {
namespace {

constexpr std::uint32_t temporaries = 40, all_registers = 60;
constexpr library_function arc{"atan2", nullptr, [](double a, double b) { return std::atan2(a, b); }};

double hostile_number(std::mt19937& random) {
  constexpr double special[] = {0, -0.0, 1, -1, HUGE_VAL, -HUGE_VAL, NAN, 5e-324, 1.7e308, 0.5};
  return random() % 6 == 0 ? special[random() % std::size(special)] : std::normal_distribution(0.0, 3.0)(random);
}

/// More values are live than the processor has registers. Each temporary is written before it is read.
std::vector<flat_step> random_steps(std::mt19937& random) {
  std::vector<std::uint32_t> readable;
  for (std::uint32_t reg = temporaries; reg < all_registers; ++reg) readable.push_back(reg);
  std::vector<flat_step> steps;
  while (steps.size() < 150) {
    flat_step step{
        .code = random() % 12 == 0 ? op::copy : static_cast<op>(random() % (static_cast<int>(op::library) + 1)),
        .result = static_cast<std::uint32_t>(random() % all_registers),
        .function = &arc};
    if (step.code == op::random) continue;
    for (std::uint32_t& operand : step.operands) operand = readable[random() % readable.size()];
    // With a factor of 1, rounding once or twice is the same.
    if (step.code == op::multiply_add) step.operands[random() % 2] = all_registers;
    readable.push_back(step.result);
    steps.push_back(step);
  }
  return steps;
}

bool is_same_number(double a, double b) {
  return (std::isnan(a) && std::isnan(b)) || std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
}

bool has_machine_code() { return machine_code::compile({}, 0, false) != nullptr; }

TEST(MachineCode, GivesTheBitsOfByteCodeInEachLane) {
  if (!has_machine_code()) GTEST_SKIP() << "this processor has no back end";
  std::mt19937 random(1);
  for (int trial = 0; trial < 400; ++trial) {
    const std::vector<flat_step> lists[] = {random_steps(random)};
    const std::size_t width = trial % 2 == 0 ? 1 : machine_code::wide;
    std::vector<double> memory((all_registers + 1) * width, 1);
    for (std::size_t i = 0; i < all_registers * width; ++i) memory[i] = hostile_number(random);
    const std::vector<double> before = memory;
    ASSERT_TRUE(machine_code::compile(lists, temporaries, width > 1)->routines[0](memory.data()));
    for (std::size_t lane = 0; lane < width; ++lane) {
      std::vector<double> wanted;
      for (std::size_t i = lane; i < before.size(); i += width) wanted.push_back(before[i]);
      run_scalar_code(lists[0], wanted.data(), nullptr);
      for (std::uint32_t reg = temporaries; reg < all_registers; ++reg)
        ASSERT_TRUE(is_same_number(memory[reg * width + lane], wanted[reg]))
            << "trial " << trial << ", register " << reg;
    }
  }
}

TEST(MachineCode, ARequirementFailsIfAnyLaneBreaksIt) {
  if (!has_machine_code()) GTEST_SKIP() << "this processor has no back end";
  const std::vector<flat_step> lists[] = {{{.code = op::require, .operands = {0, 1}}}};
  for (const std::size_t width : {1, machine_code::wide}) {
    const auto code = machine_code::compile(lists, 0, width > 1);
    for (std::size_t lane = 0; lane < width; ++lane) {
      for (const double x : {-HUGE_VAL, 1.0, 2.0, 2.5, double{NAN}}) {
        std::vector<double> memory(2 * width, 2);
        memory[lane] = x;
        EXPECT_EQ(code->routines[0](memory.data()), x <= 2) << x;
      }
    }
  }
}

}  // namespace
}  // namespace stan_math_like::detail
