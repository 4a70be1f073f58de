#include "stan_math_like/host/register_cache.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace stan_math_like::detail {

register_cache::register_cache(std::span<const std::vector<flat_step>> lists, std::uint32_t first_kept, int lines)
    : first_kept_(first_kept), line_count_(lines) {
  std::uint32_t last = 0;
  for (const std::vector<flat_step>& steps : lists) {
    for (const flat_step& step : steps)
      last = std::max({last, step.result, step.operands[0], step.operands[1], step.operands[2]});
  }
  pending_.assign(last + 1, never);
}

std::vector<register_cache::next_reads> register_cache::find_next_reads(const std::vector<flat_step>& steps) {
  std::vector<next_reads> reads(steps.size());
  for (auto at = static_cast<std::uint32_t>(steps.size()); at-- > 0;) {
    const flat_step& step = steps[at];
    if (has_result(step.code)) reads[at][3] = std::exchange(pending_[step.result], never);
    const int count = operand_count(step);
    for (int k = 0; k < count; ++k) reads[at][k] = pending_[step.operands[k]];
    for (int k = 0; k < count; ++k) pending_[step.operands[k]] = at;
  }
  for (const flat_step& step : steps) {
    for (const std::uint32_t reg : step.operands) pending_[reg] = never;
  }
  return reads;
}

void register_cache::evict(int line) {
  if (lines_[line].is_dirty && lines_[line].next_read != never) store(lines_[line].reg, line);
  lines_[line] = {};
}

void register_cache::evict_all() {
  for (int i = 0; i < line_count_; ++i) evict(i);
}

int register_cache::evict_for_call(int first) {
  for (int k = first, count = operand_count(*step_); k < count; ++k) {
    const int line = line_of(step_->operands[k]);
    if (line >= 0 && lines_[line].is_dirty) store(step_->operands[k], line);
  }
  const int source = line_of(step_->operands[0]);
  evict_all();
  return source;
}

int register_cache::free_line() {
  int best = -1;
  for (int i = 0; i < line_count_; ++i) {
    if (lines_[i].is_in_use || (best >= 0 && lines_[i].next_read <= lines_[best].next_read)) continue;
    best = i;
    if (lines_[i].next_read == never) break;
  }
  evict(best);
  lines_[best].is_in_use = true;
  return best;
}

int register_cache::load_operand(int k) {
  const int line = free_line();
  lines_[line].reg = step_->operands[k];
  lines_[line].next_read = (*reads_)[k];
  load(line, step_->operands[k]);
  return line;
}

void register_cache::forget_old_result() {
  if (const int stale = line_of(step_->result); stale >= 0) lines_[stale] = {};
}

int register_cache::result_line() {
  for (cache_line& each : lines()) each.is_in_use = each.is_in_use && each.next_read != never;
  forget_old_result();
  return claim(free_line());
}

int register_cache::total_line(int addend) {
  const int total = lines_[addend].next_read == never ? addend : free_line();
  forget_old_result();
  return claim(total);
}

void register_cache::write_steps(const std::vector<flat_step>& steps) {
  const std::vector<next_reads> reads = find_next_reads(steps);
  std::set<std::int32_t> labels;
  for (const flat_step& step : steps) {
    if (step.code == op::jump || step.code == op::leave_unless) labels.insert(step.offset);
  }
  lines_ = {};
  auto next_label = labels.begin();
  for (at_ = 0;; ++at_) {
    if (next_label != labels.end() && *next_label == static_cast<std::int32_t>(at_)) {
      evict_all();
      place_label(*next_label++);
    }
    if (at_ == steps.size()) break;
    step_ = &steps[at_];
    reads_ = &reads[at_];
    for (int k = operand_count(*step_); k-- > 0;) {
      const int i = line_of(step_->operands[k]);
      if (i >= 0) lines_[i] = {lines_[i].reg, (*reads_)[k], lines_[i].is_dirty, true};
    }
    written_ = -1;
    write_step(*step_);
    if (written_ >= 0 && step_->result >= first_kept_) {
      store(step_->result, written_);
      lines_[written_].is_dirty = false;
    }
    for (cache_line& each : lines()) {
      each.is_in_use = false;
      if (each.next_read == never) each = {};
    }
  }
}

}  // namespace stan_math_like::detail
