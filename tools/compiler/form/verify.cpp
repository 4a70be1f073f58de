#include "tools/compiler/form/verify.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

namespace stan_math_like::detail::compiler {
namespace {

class verifier {
 public:
  explicit verifier(const program& form) {
    for (const function& f : form.functions) {
      function_ = &f;
      visible_.clear();
      for (const variable& argument : f.arguments) visible_.insert(&argument);
      check(f.body, {.lanes = f.lanes});
    }
    function_ = nullptr;
    visible_.clear();
    for (const std::vector<statement>& block : form.blocks) {
      for (const statement& s : block) check(s, {});
    }
    require(!in_section_, {}, "a section is never ended");
  }

 private:
  struct position {
    bool lanes = false, in_loop = false;
  };

  static void require(bool holds, location at, std::string_view fault) {
    if (!holds) throw std::logic_error(concat("the program form is wrong at line ", at.line, ": ", fault));
  }

  static void check_call(const expr& e) {
    require((e.callee == nullptr) != (e.builtin == nullptr), e.at, "a call has no function, or two");
    std::vector<type> given;
    given.reserve(e.args.size());
    for (const expr& argument : e.args) given.push_back(argument.of);
    if (e.callee) {
      require(e.callee->lanes == e.lanes && given.size() == e.callee->arguments.size(), e.at,
              "a call does not fit its function");
      for (std::size_t i = 0; i < given.size(); ++i) {
        const variable& wanted = e.callee->arguments[i];
        require(e.args[i].lanes ? wanted.kept_as == storage::lane : given[i] == wanted.of, e.at,
                "an argument has the wrong type");
      }
    } else if (!e.lanes && !e.passes_function()) {
      const std::optional<call_types> match = match_call(*e.builtin, given);
      require(match && match->promotions == 0 && match->result == e.of, e.at, "no signature fits a call");
    }
    require(!e.kept || e.has(trait::density), e.at, "only a density drops terms");
  }

  void check(const expr& e, position where) {
    require(where.lanes || (!e.lanes && e.kind != expr_kind::lane_step), e.at, "a lane is outside lifted code");
    require(e.lanes || e.kind == expr_kind::lane_step || std::ranges::none_of(e.args, &expr::lanes), e.at,
            "scalar code has a lane as an operand");
    if (e.kind == expr_kind::for_each_value) visible_.insert(e.var);
    require(e.var ? visible_.contains(e.var) : e.kind != expr_kind::variable, e.at, "a variable is outside its scope");
    if (e.kind == expr_kind::variable) {
      require(e.of == e.var->of && e.lanes == (e.var->kept_as != storage::plain), e.at,
              "a variable has the wrong type");
    }
    if (e.kind == expr_kind::call) check_call(e);
    if (e.kind == expr_kind::conditional && !e.lanes) {
      require(e.args[0].of.is_int() && e.args[1].of == e.of && e.args[2].of == e.of, e.at,
              "a choice has the wrong types");
    }
    for (const expr& part : e.args) check(part, where);
    if (e.kind == expr_kind::for_each_value) visible_.erase(e.var);
  }

  void check(const declared_type& declared, position where) {
    for (const expr& size : declared.array_sizes) check(size, where);
    for (const expr& size : declared.sizes) check(size, where);
    for (const expr* bound : {&declared.lower, &declared.upper, &declared.offset, &declared.multiplier})
      check(*bound, where);
    for (const declared_type& part : declared.parts) check(part, where);
  }

  /// A lane knows no orientation, and holds integers as reals.
  static bool fits(const expr& value, const type& wanted, position where) {
    return !value.given() || value.of == wanted || (where.lanes && value.of.rank() == wanted.rank());
  }

  void check_types(const statement& s, position where) const {
    const auto is_int = [](const expr& e) { return e.of.is_int(); };
    switch (s.kind) {
      case statement_kind::declare:
      case statement_kind::let:
        return require(fits(s.args[0], s.var->of, where), s.at, "a first value has the wrong type");
      case statement_kind::assign:
        require(s.args[0].lanes || !s.args[1].lanes, s.at, "a lane is assigned to a plain variable");
        return require(fits(s.args[1], s.args[0].of, where), s.at, "an assigned value has the wrong type");
      case statement_kind::return_value:
        return require(function_ && fits(s.args[0], function_->result, where), s.at, "a result has the wrong type");
      case statement_kind::if_else:
      case statement_kind::lifted_loop:
      case statement_kind::split_loop:
      case statement_kind::flat_loop:
        return require(s.body.size() == 2 && std::ranges::all_of(s.args, is_int), s.at,
                       "a choice of two blocks is wrong");
      case statement_kind::while_loop:
      case statement_kind::for_range:
      case statement_kind::unrolled_loop:
        return require(s.body.size() == 1 && std::ranges::all_of(s.args, is_int), s.at, "a loop is wrong");
      default: return;
    }
  }

  void check_place(const statement& s, position where) {
    using enum statement_kind;
    const auto is = [&](std::initializer_list<statement_kind> kinds) { return std::ranges::count(kinds, s.kind) != 0; };
    require(!is({tilde, for_each}), s.at, "the checker has left a form that it should rewrite");
    require(where.in_loop || !is({break_loop, continue_loop}), s.at, "a jump is outside any loop");
    require(where.lanes ? is({declare, let, assign, accumulate, target_add, jacobian_add, call, reject, return_value,
                              continue_loop, block, if_else, if_any_left, unrolled_loop, flat_loop})
                        : !is({accumulate, if_any_left, unrolled_loop, flat_loop}),
            s.at, "a statement is on the wrong side of lifting");
    if (is({start_section, end_section})) {
      require(std::exchange(in_section_, s.kind == start_section) == (s.kind == end_section), s.at, "sections nest");
    }
  }

  void check(const statement& s, position where) {
    check_place(s, where);
    check_types(s, where);
    for (const declared_type& declared : s.declared) check(declared, where);
    for (const expr& e : s.args) check(e, where);
    if (s.var) visible_.insert(s.var);
    where.in_loop |= is_loop(s);
    for (const statement& inner : s.body) {
      check(inner, is_lifted_body(s, inner) ? position{true, true} : where);
    }
    for (const statement& inner : s.body) visible_.erase(inner.var);
    if (!s.body.empty()) visible_.erase(s.var);
  }

  const function* function_ = nullptr;
  std::set<const variable*> visible_;
  bool in_section_ = false;
};

}  // namespace

void verify(const program& form) { const verifier checked(form); }

}  // namespace stan_math_like::detail::compiler
