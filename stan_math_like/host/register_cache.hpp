// What the back ends of machine code share: one pass over the steps, in which the processor's registers are a cache of
// the code's own. The line that gives way is the one whose next use is furthest off. Start at `write_steps`.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "stan_math_like/host/code.hpp"

namespace stan_math_like::detail {

/// A line holds one register of the code, in as many of the processor's as that takes.
class register_cache {
 public:
  static constexpr int most_lines = 23;

 protected:
  /// Registers from `first_kept` on are stored as soon as they are written.
  register_cache(std::span<const std::vector<flat_step>> lists, std::uint32_t first_kept, int lines);
  ~register_cache() = default;

  virtual void load(int line, std::uint32_t reg) = 0;
  virtual void store(std::uint32_t reg, int line) = 0;
  virtual void write_step(const flat_step& step) = 0;
  /// Marks the place of a step that others go to. The cache is empty there.
  virtual void place_label(std::int32_t at) = 0;

  /// `steps` is one of the constructor's lists.
  void write_steps(const std::vector<flat_step>& steps);

  // The rest is for `write_step`.
  const flat_step& current() const { return *step_; }
  bool is_cached(int k) const { return line_of(step_->operands[k]) >= 0; }
  bool is_read_within(int k, std::uint32_t steps) const { return (*reads_)[k] - at_ < steps; }
  /// Whether the result may go straight to memory.
  bool result_needs_no_line() const { return step_->result >= first_kept_ && line_of(step_->result) < 0; }

  /// The line of operand k.
  int operand_line(int k) {
    const int line = line_of(step_->operands[k]);
    return line >= 0 ? line : load_operand(k);
  }

  /// Where the result goes. It may be an operand's line, so call it when all of them are loaded.
  int result_line();
  /// The same for an instruction that adds to its result: `addend` if nothing reads that again, and otherwise a line of
  /// no operand, which the caller fills from it.
  int total_line(int addend);
  /// Says that the result is in this line, which holds nothing else.
  int claim(int line) {
    lines_[line] = {step_->result, (*reads_)[3], true, true};
    return written_ = line;
  }

  void evict_all();
  /// Empties the cache, and leaves the operands from `first` on in memory. Returns where operand 0 was, or -1.
  int evict_for_call(int first);

 private:
  static constexpr std::uint32_t never = ~std::uint32_t{0};

  /// For a step's operands and then its result: the next step that reads that value.
  using next_reads = std::array<std::uint32_t, 4>;

  struct cache_line {
    std::uint32_t reg = never;
    std::uint32_t next_read = never;
    bool is_dirty = false;
    bool is_in_use = false;  // By the step being written.
  };

  std::span<cache_line> lines() { return std::span(lines_).first(line_count_); }
  int line_of(std::uint32_t reg) const {
    for (int i = 0; i < line_count_; ++i) {
      if (lines_[i].reg == reg) return i;
    }
    return -1;
  }

  std::vector<next_reads> find_next_reads(const std::vector<flat_step>& steps);
  void evict(int line);
  int free_line();
  int load_operand(int k);
  void forget_old_result();

  std::uint32_t first_kept_;
  int line_count_;
  std::array<cache_line, most_lines> lines_{};
  std::vector<std::uint32_t> pending_;  // `never` for each register, but inside `find_next_reads`.
  // The step being written.
  std::uint32_t at_ = 0;
  const flat_step* step_ = nullptr;
  const next_reads* reads_ = nullptr;
  int written_ = -1;
};

}  // namespace stan_math_like::detail
