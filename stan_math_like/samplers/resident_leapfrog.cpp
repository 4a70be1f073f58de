#include "stan_math_like/samplers/resident_leapfrog.hpp"

#include <algorithm>
#include <cmath>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

using enum device_pass::use;

// What a step reads back. Those of each further join follow.
enum result_place : std::size_t {
  density_place,
  failure_place,
  squares_place,
  pair_place,
  joins_place = pair_place + 2
};
constexpr std::size_t sums_of_a_join = 6;
/// A leaf's number has this many bits.
constexpr std::size_t most_joins = 64;

/// A step of no length starts a trajectory, where the force is not yet known.
constexpr const char* half_kick_text = "kicked[i] = given != 0.0 ? momentum[i] + 0.5 * given * force[i] : momentum[i];";

constexpr const char* closing_kick_text = R"(
const double kicked = half_kicked[i] + 0.5 * given * stretched, before = earlier[i], both = before + kicked;
force[i] = stretched;
momentum[i] = kicked;
pair[i] = both;
sum[0] += kicked * kicked;
sum[1] += both * before;
sum[2] += both * kicked;)";

constexpr const char* join_text = R"(const double whole = early_sum[i] + late_sum[i];
const double early_extended = early_sum[i] + late_first[i], late_extended = late_sum[i] + early_last[i];
sum[0] += whole * early_first[i];
sum[1] += whole * late_last[i];
sum[2] += early_extended * early_first[i];
sum[3] += early_extended * late_first[i];
sum[4] += late_extended * early_last[i];
sum[5] += late_extended * late_last[i];
joined[i] = whole;)";

bool are_positive(std::span<const double> sums) {
  return std::ranges::all_of(sums, [](double x) { return x > 0; });
}

}  // namespace

resident_leapfrog::resident_leapfrog(const replay& recorded, const metric& geometry, const placement& at)
    : geometry_(geometry),
      at_(at),
      dimension_(geometry.dimension()),
      cells_(recorded, dimension_),
      results_(device_span::zeros(joins_place + sums_of_a_join * most_joins)),
      half_kicked_(device_span::zeros(dimension_)),
      unwanted_sum_(device_span::zeros(dimension_)),
      scale_(device_span::zeros(dimension_)),
      joined_(6) {
  for (point_names* const point : {&from_, &to_}) {
    for (device_span* const name : {&point->position, &point->gradient, &point->momentum, &point->force})
      *name = device_span::stand_in(dimension_);
  }
  for (device_span& name : joined_) name = device_span::stand_in(dimension_);
  sum_ = device_span::stand_in(dimension_);
  make_correction();
}

resident_leapfrog::resident_leapfrog(const replay& recorded, const metric& geometry, evaluator on_host,
                                     const placement& at)
    : resident_leapfrog(recorded, geometry, at) {
  on_host_ = std::move(on_host);
  const side_scope there(at_);
  model_ = build_passes([&](pass_list& list) { add_model(list, recorded); });
  join_ = build_passes([&](pass_list& list) { add_join(list); });
}

std::vector<kernel_text> resident_leapfrog::sources(const replay& recorded, const metric& geometry,
                                                    const resident_centring& map, const placement& at) {
  const side_scope there(at);
  const resident_leapfrog dry(recorded, geometry, at);
  std::vector<kernel_text> all;
  const auto take = [&](pass_maker make) { std::ranges::move(sources_of_passes(make), std::back_inserter(all)); };
  take([&](pass_list& list) { dry.add_model(list, recorded); });
  take([&](pass_list& list) { dry.add_drift(list); });
  take([&](pass_list& list) { dry.add_kick(list); });
  take([&](pass_list& list) { dry.add_join(list); });
  if (map.empty()) return all;
  take([&](pass_list& list) { map.add_to_model(list, dry.cells_.point); });
  take([&](pass_list& list) { map.add_pull_back(list, dry.cells_.gradient, dry.results_.part(density_place)); });
  return all;
}

void resident_leapfrog::add_model(pass_list& list, const replay& recorded) const {
  list.add(zero_pass(results_.part(failure_place)));
  add_replay(list, recorded, cells_, results_.part(failure_place));
  list.add(copy_pass(cells_.value, results_.part(density_place)));
}

