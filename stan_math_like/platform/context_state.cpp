#include "stan_math_like/platform/context_state.hpp"

#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

context_state::context_state(evaluation_settings given, bool is_default)
    : settings(std::move(given)), is_the_default(is_default) {
  if (settings.threads < 0)
    throw std::invalid_argument(concat("evaluation_context: threads is ", settings.threads, ", but must be 0 or more"));
}

context_state& default_context() {
  // Threads may outlive `main`.
  static const auto* const only = new std::shared_ptr(std::make_shared<context_state>(evaluation_settings{}, true));
  return **only;
}

}  // namespace stan_math_like::detail
