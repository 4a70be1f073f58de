#include "stan_math_like/schedule/context.hpp"

#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/schedule/reports.hpp"
#include "stan_math_like/schedule/section.hpp"
#include "stan_math_like/schedule/section_record.hpp"

namespace stan_math_like {

/// The state may outlast it, since a section on some thread's tape still runs its reverse pass there.
struct evaluation_context::owner {
  explicit owner(evaluation_settings settings) : state(std::make_shared<detail::context_state>(std::move(settings))) {}
  ~owner() {
    detail::write_requested_reports(*state);
    state->has_ended = true;
    detail::drop_ended_records();
  }

  std::shared_ptr<detail::context_state> state;
};

evaluation_context::evaluation_context(evaluation_settings settings)
    : owner_(std::make_shared<owner>(std::move(settings))) {}

const evaluation_settings& evaluation_context::settings() const { return owner_->state->settings; }

context_scope::context_scope(const evaluation_context& context)
    : context_(context), entered_(*context.owner_->state), depth_(detail::this_thread.open_sections) {}

context_scope::~context_scope() { detail::close_down_to(depth_); }

}  // namespace stan_math_like
