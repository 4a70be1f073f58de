// A double-exponential change of variable (Takahasi and Mori, 1974) takes the range to t in [-6, 6], where poles at the
// ends and long tails vanish. The trapezoid rule, with ever half the step, then settles a smooth integrand in a few
// passes. What it does not settle, a narrow peak, a kink or a jump, is refined locally: panels of eight steps are
// halved under Boole's rule. Every sample is kept, so a peak that was once glimpsed is never lost.
//
// Start at `adaptive_integral::run`.
#include "stan_math_like/solvers/adaptive_integral.hpp"

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>
#include <utility>

#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr int last_node = 6;
/// Makes the last node lie 1e-304 from a finite end.
constexpr double node_stretch = 6.1 / last_node;
/// Beyond it lie 1e-14 of a finite range, and of an infinite one what is past 1e7.
constexpr double start_of_tail = 3;
constexpr std::size_t panel_steps = 8;
/// The rounding of the sums.
constexpr double least_relative_error = 4e-15;

// Pass k leaves steps of 2^-k.
constexpr int first_verdict = 4;
constexpr int first_local_pass = 11;
constexpr int last_search = 10;  // Of an integrand that is 0 so far.
constexpr int last_search_after_underflow = 14;
constexpr int last_chase = 30;  // Of a peak that is too low to count so far.
constexpr int last_pass = 50;

/// With u = pi / 2 * sinh(t): exp(-u), and the slope of u.
struct node_place {
  double decay;
  double slope;
};

node_place compute_place(double t) {
  constexpr double half_pi = std::numbers::pi / 2;
  return {std::exp(-half_pi * std::sinh(node_stretch * t)), half_pi * node_stretch * std::cosh(node_stretch * t)};
}

/// For `t` that is not negative.
node_place place_of(double t) {
  constexpr int in_unit = 128;
  static const auto table = [] {
    std::array<node_place, last_node * in_unit + 1> places{};
    for (std::size_t i = 0; i < places.size(); ++i) places[i] = compute_place(static_cast<double>(i) / in_unit);
    return places;
  }();
  const auto i = static_cast<std::size_t>(t * in_unit);
  return static_cast<double>(i) == t * in_unit ? table[i] : compute_place(t);
}

struct quadrature_node {
  double x;
  double distance;
  double weight;
};

quadrature_node node_between(double from, double to, double t) {
  const auto [decay, slope] = place_of(std::fabs(t));
  if (std::isinf(from) && std::isinf(to))
    return {std::copysign((1 / decay - decay) / 2, t), unset_real, slope * (1 / decay + decay) / 2};
  if (std::isinf(from) || std::isinf(to)) {
    // exp(2 u) / (1 + exp(u)), which comes as near to the finite end as doubles allow.
    const double growth = t < 0 ? decay : 1 / decay;
    const double part = growth / (1 + growth);
    const double reach = growth * part;
    return {std::isinf(to) ? from + reach : to - reach, unset_real, slope * reach * (2 - part)};
  }
  const double share = 2 / (1 + decay * decay);
  const double gap = (to / 2 - from / 2) * (decay * decay * share);
  return t < 0 ? quadrature_node{from + gap, -gap, slope * gap * share}
               : quadrature_node{to - gap, gap, slope * gap * share};
}

class adaptive_integral {
 public:
  adaptive_integral(integrands f, std::size_t count, double from, double to, double tolerance)
      : f_(f),
        count_(count),
        tolerance_(std::max(tolerance, least_relative_error)),
        terms_(128 * count),
        used_(count),
        sums_(count) {
    // Integrands often have a kink or a pole at zero.
    const bool splits = from < 0 && to > 0 && !(std::isinf(from) && std::isinf(to));
    pieces_.push_back({from, splits ? 0 : to, {}});
    if (splits) pieces_.push_back({0, to, {}});
  }

  pooled_vector<double> run() {
    for (piece& part : pieces_) start(part);
    if (!settles_evenly()) refine_locally();
    check_ends();
    pooled_vector<double> results(count_);
    for (std::size_t k = 0; k < count_; ++k) results[k] = sums_[k].value;
    return results;
  }

 private:
  struct sample {
    double t;
    std::size_t terms;  // Where its weighted values are. The first place holds zeros.
  };
  struct piece {
    double from;
    double to;
    pooled_vector<sample> samples;  // By rising t.
  };
  struct estimate {
    double value = 0;
    double size = 0;
    double error = 0;
  };

  double term(const sample& at, std::size_t k) const { return terms_[at.terms + k]; }
  double allowed_error(std::size_t k) const { return tolerance_ * sums_[k].size + std::numeric_limits<double>::min(); }
  /// So far the first function is zero.
  bool is_blank() const { return sums_[0].size == 0; }

  bool may_hide_a_peak() const { return is_blank() && always_underflows_; }

  bool is_vanished_tail(const sample& at) const {
    if (std::fabs(at.t) < start_of_tail) return false;
    for (std::size_t k = 0; k < count_; ++k) {
      if (std::fabs(term(at, k)) > 1e-17 * sums_[k].size) return false;
    }
    return true;
  }