/// As `stretch_along`. The pass leaves element i of the result in `stretched`, for the caller to use.
device_pass resident_leapfrog::stretching(pass_list& list, const device_span& x) const {
  const std::size_t rank = stretches_.count;
  if (rank == 0) return {dimension_, "const double stretched = x[i];", {{"x", x, reads_own}}};
  constexpr std::size_t few = pass_list::most_sums;
  const device_span overlaps = device_span::zeros((rank + few - 1) / few * few);
  for (std::size_t first = 0; first < rank; first += few) {
    add_with_sums(list,
                  {dimension_,
                   concat("for (int k = 0; k < ", few, "; ++k) if (k < left) sum[k] += u[(long)k * count + i] * x[i];"),
                   {{"x", x, reads_own}, {"u", directions_.part(first * dimension_), reads}},
                   {{"left", rank - first}}},
                  overlaps.part(first, few));
  }
  return {
      dimension_,
      "double stretched = x[i];\n#pragma unroll 4\n"
      "for (int k = 0; k < rank; ++k) stretched += factors[k] * overlaps[k] * u[(long)k * count + i];\n",
      {{"x", x, reads_own}, {"u", directions_, reads}, {"factors", stretches_, reads}, {"overlaps", overlaps, reads}},
      {{"rank", rank}}};
}

void resident_leapfrog::add_drift(pass_list& list) const {
  list.add({dimension_,
            half_kick_text,
            {{"kicked", half_kicked_, writes_own},
             {"momentum", from_.momentum, reads_own},
             {"force", from_.force, reads_own}}});
  device_pass drift = stretching(list, half_kicked_);
  drift.text += "cells[i] = to[i] = from[i] + given * scale[i] * stretched;";
  drift.operands.insert(drift.operands.end(), {{"cells", cells_.point, writes_own},
                                               {"to", to_.position, writes_own},
                                               {"from", from_.position, reads_own},
                                               {"scale", scale_, reads_own}});
  list.add(std::move(drift));
}

/// It may run again with another gradient.
void resident_leapfrog::add_kick(pass_list& list) const {
  list.add({dimension_,
            "force[i] = scale[i] * (gradient[i] = cells[i]);",
            {{"force", to_.force, writes_own},
             {"gradient", to_.gradient, writes_own},
             {"scale", scale_, reads_own},
             {"cells", cells_.gradient, reads_own}}});
  device_pass kick = stretching(list, to_.force);
  kick.text += closing_kick_text;
  kick.operands.insert(kick.operands.end(), {{"half_kicked", half_kicked_, reads_own},
                                             {"earlier", from_.momentum, reads_own},
                                             {"force", to_.force, writes_own},
                                             {"momentum", to_.momentum, writes_own},
                                             {"pair", sum_, writes_own}});
  add_with_sums(list, std::move(kick), results_.part(squares_place, joins_place - squares_place));
}

/// It is given its place among the joins of a step.
void resident_leapfrog::add_join(pass_list& list) const {
  device_pass join{dimension_, join_text, {{"joined", sum_, writes_own}}};
  for (const char* const name : {"early_first", "early_last", "early_sum", "late_first", "late_last", "late_sum"})
    join.operands.push_back({name, joined_[join.operands.size() - 1], reads_own});
  const device_span sums = device_span::zeros(sums_of_a_join);
  add_with_sums(list, std::move(join), sums);
  list.add({sums_of_a_join,
            "results[(int)given * count + i] = sums[i];",
            {{"results", results_.part(joins_place, sums_of_a_join * most_joins), writes}, {"sums", sums, reads_own}}});
}

void resident_leapfrog::make_correction() {
  const std::size_t rank = geometry_.correction().variances.size();
  directions_ = device_span::zeros(rank * dimension_);
  stretches_ = device_span::zeros(rank);
}

void resident_leapfrog::follow_metric() {
  if (std::exchange(metric_revision_, geometry_.revision()) == geometry_.revision()) return;
  const metric_correction& correction = geometry_.correction();
  if (!drift_.kernels || stretches_.count != correction.variances.size()) {
    make_correction();
    drift_ = build_passes([&](pass_list& list) { add_drift(list); });
    kick_ = build_passes([&](pass_list& list) { add_kick(list); });
  }
  std::vector<double> scale(geometry_.inverse().begin(), geometry_.inverse().end()), stretches = correction.variances;
  for (double& entry : scale) entry = std::sqrt(entry);
  for (double& entry : stretches) entry = std::sqrt(entry) - 1;
  start_upload(scale.data(), scale_);
  if (!stretches.empty()) {
    start_upload(stretches.data(), stretches_);
    start_upload(correction.directions.data(), directions_);
  }
  wait_for(results_.part(0, 0));
}

