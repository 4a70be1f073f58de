#include "stan_math_like/host/host_stage.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "stan_math_like/host/indexed_steps.hpp"
#include "stan_math_like/host/parallel.hpp"
#include "stan_math_like/platform/pool.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t scratch_budget = std::size_t{48} << 10;  // Bytes: what a step works on stays in L1.
constexpr std::size_t matrix_budget = std::size_t{64} << 10;   // Bytes: a tile of X and the next one stay in L2.
constexpr std::size_t least_rows_fetched = 16384;              // Shorter arrays stay in the cache.

int widest_lanes() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
    return 8;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 4;
#endif
  return 2;
}

struct slot_assignment {
  std::map<std::uint32_t, std::uint32_t> slot_of;  // For each register that the code writes.
  std::size_t count = 0;
};

/// The last step that needs each register. What a loop reads from before it must last until it has gone round.
std::map<std::uint32_t, std::size_t> last_uses(const std::vector<flat_step>& steps) {
  std::map<std::uint32_t, std::size_t> first;
  std::map<std::uint32_t, std::size_t> last;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const flat_step& step = steps[at];
    for (const std::uint32_t reg : std::span(step.operands, operand_count(step))) last[reg] = at;
    if (has_result(step.code)) {
      first.emplace(step.result, at);
      last[step.result] = at;
    }
    if (step.code != op::jump) continue;
    const auto top = static_cast<std::size_t>(step.offset);
    for (const auto& [reg, born] : first) {
      if (born < top && last[reg] >= top) last[reg] = at;
    }
  }
  return last;
}

slot_assignment assign_slots(const std::vector<flat_step>& steps) {
  std::multimap<std::size_t, std::uint32_t> dying;
  for (const auto& [reg, at] : last_uses(steps)) dying.emplace(at, reg);
  slot_assignment slots;
  std::vector<std::uint32_t> idle;
  const auto retire = [&](std::size_t at, auto chosen) {
    for (auto [entry, end] = dying.equal_range(at); entry != end; ++entry) {
      if (chosen(entry->second) && slots.slot_of.contains(entry->second)) idle.push_back(slots.slot_of[entry->second]);
    }
  };
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const bool defines = has_result(steps[at].code) && !slots.slot_of.contains(steps[at].result);
    retire(at, [](std::uint32_t) { return true; });  // Each step may work in place.
    if (!defines) continue;
    if (idle.empty()) idle.push_back(static_cast<std::uint32_t>(slots.count++));
    slots.slot_of[steps[at].result] = idle.back();
    idle.pop_back();
    retire(at, [&](std::uint32_t reg) { return reg == steps[at].result; });
  }
  return slots;
}

/// Has `add(at, result)` write each step, with others around it, and mends the jumps.
std::vector<flat_step> with_more_steps(const std::vector<flat_step>& steps, auto add) {
  std::vector<flat_step> result;
  std::vector<std::int32_t> moved_to;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    moved_to.push_back(static_cast<std::int32_t>(result.size()));
    add(at, result);
  }
  moved_to.push_back(static_cast<std::int32_t>(result.size()));
  for (flat_step& step : result) {
    if (step.code == op::jump || step.code == op::leave_unless) step.offset = moved_to[step.offset];
  }
  return result;
}

constexpr std::uint32_t spare_register = ~std::uint32_t{0};

/// `dot_transposed` pads its weights in place, so a uniform weight is first copied to a slot.
std::vector<flat_step> with_weights_in_slots(const graph& code, const std::vector<flat_step>& steps) {
  return with_more_steps(steps, [&](std::size_t at, std::vector<flat_step>& result) {
    flat_step step = steps[at];
    if (step.code == op::dot_transposed && code[code[step.source].operands[0]].length == 0) {
      result.push_back({.result = spare_register, .operands = {std::exchange(step.operands[0], spare_register)}});
    }
    result.push_back(step);
  });
}

