#include "stan_math_like/model/marginal_model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <stdexcept>

#include "stan_math_like/linalg/precision_factor.hpp"
#include "stan_math_like/model/column_values.hpp"
#include "stan_math_like/model/latent_density.hpp"
#include "stan_math_like/model/latent_mode.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/support/near_name.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr mode_limits marginal_limits{.most_steps = 300, .tolerance = 0, .reuse = 1e-3};

std::vector<double> picked(std::span<const double> values, std::span<const std::uint32_t> places) {
  std::vector<double> some(places.size());
  std::ranges::transform(places, some.begin(), [&](std::uint32_t i) { return values[i]; });
  return some;
}

std::string comma_list(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += concat(list.empty() ? "" : ", ", name);
  return list;
}

void check_latent_names(const model& joint, const std::vector<std::string>& names) {
  std::vector<std::string> parameters;
  for (const std::string& column : joint.unconstrained_names()) {
    if (parameters.empty() || parameters.back() != variable_of(column)) parameters.push_back(variable_of(column));
  }
  if (names.empty()) throw std::invalid_argument("marginalize needs the name of a parameter");
  for (const std::string& name : names) {
    if (std::ranges::find(parameters, name) != parameters.end()) continue;
    const std::vector<std::string> columns = joint.column_names({});
    const bool is_written = std::ranges::find(columns, name, variable_of) != columns.end();
    const std::string near = is_written ? "" : suggest_name(name, parameters);
    throw std::invalid_argument(concat("cannot marginalize '", name, "': it is no parameter with free values. ",
                                       !near.empty()        ? near
                                       : parameters.empty() ? "The model has none."
                                                            : concat("Those are ", comma_list(parameters), '.')));
  }
}

}  // namespace

/// One thread's means to find the latent mode, and the approximation that it has last found.
class marginal_model::search final : public latent_problem {
 public:
  search(const marginal_model& owner, density_terms terms)
      : density(owner.joint_, terms, owner.latent_), owner_(owner), terms_(terms) {}

  /// The approximate log density of the other parameters, from the joint point `start`.
  double approximate(std::vector<double> start) {
    point = std::move(start);
    const double value = density.move_to(point);
    const auto refusal = [&](std::string_view why) {
      return std::domain_error(concat("cannot marginalize ", comma_list(owner_.names_), ": ", why));
    };
    if (!std::isfinite(value)) {
      const std::string place = owner_.joint_.find_infinite_term(point);
      throw refusal(concat("the log density or its gradient is not finite where the search for their mode starts, ",
                           "which their initial values can move", place.empty() ? "" : ". ", place));
    }
    try {
      at_mode_ = climb_to_mode(*this, value, marginal_limits);
    } catch (const std::domain_error& why) {
      throw refusal(concat("they have no mode here, since ", why.what()));
    }
    const auto size = static_cast<double>(owner_.latent_.size());
    return at_mode_ + 0.5 * (size * std::log(2 * std::numbers::pi) - factor_->log_determinant());
  }

  /// The log determinant moves with the other parameters both directly and through the mode.
  void find_gradient(std::span<double> gradient) {
    std::vector<double> total = density.pull_back(1, factor_->inverse_on_pattern(), {});
    std::vector<double> shift = picked(total, owner_.latent_);
    factor_->solve(shift);
    add_multiple(1, density.pull_back(0, {}, shift), total);
    std::ranges::copy(picked(total, owner_.outer_), gradient.begin());
  }

  /// A joint point from the approximation, and its log ratio.
  std::pair<std::vector<double>, double> draw(rng& random) {
    std::vector<double> shift(owner_.latent_.size()), drawn = point;
    fill_standard_normal(shift, random);
    const double approximation = at_mode_ - 0.5 * inner_product(shift, shift);
    factor_->correlate(shift);
    for (std::size_t k = 0; k < shift.size(); ++k) drawn[owner_.latent_[k]] += shift[k];
    double joint = -HUGE_VAL;
    try {
      joint = owner_.joint_.log_density(drawn, {}, terms_);
    } catch (const std::domain_error&) {  // A draw outside the support has no weight.
    }
    return {std::move(drawn), std::isnan(joint) ? -HUGE_VAL : joint - approximation};
  }

