// Splits a graph into stages.
//
// A stage runs every sink of one length that is ready, and computes all that they need: what two stages both need is
// computed twice, not stored. A sink is not ready while it needs a finished sum or array, as `x - mean(x)` needs the
// mean. Short sweeps go first, so that the long one waits until it can take value, checks and gradient together.
//
// Start at `split_into_stages`.
#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t chunk_granule = 256;  // A multiple of every tile, block and vector.
constexpr std::size_t least_chunk_cost = std::size_t{1} << 16;

std::pair<std::int64_t, std::int64_t> span_of(const instruction& store) {
  const std::int64_t last = store.offset + std::int64_t{store.step} * (store.extent - 1);
  return std::minmax<std::int64_t>({store.offset, last});
}

bool has_fixed_span(const instruction& store) { return !is_open(store.extent) && shift_of(store) < 0; }

bool may_overlap(const instruction& a, const instruction& b) {
  if (!has_fixed_span(a) || !has_fixed_span(b)) return true;
  if (span_of(a).second < span_of(b).first || span_of(b).second < span_of(a).first) return false;
  return a.step != b.step || (a.offset - b.offset) % a.step == 0;
}

bool is_covered(const graph& code, const instruction& array) {
  std::size_t written = 0;
  for (auto part = array.operands.begin(); part != array.operands.end(); ++part) {
    const instruction& write = code[*part];
    if (write.code != op::store || write.extent == 0) return false;
    if (std::any_of(array.operands.begin(), part, [&](int other) { return may_overlap(write, code[other]); }))
      return false;
    written += write.extent;
  }
  return written == array.extent;
}

/// The ready sinks of the shortest sweep, less any store that could race with another.
std::vector<int> next_sinks(const plan& whole, const std::vector<int>& ready) {
  const graph& code = whole.code;
  const int shortest =
      *std::min_element(ready.begin(), ready.end(), [&](int a, int b) { return code[a].extent < code[b].extent; });
  std::vector<int> sinks;
  for (const int sink : ready) {
    const auto races = [&](int other) {
      return code[sink].code == op::store && code[other].code == op::store &&
             whole.targets[sink] == whole.targets[other] && may_overlap(code[sink], code[other]);
    };
    if (code[sink].extent == code[shortest].extent && std::none_of(sinks.begin(), sinks.end(), races))
      sinks.push_back(sink);
  }
  return sinks;
}

stage make_stage(const plan& whole, const std::vector<int>& sinks) {
  const graph& code = whole.code;
  stage sweep{.length = code[sinks[0]].extent};
  std::set<int> varying(sinks.begin(), sinks.end());
  std::set<int> uniforms;
  std::set<int> reads;
  for (std::vector<int> open = sinks; !open.empty();) {
    const instruction& user = code[open.back()];
    open.pop_back();
    sweep.cost_per_row += cost_of(user);
    for (const int operand : user.operands) {
      if (code[operand].length == 0) {
        (is_array(code[operand].code) ? reads : uniforms).insert(operand);
      } else if (varying.insert(operand).second) {
        open.push_back(operand);
      }
    }
  }

  std::set<int> stores;
  for (const int sink : sinks) {
    if (code[sink].code == op::store) {
      stores.insert(whole.targets[sink]);
      continue;
    }
    const std::uint32_t width = code[sink].code == op::scatter          ? code[whole.targets[sink]].extent
                                : code[sink].code == op::dot_transposed ? code[sink].width
                                                                        : 1;
    if (is_open(width)) throw cannot_generalise{};
    const auto same_bins = std::ranges::find_if(sweep.totals, [&](const total& other) {
      return code[sink].code == op::scatter && code[other.sink].code == op::scatter &&
             whole.targets[other.sink] == whole.targets[sink];
    });
    if (same_bins != sweep.totals.end()) {
      sweep.totals.push_back({sink, same_bins->offset, width, true});
      continue;
    }
    sweep.totals.push_back({sink, sweep.totals_width, width});
    sweep.totals_width += width;
  }
  sweep.nodes.assign(varying.begin(), varying.end());
  sweep.uniforms.assign(uniforms.begin(), uniforms.end());
  sweep.reads.assign(reads.begin(), reads.end());
  sweep.stores.assign(stores.begin(), stores.end());
  if (!is_open(sweep.length)) sweep.chunk_rows = sweep.rows_per_chunk(sweep.length);
  return sweep;
}

}  // namespace

std::uint32_t stage::rows_per_chunk(std::size_t rows) const {
  std::size_t share = rows;
  if (rows * cost_per_row > least_chunk_cost) {
    // Each chunk has its own totals, which must cost little beside its rows.
    const std::size_t least = std::max({rows / chunking::most_chunks, least_chunk_cost / cost_per_row, chunk_granule,
                                        64 * std::size_t{totals_width} / std::min<std::size_t>(cost_per_row, 16)});
    // An even number of equal chunks, so that two threads finish together.
    const std::size_t chunks = std::max<std::size_t>(1, rows / least / 2 * 2);
    share = (rows + chunks - 1) / chunks;
  }
  return static_cast<std::uint32_t>((share + chunk_granule - 1) / chunk_granule * chunk_granule);
}

plan split_into_stages(rooted_graph program) {
  plan whole{std::move(program)};
  const graph& code = whole.code;
  const std::vector<bool> needed = code.reachable(whole.roots());
  whole.targets.assign(code.size(), -1);
  whole.covered.assign(code.size(), false);
  std::vector<int> waiting;
  for (int node = 0; node < code.size(); ++node) {
    if (!needed[node]) continue;
    waiting.push_back(node);
    if (code[node].code != op::assemble) continue;
    whole.covered[node] = is_covered(code, code[node]);
    for (const int write : code[node].operands) whole.targets[write] = node;
  }

  std::vector<bool> available(code.size());
  while (!waiting.empty()) {
    plan_step step;
    std::vector<int> ready;
    for (const int node : waiting) {
      const instruction& what = code[node];
      if (!std::all_of(what.operands.begin(), what.operands.end(), [&](int operand) { return available[operand]; }))
        continue;
      if (is_sink(what.code) && what.extent > 0) {
        ready.push_back(node);
        continue;
      }
      if (what.code == op::dense) {
        step.routines.push_back(node);
        continue;
      }
      available[node] = true;
      if (what.length == 0 && !is_array(what.code)) step.scalars.push_back(node);
    }
    for (const int routine : step.routines) available[routine] = true;
    if (!ready.empty() && step.routines.empty()) {
      const std::vector<int> sinks = next_sinks(whole, ready);
      step.sweep = make_stage(whole, sinks);
      for (const int sink : sinks) available[sink] = true;
    }
    std::erase_if(waiting, [&](int node) { return available[node]; });
    whole.steps.push_back(std::move(step));
  }
  return whole;
}

}  // namespace stan_math_like::detail
