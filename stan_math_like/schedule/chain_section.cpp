#include "stan_math_like/schedule/chain_section.hpp"

#include <algorithm>

namespace stan_math_like::detail {

chain_run_site::chain_run_site(device_notes* demanded)
    : section_(this_threads_record().section_named("(chain)")), site_{1, {side::device, default_device, demanded}} {
  if (demanded == nullptr) {
    choice_ = &section_.sizes.try_emplace(0, this_threads_record().schedule, section_.name, 0).first->second.choice;
    site_ = choice_->next();
  }
  section_.costs_at(site_.place);
  if (site_.place != host_place) section_.devices[site_.place] = site_.at.device;
  watch_.start();
}

void chain_run_site::end(std::size_t steps, bool has_used_device, std::optional<double> typical) {
  const std::size_t place = has_used_device ? site_.place : host_place;
  place_profile& costs = section_.costs_at(place);
  const double start_up_before = costs.start_up_seconds;
  const pass_times times = watch_.stop(section_, place, trace_event::kind::forward);
  watch_.count(times, false);
  costs.runs += steps;
  costs.reverse_runs += steps;
  costs.forward_seconds += times.all;
  costs.own_seconds += times.own;
  if (choice_ == nullptr) return;

  const auto count = static_cast<double>(steps);
  const double each = typical.value_or(times.all / count);
  const double rest = std::max(0.0, times.all - count * each) + costs.start_up_seconds - start_up_before;
  for (std::size_t k = 0; k < steps; ++k)
    choice_->record(site_, {{each}, k == 0 ? rest : 0, true, true, has_used_device});
}

}  // namespace stan_math_like::detail