  latent_density density;
  std::vector<double> point;
  double best = -HUGE_VAL;

 private:
  bool factor() override {
    const sparse_hessian& hessian = density.hessian();
    if (!all_finite(hessian.values)) throw std::domain_error("a second derivative is not finite");
    if (!factor_ || !factor_->has_pattern_of(hessian)) factor_.emplace(hessian);
    if (factor_->factor(hessian)) return true;
    for (int power = -6; power < 30; ++power) {
      if (factor_->factor(hessian, std::pow(10, power))) return false;
    }
    throw std::domain_error("the density curves upward without bound");
  }

  newton_step find_step() override {
    from_ = picked(point, owner_.latent_);
    step_.assign(density.gradient().begin(), density.gradient().end());
    factor_->solve(step_);
    return {inner_product(step_, density.gradient()), reach_of_step(step_, from_)};
  }

  double move_by(double length) override {
    for (std::size_t k = 0; k < step_.size(); ++k) point[owner_.latent_[k]] = from_[k] + length * step_[k];
    return density.move_to(point);
  }

  const marginal_model& owner_;
  density_terms terms_;
  std::optional<precision_factor> factor_;
  std::vector<double> from_, step_;
  double at_mode_ = 0;
};

/// A search that no other call has meanwhile.
class marginal_model::lease {
 public:
  lease(const marginal_model& owner, density_terms terms)
      : owner_(owner), shelf_(owner.idle_[(terms.propto ? 2 : 0) + (terms.jacobian ? 1 : 0)]) {
    const std::lock_guard lock(owner.guard_);
    if (shelf_.empty()) shelf_.push_back(std::make_unique<search>(owner, terms));
    held_ = std::move(shelf_.back());
    shelf_.pop_back();
  }
  ~lease() {
    const std::lock_guard lock(owner_.guard_);
    shelf_.push_back(std::move(held_));
  }
  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;

  search& operator*() const { return *held_; }
  search* operator->() const { return held_.get(); }

 private:
  const marginal_model& owner_;
  std::vector<std::unique_ptr<search>>& shelf_;
  std::unique_ptr<search> held_;
};

marginal_model::marginal_model(const model& joint, std::vector<std::string> names, purpose use, data_source start,
                               message_sink say)
    : joint_(joint), names_(std::move(names)), use_(use), say_(std::move(say)) {
  check_latent_names(joint, names_);
  for (std::uint32_t i = 0; const std::string& column : joint.unconstrained_names())
    (std::ranges::find(names_, variable_of(column)) != names_.end() ? latent_ : outer_).push_back(i++);
  std::vector<double> point(joint.dimension());
  try {
    joint.unconstrain(std::move(start), point, false);
  } catch (const std::domain_error&) {  // The search for an initial point reports it.
    std::ranges::fill(point, 0.0);
  }
  start_ = picked(point, latent_);
  transformed_ = first_with_transform();
}

marginal_model::~marginal_model() = default;

/// A parameter has none if its values are those of the point, at a point where no transform would keep them.
std::string marginal_model::first_with_transform() const {
  const std::vector<std::string> free = joint_.unconstrained_names(), columns = joint_.column_names({false, false});
  std::vector<double> point(free.size()), values(columns.size(), NAN);
  rng random(1);
  for (double& x : point) x = random.uniform();
  try {
    joint_.write_draw(point, values, {false, false}, random);
  } catch (const std::domain_error&) {  // What was not reached counts as transformed.
  }
  for (const std::string& name : names_) {
    std::vector<double> given, written;
    for (std::size_t i = 0; i < free.size(); ++i) {
      if (variable_of(free[i]) == name) given.push_back(point[i]);
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (variable_of(columns[i]) == name) written.push_back(values[i]);
    }
    if (!all_finite(written)) return name;
    std::ranges::sort(given);
    std::ranges::sort(written);
    if (given != written) return name;
  }
  return "";
}

