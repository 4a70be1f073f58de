#include "stan_math_like/plan/size_pattern.hpp"

#include <map>
#include <numeric>
#include <tuple>

namespace stan_math_like::detail {

void size_pattern::include(std::span<const std::uint64_t> sizes) {
  for (std::size_t k = entries_.size(); k < sizes.size(); ++k)
    entries_.push_back({never_changed, static_cast<std::int32_t>(sizes[k])});

  // Those stay together that were together, and whose new values are in the same ratio to their factors.
  std::map<std::tuple<int, std::int32_t, std::int32_t>, int> groups;
  std::vector<std::int32_t> divisors;
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    auto& [which, factor] = entries_[k];
    const auto size = static_cast<std::int32_t>(sizes[k]);
    if (which == never_changed && size == factor) continue;
    const std::int32_t unit = std::gcd(factor, size) * ((factor != 0 ? factor : size) < 0 ? -1 : 1);
    which = groups.emplace(std::tuple{which, factor / unit, size / unit}, groups.size()).first->second;
    if (factor == 0) factor = size;
    divisors.resize(groups.size());
    divisors[which] = std::gcd(divisors[which], factor);
  }
  for (auto& [which, factor] : entries_) {
    if (which != never_changed) factor /= divisors[which];
  }
}

bool size_pattern::fits(std::span<const std::uint64_t> sizes, run_sizes& run) const {
  run.clear();
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    const auto [which, factor] = entries_[k];
    const auto size = static_cast<std::int32_t>(sizes[k]);
    if (which == static_cast<int>(run.size())) run.push_back(factor == 1 ? size : size / factor);
    if (size != std::int64_t{factor} * (which == never_changed ? 1 : run[which])) return false;
  }
  return true;
}

amount size_pattern::operator[](std::size_t place) const {
  const auto [which, factor] = entries_[place];
  return which == never_changed ? amount(factor) : amount::open(which, factor);
}

}  // namespace stan_math_like::detail
