// Reads the library's headers with the two macros that offer a row or a family to Stan defined so as to list it.
#include "tools/compiler/form/library_rows.hpp"

namespace stan_math_like::detail::compiler {
namespace {

template <typename T>
std::vector<T>& offered() {
  static std::vector<T> list;
  return list;
}

template <typename... Row>
bool offer_rows(std::string_view types) {
  (offered<offered_row>().push_back({Row::name, types}), ...);
  return true;
}

bool offer_family(const offered_family& family) {
  offered<offered_family>().push_back(family);
  return true;
}

}  // namespace

const std::vector<offered_row>& offered_rows() { return offered<offered_row>(); }
const std::vector<offered_family>& offered_families() { return offered<offered_family>(); }

}  // namespace stan_math_like::detail::compiler

#define STANFUSE_IN_STAN(types, first, ...) \
  const bool first##_is_offered = compiler::offer_rows<first __VA_OPT__(, ) __VA_ARGS__>(types)
#define STANFUSE_FAMILY_IN_STAN(name, types, has_cdfs, has_rng)  \
  const bool name##_is_offered = detail::compiler::offer_family( \
      {#name, types, has_cdfs, has_rng, detail::draws_by_counter<detail::name##_family>})

#include "stan_math_like/prob/distributions.hpp"