std::vector<double> marginal_model::joined(std::span<const double> point, std::span<const double> latent_values) const {
  if (point.size() != outer_.size())
    throw std::invalid_argument(concat("the point has ", point.size(), " values, but the model needs ", outer_.size()));
  std::vector<double> all(joint_.dimension());
  for (std::size_t k = 0; k < outer_.size(); ++k) all[outer_[k]] = point[k];
  for (std::size_t k = 0; k < latent_.size(); ++k) all[latent_[k]] = latent_values[k];
  return all;
}

double marginal_model::find_mode(search& inner, std::span<const double> point) const {
  std::optional<double> value;
  try {
    if (!best_mode_.empty()) value = inner.approximate(joined(point, best_mode_));
  } catch (const std::domain_error&) {  // The usual start may do.
  }
  if (!value) value = inner.approximate(joined(point, start_));
  if (use_ == purpose::mode && *value > inner.best) {
    inner.best = *value;
    best_mode_ = picked(inner.point, latent_);
  }
  if (const std::string_view reason = inner.density.inexact_because(); say_ && !reason.empty()) {
    std::call_once(
        told_of_differences_, say_,
        concat("The Laplace approximation takes derivatives by differences, which is slow, since ", reason, '.'));
  }
  return *value;
}

double marginal_model::log_density(std::span<const double> point, std::span<double> gradient,
                                   density_terms terms) const {
  if (!terms.jacobian && !transformed_.empty()) {
    throw std::invalid_argument(
        concat("cannot marginalize '", transformed_,
               "' without the Jacobian, since it has a constraint, an offset or a multiplier: turn 'jacobian' on"));
  }
  const lease inner(*this, terms);
  const double value = find_mode(*inner, point);
  if (!gradient.empty()) inner->find_gradient(gradient);
  return value;
}

std::vector<std::string> marginal_model::unconstrained_names() const {
  const std::vector<std::string> all = joint_.unconstrained_names();
  std::vector<std::string> names(outer_.size());
  std::ranges::transform(outer_, names.begin(), [&](std::uint32_t i) { return all[i]; });
  return names;
}

void marginal_model::write_draw(std::span<const double> point, std::span<double> draw, draw_parts parts,
                                rng& random) const {
  std::ranges::fill(draw, NAN);
  const lease inner(*this, {});
  find_mode(*inner, point);
  if (use_ == purpose::mode) {
    last_written_.assign(point.begin(), point.end());
    return joint_.write_draw(inner->point, draw, parts, random);
  }
  const auto [drawn, log_ratio] = inner->draw(random);
  {
    const std::lock_guard lock(guard_);
    log_ratios_.push_back(log_ratio);
  }
  joint_.write_draw(drawn, draw, parts, random);
}

bool marginal_model::unconstrain(data_source values, std::span<double> point, bool require_all) const {
  std::vector<double> all = joined(point, start_);
  const bool all_given = joint_.unconstrain(std::move(values), all, require_all);
  std::ranges::copy(picked(all, outer_), point.begin());
  return all_given;
}

std::vector<double> marginal_model::log_ratios(std::size_t count, rng& random) const {
  std::vector<double> all;
  if (use_ == purpose::mode && last_written_.size() == outer_.size()) {
    const lease inner(*this, {});
    find_mode(*inner, last_written_);
    while (all.size() < count) all.push_back(inner->draw(random).second);
  } else {
    const std::lock_guard lock(guard_);
    all = log_ratios_;
  }
  std::ranges::sort(all);
  return all;
}

}  // namespace stan_math_like::detail
