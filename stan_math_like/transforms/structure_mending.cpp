// Moves a vector or matrix that rounding has put on the edge of its type, or over it, back inside by the least step.
// Sums and lengths need no mending, since the inverse transforms ignore their errors.
#include <limits>

#include "stan_math_like/model/rounding.hpp"
#include "stan_math_like/transforms/structures.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// Rounding keeps the order, so a descent is left to be refused.
void part_ties(int size, bool positive, entry_reader value, entry_writer out) {
  if (positive && size > 0 && value[0].val() == 0) out.set(0, least_step_from(0));
  for (int i = 1; i < size; ++i) {
    const double before = out[i - 1].val();
    if (value[i].val() >= value[i - 1].val() && value[i].val() <= before) out.set(i, before + least_step_from(before));
  }
}

void lift_zeros(std::size_t size, entry_writer out) {
  for (std::size_t i = 0; i < size; ++i) {
    if (out[i].val() == 0) out.set(i, least_step_from(0));
  }
}

/// Shrinks the correlations, by no more than rounding can have moved an eigenvalue of theirs.
void make_positive_definite(int size, entry_reader value, entry_writer out) {
  constexpr double least_share = 16 * std::numeric_limits<double>::epsilon();
  for (double share = 0; share <= 4 * rounding_tolerance(size); share = share == 0 ? least_share : 4 * share) {
    const tensor shrunk = generate({base::matrix, {size, size}}, [&](std::size_t i) {
      return i % (size + 1) == 0 ? value[i].val() : value[i].val() / (1 + share);
    });
    if (!is_positive_definite(size, shrunk)) continue;
    for (std::size_t i = 0; i < shrunk.length(); ++i) out.set(i, shrunk.values()[i]);
    return;
  }
}

}  // namespace

void mend_structure(constraint rule, const shape& type, entry_reader value, entry_writer out) {
  for (std::size_t i = 0; i < type.size(); ++i) out.set(i, value[i]);
  switch (rule) {
    case constraint::ordered: return part_ties(type.rows(), false, value, out);
    case constraint::positive_ordered: return part_ties(type.rows(), true, value, out);
    case constraint::simplex:
    case constraint::row_stochastic:
    case constraint::column_stochastic: return lift_zeros(type.size(), out);
    case constraint::corr_matrix:
    case constraint::cov_matrix: return make_positive_definite(type.rows(), value, out);
    default: return;
  }
}

}  // namespace stan_math_like::detail::lang
