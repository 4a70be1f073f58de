// Expressions of scalar code, but for operators, indices and calls.
#include <charconv>

#include "stan_math_like/builtins/ragged.hpp"
#include "stan_math_like/values/emitted.hpp"
#include "tools/runner/assembler.hpp"

namespace stan_math_like::detail::runner {
namespace {

std::optional<double> written_number(const expr& e) {
  if (e.kind == expr_kind::integer) return e.number;
  if (e.kind == expr_kind::real) {
    double number = 0;
    std::from_chars(e.name.data(), e.name.data() + e.name.size(), number);
    return number;
  }
  if (e.kind == expr_kind::promote) return written_number(e.args[0]);
  const std::optional<double> inner = e.calls(op::minus) ? written_number(e.args[0]) : std::nullopt;
  if (!inner) return inner;
  // An int has no negative zero.
  return e.of.is_int() ? 0 - *inner : -*inner;
}

value promoted(value x, const compiler::type& from, const compiler::type& to) {
  if (from == to) return x;
  if (x.of() == kind::integer) return x.scalar();
  if (x.of() == kind::tensor) return lang::promote(x.take_container());
  for (std::size_t i = 0; i < to.parts.size(); ++i) {
    x.parts()[i] = promoted(std::move(x.parts()[i]), from.parts[i], to.parts[i]);
  }
  return x;
}

value array_of_tuples(std::span<const value* const> items) {
  if (items[0]->of() != kind::tuple) {
    pooled_vector<arg> leaves;
    for (const value* item : items) leaves.push_back(item->as_arg());
    return lang::array_of(leaves);
  }
  value::tuple result;
  pooled_vector<const value*> parts(items.size());
  for (std::size_t i = 0; i < items[0]->parts().size(); ++i) {
    for (std::size_t k = 0; k < items.size(); ++k) parts[k] = &items[k]->parts()[i];
    result.push_back(array_of_tuples(parts));
  }
  return result;
}

}  // namespace

code assembler::expression(const expr& e) {
  if (!e.ragged) return as_given(e);
  return computed<tensor>([x = as_given(e).as<tensor>()](frame& f) { return lang::ragged::regular(x.get(f)); });
}

operand<real> assembler::scalar(const expr& e) {
  if (!e.of.is_int()) return expression(e).as<real>();
  if (const std::optional<double> number = written_number(e)) return constant(real(*number)).as<real>();
  return {make<real>([x = integer(e)](frame& f) { return x.get(f); })};
}

value_nodes assembler::erased_all(std::span<const expr> list, bool may_be_ragged) {
  value_nodes result;
  result.reserve(list.size());
  for (const expr& e : list) result.push_back(erased(may_be_ragged ? as_given(e) : expression(e)));
  return result;
}

code assembler::promotion(const expr& e) {
  const expr& x = e.args[0];
  if (x.of.is_scalar()) {
    const operand<real> number = scalar(x);
    return {kind::real, number.computed, number.at};
  }
  if (kind_of(e.of) == kind::tensor) {
    return computed<tensor>([from = as_given(x).as<tensor>()](frame& f) { return lang::promote(from.get(f)); });
  }
  return computed<value>(
      [&e, from = erased(as_given(x))](frame& f) { return promoted(from->run(f), e.args[0].of, e.of); });
}

code assembler::remembered(const expr& e) {
  code first = as_given(e.args[0]);
  if (is_masked_) return first;  // Its checks would bind only under this mask.
  return with_type(first.of, [&]<typename T> {
    return computed<T>([known = known_.at(e.var), kept = stored(*e.var), from = typed<T>(first)](frame& f) {
      if (!f.at<bool>(known)) [[unlikely]] {
        put(f, kept, from.get(f));
        f.at<bool>(known) = true;
      }
      if constexpr (std::same_as<T, value>) {
        return load(f, kept);
      } else {
        return f.at<T>(kept.at);
      }
    });
  });
}

code assembler::literal(const expr& e) {
  value_nodes items = erased_all(e.args, e.ragged);
  if (e.kind == expr_kind::tuple_literal) {
    return computed<value>([items = std::move(items)](frame& f) {
      value::tuple parts;
      parts.reserve(items.size());
      for (const node<value>* item : items) {
        value part = item->run(f);
        parts.push_back(part.of() == kind::tensor ? part.take_container() : std::move(part));
      }
      return parts;
    });
  }
  if (kind_of(e.of) == kind::tuple) {
    return computed<value>([items = std::move(items)](frame& f) {
      value_list given(items.size());
      evaluate_all(f, items, given);
      pooled_vector<const value*> each;
      for (const value& item : given.all()) each.push_back(&item);
      return array_of_tuples(each);
    });
  }
  tensor (*join)(std::span<const arg>) = lang::row_of;
  if (e.kind == expr_kind::array_literal) join = lang::array_of;
  if (e.ragged) join = lang::ragged::array_of;
  return computed<tensor>([join, items = std::move(items)](frame& f) {
    value_list keep(items.size());
    pooled_vector<arg> each;
    each.reserve(items.size());
    for (const node<value>* item : items) each.push_back(keep.prepend([&] { return item->run(f); }).as_arg());
    return join(each);
  });
}

code assembler::as_given(const expr& e) {
  if (const std::optional<double> number = written_number(e)) {
    return e.of.is_int() ? constant(static_cast<int>(*number)) : constant(real(*number));
  }
  switch (e.kind) {
    case expr_kind::variable: return stored(*e.var);
    case expr_kind::call: return call(e);
    case expr_kind::remembered: return remembered(e);
    case expr_kind::unset: return e.of.is_int() ? constant(lang::unset_int) : constant(real());
    case expr_kind::logical_and:
    case expr_kind::logical_or: return short_circuit(e);
    case expr_kind::conditional: return conditional(e);
    case expr_kind::index:
    case expr_kind::tuple_part: return e.args[0].ragged ? ragged_index(e) : read(place_of(e), e.of);
    case expr_kind::array_literal:
    case expr_kind::row_literal:
    case expr_kind::tuple_literal: return literal(e);
    case expr_kind::target: return computed<real>([](frame& f) { return f.c->target.total(); });
    case expr_kind::promote: return promotion(e);
    case expr_kind::lane_step:
      if (e.step == compiler::step_kind::shares_terms) {
        return computed<int>([x = lanes_of(e.args)](frame& f) {
          const lane last = x[1].get(f);
          return lanes::shares_terms(x[0].get(f), last) ? 1 : 0;
        });
      }
      return computed<int>([x = lane_of(e.args[0])](frame& f) {
        std::optional<lane> keep;
        return x.refer(f, keep).size();
      });
    default: throw std::logic_error("the runner met an expression that has no value");
  }
}

}  // namespace stan_math_like::detail::runner
