// Reading and assigning through indices and the parts of tuples.
#include "stan_math_like/builtins/ragged.hpp"
#include "stan_math_like/values/tuples.hpp"
#include "tools/runner/assembler.hpp"

namespace stan_math_like::detail::runner {
namespace {

using lang::subscript;
using lang::subscripts;
using subscript_codes = std::vector<subscript_code>;

/// Elements of a variable with up to this many dimensions have nodes of their own.
constexpr std::size_t most_direct_indices = 3;

template <std::size_t Rank>
struct element_indices {
  explicit element_indices(const subscript_codes& given) {
    for (std::size_t d = 0; d < Rank; ++d) each[d] = given[d].first;
  }

  [[gnu::always_inline]] std::array<int, Rank> get(frame& f) const {
    std::array<int, Rank> result;
#pragma GCC unroll 3
    for (std::size_t d = 1; d <= Rank; ++d) result[Rank - d] = each[Rank - d].get(f);
    return result;
  }

  std::array<operand<int>, Rank> each;
};

auto with_element_indices(const subscript_codes& given, const auto& use) {
  if (given.size() == 1) return use(element_indices<1>(given));
  return given.size() == 2 ? use(element_indices<2>(given)) : use(element_indices<3>(given));
}

void with_subscripts(frame& f, const subscript_codes& indices, function_ref<void(subscripts)> use) {
  value_list keep(indices.size());
  with_list<subscript>(
      indices.size(), [&](std::size_t i) { return indices[i].get(f, keep); }, use);
}

value slice_of(const value& x, const char* name, subscripts indices, const compiler::type& of, int outer_dims = 0) {
  const kind wanted = kind_of(of, outer_dims);
  if (wanted == kind::integer) return lang::slice_as<int>(x.container(), name, indices);
  if (wanted == kind::real) return lang::slice_as<real>(x.container(), name, indices);
  if (wanted == kind::tensor) return lang::slice(x.container(), name, indices);
  value::tuple parts;
  parts.reserve(of.parts.size());
  for (std::size_t i = 0; i < of.parts.size(); ++i) {
    parts.push_back(slice_of(x.parts()[i], name, indices, of.parts[i], outer_dims + of.dims));
  }
  return parts;
}

void assign_leaves(const frame& f, const code& to, const char* name, subscripts indices, value x) {
  if (to.of == kind::tuple) {
    for (std::size_t i = 0; i < to.parts.size(); ++i)
      assign_leaves(f, to.parts[i], name, indices, std::move(x.parts()[i]));
  } else if (to.of != kind::tensor) {
    put(f, to, std::move(x));
  } else if (indices.size() == 0) {
    lang::assign(f.at<tensor>(to.at), name, x.take_container());
  } else if (x.of() == kind::tensor) {
    lang::assign(f.at<tensor>(to.at), name, indices, x.take_container());
  } else {
    lang::assign(f.at<tensor>(to.at), name, indices, x.scalar());
  }
}

}  // namespace

subscript subscript_code::get(frame& f, value_list& keep) const {
  if (how == subscript::form::single) return first.get(f);
  if (how == subscript::form::from) return lang::from(first.get(f));
  if (how == subscript::form::between) {
    const int end = last.get(f);
    return lang::range(first.get(f), end);
  }
  return list.computed ? keep.prepend([&] { return list.get(f); }).container() : f.at<tensor>(list.at);
}

subscript_code assembler::subscript_of(const expr& index) {
  if (index.kind != expr_kind::range) {
    if (index.of.is_int()) return {subscript::form::single, integer(index)};
    return {.how = subscript::form::multiple, .list = container(index)};
  }
  const operand<int> first = index.args[0].given() ? integer(index.args[0]) : constant(1).as<int>();
  if (!index.args[1].given()) return {subscript::form::from, first};
  return {subscript::form::between, first, integer(index.args[1])};
}

subscript_codes assembler::subscripts_of(const place& from) {
  subscript_codes result;
  result.reserve(from.indices.size());
  for (const expr* index : from.indices) result.push_back(subscript_of(*index));
  return result;
}

assembler::place assembler::place_of(const expr& e) {
  if ((e.kind != expr_kind::index && e.kind != expr_kind::tuple_part) || e.args[0].ragged) {
    return {expression(e), lasting(name_in_errors(e))};
  }
  place inner = place_of(e.args[0]);
  if (!all_single(inner.indices)) inner = {read(inner, e.args[0].of), inner.name};
  if (e.kind == expr_kind::tuple_part && !inner.whole.computed) {
    inner.whole = code(inner.whole.parts[e.number - 1]);
  } else if (e.kind == expr_kind::tuple_part) {
    inner.whole = unerased(kind_of(e.of, static_cast<int>(inner.indices.size())),
                           make<value>([whole = erased(inner.whole), part = e.number - 1](frame& f) -> value {
                             return std::move(whole->run(f).parts()[part]);
                           }));
  }
  for (const expr& index : std::span(e.args).subspan(1)) inner.indices.push_back(&index);
  return inner;
}

code assembler::read(const place& from, const compiler::type& of) {
  if (from.indices.empty()) return from.whole;
  subscript_codes indices = subscripts_of(from);
  const char* name = from.name;
  if (of.is_scalar() && indices.size() <= most_direct_indices) {
    const auto element = [&]<typename T>(auto where) {
      const auto read_at = [name](const tensor& x, const auto& each) __attribute__((always_inline)) {
        return std::apply(
            [&](auto... i) __attribute__((always_inline)) {
              if constexpr (std::same_as<T, int>) return lang::int_at(x, name, i...);
              if constexpr (std::same_as<T, real>) return lang::at(x, name, i...);
            },
            each);
      };
      const operand<tensor> x = from.whole.as<tensor>();
      if (!x.computed) return computed<T>([=, at = x.at](frame& f) { return read_at(f.at<tensor>(at), where.get(f)); });
      return computed<T>([=, whole = x.computed](frame& f) {
        const auto each = where.get(f);
        return read_at(whole->run(f), each);
      });
    };
    return with_element_indices(indices, [&](auto where) {
      return of.is_int() ? element.operator()<int>(where) : element.operator()<real>(where);
    });
  }
  if (kind_of(of) == kind::tensor) {
    return computed<tensor>([name, x = from.whole.as<tensor>(), indices = std::move(indices)](frame& f) {
      tensor result;
      with_subscripts(f, indices, [&](subscripts chosen) {
        std::optional<tensor> keep;
        result = lang::slice(x.refer(f, keep), name, chosen);
      });
      return result;
    });
  }
  return unerased(kind_of(of), make<value>([&of, name, x = erased(from.whole), indices = std::move(indices)](frame& f) {
                    value result;
                    with_subscripts(f, indices,
                                    [&](subscripts chosen) { result = slice_of(x->run(f), name, chosen, of); });
                    return result;
                  }));
}

code assembler::ragged_index(const expr& e) {
  place from{as_given(e.args[0]), lasting(name_in_errors(e.args[0]))};
  for (const expr& index : std::span(e.args).subspan(1)) from.indices.push_back(&index);
  const auto pick = [&e, name = from.name, x = erased(from.whole), indices = subscripts_of(from)](frame& f) {
    value result;
    with_subscripts(f, indices, [&](subscripts chosen) {
      const value whole = x->run(f);
      if (!lang::ragged::is_ragged(whole.container())) return void(result = slice_of(whole, name, chosen, e.of));
      const tensor part = lang::ragged::slice(whole.container(), name, chosen);
      result = e.of.is_int() ? value(lang::as_int(part[0])) : e.of.is_real() ? value(part[0]) : value(part);
    });
    return result;
  };
  return unerased(kind_of(e.of), make<value>(pick));
}

void assembler::assign_whole(const code& to, const char* name, const code& assigned) {
  if (to.of == kind::tensor) {
    return emit(
        [name, at = to.at, x = assigned.as<tensor>()](frame& f) { lang::assign(f.at<tensor>(at), name, x.get(f)); });
  }
  if (to.of != kind::tuple) return initialize(to, assigned);
  emit([name, to, x = erased(assigned)](frame& f) { assign_leaves(f, to, name, {}, x->run(f)); });
}

void assembler::add_assignment(const expr& target, const code& assigned) {
  if (target.kind == expr_kind::tuple_literal) {
    const code whole = allocate(target.of, local_area, &open_->owned);
    initialize(whole, assigned);
    for (std::size_t i = 0; i < target.args.size(); ++i) add_assignment(target.args[i], whole.parts[i]);
    return;
  }
  const place to = place_of(target);
  if (to.whole.computed) throw std::logic_error("the runner met an assignment to a computed value");
  if (to.indices.empty()) return assign_whole(to.whole, to.name, assigned);
  subscript_codes indices = subscripts_of(to);
  const char* name = to.name;
  const slot at = to.whole.at;
  if (target.of.is_scalar() && indices.size() <= most_direct_indices) {
    const auto set = [&](auto where, auto x) {
      emit([=](frame& f) {
        const auto each = where.get(f);
        const real given = x.get(f);
        std::apply(
            [&](auto... i) __attribute__((always_inline)) { lang::set(f.at<tensor>(at), name, given, i...); }, each);
      });
    };
    return with_element_indices(indices, [&](auto where) {
      assigned.of == kind::integer ? set(where, assigned.as<int>()) : set(where, assigned.as<real>());
    });
  }
  emit([name, whole = to.whole, x = erased(assigned), indices = std::move(indices)](frame& f) {
    value given = x->run(f);
    with_subscripts(f, indices, [&](subscripts chosen) { assign_leaves(f, whole, name, chosen, std::move(given)); });
  });
}

}  // namespace stan_math_like::detail::runner