/// Each formula runs as soon as its argument is there. Its first step has the formula as its `step`.
std::vector<flat_step> with_formulas(const std::vector<flat_step>& steps, const std::vector<formula_use>& uses) {
  std::uint32_t spare = spare_register;
  std::size_t seen = 0;
  return with_more_steps(steps, [&](std::size_t at, std::vector<flat_step>& result) {
    result.push_back(steps[at]);
    if (at + 1 < steps.size() && steps[at + 1].code == op::gather && steps[at].code == op::gather) return;  // In a run.
    for (; seen < result.size(); ++seen) {
      for (const formula_use& use : uses) {
        const auto x = static_cast<std::uint32_t>(use.argument);
        if (!has_result(result[seen].code) || result[seen].result != x) continue;
        for (const int part : {0, 1}) {
          result.push_back({.result = use.results[part] < 0 ? --spare : use.results[part],
                            .operands = {x},
                            .step = part == 0 ? static_cast<std::int32_t>(use.which) : 0});
        }
      }
    }
  });
}

/// Takes the positions out of the operands of indexed steps.
std::vector<flat_step> flattened(const indexed_sweep& sweep, flattener& flat) {
  std::vector<flat_step> steps = flat.flatten(sweep.nodes);
  for (flat_step& step : steps) {
    if (step.code != op::gather && step.code != op::scatter) continue;
    const auto found = sweep.steps.find(step.source);
    if (found == sweep.steps.end()) continue;
    const auto register_of = [&](int node) { return node < 0 ? flat.one() : static_cast<std::uint32_t>(node); };
    step.offset = found->second.offset;
    step.operands[0] = register_of(found->second.value);
    step.operands[1] = register_of(found->second.factor);
  }
  return steps;
}

/// The `run` of each step that starts a polynomial or a count, and 1 for the others. Puts a polynomial's variable
/// second.
std::vector<std::uint8_t> find_chains(std::vector<flat_step>& steps, const slot_assignment& slots, std::uint32_t one) {
  const std::map<std::uint32_t, std::size_t> last = last_uses(steps);
  const auto varies = [&](std::uint32_t reg) { return slots.slot_of.contains(reg); };
  const auto is_horner = [&](const flat_step& step) {
    return step.code == op::multiply_add && !varies(step.operands[2]);
  };
  std::vector<std::uint8_t> runs(steps.size(), 1);
  for (std::size_t first = 0; first < steps.size(); first += runs[first]) {
    flat_step& lead = steps[first];
    for (std::size_t at = first + 1; at < steps.size() && runs[first] < 255; ++at, ++runs[first]) {
      const flat_step& before = steps[at - 1];
      flat_step& next = steps[at];
      if (!has_result(before.code) || last.at(before.result) != at) break;
      const bool is_test = before.code == op::less_equal || before.code == op::equal || before.code == op::both;
      if (is_test && next.code == op::sum && next.operands[1] == one) continue;
      if (!is_horner(before) || !is_horner(next)) break;
      if (next.operands[1] == before.result) std::swap(next.operands[0], next.operands[1]);
      if (at == first + 1 && lead.operands[0] == next.operands[1]) std::swap(lead.operands[0], lead.operands[1]);
      if (next.operands[1] != lead.operands[1] || !varies(lead.operands[1])) break;
    }
  }
  return runs;
}

std::size_t choose_tile_rows(const std::vector<flat_step>& steps, std::size_t slots, std::size_t length,
                             std::size_t per_double) {
  std::size_t widest = 1;
  for (const flat_step& step : steps) widest = std::max<std::size_t>(widest, step.width);
  std::size_t rows = most_tile_rows;
  while (rows > 64 &&
         (rows * slots * sizeof(double) > scratch_budget || rows * widest * sizeof(double) > matrix_budget))
    rows /= 2;
  return std::min(rows * per_double, (length + block_rows - 1) / block_rows * block_rows);
}

}  // namespace

int& host_lanes() {
  static int lanes = widest_lanes();
  return lanes;
}

