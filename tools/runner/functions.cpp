// The program's own functions, and calls of them.
#include "tools/runner/assembler.hpp"

namespace stan_math_like::detail::runner {
namespace {

/// The slot gets no share of the elements, and is never destroyed.
void lend(const frame& f, slot to, const tensor& x) {
  std::construct_at(&f.at<tensor>(to), x.type(), array(x.elements().get()));
}

void lend(const frame& f, const code& to, const value& x) {
  if (to.of == kind::integer) f.at<int>(to.at) = x.integer();
  if (to.of == kind::real) f.at<real>(to.at) = x.scalar();
  if (to.of == kind::tensor) lend(f, to.at, x.container());
  for (std::size_t i = 0; i < to.parts.size(); ++i) lend(f, to.parts[i], x.parts()[i]);
}

struct argument_code {
  enum class route : std::uint8_t { integer, scalar, variable, temporary, lane };

  route how;
  code to, from = {};
  lane_operand lanes = {};
};

/// Runs `callee` in a frame of its own, and gives `finish(frame)`. `arguments` has the last one first.
auto enter(frame& f, const user_function& callee, const std::vector<argument_code>& arguments, value_list* keep,
           const auto& finish) {
  return in_new_frame(f, callee.bytes, [&](frame& inner) {
    const open_scope opened(callee.owned, inner);
    for (const argument_code& each : arguments) {
      switch (each.how) {
        using enum argument_code::route;
        case integer: inner.at<int>(each.to.at) = each.from.as<int>().get(f); break;
        case scalar: inner.at<real>(each.to.at) = each.from.as<real>().get(f); break;
        case variable: lend(inner, each.to.at, f.at<tensor>(each.from.at)); break;
        case temporary:
          lend(inner, each.to, keep->prepend([&] { return each.from.as<value>().computed->run(f); }));
          break;
        case lane: {
          lane_cell& cell = inner.at<lane_cell>(each.to.at);
          cell.at = each.lanes.computed ? &cell.own.emplace(each.lanes.get(f)) : f.at<lane_cell>(each.lanes.at).at;
        }
      }
    }
    return finish(inner);
  });
}

template <typename T>
held<T> run_body(const user_function& callee, frame& f) {
  if constexpr (std::same_as<T, lane>) {
    lanes::call_frame call;
    f.inlined_call = &call;
    callee.body.run(f);
    return call.result();
  } else {
    callee.body.run(f);
    if constexpr (std::same_as<T, value>) {
      return callee.source->result.is_void() ? value() : load(f, callee.result);
    } else if constexpr (std::same_as<T, flow>) {
      return flow::next;
    } else {
      return std::move(f.at<T>(callee.result.at));
    }
  }
}

}  // namespace

value user_function::operator()(context& c, value_span leading, value_span rest) const {
  return in_new_frame({{nullptr, shared->data()}, &c}, bytes, [&](frame& f) {
    const open_scope opened(owned, f);
    const code* next = arguments.data();
    for (const value_span list : {leading, rest}) {
      for (const value& x : list) lend(f, *next++, x);
    }
    return result.of == kind::tensor ? value(run_body<tensor>(*this, f)) : run_body<value>(*this, f);
  });
}

void assembler::declare_function(const compiler::function& f) {
  user_function& made = functions_[&f] = {&f, &shared_};
  bytes_in_use_ = 0;
  for (const compiler::variable& v : f.arguments) {
    const bool is_lane = v.kept_as == compiler::storage::lane;
    made.arguments.push_back(variables_[&v] =
                                 is_lane ? code{.at = allocate_lane(made.owned)} : allocate(v.of, local_area, nullptr));
  }
  if (!f.lanes) made.result = allocate(f.result, local_area, &made.owned);
  made.bytes = bytes_in_use_;
}

void assembler::define_function(const compiler::function& f) {
  user_function& made = functions_.at(&f);
  const scoped_value owning(owner_, &made);
  const scoped_value lifted(on_lanes_, f.lanes);
  bytes_in_use_ = made.bytes;
  made.body = body_of(f);
  made.bytes = bytes_in_use_;
}

template <typename T>
const node<T>* assembler::user_call_giving(const expr& e) {
  using route = argument_code::route;
  const user_function& callee = functions_.at(e.callee);
  std::vector<argument_code> arguments;
  std::size_t temporaries = 0;
  for (std::size_t i = e.args.size(); i-- > 0;) {
    if (e.callee->arguments[i].kept_as == compiler::storage::lane) {
      arguments.push_back({route::lane, callee.arguments[i], {}, lane_of(e.args[i])});
      continue;
    }
    const code x = e.lanes ? expression(e.args[i]) : as_given(e.args[i]);
    if (x.of == kind::tuple || (x.of == kind::tensor && x.computed)) {
      arguments.push_back({route::temporary, callee.arguments[i], {kind::tuple, erased(x)}});
      ++temporaries;
    } else {
      const route how = x.of == kind::integer ? route::integer : x.of == kind::real ? route::scalar : route::variable;
      arguments.push_back({how, callee.arguments[i], x});
    }
  }
  // After a call that gives a value, errors belong to the caller's line again.
  const auto finish = [&callee, location = std::same_as<T, flow> ? 0 : location_](frame& inner) {
    held<T> result = run_body<T>(callee, inner);
    if (location != 0) *inner.location = location;
    return result;
  };
  if (temporaries == 0) {
    return make<T>([&callee, finish, arguments = std::move(arguments)](frame& f) {
      return enter(f, callee, arguments, nullptr, finish);
    });
  }
  return make<T>([&callee, finish, temporaries, arguments = std::move(arguments)](frame& f) {
    value_list keep(temporaries);
    return enter(f, callee, arguments, &keep, finish);
  });
}

code assembler::user_call(const expr& e) {
  if (e.of.is_void())
    return computed<int>([call = user_call_giving<flow>(e)](frame& f) { return static_cast<int>(call->run(f)); });
  return {kind_of(e.of),
          with_type(kind_of(e.of), [&]<typename T>() -> const any_node* { return user_call_giving<T>(e); })};
}

const node<lane>* assembler::inlined_call(const expr& e) { return user_call_giving<lane>(e); }

}  // namespace stan_math_like::detail::runner
