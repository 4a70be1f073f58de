#include "stan_math_like/samplers/resident_centring.hpp"

#include <algorithm>

namespace stan_math_like::detail {
namespace {

// These two follow `conditional` in centring.cpp.
constexpr const char* to_model_text = R"(double form[2];
for (int f = 0; f < 2; ++f) {
  form[f] = numbers[f * count + i];
  for (int k = starts[2 * i + f]; k < starts[2 * i + f + 1]; ++k) form[f] += slopes[k] * point[terms[k]];
}
const double location = form[0], prior = exp(-2.0 * form[1]), z = point[coordinates[i]];
const double variance = 1.0 / (prior + numbers[2 * count + i]), weight = prior * variance, spread = sqrt(variance);
const double pull_slope = numbers[4 * count + i], pull = numbers[3 * count + i] + pull_slope * location;
point[coordinates[i]] = weight * location + spread * (spread * pull + z);
kept[i] = spread;
kept[count + i] = weight;
kept[2 * count + i] = weight + spread * spread * pull_slope;
kept[3 * count + i] = weight * (2.0 * (weight - 1.0) * location + spread * (2.0 * spread * pull + z));)";

constexpr const char* pull_back_text = R"(const double adjoint = gradient[coordinates[i]], spread = kept[i];
const double of_location = adjoint * kept[2 * count + i], of_log_scale = adjoint * kept[3 * count + i] + kept[count + i];
gradient[coordinates[i]] = adjoint * spread;
forms[2 * i] = of_location;
forms[2 * i + 1] = of_log_scale;
sum[0] += log(spread);)";

}  // namespace

resident_centring::resident_centring(const centring& map, std::size_t dimension) {
  std::vector<std::vector<centred_element>> by_level;
  std::vector<std::size_t> levels_before(map.empty() ? 0 : dimension);  // That its readers must have.
  for (const centred_element& one : map.elements()) {
    std::size_t own = 0;
    for (const std::span<const linear_term> terms : {one.location_terms, one.log_scale_terms}) {
      for (const linear_term& term : terms) own = std::max(own, levels_before[term.coordinate]);
    }
    is_too_deep_ = own == most_levels;
    if (is_too_deep_) return;
    levels_before[one.choice.coordinate] = own + 1;
    by_level.resize(std::max(by_level.size(), own + 1));
    by_level[own].push_back(one);
  }
  for (const std::vector<centred_element>& elements : by_level) levels_.push_back(level_of(elements, dimension));
}

resident_centring::level resident_centring::level_of(const std::vector<centred_element>& elements,
                                                     std::size_t dimension) {
  const std::size_t count = elements.size();
  const auto whole = [](std::size_t value) { return static_cast<std::int32_t>(value); };
  std::vector<std::int32_t> coordinates, starts{0}, terms, forms, parents, bins, bin_of(dimension, -1);
  std::vector<double> numbers(5 * count), slopes;
  for (std::size_t i = 0; i < count; ++i) {
    const centred_element& one = elements[i];
    coordinates.push_back(whole(one.choice.coordinate));
    std::size_t row = 0;
    for (const double x :
         {one.location, one.log_scale, one.choice.precision, one.choice.pull.constant, one.choice.pull.slope})
      numbers[row++ * count + i] = x;
    for (const std::span<const linear_term> form : {one.location_terms, one.log_scale_terms}) {
      for (const auto [coordinate, slope] : form) {
        if (bin_of[coordinate] < 0) {
          bin_of[coordinate] = whole(parents.size());
          parents.push_back(whole(coordinate));
        }
        terms.push_back(whole(coordinate));
        slopes.push_back(slope);
        forms.push_back(whole(starts.size() - 1));
        bins.push_back(bin_of[coordinate]);
      }
      starts.push_back(whole(terms.size()));
    }
  }
  return {device_span::holding(coordinates), device_span::holding(numbers), device_span::holding(starts),
          device_span::holding(terms),       device_span::holding(slopes),  device_span::zeros(4 * count),
          device_span::zeros(2 * count),     device_span::holding(parents), {bins, parents.size(), forms, slopes}};
}

void resident_centring::add_to_model(pass_list& list, const device_span& point) const {
  using enum device_pass::use;
  for (const level& next : levels_) {
    list.add({next.coordinates.count,
              to_model_text,
              {{"point", point, writes},
               {"kept", next.kept, writes},
               {"coordinates", next.coordinates, reads},
               {"numbers", next.numbers, reads},
               {"starts", next.form_starts, reads},
               {"terms", next.term_coordinates, reads},
               {"slopes", next.term_slopes, reads}}});
  }
}

void resident_centring::add_pull_back(pass_list& list, const device_span& gradient, const device_span& density) const {
  using enum device_pass::use;
  for (auto next = levels_.rbegin(); next != levels_.rend(); ++next) {
    const device_span jacobian = device_span::zeros(1);
    add_with_sums(list,
                  {next->coordinates.count,
                   pull_back_text,
                   {{"gradient", gradient, writes},
                    {"forms", next->form_adjoints, writes},
                    {"kept", next->kept, reads},
                    {"coordinates", next->coordinates, reads}}},
                  jacobian);
    list.add({1, "*density += *jacobian;", {{"density", density, writes}, {"jacobian", jacobian, reads}}});
    device_pass sums = next->of_parents.last_pass(list, next->form_adjoints);
    sums.text += "gradient[parents[i]] += total;";
    sums.operands.push_back({"gradient", gradient, writes});
    sums.operands.push_back({"parents", next->parents, reads});
    list.add(std::move(sums));
  }
}

}  // namespace stan_math_like::detail
