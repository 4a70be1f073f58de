// Which coordinates have a prior whose location or scale depends on other coordinates, and how.
//
// The model tells each prior's location and scale at a point; moving the point shows what they depend on. The location
// and the scale's logarithm are taken as linear, which they are in most programs.
#pragma once

#include <cstddef>
#include <span>
#include <tuple>
#include <vector>

#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail {

struct linear_term {
  std::size_t coordinate;
  double slope;

  bool operator==(const linear_term&) const = default;
  bool operator<(const linear_term& other) const {
    return std::tie(coordinate, slope) < std::tie(other.coordinate, other.slope);
  }
};

inline double value_of_terms(double constant, std::span<const linear_term> terms, std::span<const double> x) {
  for (const linear_term& term : terms) constant += term.slope * x[term.coordinate];
  return constant;
}

inline void add_slopes(double adjoint, std::span<const linear_term> terms, std::span<double> gradient) {
  for (const linear_term& term : terms) gradient[term.coordinate] += adjoint * term.slope;
}

struct linear_form {
  double constant = 0;
  std::vector<linear_term> terms;

  bool operator==(const linear_form&) const = default;
  bool operator<(const linear_form& other) const {
    return std::tie(constant, terms) < std::tie(other.constant, other.terms);
  }
};

struct nested_coordinate {
  std::size_t coordinate;
  linear_form location;
  linear_form log_scale;
  /// Greater than that of each nested coordinate in its two forms.
  std::size_t level = 0;
};

/// By rising level. Coordinates whose priors depend on each other in a circle are left out, and so are all if the model
/// rejects `point`. It costs a run of the program for each variable, and a few dozen for an array that priors read.
std::vector<nested_coordinate> find_hierarchy(const model& target, std::span<const double> point);

/// The same with the forms that hold where the scales are small. That of a scale with an upper bound differs there.
std::vector<nested_coordinate> find_hierarchy_in_neck(const model& target, std::span<const double> point);

}  // namespace stan_math_like::detail
