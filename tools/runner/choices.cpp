// The scalar code that runs one thing or another: `if`, `?:`, `&&` and `||`.
//
// A recording that follows one side of a test on parameters holds only where that side is taken. So such code is also
// assembled *masked*: it runs both sides, and each assignment selects between the new value and the old. Where that
// fails, the recording starts again and takes one side.
#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "tools/runner/assembler.hpp"

namespace stan_math_like::detail::runner {
namespace {

constexpr scalar_id never_taken = scalar_graph::zero;

bool is_real_test(const expr& e) {
  if (e.kind == expr_kind::logical_and || e.kind == expr_kind::logical_or || e.calls(op::logical_negation))
    return std::ranges::any_of(e.args, is_real_test);
  return is_test(e) && operator_of(e) && e.args[0].of.is_real() && std::ranges::any_of(e.args, &expr::on_parameters);
}

bool is_real_branch(const statement& s) { return s.kind == statement_kind::if_else && is_real_test(s.args[0]); }
bool is_return(const statement& s) { return s.kind == statement_kind::return_value; }

bool merges_at(const void* site) {
  if (this_thread.recorder == nullptr) return false;
  if (!this_thread.recorder->options.lessons->contains(site)) return true;
  if (run_watch* const watch = current_watch()) watch->recall(run_event::guard, site);
  return false;
}

auto merging(const void* site, const auto& body) {
  recording& into = recording::current();
  const scoped_value<folded_loop*> uncut(into.loop, nullptr);
  try {
    return body();
  } catch (const cannot_record& refusal) {
    if (into.is_full()) throw;
    into.start_again_without(site, refusal.reason);
  } catch (const std::exception&) {
    into.start_again_without(site, "the other would fail");
  }
}

/// Checks bind under the mask of the code that deferred them.
void set_mask(recording& into, scalar_id mask) {
  if (mask != into.mask) settle_checks();
  into.mask = mask;
}

/// What data decide stays decided, in a lane too.
scalar_id node_of_condition(real x) {
  return is_traced(x.id()) ? recording::current().node_of(to_recorded(x))
                           : recording::current().scalars.constant(x.val());
}

/// Runs each side that may be taken. Afterwards the mask leaves out those that have returned.
void run_both(real condition, const auto& then, const auto& otherwise) {
  recording& into = recording::current();
  scalar_graph& scalars = into.scalars;
  const scalar_id outer = into.mask, holds = node_of_condition(condition);
  if (!scalars.is_known(holds)) tell_watch(run_event::both_sides);
  bool some_returned = false;
  const auto run = [&](detail::op test, const auto& side) {
    const scalar_id taken = scalars.add(test, holds, scalar_graph::zero);
    const scalar_id mask = scalars.is_constant(taken, 1) ? outer : scalars.add(detail::op::both, outer, taken);
    if (mask == never_taken) return mask;
    set_mask(into, mask);
    side();
    some_returned = some_returned || into.mask != mask;
    return into.mask;
  };
  const scalar_id after_then = run(detail::op::not_equal, then), after_otherwise = run(detail::op::equal, otherwise);
  set_mask(into, some_returned ? scalars.add(detail::op::either, after_then, after_otherwise) : outer);
}

real chosen(real condition, real a, real b) { return select_traced(node_of_condition(condition), a, b); }

real where_running(real value, real old) { return select_traced(recording::current().mask, value, old); }

}  // namespace

// It may run with the wrong values, and so must end, and do nothing but assign.
bool assembler::is_tame(const expr& e) {
  if (has_effect(e)) return false;
  if (!e.callee) return std::ranges::all_of(e.args, [&](const expr& part) { return is_tame(part); });
  const auto [known, is_new] = tame_functions_.emplace(e.callee, false);
  if (is_new) {
    const auto may_not_end = [](const statement& s) { return s.kind == statement_kind::while_loop; };
    known->second = !any_statement(e.callee->body, may_not_end) &&
                    !any_expression(e.callee->body, [&](const expr& part) { return part.callee && !is_tame(part); });
  }
  return known->second && std::ranges::all_of(e.args, [&](const expr& part) { return is_tame(part); });
}

bool assembler::can_mask(const statement& s) {
  const auto stands_in_the_way = [&](const statement& inner) {
    using enum statement_kind;
    if (inner.kind == return_value) return !masks_returns_;
    if (inner.kind == assign) return inner.args[0].kind == expr_kind::tuple_literal;
    return inner.kind == print || inner.kind == while_loop || inner.kind == break_loop || inner.kind == continue_loop ||
           inner.kind == profile || inner.kind == start_section;
  };
  return !any_statement(s, stands_in_the_way) && !any_expression(s, [&](const expr& e) { return !is_tame(e); });
}

/// 1 or 0, with no decision.
operand<real> assembler::truth(const expr& e) {
  if (!is_real_test(e)) return {make<real>([x = integer(e)](frame& f) { return x.get(f) != 0 ? 1 : 0; })};
  if (e.calls(op::logical_negation)) return {make<real>([x = truth(e.args[0])](frame& f) { return 1 - x.get(f); })};
  if (!operator_of(e)) {
    const bool is_and = e.kind == expr_kind::logical_and;
    return {make<real>([is_and, a = truth(e.args[0]), b = truth(e.args[1])](frame& f) {
      const real first = a.get(f), undecided = is_and ? first : real(1 - first);
      real second = 0;
      run_both(
          undecided, [&] { second = b.get(f); }, [] {});
      return chosen(undecided, second, is_and ? 0 : 1);
    })};
  }
  const std::string_view symbol = operator_of(e)->symbol;
  const primitive* row = symbol == "=="       ? &primitive_of<equal_row>
                         : symbol == "!="     ? &primitive_of<not_equal_row>
                         : symbol.size() == 1 ? &primitive_of<less_row>
                                              : &primitive_of<less_equal_row>;
  const int first = symbol[0] == '>' ? 1 : 0;
  return {make<real>([row, a = scalar(e.args[first]), b = scalar(e.args[1 - first])](frame& f) {
    const var operands[] = {a.get(f), b.get(f)};
    return apply_scalar(*row, operands);
  })};
}

const node<flow>* assembler::masked_branch(const statement& s) {
  const scoped_value masked(is_masked_, true);
  const operand<real> test = truth(s.args[0]);
  const auto side = [&](const statement& body) {
    std::set<const compiler::variable*> own;
    any_statement(body, [&](const statement& inner) {
      if (inner.kind == statement_kind::declare) own.insert(inner.var);
      return false;
    });
    const scoped_value inside(branch_locals_, &std::as_const(own));
    return block_of(body);
  };
  return make<flow>([test, then = side(s.body[0]), otherwise = side(s.body[1])](frame& f) {
    run_both(
        test.get(f), [&] { then.run(f); }, [&] { otherwise.run(f); });
    return recording::current().mask == never_taken ? flow::returned : flow::next;
  });
}

void assembler::add_branch(const statement& s) {
  if (is_masked_ && is_real_branch(s)) return emit([both = masked_branch(s)](frame& f) { return both->run(f); });
  const operand<int> test = integer(s.args[0]);
  block then = block_of(s.body[0]), otherwise = block_of(s.body[1]);
  const auto rejects = [](const statement& inner) { return inner.kind == statement_kind::reject; };
  if (!is_real_branch(s) || any_statement(s, rejects) || !can_mask(s)) {
    return emit([test, then = std::move(then), otherwise = std::move(otherwise)](frame& f) {
      return test.get(f) != 0 ? then.run(f) : otherwise.run(f);
    });
  }
  emit([&s, both = masked_branch(s), test, then = std::move(then), otherwise = std::move(otherwise)](frame& f) {
    if (merges_at(&s)) return merging(&s, [&] { return both->run(f); });
    return test.get(f) != 0 ? then.run(f) : otherwise.run(f);
  });
}

bool assembler::add_masked(const statement& s) {
  const auto refuse = [&] {
    emit([](frame& /*f*/) {
      if (recording::current().mask != scalar_graph::one) throw cannot_record{"a branch does more than assign reals"};
    });
    return false;
  };
  switch (s.kind) {
    case statement_kind::assign:
      if (branch_locals_ == nullptr || branch_locals_->contains(root_of(s.args[0]).var)) return false;
      if (!s.args[0].of.is_real()) return refuse();
      add_assignment(s.args[0], computed<real>([x = scalar(s.args[1]), old = scalar(s.args[0])](frame& f) {
                       return where_running(x.get(f), old.get(f));
                     }));
      return true;
    case statement_kind::target_add:
      if (!s.args[0].of.is_scalar()) return refuse();
      emit([x = scalar(s.args[0])](frame& f) { f.c->target.add(where_running(x.get(f), 0)); });
      return true;
    case statement_kind::jacobian_add: return refuse();
    case statement_kind::lifted_loop:
    case statement_kind::split_loop: add(s.body[1].body); return true;
    case statement_kind::reject:
    case statement_kind::fatal_error:
      emit([](frame& /*f*/) { recording::current().require(scalar_graph::zero); });
      return true;
    case statement_kind::return_value:
      emit([x = scalar(s.args[0]), result = owner_->result.at, is_given = result_is_given_](frame& f) {
        const real given = x.get(f);
        f.at<real>(result) =
            std::exchange(f.at<bool>(is_given), true) ? where_running(given, f.at<real>(result)) : given;
        set_mask(recording::current(), never_taken);
        return flow::returned;
      });
      return true;
    default: return false;
  }
}

block assembler::body_of(const compiler::function& source) {
  block plain = block_of(source.body);
  const scoped_value returns(masks_returns_, true);
  const auto returns_early = [](const statement& s) { return is_real_branch(s) && any_statement(s, is_return); };
  if (source.lanes || !source.result.is_real() || source.has(trait::needs_context) ||
      !any_statement(source.body, returns_early) || !can_mask(source.body)) {
    return plain;
  }
  return scoped([&] {
    const scoped_value masked(is_masked_, true);
    result_is_given_ = allocate(local_area, sizeof(bool));
    emit([&source, plain = std::move(plain), both = block_of(source.body), is_given = result_is_given_](frame& f) {
      if (!merges_at(&source)) return plain.run(f);
      return merging(&source, [&] {
        const scalar_id outer = recording::current().mask;
        f.at<bool>(is_given) = false;
        both.run(f);
        set_mask(recording::current(), outer);
        return flow::returned;
      });
    });
  });
}

code assembler::conditional(const expr& e) {
  const operand<int> test = integer(e.args[0]);
  const auto plain = [&] {
    return with_type(kind_of(e.of), [&]<typename T> {
      return computed<T>([test, then = typed<T>(as_given(e.args[1])), otherwise = typed<T>(as_given(e.args[2]))](
                             frame& f) { return test.get(f) != 0 ? then.get(f) : otherwise.get(f); });
    });
  };
  if (!e.of.is_real() || !is_real_test(e.args[0]) || !is_tame(e)) return plain();
  const bool was_masked = is_masked_;
  const code one_side = was_masked ? code{} : plain();
  const scoped_value masked(is_masked_, true);
  code both =
      computed<real>([holds = truth(e.args[0]), then = scalar(e.args[1]), otherwise = scalar(e.args[2])](frame& f) {
        const real condition = holds.get(f);
        real a, b;
        run_both(
            condition, [&] { a = then.get(f); }, [&] { b = otherwise.get(f); });
        return chosen(condition, a, b);
      });
  if (was_masked) return both;
  return computed<real>([&e, both = both.as<real>(), one_side = one_side.as<real>()](frame& f) {
    return merges_at(&e) ? merging(&e, [&] { return both.get(f); }) : one_side.get(f);
  });
}

code assembler::short_circuit(const expr& e) {
  const operand<int> a = integer(e.args[0]), b = integer(e.args[1]);
  if (e.kind == expr_kind::logical_and || e.calls(op::logical_and)) {
    return computed<int>([a, b](frame& f) { return a.get(f) != 0 && b.get(f) != 0; });
  }
  return computed<int>([a, b](frame& f) { return a.get(f) != 0 || b.get(f) != 0; });
}

}  // namespace stan_math_like::detail::runner
