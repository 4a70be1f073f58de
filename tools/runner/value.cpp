#include "tools/runner/value.hpp"

namespace stan_math_like::detail::runner {
namespace {

void append_leaves(value_span list, pooled_vector<arg>& into) {
  for (const value& each : list) {
    if (each.of() == kind::tuple) {
      append_leaves(each.parts(), into);
    } else {
      into.push_back(each.as_arg());
    }
  }
}

}  // namespace

kind kind_of(const compiler::type& of, int outer_dims) {
  if (of.base == compiler::base_type::tuple) return kind::tuple;
  return of.rank() + outer_dims > 0 ? kind::tensor : of.is_real() ? kind::real : kind::integer;
}

value::value(const value& other) : held_(other.held_) {
  if (viewed()) held_.emplace<tensor>(other.container());
}

value::value(value&& other) noexcept = default;
value::~value() = default;

value& value::operator=(value other) noexcept {
  held_ = std::move(other.held_);
  return *this;
}

pooled_vector<arg> passed_values::leaves() const {
  pooled_vector<arg> result;
  append_leaves(all, result);
  return result;
}

}  // namespace stan_math_like::detail::runner
