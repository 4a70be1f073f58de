// The element-wise constraints, and the loop that applies a structured one to each vector or matrix of an array.
#include "stan_math_like/transforms/constraints.hpp"
#include "stan_math_like/fun/transforms.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "stan_math_like/fun/log_scale.hpp"
#include "stan_math_like/model/rounding.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/transforms/structures.hpp"
#include "stan_math_like/values/calls.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

/// One of a constraint's two expressions, for each element of a variable.
class limit {
 public:
  limit(const arg& given, double otherwise, const shape& type)
      : values_(given.given() ? given : arg(otherwise)), period_(given.size()) {
    if (given.is_scalar()) return;
    const shape& own = given.container().type();
    if (own.rank <= type.rank && own.same_sizes({own.kind, type.sizes().last(own.rank)})) return;
    fail("constraint", "a bound of type ", describe(own), " does not fit a variable of type ", describe(type));
  }

  var operator[](std::size_t i) const { return values_[period_ == 1 ? 0 : i % period_]; }

 private:
  reader values_;
  std::size_t period_;
};

struct limits {
  limits(constraint rule, const arg& a, const arg& b, const shape& type)
      : first(a, rule == constraint::scaled ? 0 : -unbounded, type),
        second(b, rule == constraint::scaled ? 1 : unbounded, type) {}

  limit first;
  limit second;
};

void check_limits(constraint rule, var first, var second) {
  if (rule == constraint::bounded) {
    if (first == -unbounded || second == unbounded || first < second) return;
    fail<std::domain_error>("lub_constrain", "lb is ", first.val(), ", but must be less than ", second.val());
  }
  if (!allows(rules::finite, first)) {
    fail<std::domain_error>("offset_multiplier_constrain", "offset is ", first.val(), ", but must be finite");
  }
  if (!allows(rules::positive_finite, second)) {
    fail<std::domain_error>("offset_multiplier_constrain", "multiplier is ", second.val(),
                            ", but must be positive finite");
  }
}

var constrain_element(constraint rule, var x, var first, var second, running_sum* jacobian) {
  check_limits(rule, first, second);
  return rule == constraint::scaled ? rescaled(x, first, second, jacobian) : within_bounds(x, first, second, jacobian);
}

var unconstrain_element(constraint rule, var y, var first, var second) {
  check_limits(rule, first, second);
  if (rule == constraint::scaled) return (y - first) / second;
  if (first == -unbounded) return second == unbounded ? y : log(second - y);
  return second == unbounded ? log(y - first) : log((y - first) / (second - y));
}

struct within_bounds_row {
  static constexpr std::string_view name = "check";
  static constexpr std::tuple arguments{argument{"value", rules::anything}, argument{"lower", rules::anything},
                                        argument{"upper", rules::anything}};
  static sym value(sym x, sym /*lower*/, sym /*upper*/) { return x; }
  static std::vector<relation> relations(sym x, sym lower, sym upper) {
    return {{0, "greater than or equal to its lower bound", x >= lower},
            {0, "less than or equal to its upper bound", x <= upper}};
  }
};

void validate_bounds(const char* name, const arg& value, const arg& lower, const arg& upper) {
  if (!lower.given() && !upper.given()) return;
  const shape type = value.is_scalar() ? shape() : value.container().type();
  const limits bounds(constraint::bounded, lower, upper, type);
  if (type.rank == 1 && !value.container().elements().is_stored() && lower.is_scalar() && upper.is_scalar()) {
    const array operands[] = {value.lowered(), to_array(bounds.first[0]), to_array(bounds.second[0])};
    return defer_check(build::apply(primitive_of<within_bounds_row>, operands), {"declared bounds", name, ""});
  }
  if (!value.is_scalar() && lower.is_scalar() && upper.is_scalar() && this_thread.recorder == nullptr) {
    const rule allowed{"", bounds.first[0].val(), bounds.second[0].val()};
    const double* const values = value.container().values();
    if (std::all_of(values, values + value.size(), [allowed](double x) { return allowed.allows(x); })) return;
  }
  const reader from(value);
  for (std::size_t i = 0, size = value.size(); i < size; ++i) {
    const var x = from[i];
    const bool too_low = lower.given() && !(x >= bounds.first[i]);
    if (!too_low && (!upper.given() || x <= bounds.second[i])) continue;
    throw std::domain_error(concat(name, describe_position(type, i), " is ", x.val(), ", but must be ",
                                   too_low ? "greater" : "less", " than or equal to ",
                                   (too_low ? bounds.first : bounds.second)[i].val()));
  }
}

/// Whether rounding can have taken a value `excess` past `bound`. It never takes one to 0, or past it. A bound such as
/// `1 - a` has the error of its terms, and not of its own size.
bool is_rounded_past(double bound, double excess) {
  if (bound == 0 || excess < 0 || (excess == 0 && !rounding_explains(rounded::edges))) return false;
  return excess <= rounding_tolerance(std::max(1.0, std::fabs(bound)));
}

