#include "tools/runner/watched_code.hpp"

#include "stan_math_like/record/recording.hpp"

namespace stan_math_like::detail::runner {
namespace {

class watched_line {
 public:
  watched_line(int line, bool is_in_function) {
    if (watch_ != nullptr) watch_->enter_line(line, is_in_function);
  }
  ~watched_line() {
    if (watch_ != nullptr) watch_->leave_line();
  }
  watched_line(const watched_line&) = delete;
  watched_line& operator=(const watched_line&) = delete;

 private:
  run_watch* const watch_ = current_watch();
};

/// `scoped` would watch the step too.
const node<flow>* unwatched_action(assembler& tree, auto action) {
  const scoped_value<run_watch*> unwatched(current_context().watch, nullptr);
  return tree.scoped([&] { tree.emit(std::move(action)); }).steps[0].action;
}

}  // namespace

void run_watched(const assembler& tree, const block& body, context& c) {
  run_watch* const watch = current_watch();
  if (watch == nullptr) return tree.run(body, c);
  watch->start();
  try {
    tree.run(body, c);
  } catch (const cannot_record& refusal) {
    watch->stop(refusal.reason);
    throw;
  }
}

std::vector<block::step> watched_steps(assembler& tree, const std::vector<block::step>& steps, bool is_in_function) {
  std::vector<block::step> watched = steps;
  int line = 0;
  for (block::step& next : watched) {
    if (next.location != 0) line = next.location;
    if (line == 0) continue;
    next.action = unwatched_action(tree, [line, is_in_function, action = next.action](frame& f) {
      const watched_line inside(line, is_in_function);
      return action->run(f);
    });
  }
  return watched;
}

void emit_claims(assembler& tree, const statement& s) {
  std::set<const compiler::variable*> assigned, own;
  const auto look_at = [&](const statement& inner) {
    if (inner.kind == statement_kind::declare || inner.kind == statement_kind::let)
      (&inner == &s ? assigned : own).insert(inner.var);
    if (inner.kind == statement_kind::assign && inner.args[0].kind != expr_kind::tuple_literal)
      assigned.insert(root_of(inner.args[0]).var);
    return false;
  };
  s.kind == statement_kind::lifted_loop ? any_statement(s.body[1], look_at) : look_at(s);
  for (const compiler::variable* v : assigned) {
    if (own.contains(v) || tree.stored(*v).of != kind::tensor) continue;
    tree.emit([at = tree.stored(*v).at](frame& f) {
      if (run_watch* const watch = current_watch()) watch->claim(f.at<tensor>(at).elements());
    });
  }
}

void count_iterations(assembler& tree, block& body) {
  const node<flow>* const count = unwatched_action(tree, [](frame& /*f*/) {
    if (const recording* const into = this_thread.recorder)
      tell_watch(into->is_lane() ? run_event::iteration_in_lane : run_event::iteration);
  });
  body.steps.insert(body.steps.begin(), {count, 0});
}

}  // namespace stan_math_like::detail::runner
