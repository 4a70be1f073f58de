#include "stan_math_like/opencl/finish_pieces.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/opencl/kernel_writer.hpp"

namespace stan_math_like::detail {
namespace {

/// Appends the rows to `order`, sorted by position, and returns where each position's rows start, and the last one's
/// end.
std::vector<std::int32_t> sort_rows(const buffer& positions, std::size_t length, std::size_t bins,
                                    std::vector<std::int32_t>& order) {
  if (order.size() + length > std::numeric_limits<std::int32_t>::max())
    throw device_error("a kernel's scatters have more than 2^31 rows");
  std::vector<std::int32_t> starts(bins + 1);
  starts[0] = static_cast<std::int32_t>(order.size());
  order.resize(order.size() + length);
  with_elements(positions.type, positions.memory, [&](const auto* position) {
    const auto bin_of = [&](std::size_t row) { return static_cast<std::size_t>(static_cast<double>(position[row])); };
    for (std::size_t row = 0; row < length; ++row) ++starts[bin_of(row) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::int32_t> next = starts;
    for (std::size_t row = 0; row < length; ++row) order[next[bin_of(row)]++] = static_cast<std::int32_t>(row);
  });
  return starts;
}

}  // namespace

std::uint32_t place_of_total(const stage& sweep, int sink) {
  return std::find_if(sweep.totals.begin(), sweep.totals.end(), [&](const total& part) { return part.sink == sink; })
      ->offset;
}

bool has_only_sums(const plan& whole, const kernel_text& text) {
  return std::ranges::all_of(text.totals,
                             [&](const total& part) { return identity_of(whole.code[part.sink].code) == 0; });
}

finish_pieces cut_into_pieces(const plan& whole, const stage& sweep, const kernel_text& text, std::size_t groups) {
  finish_pieces work;
  for (const total& part : text.totals) {
    for (std::uint32_t k = 0; groups > 0 && k < part.width; ++k) {
      work.pieces.push_back({static_cast<std::int32_t>(part.offset + k), static_cast<std::int32_t>(groups),
                             static_cast<std::int32_t>(text.partial_width), 0});
      work.owners.push_back(place_of_total(sweep, part.sink) + k);
    }
  }
  std::map<std::pair<const buffer*, std::uint32_t>, std::vector<std::int32_t>> sorted;
  for (std::size_t column = 0; column < text.scatters.size(); ++column) {
    const total& part = text.scatters[column];
    const buffer* const positions = fixed_positions(whole.code, whole.code[part.sink]);
    std::vector<std::int32_t>& starts = sorted[{positions, part.width}];
    if (starts.empty()) starts = sort_rows(*positions, sweep.length, part.width, work.order);
    for (std::uint32_t bin = 0; bin < part.width; ++bin) {
      for (std::int32_t first = starts[bin], count = 0; first < starts[bin + 1]; first += count) {
        count = std::min(longest_piece, starts[bin + 1] - first);
        work.pieces.push_back({first, count, 0, static_cast<std::int32_t>(column)});
        work.owners.push_back(part.offset + bin);
      }
    }
  }
  return work;
}

}  // namespace stan_math_like::detail