host_stage::host_stage(const plan& whole, const stage& sweep, flattener& flat) : whole_(whole), sweep_(sweep) {
  const formula_sweep formulas = find_formulas(whole.code, sweep);
  const indexed_sweep indexed = find_indexed_steps(whole, formulas);
  std::vector<flat_step> steps =
      with_weights_in_slots(whole.code, with_formulas(flattened(indexed, flat), formulas.uses));
  const slot_assignment slots = assign_slots(steps);
  const std::vector<std::uint8_t> chains = find_chains(steps, slots, flat.one());
  const std::size_t per_double = sweep.precision == row_precision::singles ? 2 : 1;
  tile_rows_ = choose_tile_rows(steps, slots.count, sweep.length, per_double);
  // Not a power of two, which would crowd the cache's sets.
  const std::size_t slot_size = tile_rows_ / per_double + group_rows;
  scratch_size_ = slots.count * slot_size;

  std::map<std::uint32_t, std::uint32_t> uniform_places;
  const auto place_of = [&](std::uint32_t reg) {
    if (slots.slot_of.contains(reg)) return static_cast<std::uint32_t>(slots.slot_of.at(reg) * slot_size);
    const auto [entry, is_new] = uniform_places.emplace(reg, scratch_size_);
    if (is_new) {
      uniforms_.push_back({reg, entry->second, flat.is_constant(reg), flat.registers()[reg]});
      scratch_size_ += group_rows;
    }
    return entry->second;
  };
  std::map<int, std::uint32_t> total_places;
  for (const total& part : sweep.totals) {
    total_places[part.sink] = part.offset;
    if (const double start = identity_of(whole.code[part.sink].code); start != 0)
      identities_.emplace_back(part.offset, start);
  }

  for (const flat_step& plain : steps) {
    tile_step step{plain};
    step.run = chains[steps_.size()];
    if (plain.code == op::copy && plain.step != 0) {
      step.formula = static_cast<tile_formula>(plain.step);
      step.run = 2;
    }
    if ((plain.code == op::gather || plain.code == op::scatter) && indexed.steps.contains(plain.source)) {
      step.positions = indexed.steps.at(plain.source).positions;
      step.run = indexed.steps.at(plain.source).run;
    }
    for (int k = 0; k < operand_count(plain); ++k) {
      step.operands[k] = place_of(plain.operands[k]);
      step.varies[k] = slots.slot_of.contains(plain.operands[k]) ? -1 : 0;
    }
    if (has_result(plain.code)) step.result = place_of(plain.result);
    if (is_sink(plain.code)) step.result = total_places[plain.source];
    if (plain.code == op::store) step.blocked = whole.covered[plain.array];
    if (plain.code == op::load || plain.code == op::store) {
      if (const int shift = shift_of(whole.code[plain.source]); shift >= 0)
        step.shift = static_cast<std::int32_t>(place_of(shift));
    }
    if (plain.code == op::load && plain.step == 1 && !is_open(sweep.length) && sweep.length >= least_rows_fetched)
      streams_.push_back(static_cast<std::uint32_t>(steps_.size()));
    steps_.push_back(step);
  }
}

tile_job host_stage::start_chunk(const frame& state, chunking rows, std::size_t chunk, double* scratch,
                                 double* totals) const {
  // A stage that rounds its own results to floats needs the whole range of `exp` and `log`, and so gets doubles.
  const bool in_singles = sweep_.precision == row_precision::singles;
  for (const uniform& next : uniforms_) {
    const double value = next.constant ? next.value : state.scalars[next.reg];
    if (in_singles) {
      std::fill_n(reinterpret_cast<float*>(scratch + next.place), 2 * group_rows, static_cast<float>(value));
    } else {
      std::fill_n(scratch + next.place, group_rows, value);
    }
  }
  std::fill_n(totals, sweep_.totals_width, 0.0);
  for (const auto& [place, start] : identities_) totals[place] = start;

  const std::size_t first = chunk * rows.chunk_rows;
  const std::size_t end = std::min(first + rows.chunk_rows, rows.length);
  return {steps_.data(), steps_.size(), tile_rows_, first,           end,
          state.arrays,  scratch,       totals,     streams_.data(), streams_.data() + streams_.size(),
          in_singles};
}

void host_stage::run_chunk(const frame& state, chunking rows, std::size_t chunk, double* totals) const {
  const workspace scratch(scratch_size_);
  const tile_job job = start_chunk(state, rows, chunk, scratch.data(), totals);
  with_host_lanes([&](auto lanes) { run_tiles<lanes>(job); });
}

void host_stage::run(const frame& state, double* totals) const {
  const chunking rows = sweep_.rows_in(state);
  if (rows.length <= rows.chunk_rows) return run_chunk(state, rows, 0, totals);
  const std::size_t chunks = rows.chunks();
  const std::size_t stride = (sweep_.totals_width + 15) / 16 * 16;  // No two threads write one cache line.
  const workspace partials(chunks * stride);
  parallel_for(chunks, [&](std::size_t chunk) { run_chunk(state, rows, chunk, partials.data() + chunk * stride); });
  combine_chunks(whole_.code, sweep_.totals, partials.data(), chunks, stride);
  std::copy_n(partials.data(), sweep_.totals_width, totals);
}

}  // namespace stan_math_like::detail
