// Calls of the library from scalar code. All that is no operator on scalars, no size, no element-wise row and no
// univariate family passes through `container_call`.
#include <algorithm>

#include "stan_math_like/builtins/ragged.hpp"
#include "stan_math_like/builtins/reshaping.hpp"
#include "stan_math_like/lanes/lane_draws.hpp"
#include "stan_math_like/values/emitted.hpp"
#include "stan_math_like/values/prior_search.hpp"
#include "tools/runner/assembler.hpp"
#include "tools/runner/library.hpp"
#include "tools/runner/recorded_calls.hpp"

namespace stan_math_like::detail::runner {
namespace {

bool takes_scalars(const expr& e) {
  return std::ranges::all_of(e.args, [](const expr& a) { return a.of.is_scalar(); });
}

bool takes_ragged(const expr& e) { return std::ranges::any_of(e.args, &expr::ragged); }

bool calls_row(const expr& e) {
  return e.is_elementwise() && !e.has(trait::divides) && (!operator_of(e) || takes_ragged(e));
}

auto with_arguments(frame& f, const value_nodes& items, const auto& use) {
  value_list keep(items.size());
  evaluate_all(f, items, keep);
  arg each[most_arguments];
  std::ranges::transform(keep.all(), each, &value::as_arg);
  return use(std::span<const arg>(each, items.size()));
}

/// The arguments of a row or a family, which are all scalars.
struct scalar_arguments {
  [[gnu::always_inline]] std::span<const var> get(frame& f, std::array<var, most_arguments>& into) const {
    for (std::size_t i = each.size(); i-- > 0;) into[i] = each[i].get(f);
    return {into.data(), each.size()};
  }

  std::vector<operand<real>> each;
};

}  // namespace

const node<value>* assembler::container_call(const expr& e, bool lazy) {
  const user_function* passed = e.passes_function() ? &functions_.at(e.args[0].callee) : nullptr;
  return make<value>(
      [&e, function = callee_of(e, passed, lazy), kept = kept_under_propto(e),
       items = erased_all(std::span(e.args).subspan(passed ? 1 : 0), e.has(trait::takes_ragged))](frame& f) {
        value_list arguments(items.size());
        evaluate_all(f, items, arguments);
        if (this_thread.recorder != nullptr) return record_call(e, function, *f.c, f.c->kept(kept), arguments.all());
        return function(*f.c, f.c->kept(kept), arguments.all());
      });
}

code assembler::row_on_scalars(const expr& e) {
  const row_entry& entry = row_of(e);
  scalar_arguments x;
  for (const expr& argument : e.args) x.each.push_back(scalar(argument));
  if (entry.unary) return computed<real>([apply = entry.unary, a = x.each[0]](frame& f) { return apply(a.get(f)); });
  if (entry.binary) {
    return computed<real>([apply = entry.binary, a = x.each[0], b = x.each[1]](frame& f) {
      const var second = b.get(f);
      return apply(a.get(f), second);
    });
  }
  if (entry.draw) {
    return computed<real>([draw = entry.draw, x = std::move(x)](frame& f) {
      std::array<var, most_arguments> room;
      std::array<double, most_arguments> parameters;
      std::ranges::transform(x.get(f, room), parameters.begin(), &var::val);
      return draw(*f.c->random, {parameters.data(), x.each.size()});
    });
  }
  return computed<real>([row = entry.row, kept = kept_under_propto(e), x = std::move(x)](frame& f) {
    std::array<var, most_arguments> room;
    const std::span<const var> operands = x.get(f, room);
    lang::show_density(*row, operands);
    return apply_scalar(*row, operands, f.c->kept(kept));
  });
}

code assembler::row_call(const expr& e) {
  const primitive* row = row_of(e).row;
  const bool whole = e.of.base == compiler::base_type::integer, ragged = takes_ragged(e);
  return computed<tensor>([row, whole, ragged, items = erased_all(e.args, true)](frame& f) {
    tensor result = with_arguments(f, items, [&](std::span<const arg> x) {
      if (!ragged) return lang::map_row(*row, x);
      // Only rows of one or two arguments take arrays, and the parts of a complex power.
      if (x.size() == 4) return lang::ragged::map_row(*row, {x[0], x[1], x[2], x[3]});
      return x.size() == 1 ? lang::ragged::map_row(*row, {x[0]}) : lang::ragged::map_row(*row, {x[0], x[1]});
    });
    if (whole) result = lang::as_ints(result);
    return result;
  });
}

const node<value>* assembler::family_call(const expr& e, bool lazy) {
  const bool multiplies = e.builtin->part_of_family == "cdf";
  return make<value>(
      [&entry = row_of(e), multiplies, lazy, kept = kept_under_propto(e), items = erased_all(e.args, false)](frame& f) {
        return with_arguments(f, items, [&](std::span<const arg> x) -> value {
          if (entry.draw) {
            std::optional<tensor> together = entry.row ? lanes::draw_together(*f.c, *entry.row, x) : std::nullopt;
            return together ? std::move(*together) : lang::draw_each(entry.family, entry.draw, *f.c->random, x);
          }
          if (multiplies) return lang::multiply_row_out(*entry.row, x);
          summands sum = lang::sum_row(*entry.row, x, f.c->kept(kept));
          return lazy ? value(std::move(sum)) : value(real(sum));
        });
      });
}

code assembler::measure(const expr& e) {
  const auto by = [&](auto size) {
    return computed<int>([size, x = container(e.args[0])](frame& f) {
      return x.computed ? size(x.computed->run(f)) : size(f.at<tensor>(x.at));
    });
  };
  if (e.calls(op::rows)) return by([](const tensor& x) { return lang::rows(x); });
  if (e.calls(op::cols)) return by([](const tensor& x) { return lang::cols(x); });
  if (e.calls(op::size)) return by([](const tensor& x) { return lang::size(x); });
  return by([](const tensor& x) { return lang::num_elements(x); });
}

const node<value>* assembler::term(const expr& e) {
  if (!e.lazy || takes_scalars(e) || e.calls(op::plus) || measures(e) || calls_row(e)) return nullptr;
  return e.calls_family() ? family_call(e, true) : container_call(e, true);
}

code assembler::call(const expr& e) {
  if (e.callee) return user_call(e);
  if (e.args.empty() && !e.has(trait::draws)) {
    idle_context c;
    return constant(callee_of(e, nullptr, false)(c, all_terms, {}).scalar());
  }
  if (e.calls(op::plus)) return expression(e.args[0]);
  if (e.calls(op::logical_and) || e.calls(op::logical_or)) return short_circuit(e);
  if (measures(e) && kind_of(e.args[0].of) == kind::tensor && !e.args[0].ragged) return measure(e);
  if (takes_scalars(e)) {
    if (operator_of(e) || e.calls(op::logical_negation)) return arithmetic(e);
    if (const auto* entry = find_thunk(integer_table, e.name, e.args)) {
      return computed<int>([apply = entry->run, a = integer(e.args[0]), b = integer(e.args[1])](frame& f) {
        const int second = b.get(f);
        return apply(a.get(f), second);
      });
    }
    if (calls_row(e) || (e.calls_family() && e.builtin->part_of_family != "cdf")) {
      code result = row_on_scalars(e);
      if (e.of.is_real()) return result;
      return computed<int>([x = result.as<real>().computed](frame& f) { return lang::as_int(x->run(f)); });
    }
  }
  if (calls_row(e)) return row_call(e);
  return unerased(kind_of(e.of), e.calls_family() ? family_call(e, false) : container_call(e, false));
}

}  // namespace stan_math_like::detail::runner
