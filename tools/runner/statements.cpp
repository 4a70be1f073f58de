// Statements of scalar code.
#include "stan_math_like/builtins/ragged.hpp"
#include "stan_math_like/platform/stack_guard.hpp"
#include "stan_math_like/values/messages.hpp"
#include "tools/runner/watched_code.hpp"

namespace stan_math_like::detail::runner {
namespace {

void write_tuple(std::string& text, const value& x, const compiler::type& of, lang::outer_indices outer) {
  if (x.of() != kind::tuple) return lang::write_within(text, x.as_arg(), outer);
  lang::write_array(text, x.first_leaf().as_arg(), outer, of.dims, [&](lang::outer_indices inner) {
    for (std::size_t i = 0; i < of.parts.size(); ++i) {
      text += i == 0 ? '(' : ',';
      write_tuple(text, x.parts()[i], of.parts[i], inner);
    }
    text += ')';
  });
}

void write_part(std::string& text, const expr& part, const value& x) {
  if (part.kind == expr_kind::string) return lang::write(text, part.name.c_str());
  if (part.ragged) return lang::write(text, lang::ragged::text(x.container()).c_str());
  if (x.of() == kind::tuple) return write_tuple(text, x, part.of, {});
  lang::write(text, x.as_arg());
}

}  // namespace

void assembler::add(const std::vector<statement>& statements) {
  for (const statement& s : statements) {
    add(s);
    if (current_watch() != nullptr && !on_lanes_) emit_claims(*this, s);
  }
}

block assembler::block_of(const statement& s) {
  return scoped([&] { add(s.body); });
}

void assembler::initialize(const code& to, const code& from) {
  with_type(to.of, [&]<typename T> {
    if constexpr (std::same_as<T, value>) {
      emit([to, x = erased(from)](frame& f) { put(f, to, x->run(f)); });
    } else {
      emit([at = to.at, x = from.as<T>()](frame& f) { f.at<T>(at) = x.get(f); });
    }
  });
}

void assembler::add_declaration(const statement& s) {
  const expr& initial = s.args[0];
  const code& whole = bind(*s.var);
  if (s.kind == statement_kind::let) return initialize(whole, as_given(initial));
  const bool given = initial.given() && whole.of != kind::tuple;
  for (const compiler::leaf& part : leaves_of(s)) {
    const code& to = stored(*s.var, part.path);
    const char* name = lasting(part.name);
    if (to.of != kind::tensor) {
      initialize(to, given                    ? expression(initial)
                     : to.of == kind::integer ? constant(lang::unset_int)
                                              : constant(real()));
    } else if (given) {
      emit([name, at = to.at, type = shape_of(part), x = container(initial)](frame& f) {
        tensor first = x.get(f);
        f.at<tensor>(at) = lang::declare(name, type.get(f), std::move(first));
      });
    } else {
      emit(
          [name, at = to.at, type = shape_of(part)](frame& f) { f.at<tensor>(at) = lang::declare(name, type.get(f)); });
    }
  }
  if (initial.given() && !given) assign_whole(whole, lasting(s.name), expression(initial));
}

void assembler::add_increment(const statement& s) {
  const expr& e = s.args[0];
  const bool always = s.kind == statement_kind::target_add;
  const node<value>* lazy = term(e);
  if (!lazy && e.of.is_scalar()) {
    return emit([always, x = scalar(e)](frame& f) {
      if (always || f.c->jacobian) f.c->target.add(x.get(f));
    });
  }
  emit([always, x = lazy ? lazy : erased(expression(e))](frame& f) {
    if (!always && !f.c->jacobian) return;
    const value added = x->run(f);
    if (added.of() == kind::sum) return lang::increment(f.c->target, added.sum());
    if (added.of() == kind::tensor) return lang::increment(f.c->target, added.container());
    lang::increment(f.c->target, added.scalar());
  });
}

void assembler::add_message(const statement& s) {
  value_nodes items;
  for (const expr& part : s.args)
    items.push_back(erased(part.kind == expr_kind::string ? constant(0) : as_given(part)));
  emit([&s, items = std::move(items)](frame& f) {
    value_list parts(items.size());
    evaluate_all(f, items, parts);
    std::string text;
    for (std::size_t i = 0; i < items.size(); ++i) write_part(text, s.args[i], parts.all()[i]);
    if (s.kind == statement_kind::reject) lang::reject_with(text);
    if (s.kind == statement_kind::fatal_error) lang::fail_with(text);
    lang::print_line(std::move(text));
  });
}

void assembler::add_profile(const statement& s) {
  // A function may be called with little data and with much, and the scheduler chooses for each size.
  std::vector<slot> sized;
  for (const code& argument : owner_ ? std::span(owner_->arguments) : std::span<code>()) {
    if (argument.of == kind::tensor) sized.push_back(argument.at);
  }
  emit([name = lasting(s.name), sized = std::move(sized), body = block_of(s)](frame& f) {
    std::size_t size = 0;
    for (const slot each : sized) size += f.at<tensor>(each).size();
    section_scope section = sized.empty() ? section_scope(name) : section_scope(name, size);
    const open_scope opened(body.owned, f);
    const flow how = body.run_steps(f);
    section.end();
    return how;
  });
}

void assembler::add_blame(const statement& s) {
  locate(s.at);
  std::vector<std::pair<const char*, operand<int>>> loops;
  loops.reserve(s.args.size());
  for (const expr& counter : s.args) loops.emplace_back(lasting(counter_label(counter)), integer(counter));
  emit([site = owner_ ? lang::in_function : lang::in_block, loops = std::move(loops)](frame& f) {
    if (!f.c->culprit) [[likely]]
      return;
    std::vector<lang::loop_counter> counters;
    counters.reserve(loops.size());
    for (const auto& [label, counter] : loops) counters.push_back({label, counter.get(f)});
    f.c->blame(site, counters);
  });
}

void assembler::add(const statement& s) {
  if (on_lanes_) return add_on_lanes(s);
  if (!s.args.empty()) locate(s.at);
  if (is_masked_ && add_masked(s)) return;
  switch (s.kind) {
    case statement_kind::declare:
    case statement_kind::let: return add_declaration(s);
    case statement_kind::assign: return add_assignment(s.args[0], expression(s.args[1]));
    case statement_kind::target_add:
    case statement_kind::jacobian_add: return add_increment(s);
    case statement_kind::call: return emit([x = erased(call(s.args[0]))](frame& f) { x->run(f); });
    case statement_kind::print:
    case statement_kind::reject:
    case statement_kind::fatal_error: return add_message(s);
    case statement_kind::return_value:
      if (s.args[0].given()) initialize(owner_->result, as_given(s.args[0]));
      return emit([](frame& /*f*/) { return flow::returned; });
    case statement_kind::break_loop: return emit([](frame& /*f*/) { return flow::broken; });
    case statement_kind::continue_loop: return emit([](frame& /*f*/) { return flow::continued; });
    case statement_kind::profile: return add_profile(s);
    case statement_kind::if_else: return add_branch(s);
    case statement_kind::while_loop:
    case statement_kind::for_range: return add_loop(s);
    case statement_kind::lifted_loop:
    case statement_kind::split_loop: return add_lifted_loop(s);
    case statement_kind::stand_in:
      return emit([body = block_of(s)](frame& f) { lanes::run_unlifted([&] { body.run(f); }); });
    case statement_kind::reserve:
      bind(*s.var);
      return emit(
          [known = known_[s.var] = allocate(local_area, sizeof(bool))](frame& f) { f.at<bool>(known) = false; });
    case statement_kind::start_section: return emit([name = lasting(s.name)](frame& f) { f.section->start(name); });
    case statement_kind::end_section: return emit([](frame& f) { f.section->end(); });
    case statement_kind::guard_stack:
      return emit([name = lasting(s.name)](frame& /*f*/) { const stack_guard guard(name); });
    case statement_kind::blame: return add_blame(s);
    default: return emit([body = block_of(s)](frame& f) { return body.run(f); });
  }
}

}  // namespace stan_math_like::detail::runner
