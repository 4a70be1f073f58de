// Prints lifted loops, and the statements and expressions in them.
#include "tools/compiler/cpp/printer.hpp"

namespace stan_math_like::detail::compiler {
namespace {

std::string as_lane(const std::string& code) { return call_of("lane", {code}); }
std::string deferred(const std::string& code) { return concat("[&] { return ", as_lane(code), "; }"); }

}  // namespace

void printer::print_lifted_loop(const statement& s) {
  const std::string bounds = braced({value(s.args[0]), value(s.args[1])});
  if (s.kind == statement_kind::split_loop) {
    open(concat("if (!lanes::run_split(", bounds, ", [&]"));
  } else {
    const std::string site = concat("loop", ++temporaries_);
    line(concat("static lanes::site ", site,
                braced({s.repeated ? "true" : "false", draws_in(s.body[0]) ? "true" : "false"}), ';'));
    const std::string inner = s.args.size() == 2 ? ""
                                                 : concat(", [&] { return lanes::bounds",
                                                          braced({value(s.args[2]), value(s.args[3])}), "; }");
    open(concat("if (!lanes::run(", site, ", ", bounds, inner, ", [&]"));
    frame_.on_lanes = true;
  }
  print(s.body[0].body);
  frame_.on_lanes = false;
  next_branch("))");
  print(s.body[1].body);
  close();
}

void printer::print_lane_assignment(const statement& s) {
  const expr& target = s.args[0];
  const variable& v = *root_of(target).var;
  std::vector<std::string> arguments{cpp_name(v)};
  if (!v.of.is_scalar() && (!target.var || v.kept_as == storage::plain || v.kept_as == storage::output)) {
    arguments.push_back(lane_subscripts(target));
  }
  arguments.push_back(s.kind == statement_kind::accumulate ? as_lane(lane(s.args[1])) : lane(s.args[1]));
  if (s.kind == statement_kind::accumulate) return line(call_of("lanes::accumulate", arguments) + ';');
  if (v.kept_as == storage::output) return line(call_of(arguments[0] + ".set", {arguments[1], arguments[2]}) + ';');
  if (v.of.is_scalar() && !s.masked) return line(join(arguments, " = ") + ';');
  line(call_of("lanes::assign", arguments) + ';');
}

void printer::print_on_lanes(const statement& s) {
  switch (s.kind) {
    case statement_kind::let: {
      if (s.var->kept_as == storage::plain) return print_declaration(s);
      const char* type = s.var->kept_as == storage::lane ? "lane " : "auto& ";
      return line(concat(type, cpp_name(*s.var), " = ", lane(s.args[0]), ';'));
    }
    case statement_kind::declare: return print_declaration(s);
    case statement_kind::assign:
      return s.args[0].lanes ? print_lane_assignment(s) : print_assignment(s.args[0], value(s.args[1]));
    case statement_kind::accumulate: return print_lane_assignment(s);
    case statement_kind::jacobian_add:
    case statement_kind::target_add:
      return line(concat(s.kind == statement_kind::jacobian_add ? "if (c.jacobian) " : "",
                         "lanes::increment(c.target, ", lane(s.args[0]), ");"));
    case statement_kind::call: return line(lane(s.args[0]) + ';');
    case statement_kind::reject: return line("lanes::reject();");
    case statement_kind::return_value:
      return line(concat("call_frame.give(", s.args[0].given() ? lane(s.args[0]) : "0", ");"));
    case statement_kind::continue_loop: return line("lanes::leave();");
    case statement_kind::if_any_left: return print_block("if (lanes::any_left())", s);
    case statement_kind::if_else: return print_branch(s);
    case statement_kind::unrolled_loop:
      return print_block(concat("lanes::unroll(", join(lanes(s.args)), ", [&](const int ", cpp_name(*s.var), ')'),
                         s.body[0], ");");
    case statement_kind::flat_loop:
      open(concat("if (!lanes::flatten(", join(lanes(s.args)), ", [&]"));
      print(s.body[0].body);
      next_branch("))");
      print(s.body[1].body);
      return close();
    default: return print_block("", s);
  }
}

std::vector<std::string> printer::lanes(std::span<const expr> list) {
  std::vector<std::string> result;
  result.reserve(list.size());
  for (const expr& e : list) result.push_back(e.kind == expr_kind::range ? subscript(e) : lane(e));
  return result;
}

std::string printer::lane_subscripts(const expr& access) {
  return braced(access.var ? std::vector<std::string>{} : lanes(std::span(access.args).subspan(1)));
}

std::string printer::lane_call(const expr& e) {
  std::vector<std::string> arguments;
  arguments.reserve(e.args.size());
  for (const expr& argument : e.args)
    arguments.push_back(e.callee && !argument.lanes ? exact(argument) : lane(argument));
  if (e.callee) return call_function(*e.callee, arguments);
  if (operator_of(e)) return operation(e, arguments);
  if (e.has(trait::divides)) return call_of("lanes::quotient", arguments);
  if (e.has(trait::draws) && e.calls_family()) {
    return call_of("lanes::draw",
                   {"c", concat("primitive_of<draw_row<", e.builtin->family, "_family>>"), braced(arguments)});
  }
  if (e.has(trait::draws)) arguments.insert(arguments.begin(), "c");
  if (e.calls_family()) return call_of("lanes::apply", {primitive_for(e), braced(arguments), kept_terms_of(e)});
  if (e.is_elementwise()) return call_of("lanes::apply", {primitive_for(e), braced(arguments)});
  if (e.has(trait::density)) arguments.insert(arguments.begin(), kept_terms_of(e));
  return call_of("lanes::" + e.name, arguments);
}

/// C++ that converts to a lane.
std::string printer::lane(const expr& e) {
  if (!e.lanes && e.kind != expr_kind::lane_step) return number(e);
  switch (e.kind) {
    case expr_kind::variable: return cpp_name(*e.var);
    case expr_kind::promote: return call_of("lanes::promote", lanes(e.args));
    case expr_kind::call: return lane_call(e);
    case expr_kind::index: {
      const expr& container = e.args[0];
      if (container.var && container.var->kept_as == storage::output) {
        return call_of(lane(container) + ".get", {lane_subscripts(e)});
      }
      return call_of(container.lanes ? "lanes::pick" : "lanes::at", {lane(container), lane_subscripts(e)});
    }
    case expr_kind::logical_and: return call_of("lanes::both", {lane(e.args[0]), deferred(lane(e.args[1]))});
    case expr_kind::logical_or: return call_of("lanes::either", {lane(e.args[0]), deferred(lane(e.args[1]))});
    case expr_kind::conditional:
      if (!e.args[0].lanes) {
        return concat('(', test(e.args[0]), " ? ", as_lane(lane(e.args[1])), " : ", as_lane(lane(e.args[2])), ')');
      }
      return call_of("lanes::choose", {lane(e.args[0]), deferred(lane(e.args[1])), deferred(lane(e.args[2]))});
    case expr_kind::for_each_value:
      return concat("lanes::for_each_value(", lane(e.args[0]), ", [&](const int ", cpp_name(*e.var), ") { return ",
                    as_lane(lane(e.args[1])), "; })");
    default:
      if (e.step == step_kind::size_of) return as_lane(lane(e.args[0])) + ".size()";
      std::vector<std::string> operands = lanes(e.args);
      if (e.step >= step_kind::running_total && e.step <= step_kind::running_log_sum_exp)
        operands.back() = deferred(operands.back());
      return call_of(concat("lanes::", step_names[static_cast<int>(e.step)]),
                     e.step == step_kind::join ? std::vector{braced(operands)} : operands);
  }
}

}  // namespace stan_math_like::detail::compiler
