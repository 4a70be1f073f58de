#include "stan_math_like/plan/plan.hpp"

#include <cmath>
#include <limits>

namespace stan_math_like::detail {

std::vector<int> rooted_graph::roots() const {
  std::vector<int> all{value, failures};
  for (const std::vector<int>* list : {&outputs, &leaves, &partials}) all.insert(all.end(), list->begin(), list->end());
  return all;
}

rooted_graph rooted_graph::rewritten(bool keep_markers,
                                     const std::function<int(int, graph&, graph_copier&)>& replace) const {
  rooted_graph result{{}, value, failures, outputs, leaves, partials, notes, longest_summary};
  graph_copier copy(code, result.code, keep_markers,
                    [&](int node) { return replace ? replace(node, result.code, copy) : -1; });
  result.value = copy(value);
  result.failures = copy(failures);
  for (std::vector<int>* list : {&result.outputs, &result.leaves, &result.partials}) {
    for (int& node : *list) node = copy(node);
  }
  return result;
}

double identity_of(op sink) {
  if (sink == op::largest) return -std::numeric_limits<double>::infinity();
  return sink == op::product ? 1 : 0;
}

void combine_chunks(const graph& code, const std::vector<total>& totals, double* partials, std::size_t chunks,
                    std::size_t stride) {
  for (std::size_t chunk = 1; chunk < chunks; ++chunk) {
    for (const total& part : totals) {
      if (part.shares_place) continue;
      double* __restrict const into = partials + part.offset;
      const double* __restrict const from = into + chunk * stride;
      const op how = code[part.sink].code;
      if (how == op::largest) {
        if (*from > *into || std::isnan(*from)) *into = *from;
      } else if (how == op::product) {
        *into *= *from;
      } else {
        for (std::size_t i = 0; i < part.width; ++i) into[i] += from[i];
      }
    }
  }
}

}  // namespace stan_math_like::detail
