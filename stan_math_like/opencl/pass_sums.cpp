#include "stan_math_like/opencl/pass_sums.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::int32_t terms_in_a_piece = 32;
/// A bin of up to this many terms is not worth a further pass.
constexpr std::int32_t longest_whole_bin = 64;

constexpr const char* combining_text = R"(const int piece = i / width;
__global const double* const column = from + i % width;
double total = column[(long)piece * stride];
#pragma unroll 8
for (int row = piece + pieces; row < rows; row += pieces) {
  const double next = column[(long)row * stride];
  total = )";

}  // namespace

void combine_rows(pass_list& list, const device_span& first_row, std::size_t rows, std::size_t stride, op how,
                  const device_span& into) {
  const std::size_t width = into.count;
  const bool is_last = rows <= terms_in_a_piece || !list.shape().of_sweeps.gpu;
  const std::size_t pieces = is_last ? 1 : static_cast<std::size_t>(std::sqrt(rows));
  const device_span to = is_last ? into : device_span::zeros(pieces * width);
  const char* const combined = how == op::largest   ? "LARGER(total, next)"
                               : how == op::product ? "total * next"
                                                    : "total + next";
  list.add({pieces * width,
            concat(combining_text, combined, ";\n}\nto[i] = total;"),
            {{"from", first_row.part(0, (rows - 1) * stride + width), device_pass::reads},
             {"to", to, device_pass::writes_own}},
            {{"width", width}, {"stride", stride}, {"rows", rows}, {"pieces", pieces}}});
  if (!is_last) combine_rows(list, to, pieces, width, how, into);
}

void add_with_sums(pass_list& list, device_pass terms, const device_span& into) {
  const std::size_t groups = list.shape().groups;
  const device_span first_row = terms.partial_sums = device_span::zeros(groups * into.count).part(0, into.count);
  list.add(std::move(terms));
  combine_rows(list, first_row, groups, into.count, op::sum, into);
}

bin_sums::bin_sums(std::span<const std::int32_t> bin_of, std::size_t bins, std::span<const std::int32_t> sources,
                   std::span<const double> weights) {
  std::vector<std::int32_t> starts(bins + 1), order(bin_of.size());
  std::vector<double> sorted_weights(weights.size());
  for (const std::int32_t bin : bin_of) ++starts[bin + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::int32_t> next = starts;
  for (std::size_t k = 0; k < bin_of.size(); ++k) {
    const std::int32_t place = next[bin_of[k]]++;
    order[place] = sources.empty() ? static_cast<std::int32_t>(k) : sources[k];
    if (!weights.empty()) sorted_weights[place] = weights[k];
  }
  order_ = device_span::holding(order);
  if (!weights.empty()) weights_ = device_span::holding(sorted_weights);

  const auto is_long = [](std::int32_t start, std::int32_t end) { return end - start > longest_whole_bin; };
  while (std::ranges::adjacent_find(starts, is_long) != starts.end()) {
    std::vector<std::int32_t> pieces;
    for (std::size_t bin = 0; bin < bins; ++bin) {
      const std::int32_t start = std::exchange(starts[bin], static_cast<std::int32_t>(pieces.size()));
      for (std::int32_t first = start; first < starts[bin + 1]; first += terms_in_a_piece) pieces.push_back(first);
    }
    pieces.push_back(std::exchange(starts[bins], static_cast<std::int32_t>(pieces.size())));
    starts_.push_back(device_span::holding(pieces));
  }
  starts_.push_back(device_span::holding(starts));
}

device_pass bin_sums::last_pass(pass_list& list, device_span array) const {
  for (std::size_t level = 0;; ++level) {
    const char* const term = level > 0 ? "from[k]" : weights_.array ? "weights[k] * from[order[k]]" : "from[order[k]]";
    device_pass sums{starts_[level].count - 1,
                     concat("double total = 0.0;\n#pragma unroll 4\n"
                            "for (int k = starts[i], after = starts[i + 1]; k < after; ++k) total += ",
                            term, ";\n"),
                     {{"from", array, device_pass::reads}, {"starts", starts_[level], device_pass::reads}}};
    if (level == 0) sums.operands.push_back({"order", order_, device_pass::reads});
    if (level == 0 && weights_.array) sums.operands.push_back({"weights", weights_, device_pass::reads});
    if (level + 1 == starts_.size()) return sums;
    array = device_span::zeros(sums.count);
    sums.text += "to[i] = total;";
    sums.operands.push_back({"to", array, device_pass::writes_own});
    list.add(std::move(sums));
  }
}

}  // namespace stan_math_like::detail
