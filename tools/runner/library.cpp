#include "tools/runner/library.hpp"

#include "stan_math_like/solvers/user_call.hpp"
#include "stan_math_like/values/emitted.hpp"
#include "tools/runner/higher_order.hpp"

namespace stan_math_like::detail::runner {
namespace {

/// Applies `apply` to each leaf of the first argument, with the same leaf of each other one that is a tuple.
value on_each_leaf(value_span arguments, function_ref<value(value_span)> apply) {
  if (arguments[0].of() != kind::tuple) return apply(arguments);
  value::tuple result;
  for (std::size_t i = 0; i < arguments[0].parts().size(); ++i) {
    value::tuple parts;
    for (const value& each : arguments) parts.push_back(each.of() == kind::tuple ? each.parts()[i] : each);
    result.push_back(on_each_leaf(parts, apply));
  }
  return result;
}

callee measure_of_tuples(const expr& call) {
  return [&call](context& /*c*/, kept_terms /*kept*/, value_span x) -> value {
    const int rank = call.args[0].of.dims;
    if (call.calls(op::size)) return lang::outer_size(x[0].first_leaf().as_arg(), rank);
    if (call.calls(op::dims)) return lang::outer_dims(x[0].first_leaf().as_arg(), rank);
    std::size_t elements = 0;
    for (const arg& leaf : passed_values{x}.leaves()) elements += leaf.size();
    return static_cast<int>(elements);
  };
}

container_thunk* thunk_of(const expr& call, bool ragged, std::span<const expr> arguments) {
  const auto* entry = find_thunk(ragged ? ragged_table : container_table, library_name(call), arguments);
  if (!entry) throw std::logic_error(concat("the runner has no '", call.name, "' for these arguments"));
  return entry->run;
}

callee function_of_tuples(const expr& call) {
  // Only `rep_array` takes a tuple that is no array, whose leaves may be scalars.
  std::array<container_thunk*, 3> by_kind{};
  std::vector<expr> leaves(call.args.size());
  for (std::size_t i = 1; i < leaves.size(); ++i) leaves[i].of = call.args[i].of;
  for (const compiler::type& first : {compiler::int_type, compiler::real_type, compiler::vector_type}) {
    leaves[0].of = first;
    if (!first.is_scalar() || call.args[0].of.dims == 0)
      by_kind[static_cast<int>(kind_of(first))] = thunk_of(call, false, leaves);
  }
  return [by_kind](context& c, kept_terms kept, value_span x) {
    return on_each_leaf(x, [&](value_span each) {
      return by_kind[static_cast<int>(each[0].of())]({c, kept, nullptr, {}}, each);
    });
  };
}

real as_real(const value& x) {
  return x.of() == kind::sum ? real(x.sum()) : x.of() == kind::tensor ? x.container()[0] : x.scalar();
}

}  // namespace

const row_entry& row_of(const expr& call) {
  const auto found = std::ranges::lower_bound(row_table, std::string_view(call.name), {}, &row_entry::name);
  if (found == row_table.end() || found->name != call.name)
    throw std::logic_error(concat("the runner has no row '", call.name, '\''));
  return *found;
}

callee callee_of(const expr& call, const user_function* passed, bool lazy) {
  const std::span<const expr> arguments = std::span(call.args).subspan(passed ? 1 : 0);
  if (!passed && !arguments.empty() && kind_of(arguments[0].of) == kind::tuple) {
    return call.has(trait::reads_sizes_only) ? measure_of_tuples(call) : function_of_tuples(call);
  }
  const bool ragged = !passed && call.has(trait::takes_ragged) && !call.calls(op::size) &&
                      std::ranges::any_of(arguments, &expr::ragged);
  const bool whole = call.is_elementwise() && call.of.base == compiler::base_type::integer;
  const auto recordings = solves_pure_function(call) ? std::make_shared<lang::function_recordings>() : nullptr;
  return [run = thunk_of(call, ragged, arguments), passed, sliced = static_cast<lang::slicing>(call.sliced), lazy,
          whole, wanted = kind_of(call.of), recordings](context& c, kept_terms kept, value_span x) {
    value result = run({c, kept, passed, sliced, recordings.get()}, x);
    if (whole) result = lang::as_ints(result.container());
    if (!lazy && result.of() != wanted)
      result = wanted == kind::real ? value(as_real(result)) : value(lang::as_int(as_real(result)));
    return result;
  };
}

value sum_over_slices(const call_site& site, value_span x) {
  const int grain_size = x[1].integer();
  lang::check_grain_size(grain_size);
  const int count = x[0].first_leaf().container().dim(0);
  if (count == 0) return real(0);
  const auto sum = [&](int first, int last) {
    const auto cut = [&](value_span leaf) { return value(lang::entries_of(leaf[0].container(), first, last)); };
    const auto whole = [&] { return x[0].of() == kind::tensor ? value::view_of(x[0].container()) : x[0]; };
    const value leading[] = {last - first + 1 == count ? whole() : on_each_leaf(x.first(1), cut), first, last};
    return (*site.function)(site.c, leading, x.subspan(2)).scalar();
  };
  if (site.sliced == lang::slicing::whole) return sum(1, count);
  return lang::sum_in_slices(site.sliced, grain_size, passed_values{x.first(1)}.leaves(),
                             passed_values{x.subspan(2)}.leaves(), sum);
}

}  // namespace stan_math_like::detail::runner
