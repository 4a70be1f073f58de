#include "stan_math_like/runtime/shape_history.hpp"

#include <algorithm>

namespace stan_math_like::detail {
namespace {

constexpr std::size_t shapes_always_admitted = 4;
constexpr std::size_t most_coverings = 4;
/// A shape counts as covering at least this, since a short slice gains little from the passes.
constexpr std::size_t least_bytes_covered = std::size_t{32} << 10;
/// So many short shapes are admitted even where there is no data.
constexpr std::size_t free_shapes = 16;

}  // namespace

shape_history::shape_history(const signature& first) {
  for (const node* input : first.inputs()) data_bytes_ += input->data_id != 0 ? input->size() * sizeof(double) : 0;
}

bool shape_history::admit(const signature& shape) {
  pattern_.include(shape.sizes());
  const std::size_t allowance = free_shapes * least_bytes_covered + most_coverings * data_bytes_;
  if (shapes_ >= shapes_always_admitted && (bytes_covered_ >= allowance || bytes_held_ >= 4 * allowance)) return false;
  std::size_t elements = 0;
  for (const node* n : shape.operations()) {
    if (n->kind == node_kind::view) elements += std::min(n->size(), n->operands[0]->size());
  }
  ++shapes_;
  bytes_covered_ += std::max(least_bytes_covered, elements * sizeof(double));
  return true;
}

}  // namespace stan_math_like::detail
