// Machine code against byte code, on random steps and hostile numbers.
#include "stan_math_like/host/machine_code.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "stan_math_like/expr/scalar_ops.hpp"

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

// A load reaches only so far from its base. Registers lie near one another, a little apart, and over 16 MB apart.
TEST(MachineCode, ReachesFarRegisters) {
  if (!has_machine_code()) GTEST_SKIP() << "this processor has no back end";
  std::mt19937 random(2);
  for (const std::uint32_t spread : {3, 131, 1024, 40009}) {
    for (const std::size_t width : {1, machine_code::wide}) {
      const std::vector<flat_step> near[] = {random_steps(random)};
      std::vector<flat_step> far[] = {near[0]};
      for (flat_step& step : far[0]) {
        step.result *= spread;
        for (std::uint32_t& operand : step.operands) operand *= spread;
      }
      std::vector<double> wanted((all_registers + 1) * width, 1), memory(wanted.size() * spread);
      const auto far_place = [&](std::size_t i) { return i / width * spread * width + i % width; };
      for (std::size_t i = 0; i < all_registers * width; ++i) wanted[i] = hostile_number(random);
      for (std::size_t i = 0; i < wanted.size(); ++i) memory[far_place(i)] = wanted[i];
      machine_code::compile(near, temporaries, width > 1)->routines[0](wanted.data());
      machine_code::compile(far, temporaries * spread, width > 1)->routines[0](memory.data());
      for (std::size_t i = temporaries * width; i < wanted.size(); ++i)
        ASSERT_TRUE(is_same_number(memory[far_place(i)], wanted[i])) << "spread " << spread << ", element " << i;
    }
  }
}

// So does a conditional branch: the body of this loop is over 1 MB of code.
TEST(MachineCode, LeavesALongLoopAndFailsFromItsEnd) {
  if (!has_machine_code()) GTEST_SKIP() << "this processor has no back end";
  enum : std::uint8_t { turns, total, one, limit };
  constexpr int additions = 140000;
  std::vector<flat_step> lists[1] = {{{.code = op::leave_unless, .operands = {turns}, .offset = additions + 4}}};
  lists[0].insert(lists[0].end(), additions, {.code = op::add, .result = total, .operands = {total, one}});
  lists[0].insert(lists[0].end(), {{.code = op::require, .operands = {total, limit}},
                                   {.code = op::subtract, .result = turns, .operands = {turns, one}},
                                   {.code = op::jump}});
  for (const std::size_t width : {1, machine_code::wide}) {
    const auto code = machine_code::compile(lists, 0, width > 1);
    for (const double most : {3 * additions, 2 * additions - 1}) {
      std::vector<double> memory;
      for (const double value : {3.0, 0.0, 1.0, most}) memory.insert(memory.end(), width, value);
      const bool passes = most == 3 * additions;
      EXPECT_EQ(code->routines[0](memory.data()), passes);
      EXPECT_EQ(memory[(total + 1) * width - 1], (passes ? 3 : 2) * additions);
    }
  }
}

TEST(MachineCode, ALoopGoesOnWhileAnyLaneDoes) {
  if (!has_machine_code()) GTEST_SKIP() << "this processor has no back end";
  const std::vector<flat_step> lists[] = {
      {{.code = op::leave_unless, .operands = {0}, .offset = 2}, {.code = op::copy, .result = 1, .operands = {2}}}};
  for (const std::size_t width : {1, machine_code::wide}) {
    const auto code = machine_code::compile(lists, 0, width > 1);
    for (std::size_t lane = 0; lane < width; ++lane) {
      for (const double x : {0.0, -0.0, 1.0, 5e-324, double{NAN}}) {
        std::vector<double> memory(2 * width, 0);
        memory.resize(3 * width, 7);
        memory[lane] = x;
        code->routines[0](memory.data());
        EXPECT_EQ(memory[width], x != 0 ? 7 : 0) << x;
      }
    }
  }
}

TEST(MachineCode, RoundsAMultiplyAddOnceAndPassesThreeArguments) {
  if (!has_machine_code()) GTEST_SKIP() << "this processor has no back end";
  const std::vector<flat_step> lists[] = {{{.code = op::multiply_add, .result = 3, .operands = {0, 1, 2}},
                                           {.code = op::random, .result = 4, .operands = {1, 0, 3}}}};
  constexpr double a = 0x1p30 + 1, b = 0x1p30 + 3, c = -0x1p60, exact = 0x1p32 + 3;
  for (const std::size_t width : {1, machine_code::wide}) {
    std::vector<double> memory;
    for (const double value : {a, b, c, 0.0, 0.0}) memory.insert(memory.end(), width, value);
    machine_code::compile(lists, 0, width > 1)->routines[0](memory.data());
    for (std::size_t lane = 0; lane < width; ++lane) {
      EXPECT_EQ(memory[3 * width + lane], exact);
      EXPECT_EQ(memory[4 * width + lane], philox_uniform(b, a, exact));
    }
  }
}

}  // namespace
}  // namespace stan_math_like::detail
