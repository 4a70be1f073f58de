// One thread's recordings of a function with tangents, which give its exact second derivatives.
//
// Such a recording takes a point and a direction. Its gradient is the Hessian times the direction, and then the
// function's own gradient, which must agree with the ordinary one before the recording is used. There is no tape to
// fall back on, so a new path is recorded wherever none holds.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/record/replay.hpp"
#include "stan_math_like/replay/colouring.hpp"
#include "stan_math_like/replay/hessian_query.hpp"
#include "stan_math_like/rev/var.hpp"

namespace stan_math_like::detail {

class hessian_paths {
 public:
  /// As `replayer::differentiate_twice` takes them.
  struct function {
    function_ref<void(std::vector<var>& results)> traced;
    function_ref<double(std::span<double> gradient)> ordinary;
    const context_state& context;
  };

  /// All queries must be of one kind.
  bool answer(hessian_query& asked, const function& of);

 private:
  struct path {
    std::unique_ptr<replay> code;
    bool is_careful = false;
    std::size_t cost = 0;
    /// The limits on entries and products under which its pattern was sought, if it was.
    std::optional<std::pair<std::size_t, std::size_t>> limits;
    std::optional<colouring> colours;
  };

  std::shared_ptr<path> multiply(hessian_query& asked, std::span<double> product, const function& of, bool for_pattern);
  std::shared_ptr<path> record(hessian_query& asked, const function& of, bool is_careful, bool for_pattern);
  std::shared_ptr<path> traced_path(const hessian_query& asked, const function& of, bool is_careful, bool for_pattern);

  std::vector<std::shared_ptr<path>> paths_;  // The newest first.
  std::vector<double> inputs_;                // The point, and then the direction.
  std::set<const void*> lessons_;
  const char* refusal_ = nullptr;  // Of every point.
  std::size_t products_ = 0, recordings_ = 0;
};

}  // namespace stan_math_like::detail
