// Turns the entries of the tables into expected values.
#include "test/prob/tables.hpp"

#include <cmath>

namespace stan_math_like::testing {
namespace {

/// `outer(f)` with its slopes, given the derivative of `outer`.
known_value composed(const point& at, W value, W outer_slope, const std::vector<wide>& slopes) {
  known_value known{at, value.rounded()};
  for (const wide& slope : slopes) known.slopes.push_back((outer_slope * slope).rounded());
  return known;
}

std::vector<wide> slopes_at(const definition& f, const std::string& kinds, const point& at) {
  std::vector<wide> slopes;
  for (std::size_t i = 0; i < at.size(); ++i) slopes.push_back(kinds[i] == 'r' ? f.slope(at, i) : 0);
  return slopes;
}

void add_tails(const family_entry& entry, const point& at, function_facts& cdf, function_facts& lcdf,
               function_facts& lccdf) {
  wide below = entry.cdf(at);
  wide above = 1 - below;
  const bool from_above = entry.ccdf && above < below;
  if (from_above) {
    above = entry.ccdf(at);
    below = 1 - above;
  }
  const std::vector<wide> slopes = slopes_at(from_above ? entry.ccdf : entry.cdf, entry.kinds, at);
  const wide sign = from_above ? -1 : 1;
  cdf.known.push_back(composed(at, below, sign, slopes));
  lcdf.known.push_back(composed(at, below < above ? log(below) : log1p(-above), sign / below, slopes));
  lccdf.known.push_back(composed(at, above < below ? log(above) : log1p(-below), -sign / above, slopes));
}

}  // namespace

wide definition::operator()(const point& at) const { return run_(std::vector<wide>(at.begin(), at.end())); }

wide definition::slope(const point& at, std::size_t argument) const {
  std::vector<wide> x(at.begin(), at.end());
  const wide step = wide(1e-17) * (at[argument] == 0 ? 1 : std::fabs(at[argument]));
  x[argument] = at[argument] + step;
  const wide above = run_(x);
  x[argument] = at[argument] - step;
  return (above - run_(x)) / (2 * step);
}

function_facts facts_of(const function_entry& entry) {
  function_facts facts{entry.row.untyped, entry.kinds,    {}, entry.for_value, entry.for_slopes,
                       entry.absorbs_nan, entry.row.typed};
  for (const point& at : entry.points)
    facts.known.push_back(composed(at, entry.value(at), 1, slopes_at(entry.value, entry.kinds, at)));
  facts.known.insert(facts.known.end(), entry.edges.begin(), entry.edges.end());
  return facts;
}

std::vector<function_facts> facts_of(const family_entry& entry) {
  // A log density is a sum of terms of either sign, so its error is not relative alone.
  function_facts density{entry.rows.density, entry.kinds, {}, {1e-12, 1e-13}, {1e-10, 1e-15}};
  for (const point& at : entry.points) {
    const wide value = entry.density(at);
    density.known.push_back(composed(at, log(value), 1 / value, slopes_at(entry.density, entry.kinds, at)));
  }
  density.known.insert(density.known.end(), entry.edges.begin(), entry.edges.end());
  if (entry.rows.cdf == nullptr) return {density};

  function_facts cdf{entry.rows.cdf, entry.kinds, {}, {1e-11}, {1e-9}};
  function_facts lcdf = cdf;
  function_facts lccdf = cdf;
  lcdf.row = entry.rows.lcdf;
  lccdf.row = entry.rows.lccdf;
  for (const point& at : entry.points) add_tails(entry, at, cdf, lcdf, lccdf);

  for (const bool upper : {false, true}) {
    point at = entry.points[0];
    at[0] = upper ? entry.ends.second : entry.ends.first;
    if (std::isnan(at[0])) continue;
    const point flat(at.size());
    cdf.known.push_back({at, upper ? 1.0 : 0.0, flat});
    lcdf.known.push_back({at, upper ? 0 : -inf, flat});
    lccdf.known.push_back({at, upper ? -inf : 0, flat});
  }
  return {density, cdf, lcdf, lccdf};
}

wide root_near(const std::function<wide(W)>& f, double guess) {
  wide before = wide(guess) * (1 + 1e-13);
  wide f_before = f(before);
  wide x = guess;
  for (int step = 0; step < 8 && fabs(x) * 1e-35 < fabs(x - before); ++step) {
    const wide f_x = f(x);
    const wide next = x - f_x * (x - before) / (f_x - f_before);
    before = x;
    f_before = f_x;
    x = next;
  }
  return x;
}

wide normal_cdf_of(W z) { return erfc(-z / sqrt(wide(2))) / 2; }

}  // namespace stan_math_like::testing
