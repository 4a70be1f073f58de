#include "tools/compiler/later_forms.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "tools/compiler/front/checker.hpp"
#include "tools/compiler/front/parser.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/compiler/likelihood_rows.hpp"
#include "tools/compiler/passes/passes.hpp"

namespace stan_math_like::detail::compiler {
namespace {

void drop_prints(std::vector<statement>& statements) {
  std::erase_if(statements, [](const statement& s) { return s.kind == statement_kind::print; });
  for (statement& s : statements) drop_prints(s.body);
}

std::shared_ptr<program> parsed_without_prints(const std::vector<source_file>& files, const options& settings) {
  auto form = std::make_shared<program>();
  form->files.add(files[0]);
  parser(*form, tokenize(form->files, settings.include_paths, {files.begin() + 1, files.end()})).parse_program();
  for_each_body(*form, [](std::vector<statement>& statements, const function* /*owner*/) { drop_prints(statements); });
  return form;
}

/// Finds the statements that can change some variables or reject, whatever their order.
class needed_statements {
 public:
  explicit needed_statements(std::set<const variable*> wanted) : variables_(std::move(wanted)) {}

  void drop_others(std::vector<statement>& block) {
    for (std::size_t before = -1; std::exchange(before, progress()) != progress();) {
      for (statement& s : block) mark(s, nullptr);
    }
    if (!draws_) sweep(block);
  }

 private:
  std::size_t progress() const { return variables_.size() + statements_.size(); }

  bool has_use(const statement& s, const statement* loop) const {
    const auto is_needed = [&](const variable* v) { return variables_.contains(v); };
    switch (s.kind) {
      case statement_kind::declare:
      case statement_kind::let: return is_needed(s.var);
      case statement_kind::assign: return std::ranges::any_of(variables_assigned_by(s), is_needed);
      case statement_kind::break_loop:
      case statement_kind::continue_loop: return statements_.contains(loop);
      case statement_kind::call:
      case statement_kind::reject:
      case statement_kind::fatal_error: return true;
      default: return false;
    }
  }

  bool mark(statement& s, const statement* loop) {
    bool stays = has_use(s, loop);
    for (statement& inner : s.body) stays |= mark(inner, is_loop(s) ? &s : loop);
    if (!stays) return false;
    statements_.insert(&s);
    for_each_own_expression(s, [&](const expr& e) {
      if (e.var) variables_.insert(e.var);
      draws_ |= e.has(trait::draws);
    });
    return true;
  }

  void sweep(std::vector<statement>& list) const {
    rewrite_each(list, [&](statement& s, std::vector<statement>& into) {
      if (!statements_.contains(&s)) return;
      if (s.kind == statement_kind::block || s.kind == statement_kind::profile) {
        sweep(s.body);
      } else {
        for (statement& branch : s.body) sweep(branch.body);
      }
      into.push_back(std::move(s));
    });
  }

  std::set<const variable*> variables_;
  std::set<const statement*> statements_;
  bool draws_ = false;
};

std::shared_ptr<const program> finished(const std::shared_ptr<program>& checked, const options& settings,
                                        const std::function<bool(const std::string&)>& wanted) {
  std::vector<statement>& generated = (*checked)[block_kind::generated_quantities];
  std::set<const variable*> outputs;
  for (const statement& s : generated) {
    if (s.kind == statement_kind::declare && wanted(s.name)) outputs.insert(s.var);
  }
  needed_statements(outputs).drop_others(generated);
  run_passes(*checked, settings.lift);
  return checked;
}

}  // namespace

std::shared_ptr<const program> form_that_generates(const std::vector<source_file>& files, const options& settings,
                                                   const std::function<bool(const std::string&)>& wanted) {
  const std::shared_ptr<program> form = parsed_without_prints(files, settings);
  checker(*form).check_program();
  return finished(form, settings, wanted);
}

likelihood_form form_of_likelihood(const std::vector<source_file>& files, const options& settings,
                                   std::optional<int> rows) {
  program checked;
  analyze(checked, files[0], settings, {files.begin() + 1, files.end()});
  const std::shared_ptr<program> form = parsed_without_prints(files, settings);
  std::vector<std::string> lines = generate_likelihood_rows(*form, checked, rows);
  const std::string_view wanted = rows ? row_terms_variable : row_count_variable;
  return {finished(form, settings, [&](const std::string& name) { return name == wanted; }), std::move(lines)};
}

}  // namespace stan_math_like::detail::compiler