  /// `inner` is the neighbour towards the middle. Past a tail that has vanished, infinity times 0 is no error.
  sample take_sample(const piece& part, double t, const sample& inner) {
    const quadrature_node node = node_between(part.from, part.to, t);
    if (used_ == terms_.size()) terms_.resize(2 * used_);
    double* const values = &terms_[used_];
    // Not near an end, where x may round to one at which the integrand is exactly 0.
    const bool watches = pass_ > first_verdict && std::fabs(t) <= 2 && may_hide_a_peak();
    if (watches) std::feclearexcept(FE_UNDERFLOW | FE_OVERFLOW);
    f_(node.x, node.distance, values);
    if (watches) always_underflows_ = std::fetestexcept(FE_UNDERFLOW | FE_OVERFLOW) != 0;

    double size = 0;
    for (std::size_t k = 0; k < count_; ++k) {
      values[k] *= node.weight;
      size += std::fabs(values[k]);
    }
    if (size > 0 && std::isfinite(size)) return {t, std::exchange(used_, used_ + count_)};
    if (size != 0 && !is_vanished_tail(inner))
      fail<std::domain_error>("integrate_1d", "the integrand is not finite everywhere between ", part.from, " and ",
                              part.to);
    return {t, 0};
  }

  /// Adds every `stride`th sample from `first` on to the trapezoid rule. The error is the signed change in this pass.
  void add_to_sums(std::span<const sample> samples, std::size_t first, std::size_t stride, double step) {
    for (std::size_t k = 0; k < count_; ++k) {
      double value = 0;
      double size = 0;
      for (std::size_t i = first; i < samples.size(); i += stride) {
        value += term(samples[i], k);
        size += std::fabs(term(samples[i], k));
      }
      sums_[k] = {sums_[k].value + step * value, sums_[k].size + step * size, sums_[k].error + step * value};
    }
  }

  void start(piece& part) {
    part.samples.assign(2 * last_node + 1, {0, 0});
    sample* const middle = &part.samples[last_node];
    for (int i = 0; i <= 2 * last_node; ++i) {
      const int t = i % 2 == 0 ? i / 2 : -(i + 1) / 2;
      middle[t] = take_sample(part, t, middle[t - std::clamp(t, -1, 1)]);
      add_to_sums({middle + t, 1}, 0, 1, std::abs(t) == last_node ? 0.5 : 1);
    }
  }

  /// Halves the steps that `is_chosen` names by their number in the piece.
  void halve_steps(piece& part, const auto& is_chosen) {
    pooled_vector<sample> finer(2 * part.samples.size());
    auto next = finer.begin();
    for (std::size_t i = 0; i + 1 < part.samples.size(); ++i) {
      const sample& left = part.samples[i];
      const sample& right = part.samples[i + 1];
      *next++ = left;
      if (!is_chosen(i)) continue;
      const double t = (left.t + right.t) / 2;
      const bool skips = !may_hide_a_peak() && is_vanished_tail(left) && is_vanished_tail(right);
      *next++ = skips ? sample{t, 0} : take_sample(part, t, t < 0 ? right : left);
    }
    *next++ = part.samples.back();
    finer.erase(next, finer.end());
    part.samples = std::move(finer);
  }

  void halve_all_steps() {
    ++pass_;
    for (piece& part : pieces_) halve_steps(part, [](std::size_t /*step*/) { return true; });
    for (estimate& sum : sums_) sum = {sum.value / 2, sum.size / 2, -sum.value / 2};
    const double step = std::ldexp(1.0, -pass_);
    for (const piece& part : pieces_) add_to_sums(part.samples, 1, 2, step);
  }

  /// Whether a sample towers over those nearby: the flank of a peak, however low.
  bool is_glimpse(const piece& part, std::size_t i) const {
    if (i < 2 || i + 2 >= part.samples.size() || pass_ > last_chase) return false;
    const auto height = [&](std::size_t j) { return std::fabs(term(part.samples[j], 0)); };
    const double top = height(i);
    return top > 1e3 * height(i - 2) && top > 1e3 * height(i + 2) && top >= height(i - 1) && top >= height(i + 1) &&
           !is_vanished_tail(part.samples[i]);
  }

  bool is_settled() const {
    // While the steps across an interval are wide, any change above rounding may be the foot of a peak between them.
    const bool is_wary = pass_ == first_verdict && std::isfinite(pieces_.back().to - pieces_.front().from);
    for (std::size_t k = 0; k < count_; ++k) {
      const double most = is_wary ? 4 * least_relative_error * sums_[k].size : allowed_error(k);
      if (!(std::fabs(sums_[k].error) <= most)) return false;
    }
    for (const piece& part : pieces_) {
      for (std::size_t i = 0; i < part.samples.size(); ++i) {
        if (is_glimpse(part, i)) return false;
      }
    }
    return true;
  }

