// Checks a program's declarations and statements.
#include <algorithm>

#include "tools/compiler/form/registry.hpp"
#include "tools/compiler/front/checker.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// The run time's limit. The dimensions of an array of tuples count toward each of its parts.
constexpr int max_rank = 7;

int deepest_rank(const type& of) {
  int inner = 0;
  for (const type& part : of.parts) inner = std::max(inner, deepest_rank(part));
  return of.rank() + inner;
}

}  // namespace

checker::scope::~scope() {
  for (; owner_.declared_.size() > outer_; owner_.declared_.pop_back()) {
    owner_.visible_.erase(owner_.declared_.back()->name);
  }
}

void checker::check_program() {
  check_functions();
  for (std::size_t i = 1; i < program_.blocks.size(); ++i) {
    block_ = static_cast<block_kind>(i);
    std::optional<scope> locals;
    if (block_ == block_kind::model) locals.emplace(*this);
    for (statement& s : program_[block_]) {
      if (s.kind == statement_kind::declare) {
        check_declaration(s, block_ != block_kind::model);
      } else {
        check_statement(s);
      }
    }
  }
}

void checker::bind(const variable& v) {
  const auto [earlier, added] = visible_.emplace(v.name, &v);
  if (!added) files_.fail(v.at, concat('\'', v.name, "' is already declared on line ", earlier->second->at.line));
  declared_.push_back(&v);
}

const variable* checker::declare(const statement& s, const type& of, variable_role role) {
  const bool data_only = !of.holds_reals() || block_ == block_kind::data || block_ == block_kind::transformed_data ||
                         block_ == block_kind::generated_quantities;
  const variable& v = program_.variables.emplace_back(variable{s.name, of, s.at, block_, role, data_only});
  bind(v);
  return &v;
}

void checker::check_declared_type(declared_type& declared, bool block_level) {
  const type whole = declared.unsized();
  if (whole.base == base_type::matrix && declared.sizes.size() == 1) declared.sizes.push_back(declared.sizes[0]);
  for (std::vector<expr>* sizes : {&declared.array_sizes, &declared.sizes}) {
    for (expr& size : *sizes) {
      check_as(size, int_type, "a size");
      const auto varies = [](const expr& e) {
        return (e.var && e.var->block > block_kind::transformed_data) || e.has(trait::draws);
      };
      if (block_level && block_ > block_kind::transformed_data && any_part(size, varies)) {
        files_.fail(size.at, "the size of a block's variable may depend only on data and transformed data");
      }
    }
  }
  const type scalar = whole.base == base_type::integer ? int_type : real_type;
  for (expr* bound : {&declared.lower, &declared.upper, &declared.offset, &declared.multiplier}) {
    if (!bound->given()) continue;
    if (whole.has_complex_base()) files_.fail(bound->at, "a complex variable cannot have a constraint");
    check(*bound);
    const bool per_element = bound->of.base == whole.base && bound->of.dims == 0;
    convert(*bound, bound->of.is_scalar() ? scalar : per_element ? bound->of : whole, "a constraint");
  }
  for (declared_type& part : declared.parts) check_declared_type(part, block_level);
}

void checker::check_declaration(statement& s, bool block_level) {
  declared_type& declared = s.declared[0];
  const type of = declared.unsized();
  if (deepest_rank(of) > max_rank) {
    files_.fail(s.at, concat("a variable has at most ", max_rank, " dimensions, those of a vector or matrix included"));
  }
  if (!block_level && declared.constrained()) {
    files_.fail(s.at, concat("local variable '", s.name, "' cannot have a constraint"),
                "Only the variables of a block other than 'model' can.");
  }
  const bool parameter = block_ == block_kind::parameters || block_ == block_kind::transformed_parameters;
  if (block_level && parameter && of.holds_ints()) {
    files_.fail(s.at, concat("parameter '", s.name, "' cannot hold integers"));
  }
  check_declared_type(declared, block_level);
  if (s.args[0].given() && (block_ == block_kind::data || block_ == block_kind::parameters)) {
    files_.fail(s.args[0].at, "a variable of this block cannot be given a value");
  }
  if (s.args[0].given()) check_as(s.args[0], of, concat("the value of '", s.name, '\''));
  s.var = declare(s, of, block_level ? variable_role::block_level : variable_role::local);
}

