#include "stan_math_like/record/dependence.hpp"

#include <limits>
#include <numeric>

namespace stan_math_like::detail {

dependence_graph::dependence_graph(const recording& finished, std::uint32_t first_cell, std::uint32_t count)
    : values(finished.cell_count()), adjoints(finished.cell_count()), inputs_(count), parts_(count + std::size_t{1}) {
  std::iota(values.begin() + first_cell, values.begin() + first_cell + count, dependence{1});
  const scalar_graph& scalars = finished.scalars;
  std::vector<dependence> of(scalars.size());
  for (scalar_id node = 0; node < scalars.size(); ++node) {
    const auto [code, a, b, c] = scalars[node];
    switch (code) {
      case op::load: of[node] = values[a]; break;
      case op::gather: of[node] = adjoints[a]; break;
      case op::store: values[b] = of[a]; break;
      case op::scatter: add_to(adjoints[b], of[a]); break;
      case op::select: of[node] = joined(of[b], of[c]); break;
      case op::require: break;
      case op::dense:
        if (finished.steps[a]) finished.steps[a]->add_dependences(*this, b != 0);
        break;
      default: scalars.for_each_operand(node, [&](scalar_id operand) { add_to(of[node], of[operand]); });
    }
  }
}

dependence dependence_graph::joined(dependence a, dependence b) {
  if (a == 0 || b == 0 || a == b) return a == 0 ? b : a;
  if (parts_.size() == std::numeric_limits<dependence>::max()) throw cannot_record{"its Hessian has too many terms"};
  parts_.push_back({a, b});
  return static_cast<dependence>(parts_.size() - 1);
}

dependence dependence_graph::joined(std::span<const dependence> all) {
  dependence total = 0;
  for (const dependence next : all) add_to(total, next);
  return total;
}

std::vector<std::uint32_t> dependence_graph::inputs_of(dependence set) {
  last_search_.resize(parts_.size());
  last_search_[0] = ++searches_;
  std::vector<std::uint32_t> found;
  for (std::vector<dependence> open{set}; !open.empty();) {
    const dependence next = open.back();
    open.pop_back();
    if (std::exchange(last_search_[next], searches_) == searches_) continue;
    if (next <= inputs_) {
      found.push_back(next - 1);
    } else {
      open.insert(open.end(), parts_[next].begin(), parts_[next].end());
    }
  }
  return found;
}

}  // namespace stan_math_like::detail
