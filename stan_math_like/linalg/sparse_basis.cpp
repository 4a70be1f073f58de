#include "stan_math_like/linalg/sparse_basis.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// The terms of the coordinate at one place in the order.
struct basis_terms {
  [[gnu::always_inline]] basis_terms(const sparse_basis& basis, std::size_t place)
      : sources(basis.sources.data()),
        weights(basis.weights.data()),
        first(place == 0 ? 0 : basis.ends[place - 1]),
        end(basis.ends[place]) {}

  /// In two chains of additions, since one would wait for itself.
  [[gnu::always_inline]] double total(const double* x) const {
    double even = 0, odd = 0;
    std::size_t k = first;
    for (; k + 1 < end; k += 2) {
      even += weights[k] * x[sources[k]];
      odd += weights[k + 1] * x[sources[k + 1]];
    }
    return k < end ? even + weights[k] * x[sources[k]] + odd : even + odd;
  }
  [[gnu::always_inline]] void spread(double factor, double* x) const {
#pragma GCC unroll 2
    for (std::size_t k = first; k < end; ++k) x[sources[k]] += factor * weights[k];
  }

  const std::uint32_t* sources;
  const double* weights;
  std::size_t first, end;
};

}  // namespace

void sparse_basis::add_term(std::uint32_t coordinate, std::uint32_t source, double weight) {
  if (empty() || order.back() != coordinate) {
    order.push_back(coordinate);
    ends.emplace_back();
  }
  sources.push_back(source);
  weights.push_back(weight);
  ends.back() = static_cast<std::uint32_t>(sources.size());
}

void sparse_basis::check(std::size_t dimension) const {
  if (ends.size() != order.size() || weights.size() != sources.size() || !std::ranges::is_sorted(ends) ||
      (empty() ? 0 : ends.back()) != sources.size()) {
    throw std::invalid_argument("basis_ends must ascend to the count of basis_weights, with one for each coordinate");
  }
  std::vector<bool> has_come(dimension);
  for (std::size_t place = 0; place < order.size(); ++place) {
    if (order[place] >= dimension || has_come[order[place]])
      throw std::invalid_argument(concat("basis_order[", place + 1, "] is no coordinate, or is there twice"));
    has_come[order[place]] = true;
    const basis_terms terms(*this, place);
    for (std::size_t k = terms.first; k < terms.end; ++k) {
      if (sources[k] >= dimension || has_come[sources[k]])
        throw std::invalid_argument(
            concat("basis_sources[", k + 1, "] is no coordinate that comes later in the order"));
      if (!std::isfinite(weights[k])) throw std::invalid_argument(concat("basis_weights[", k + 1, "] is not finite"));
    }
  }
}

void sparse_basis::to_plain(std::span<double> position) const {
  for (std::size_t k = order.size(); k-- > 0;) position[order[k]] -= basis_terms(*this, k).total(position.data());
}

void sparse_basis::to_basis(std::span<double> position) const {
  for (std::size_t k = 0; k < order.size(); ++k) position[order[k]] += basis_terms(*this, k).total(position.data());
}

void sparse_basis::gradient_to_basis(std::span<double> gradient) const {
  for (std::size_t k = 0; k < order.size(); ++k) basis_terms(*this, k).spread(-gradient[order[k]], gradient.data());
}

void sparse_basis::gradient_to_plain(std::span<double> gradient) const {
  for (std::size_t k = order.size(); k-- > 0;) basis_terms(*this, k).spread(gradient[order[k]], gradient.data());
}

}  // namespace stan_math_like::detail