void checker::check_assignable(const expr& target) {
  if (target.kind == expr_kind::tuple_literal) {
    for (const expr& part : target.args) check_assignable(part);
    return;
  }
  const variable* v = root_of(target).var;
  if (!v) files_.fail(target.at, "only a variable, or a part of one, can be assigned to");
  if (v->role == variable_role::argument || v->role == variable_role::read_only) {
    files_.fail(target.at, concat('\'', v->name, "' cannot be assigned to: it is ",
                                  v->role == variable_role::argument ? "a function's argument" : "a loop's variable"));
  }
  if (v->block != block_) {
    files_.fail(target.at, concat('\'', v->name, "' cannot be assigned to outside the '",
                                  block_names[static_cast<int>(v->block)], "' block"));
  }
  const auto selects_many = [](const expr& index) { return !index.of.is_int(); };
  for (const expr* e = &target; !e->var; e = e->args.data()) {
    if (e != &target && e->kind == expr_kind::index && std::any_of(e->args.begin() + 1, e->args.end(), selects_many)) {
      files_.fail(e->at,
                  "on the left of an assignment, only the last brackets may hold a range or an array of indices");
    }
  }
}

void checker::check_assignment(statement& s) {
  expr& target = s.args[0];
  const op compound = s.name.empty() ? op::none : find_function(s.name)->role;
  if (target.kind == expr_kind::variable && target.name == "jacobian" && compound == op::add &&
      !visible_.contains("jacobian")) {
    s.kind = statement_kind::jacobian_add;
    s.args.erase(s.args.begin());
    return check_increment(s);
  }
  if (!s.name.empty()) {
    std::vector<statement> steps;
    name_indices(target, steps);
    if (!steps.empty()) {
      steps.push_back(s);
      s = make_block(s.at, std::move(steps));
      return check_statement(s);
    }
    // The value becomes the whole operation; `name` still says that its first operand is the target.
    expr operation = make_call(s.args[1].at, s.name, s.args);
    operation.symbol = compound == op::divide ? "/=" : "compound assignment";
    s.args[1] = std::move(operation);
  }
  check(target);
  check_assignable(target);
  check_as(s.args[1], target.of, "the value assigned");
}

void checker::check_increment(statement& s) {
  if (s.kind == statement_kind::target_add && !may_add_to_target()) {
    files_.fail(s.at, "'target +=' and '~' are allowed only in the model block and in functions that end in _lp");
  }
  if (s.kind == statement_kind::jacobian_add && !may_add_to_jacobian()) {
    files_.fail(s.at, "'jacobian +=' is allowed only in transformed parameters and in functions that end in _jacobian");
  }
  expr& term = s.args[0];
  check(term);
  if (term.of.base == base_type::tuple) files_.fail(term.at, "a tuple cannot be added to the log density");
  if (term.of.has_complex_base()) files_.fail(term.at, "a complex number cannot be added to the log density");
  convert(term, term.of.as_real(), "the term");
}

void checker::check_return(statement& s) {
  if (!function_) files_.fail(s.at, "'return' is allowed only in a function");
  if (s.args[0].given() == function_->result.is_void()) {
    files_.fail(s.at, concat("function '", function_->name, "' returns ", function_->result.name()));
  }
  if (s.args[0].given()) check_as(s.args[0], function_->result, "the value returned");
}

void checker::check_body(statement& s) {
  const scope locals(*this);
  const bool loop = is_loop(s);
  if (s.kind == statement_kind::for_range) s.var = declare(s, int_type, variable_role::read_only);
  loops_ += loop;
  for (statement& inner : s.body) check_statement(inner);
  loops_ -= loop;
  rewrite_counted_loops(s.body);
}

void checker::check_statement(statement& s) {
  switch (s.kind) {
    case statement_kind::declare: return check_declaration(s, false);
    case statement_kind::let:
      check(s.args[0]);
      s.var = declare(s, s.args[0].of, variable_role::read_only);
      return;
    case statement_kind::assign: return check_assignment(s);
    case statement_kind::tilde: rewrite_tilde(s); return check_statement(s);
    case statement_kind::for_each: rewrite_for_each(s); return check_statement(s);
    case statement_kind::target_add:
    case statement_kind::jacobian_add: return check_increment(s);
    case statement_kind::call:
      check_call(s.args[0]);
      if (!s.args[0].of.is_void()) files_.fail(s.at, concat("the value of '", s.args[0].name, "' is not used"));
      return;
    case statement_kind::print:
    case statement_kind::reject:
    case statement_kind::fatal_error:
      for (expr& part : s.args) check(part);
      return;
    case statement_kind::return_value: return check_return(s);
    case statement_kind::break_loop:
    case statement_kind::continue_loop:
      if (loops_ == 0) files_.fail(s.at, "'break' and 'continue' are allowed only in a loop");
      return;
    case statement_kind::if_else:
    case statement_kind::while_loop: check_condition(s.args[0]); return check_body(s);
    case statement_kind::for_range:
      for (expr& bound : s.args) check_as(bound, int_type, "a loop's bound");
      return check_body(s);
    case statement_kind::block:
    case statement_kind::profile: return check_body(s);
    default: return;  // Only passes make the others.
  }
}

}  // namespace stan_math_like::detail::compiler
