#include "stan_math_like/data/complex_data.hpp"

#include "stan_math_like/support/complex_names.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

void split_if_complex(data_source& data, std::string_view name, std::span<const std::size_t> dims) {
  if (complex_part_in(name) != 0) return;
  const std::string_view whole = without_complex_part(name);
  std::vector<std::size_t> with_parts(dims.begin(), dims.end());
  with_parts.push_back(2);
  const std::vector<double> pairs = data.take(whole, with_parts, false);
  if (pairs.empty()) return;
  for (const int part : {0, 1}) {
    std::vector<double> values(pairs.size() / 2);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = pairs[2 * i + part];
    data.set(concat(whole, complex_suffixes[part]), {dims.begin(), dims.end()}, std::move(values));
  }
}

}  // namespace stan_math_like::detail
