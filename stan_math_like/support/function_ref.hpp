// A reference to any callable, so that code which calls back into a model can be precompiled.
#pragma once

#include <utility>

namespace stan_math_like::detail {

template <typename Signature>
class function_ref;

/// Must not outlive the callable.
template <typename Result, typename... Parameters>
class function_ref<Result(Parameters...)> {
 public:
  template <typename Callable>
  function_ref(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Parameters... x) -> Result {
          return (*static_cast<const Callable*>(erased))(std::forward<Parameters>(x)...);
        }) {}

  Result operator()(Parameters... x) const { return call_(callable_, std::forward<Parameters>(x)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Parameters...);
};

}  // namespace stan_math_like::detail