double moved_inside(double x, double lower, double upper) {
  const auto step_from = [&](double bound) { return std::min(least_step_from(bound), (upper - lower) / 2); };
  if (is_rounded_past(lower, lower - x)) return lower + step_from(lower);
  return is_rounded_past(upper, x - upper) ? upper - step_from(upper) : x;
}

bool is_structured(constraint rule) { return rule > constraint::scaled; }

/// Calls `visit` with the position of each vector or matrix in the array, and how many come before it.
void for_each_entry(const shape& type, const auto& visit) {
  const std::size_t entry_size = type.count(type.array_rank(), type.rank);
  for (std::size_t e = 0, count = type.count(0, type.array_rank()); e < count; ++e) visit(e * entry_size, e);
}

/// Maps each entry of `from` to one of type `to`.
tensor transform_entries(const tensor& from, const shape& to, const auto& transform) {
  const reader in(from);
  writer out(to);
  const std::size_t out_size = to.count(to.array_rank(), to.rank);
  for_each_entry(from.type(), [&](std::size_t start, std::size_t e) {
    transform(entry_reader{in, start, from.rows()}, entry_writer{out, e * out_size, to.rows()});
  });
  return out.finish();
}

}  // namespace

shape free_shape(constraint rule, const shape& type) {
  if (!is_structured(rule)) return type;
  return free_structure(rule, type.without_leading(type.array_rank())).in_arrays_of(type);
}

tensor constrain(constraint rule, const shape& type, const tensor& free, const arg& first, const arg& second,
                 running_sum* jacobian) {
  if (rule == constraint::free) return free;
  if (is_structured(rule)) {
    const shape entry = type.without_leading(type.array_rank());
    return transform_entries(free, type, [&](entry_reader in, entry_writer out) {
      const var adjustment = constrain_structure(rule, entry, in, out);
      if (jacobian != nullptr) jacobian->add(adjustment);
    });
  }
  const limits bounds(rule, first, second, type);
  if (runs_lazily(free) && first.is_scalar() && second.is_scalar()) {
    check_limits(rule, bounds.first[0], bounds.second[0]);
    const auto transform = rule == constraint::scaled ? rescaled<array> : within_bounds<array>;
    return {type, transform(free.elements(), bounds.first[0], bounds.second[0], jacobian)};
  }
  const reader from(free);
  return generate(type, [&](std::size_t i) {
    return constrain_element(rule, from[i], bounds.first[i], bounds.second[i], jacobian);
  });
}

real constrain(constraint rule, real free, const arg& first, const arg& second, running_sum* jacobian) {
  if (rule == constraint::free) return free;
  const bool scaled = rule == constraint::scaled;
  return constrain_element(rule, free, first.given() ? first.scalar() : real(scaled ? 0 : -unbounded),
                           second.given() ? second.scalar() : real(scaled ? 1 : unbounded), jacobian);
}

tensor without_rounding(constraint rule, const tensor& value, const arg& first, const arg& second) {
  const shape& type = value.type();
  if (!rounding_explains(rounded::breaches) || rule == constraint::free || rule == constraint::scaled) return value;
  if (is_structured(rule)) {
    const shape entry = type.without_leading(type.array_rank());
    return transform_entries(value, type,
                             [&](entry_reader in, entry_writer out) { mend_structure(rule, entry, in, out); });
  }
  const limits bounds(rule, first, second, type);
  const reader from(value);
  return generate(
      type, [&](std::size_t i) { return moved_inside(from.value(i), bounds.first[i].val(), bounds.second[i].val()); });
}

tensor unconstrain(constraint rule, const tensor& value, const arg& first, const arg& second) {
  const shape& type = value.type();
  if (rule == constraint::free) return value;
  if (is_structured(rule)) {
    const shape entry = type.without_leading(type.array_rank());
    return transform_entries(value, free_shape(rule, type),
                             [&](entry_reader in, entry_writer out) { unconstrain_structure(rule, entry, in, out); });
  }
  const limits bounds(rule, first, second, type);
  const reader from(value);
  return generate(type,
                  [&](std::size_t i) { return unconstrain_element(rule, from[i], bounds.first[i], bounds.second[i]); });
}

void validate(const char* name, const arg& value, constraint rule, const arg& first, const arg& second) {
  if (rule == constraint::bounded) validate_bounds(name, value, first, second);
  if (!is_structured(rule)) return;
  const shape& type = value.container().type();
  const shape entry = type.without_leading(type.array_rank());
  const reader from(value);
  for_each_entry(type, [&](std::size_t start, std::size_t e) {
    const std::string fault = structure_fault(rule, entry, {from, start, type.rows()});
    if (fault.empty()) return;
    const shape outer(base::real, type.sizes().first(type.array_rank()));
    throw std::domain_error(concat(name, describe_position(outer, e), " is not ", fault));
  });
}

}  // namespace stan_math_like::detail::lang
