#include "stan_math_like/replay/hessian_paths.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "stan_math_like/record/dependence.hpp"
#include "stan_math_like/record/replay_cost.hpp"
#include "stan_math_like/replay/term_recording.hpp"
#include "stan_math_like/replay/tracing.hpp"
#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_hessian_paths = 8;
/// A recording costs about as much as this many products.
constexpr std::size_t free_recordings = 64, products_for_a_recording = 1000;

/// Its value is the function's, and its gradient that of the function's tangent, whose own value is then not computed.
std::vector<recorded_value> result_with_tangent(recording& run, std::size_t size,
                                                function_ref<void(std::vector<var>&)> traced) {
  for (tape_id i = 0; i < size; ++i) run.set_tangent(first_traced + i, {.id = first_traced + tape_id(size) + i});
  std::vector<var> results;
  traced(results);
  const recording::link slope{run.tangent_of(results[0].id()).id, scalar_graph::one};
  return {run.variable(run.node_of(to_recorded(results[0])), {&slope, 1})};
}

}  // namespace

bool hessian_paths::answer(hessian_query& asked, const function& of) {
  if (asked.terms != nullptr) return record_terms(asked, of.traced, of.ordinary);
  const std::size_t size = asked.point.size();
  inputs_.resize(2 * size);
  const auto direction = std::ranges::copy(asked.point, inputs_.begin()).out;
  if (asked.whole == nullptr) {
    std::ranges::copy(asked.direction, direction);
    return multiply(asked, asked.product, of, false) != nullptr;
  }
  std::fill(direction, inputs_.end(), 0.0);
  std::vector<double> unused(size);
  const std::shared_ptr<path> here = multiply(asked, unused, of, true);
  if (!here) return false;
  asked.is_too_dense = !here->colours;
  if (asked.is_too_dense) {
    asked.refusal = "its Hessian has too many entries";
    return false;
  }
  const auto times = [&](std::span<const double> vector, std::span<double> product) {
    std::ranges::copy(vector, direction);
    return multiply(asked, product, of, false) != nullptr;
  };
  return here->colours->recover(times, *asked.whole);
}

/// Plain paths exclude one another and are tried first, so a result does not depend on earlier calls.
std::shared_ptr<hessian_paths::path> hessian_paths::multiply(hessian_query& asked, std::span<double> product,
                                                             const function& of, bool for_pattern) {
  ++products_;
  bool had_nan = false;
  for (const bool is_careful : {false, true}) {
    const auto holds = [&](const std::shared_ptr<path>& next) {
      if (next->is_careful != is_careful) return false;
      if (for_pattern && next->limits != std::pair(asked.most_entries, asked.most_products)) return false;
      const replay::outcome outcome = next->code->run(inputs_, {&asked.value, 1}, product);
      had_nan = outcome == replay::outcome::has_nan;
      asked.cost = next->cost;
      return outcome != replay::outcome::does_not_hold;
    };
    const auto found = std::ranges::find_if(paths_, holds);
    std::shared_ptr<path> here = found != paths_.end() ? *found : nullptr;
    if (!here && (here = record(asked, of, is_careful, for_pattern)) && !holds(here)) here = nullptr;
    if (here && !had_nan) return here;
    if (here) asked.refusal = "a second derivative is not a number at this point";
  }
  return nullptr;
}

/// Null, with the reason in `asked`, if there is no recording that holds at the point.
std::shared_ptr<hessian_paths::path> hessian_paths::record(hessian_query& asked, const function& of, bool is_careful,
                                                           bool for_pattern) {
  const auto refuse = [&](const char* reason) {
    asked.refusal = reason;
    return nullptr;
  };
  if (refusal_ != nullptr) return refuse(refusal_);
  const std::size_t size = asked.point.size();
  std::vector<double> wanted(size), found(2 * size);
  const double wanted_value = of.ordinary(wanted);
  if (!std::isfinite(wanted_value) || !all_finite(wanted)) return refuse("the gradient is not finite at this point");
  if (asked.whole == nullptr && recordings_ > free_recordings + products_ / products_for_a_recording)
    return refuse("its decisions go another way at most points");
  ++recordings_;

  const scoped_value unseen(this_thread.runs_unseen, true);
  const scoped_value<recording*> outside(this_thread.recorder, nullptr);
  const checks_set_aside callers_checks;
  try {
    std::shared_ptr<path> made = traced_path(asked, of, is_careful, for_pattern);
    double value = 0;
    const replay::outcome outcome = made->code->run(inputs_, {&value, 1}, found);
    const bool agrees = agree({&value, 1}, {&wanted_value, 1}) && agree(std::span(found).subspan(size), wanted);
    if (outcome == replay::outcome::does_not_hold || (outcome == replay::outcome::done && !agrees))
      return refuse(refusal_ = "its replay does not agree with the tape");
    if (paths_.size() == most_hessian_paths) paths_.pop_back();
    return *paths_.insert(paths_.begin(), std::move(made));
  } catch (const cannot_record& refusal) {
    if (!refusal.is_about_the_point) refusal_ = refusal.reason;
    return refuse(refusal.reason);
  } catch (const std::exception&) {
    return refuse(refusal_ = "it throws an error that the tape does not");
  }
}

std::shared_ptr<hessian_paths::path> hessian_paths::traced_path(const hessian_query& asked, const function& of,
                                                                bool is_careful, bool for_pattern) {
  const auto size = static_cast<std::uint32_t>(asked.point.size());
  auto made = std::make_shared<path>();
  made->is_careful = is_careful;
  if (for_pattern) made->limits = {asked.most_entries, asked.most_products};
  recording_options options = options_in(of.context, lessons_);
  options.is_careful = is_careful;
  options.tangents = asked.kind;
  const auto body = [&](recording& run) { return result_with_tangent(run, size, of.traced); };
  made->code = trace_cheaper_form(options, [&](const recording_options& given, recording_test is_wanted) {
    return trace(inputs_, body, given, [&](const recording& finished) {
      if (!is_wanted(finished)) return false;
      made->cost = cost_of_replay(finished);
      if (!for_pattern) return true;
      dependence_graph sets(finished, size, size);
      made->colours = colouring::of(
          size, [&](std::uint32_t row) { return sets.inputs_of(sets.adjoints[row]); }, asked.most_entries,
          asked.most_products);
      return true;
    });
  });
  return made;
}

}  // namespace stan_math_like::detail