void resident_leapfrog::set_centring(const resident_centring& map) {
  const side_scope there(at_);
  to_model_ = build_passes([&](pass_list& list) { map.add_to_model(list, cells_.point); });
  pull_back_ =
      build_passes([&](pass_list& list) { map.add_pull_back(list, cells_.gradient, results_.part(density_place)); });
}

const device_span& resident_leapfrog::vector_named(const lane_group* name) {
  device_span& found = vectors_[name];
  if (!found.array) found = device_span::zeros(dimension_);
  return found;
}

void resident_leapfrog::bind(const device_span& stand_in, const lane_group* name) {
  stand_in.array->stands_for = (name != nullptr ? vector_named(name) : unwanted_sum_).array.get();
}

double resident_leapfrog::enter(phase_point& start) {
  {
    const side_scope there(at_);
    follow_metric();
    if (held_ != &start) start_upload(start.position.begin(), vector_named(start.position.groups()));
    start_upload(start.momentum.begin(), vector_named(start.momentum.groups()));
  }
  held_ = &start;
  const double kinetic_energy = step(start, 0, start);
  host_steps = misses = 0;
  return kinetic_energy;
}

void resident_leapfrog::start_join(const stretch_pair& stretches, std::size_t place) {
  const auto& [early, late] = stretches;
  std::size_t k = 0;
  for (const lane_group* const name : {early.first, early.last, early.sum, late.first, late.last, late.sum})
    bind(joined_[k++], name);
  start_passes(join_, static_cast<double>(place));
}

std::span<const double> resident_leapfrog::finish_step(double size, std::span<const stretch_pair> further) {
  start_passes(kick_, size);
  for (std::size_t k = 0; k < further.size(); ++k) start_join(further[k], k);
  return wait_for(results_.part(0, joins_place + sums_of_a_join * further.size()));
}

double resident_leapfrog::step(const phase_point& from, double size, phase_point& to, lane_group* sum,
                               std::span<const stretch_pair> further) {
  for (const auto& [names, point] : {std::pair<point_names*, const phase_point*>{&from_, &from}, {&to_, &to}}) {
    bind(names->position, point->position.groups());
    bind(names->gradient, point->gradient.groups());
    bind(names->momentum, point->momentum.groups());
    bind(names->force, point->force.groups());
  }
  bind(sum_, sum);
  if (held_ == &to && &to != &from) held_ = nullptr;

  std::optional<side_scope> there(at_);
  for (written_passes* const next : {&drift_, &to_model_, &model_, &pull_back_}) start_passes(*next, size);
  std::span<const double> results = finish_step(size, further);
  to.log_density = results[density_place];
  if (results[failure_place] != 0 || !std::isfinite(results[squares_place] - to.log_density)) {
    if (held_ != &to) start_download(vector_named(to.position.groups()), to.position.begin());
    wait_for(results_.part(0, 0));
    there.reset();
    on_host_(to);
    ++host_steps;
    if (!std::isfinite(to.log_density)) return 0;
    ++misses;
    there.emplace(at_);
    if (!take_gradient_)
      take_gradient_ = build_passes([&](pass_list& list) { list.add(copy_pass(to_.gradient, cells_.gradient)); });
    start_upload(to.gradient.begin(), vector_named(to.gradient.groups()));
    start_passes(*take_gradient_);
    results = finish_step(size, further);
  }
  answers_.clear();
  for (std::size_t k = further.size(); k-- > 0;)
    answers_.push_back(are_positive(results.subspan(joins_place + sums_of_a_join * k, sums_of_a_join)));
  if (sum != nullptr) answers_.push_back(are_positive(results.subspan(pair_place, 2)));
  return 0.5 * results[squares_place];
}

bool resident_leapfrog::join(const stretch_pair& stretches, lane_group* sum) {
  if (!answers_.empty()) {
    const bool answer = answers_.back();
    answers_.pop_back();
    return answer;
  }
  const side_scope there(at_);
  bind(sum_, sum);
  start_join(stretches, 0);
  return are_positive(wait_for(results_.part(0, joins_place + sums_of_a_join)).last(sums_of_a_join));
}

void resident_leapfrog::leave(phase_point& end) {
  const side_scope there(at_);
  if (held_ != &end) start_download(vector_named(end.position.groups()), end.position.begin());
  for (padded_vector* const next : {&end.gradient, &end.momentum})
    start_download(vector_named(next->groups()), next->begin());
  wait_for(results_.part(0, 0));
  held_ = &end;
}

}  // namespace stan_math_like::detail
