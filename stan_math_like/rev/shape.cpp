#include "stan_math_like/rev/shape.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::lang {
namespace {

std::string bracketed(std::span<const int> numbers) {
  std::string text;
  for (const int each : numbers) text += concat(text.empty() ? "[" : ", ", each);
  return text.empty() ? text : text + ']';
}

[[noreturn]] void refuse_sizes(std::span<const int> sizes, const char* reason) {
  throw std::invalid_argument(concat("a container cannot have the sizes ", bracketed(sizes), ": ", reason));
}

}  // namespace

shape::shape(base kind, std::span<const int> sizes) : kind(kind), rank(static_cast<std::uint8_t>(sizes.size())) {
  if (sizes.size() > most_dims) refuse_sizes(sizes, "at most 7 dimensions are supported");
  double elements = 1;
  for (int d = 0; d < rank; ++d) {
    if (sizes[d] < 0) refuse_sizes(sizes, "a size is negative");
    dims[d] = sizes[d];
    elements *= sizes[d];
  }
  if (elements > std::numeric_limits<int>::max() - 63) refuse_sizes(sizes, "it may hold at most 2^31 - 64 elements");
}

shape shape::without_leading(int n) const { return {kind, sizes().subspan(n)}; }

shape shape::with_leading(int n) const {
  std::array<int, most_dims + 1> longer{n};
  std::copy(dims.begin(), dims.end(), longer.begin() + 1);
  return {kind, std::span<const int>(longer.data(), rank + 1)};
}

shape shape::in_arrays_of(const shape& other) const {
  shape result = *this;
  for (int d = other.array_rank() - 1; d >= 0; --d) result = result.with_leading(other.dims[d]);
  return result;
}

std::string describe(const shape& type) {
  constexpr const char* names[] = {"int", "real", "vector", "row_vector", "matrix"};
  const std::string outer = bracketed(type.sizes().first(type.array_rank()));
  return concat(outer.empty() ? "" : "array" + outer + ' ', names[static_cast<int>(type.kind)],
                bracketed(type.sizes().subspan(type.array_rank())));
}

std::string describe_position(const shape& type, std::size_t position) {
  std::array<int, shape::most_dims> indices{};
  for (int d = 0; d < type.rank; ++d) indices[d] = static_cast<int>(position / type.stride(d) % type.dims[d]) + 1;
  return bracketed({indices.data(), type.rank});
}

}  // namespace stan_math_like::detail::lang
