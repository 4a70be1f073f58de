#include "tools/runner/recorded_calls.hpp"

#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/replay/taped_call.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/values/elements.hpp"
#include "tools/compiler/form/lowering.hpp"

namespace stan_math_like::detail::runner {
namespace {

/// For functions that only read which terms to keep.
class call_context final : public context {
 public:
  tensor parameter(const arg& /*first*/, const arg& /*second*/) override { throw std::logic_error("no parameters"); }
  real real_parameter(const arg& first, const arg& second) override { return parameter(first, second)[0]; }
  void output(const arg& /*value*/) override {}
};

/// One array for each leaf. An int is one too.
void append_arrays(const value& x, auto& into) {
  if (x.of() == kind::tuple) {
    for (const value& part : x.parts()) append_arrays(part, into);
  } else if (x.of() == kind::tensor) {
    into.push_back(x.container().elements());
  } else {
    into.push_back(array::uninitialized(1, 1));
    const real number = x.of() == kind::sum ? real(x.sum()) : x.scalar();
    into.back()->storage.values()[0] = number.carried();
    into.back()->first_id = number.id();
    into.back()->differentiable = number.id() != 0;
  }
}

/// A value of the same form as `like`, from the arrays at `next`.
value rebuilt(const value& like, const array*& next) {
  if (like.of() == kind::tuple) {
    value::tuple parts;
    for (const value& part : like.parts()) parts.push_back(rebuilt(part, next));
    return parts;
  }
  const array& leaf = *next++;
  if (like.of() == kind::integer) return lang::as_int(element(leaf, 0));
  if (like.of() != kind::tensor) return element(leaf, 0);
  const lang::shape& type = like.container().type();
  if (type.kind != lang::base::integer || !is_traced(leaf)) return tensor(type, leaf);
  return lang::generate(type, [&](std::size_t i) { return fixed_value(element(leaf, i)); });
}

/// Sizes and no elements, which would belong to a tape.
value form_of(const value& x) {
  if (x.of() == kind::tensor) return tensor(x.container().type(), array());
  if (x.of() != kind::tuple) return x.of() == kind::integer ? value(0) : value(real(0));
  value::tuple parts;
  for (const value& part : x.parts()) parts.push_back(form_of(part));
  return parts;
}

bool have_one_form(const value& a, const value& b) {
  if (a.of() == kind::tuple) return std::ranges::equal(a.parts(), b.parts(), have_one_form);
  return a.of() != kind::tensor || a.container().type().same_sizes(b.container().type());
}

value taped(const callee& function, bool propto, kept_terms kept, value_span arguments) {
  struct forms {
    value arguments;
    std::optional<value> result;
  };
  const value all(value::tuple(arguments.begin(), arguments.end()));
  const auto known = std::make_shared<forms>(forms{form_of(all), {}});
  std::vector<array> leaves;
  append_arrays(all, leaves);
  const std::vector<array> results = record_taped_call(
      leaves, [&function, propto, kept, known](std::span<const array> given, pooled_vector<array>& out) {
        call_context c;
        c.propto = propto;
        const array* next = given.data();
        const value result = function(c, kept, rebuilt(known->arguments, next).parts());
        if (!known->result) known->result = form_of(result);
        append_arrays(result, out);
        return have_one_form(result, *known->result);
      });
  const array* next = results.data();
  return rebuilt(*known->result, next);
}

}  // namespace

value call_pure(const user_function& function, value_span leading, value_span rest) {
  call_context c;
  return function(c, leading, rest);
}

value record_call(const expr& call, const callee& function, context& c, kept_terms kept, value_span arguments) {
  if (call.has(trait::needs_context)) return function(c, kept, arguments);
  recording& into = recording::current();
  const bool is_learnt =
      (call.has(trait::solves) && !solves_pure_function(call)) || into.options.lessons->contains(&call);
  if ((is_learnt || call.has(trait::solves)) &&
      std::ranges::none_of(passed_values{arguments}.leaves(), lang::has_traced)) {
    const scoped_value<recording*> outside(this_thread.recorder, nullptr);
    const checks_set_aside traced_checks;
    value result = function(c, kept, arguments);
    settle_checks();
    return result;
  }
  if (!is_learnt) {
    const std::size_t steps = into.steps.size();
    try {
      return function(c, kept, arguments);
    } catch (const cannot_record& refusal) {
      if (refusal.is_about_the_point || into.is_full()) throw;
      if (call.has(trait::solves) && (into.shuns_plans || into.mask != scalar_graph::one))
        throw;  // No step may be here.
    }
    into.options.lessons->insert(&call);
    if (into.steps.size() != steps) throw record_again{};
  }
  if (std::ranges::any_of(call.args, &expr::ragged)) throw cannot_record{"it passes a ragged array to the library"};
  if (call.passes_function() && call.args[0].callee->prints) throw cannot_record{"it prints"};
  tell_watch(run_event::taped, call.name);
  return taped(function, c.propto, kept, arguments);
}

}  // namespace stan_math_like::detail::runner