  /// Returns whether the trapezoid rule is enough.
  bool settles_evenly() {
    while (pass_ < first_verdict) halve_all_steps();
    while (is_blank() && pass_ < (always_underflows_ ? last_search_after_underflow : last_search)) halve_all_steps();
    if (may_hide_a_peak()) {
      fail<std::domain_error>("integrate_1d", "the integrand underflows to 0 wherever it was tried between ",
                              pieces_.front().from, " and ", pieces_.back().to, ". Rescale it, or narrow the limits");
    }
    for (; !is_settled(); halve_all_steps()) {
      if (pass_ + 1 >= first_local_pass && !is_rough_throughout()) return false;
      check_effort();
    }
    return true;
  }

  /// Boole's rule over each half of a panel, and how far the rule over the whole is from that.
  estimate panel_estimate(const sample* panel, std::size_t k) const {
    constexpr std::array<double, panel_steps + 1> fine{7, 32, 12, 32, 14, 32, 12, 32, 7};
    constexpr std::array<double, panel_steps + 1> coarse{14, 0, 64, 0, 24, 0, 64, 0, 14};
    const double unit = (panel[panel_steps].t - panel[0].t) / 180;
    estimate sum;
    for (std::size_t i = 0; i <= panel_steps; ++i) {
      sum.value += unit * fine[i] * term(panel[i], k);
      sum.size += unit * fine[i] * std::fabs(term(panel[i], k));
      sum.error += unit * (fine[i] - coarse[i]) * term(panel[i], k);
    }
    return {sum.value, sum.size, std::fabs(sum.error)};
  }

  std::size_t panel_count() const {
    std::size_t count = 0;
    for (const piece& part : pieces_) count += part.samples.size() / panel_steps;
    return count;
  }

  /// For each panel, whether it glimpses a peak or has more than an even share of the allowed error.
  pooled_vector<char> rough_panels(const piece& part, std::size_t panels) const {
    pooled_vector<char> rough(part.samples.size() / panel_steps);
    for (std::size_t p = 0; p < rough.size(); ++p) {
      const std::size_t first = p * panel_steps;
      bool found = false;
      for (std::size_t i = first; i <= first + panel_steps && !found; ++i) found = is_glimpse(part, i);
      for (std::size_t k = 0; k < count_ && !found; ++k)
        found = !(panel_estimate(&part.samples[first], k).error <= allowed_error(k) / static_cast<double>(panels));
      rough[p] = static_cast<char>(found);
    }
    return rough;
  }

  /// As a fast wave is, for which the trapezoid rule needs the fewest samples.
  bool is_rough_throughout() const {
    std::size_t count = 0;
    for (const piece& part : pieces_) count += std::ranges::count(rough_panels(part, panel_count()), 1);
    return count > panel_count() / 16;
  }

  void sum_panels() {
    std::fill(sums_.begin(), sums_.end(), estimate{});
    for (const piece& part : pieces_) {
      for (std::size_t first = 0; first + 1 < part.samples.size(); first += panel_steps) {
        for (std::size_t k = 0; k < count_; ++k) {
          const estimate panel = panel_estimate(&part.samples[first], k);
          sums_[k] = {sums_[k].value + panel.value, sums_[k].size + panel.size, sums_[k].error + panel.error};
        }
      }
    }
  }

  void refine_locally() {
    for (sum_panels(); !is_settled(); sum_panels()) {
      check_effort();
      const std::size_t panels = panel_count();
      for (piece& part : pieces_) {
        const pooled_vector<char> rough = rough_panels(part, panels);
        halve_steps(part, [&](std::size_t step) { return rough[step / panel_steps] != 0; });
      }
      ++pass_;
    }
  }

  void check_error(double error, std::size_t k) const {
    if (error <= allowed_error(k)) return;
    fail<std::domain_error>("integrate_1d", "the estimated error ", error, k == 0 ? "" : " of a derivative",
                            " exceeds the relative tolerance");
  }

  void check_effort() const {
    constexpr std::size_t most_panels = 1 << 16;
    constexpr std::size_t most_terms = 1 << 24;
    if (pass_ < last_pass && panel_count() < most_panels && used_ < most_terms) return;
    for (std::size_t k = 0; k < count_; ++k) check_error(std::fabs(sums_[k].error), k);
    fail<std::domain_error>("integrate_1d", "the integrand has peaks that are too narrow to resolve");
  }

  /// Terms that have not died out at an end mean that the integral diverges, or goes on beyond what doubles reach.
  void check_ends() const {
    for (const piece& part : pieces_) {
      for (std::size_t k = 0; k < count_; ++k)
        check_error((std::fabs(term(part.samples.front(), k)) + std::fabs(term(part.samples.back(), k))) / 256, k);
    }
  }

  integrands f_;
  std::size_t count_;
  double tolerance_;
  pooled_vector<piece> pieces_;
  pooled_vector<double> terms_;
  std::size_t used_;
  pooled_vector<estimate> sums_;
  int pass_ = 0;
  bool always_underflows_ = true;  // At every point of the search.
};

}  // namespace

pooled_vector<double> adaptive_integrals(integrands f, std::size_t count, double from, double to, double tolerance) {
  return from == to ? pooled_vector<double>(count) : adaptive_integral(f, count, from, to, tolerance).run();
}

}  // namespace stan_math_like::detail::lang
