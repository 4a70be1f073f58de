// A row is one element of a vectorised density, or one iteration of the innermost loop around a term. Priors are
// dropped. A wrong guess would give a wrong figure in silence, so any other term is refused.
//
// The rewrite comes before the checker, which then types it and spells out `~` and truncation. Each term is set in a
// block of its own, `{ real term__ = 0; STATEMENT; log_lik__[ROW] += term__; }`; once that is checked, what the
// statement adds to the target is added to `term__` instead. Start at `row_writer::rewrite`.
#include "tools/compiler/likelihood_rows.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "tools/compiler/front/checker.hpp"
#include "tools/compiler/later_forms.hpp"
#include "tools/compiler/term_origins.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr const char* own_term = "term__";
constexpr const char* how_to_go_on = "Declare the terms as 'vector[N] log_lik' in generated quantities.";

bool adds_a_term(const statement& s) { return s.kind == statement_kind::tilde || s.kind == statement_kind::target_add; }
bool repeats(const statement& s) { return is_loop(s) || s.kind == statement_kind::for_each; }

expr sum_of(expr a, expr b) {
  const location at = a.at;
  return library_call("add", {std::move(a), std::move(b)}, at);
}

statement increase(expr target, expr by) {
  const location at = target.at;
  return {statement_kind::assign, at, "add", {std::move(target), std::move(by)}};
}

statement declaration(location at, const char* keyword, const char* name, std::vector<expr> sizes, expr value) {
  declared_type declared{};
  declared.keyword = keyword;
  declared.sizes = std::move(sizes);
  return {statement_kind::declare, at, name, {std::move(value)}, {}, {declared}};
}

/// Bit i says that argument i has an entry for each row: the density takes one such entry in its place too.
unsigned arguments_with_rows(const expr& checked) {
  if (checked.has(trait::once_took_comma)) return 0;  // A plain cdf is a product over its rows, and no sum.
  unsigned best = 0;
  for (unsigned choice = 1; checked.builtin && choice < 1U << checked.args.size(); ++choice) {
    std::vector<type> types;
    for (std::size_t i = 0; i < checked.args.size(); ++i) {
      const type& of = checked.args[i].of;
      types.push_back((choice >> i & 1) == 0 ? of : of.rank() > 0 ? of.element() : type{});
    }
    if (std::popcount(choice) > std::popcount(best) && match_library_call(checked.name, types)) best = choice;
  }
  return best;
}

class row_writer {
 public:
  row_writer(const program& parsed, const program& checked) : files_(checked.files), origins_(parsed, checked) {}

  /// Where a statement stands.
  struct setting {
    /// Of the tests and bounds around it.
    origin::set control = 0;
    /// In a loop whose iterations are rows: this one's number.
    expr row = {};
    /// Whether that loop also holds priors or other rows, and whether a test in it has looked at the row's data.
    bool is_mixed = false, is_chosen_by_row = false;
  };

  void rewrite(statement& s, setting around) {
    if (adds_a_term(s)) return rewrite_term(s, around);
    const origin::set control = origins_.of_control(s);
    around.control |= control;
    around.is_chosen_by_row |= s.kind == statement_kind::if_else && (control & origin::rows) != 0;
    if (repeats(s) && has_own_row(s.body[0])) return rewrite_loop_of_rows(s, around);
    for (statement& inner : s.body) rewrite(inner, around);
  }

  std::vector<std::string> lines;

 private:
  [[noreturn]] void refuse(location at, std::string_view why) const {
    files_.fail(at, concat("the likelihood has no term for each row: ", why), how_to_go_on);
  }

  bool is_likelihood(const statement& s) const {
    return adds_a_term(s) && (origins_.of_term(s) & origin::likelihood) != 0;
  }
  unsigned vectorised_arguments(const statement& s) const {
    const expr* const checked = origins_.checked_density(s.args[0]);
    return checked ? arguments_with_rows(*checked) : 0;
  }
  bool has_own_row(const statement& s) const {
    if (is_likelihood(s)) return vectorised_arguments(s) == 0;
    return !repeats(s) && std::ranges::any_of(s.body, [&](const statement& inner) { return has_own_row(inner); });
  }
  bool has_more_than_its_row(const statement& body) const {
    return any_statement(body, [&](const statement& s) {
      if (repeats(s)) return has_own_row(s.body[0]);
      if (is_likelihood(s)) return vectorised_arguments(s) != 0;
      return adds_a_term(s) && (origins_.of_term(s) & origin::prior) != 0;
    });
  }

  /// Names the value, in a statement that it appends.
  expr named(expr value, std::vector<statement>& into) {
    const location at = value.at;
    into.push_back({statement_kind::let, at, concat("held_", ++names_, "__"), {std::move(value)}});
    return make_name(at, into.back().name);
  }

  /// Sets rows aside for `loop`, appends it, and returns the number of each iteration's.
  expr number_rows(statement loop, const setting& around, std::vector<statement>& into) {
    const location at = loop.at;
    if ((around.control & origin::parameters) != 0) refuse(at, "parameters decide how many rows there are");
    const expr count = make_name(at, row_count_variable);
    expr row;
    if (loop.kind == statement_kind::for_range) {
      const expr before = library_call("subtract", {loop.args[0], make_int(at, 1)}, at);
      const expr length = library_call("subtract", {loop.args[1], before}, at);
      row = sum_of(named(library_call("subtract", {count, before}, at), into), make_name(at, loop.name));
      into.push_back(increase(count, library_call("max", {length, make_int(at, 0)}, at)));
    } else {
      std::vector<statement> steps{increase(count, make_int(at, 1))};
      row = named(count, steps);
      loop.body[0].body.insert(loop.body[0].body.begin(), steps.begin(), steps.end());
    }
    into.push_back(std::move(loop));
    return row;
  }

  void rewrite_loop_of_rows(statement& s, setting around) {
    around.is_mixed = has_more_than_its_row(s.body[0]);
    around.is_chosen_by_row = false;
    std::vector<statement> steps;
    around.row = number_rows(s, around, steps);
    rewrite(steps.back().body[0], around);
    s = make_block(s.at, std::move(steps));
  }

  statement added_to_row(statement term, const expr& row) {
    const location at = term.at;
    const std::string line = at.file == 0 ? concat(at.line) : concat(at.line, " of '", files_[at.file].name, '\'');
    if (std::ranges::find(lines, line) == lines.end()) lines.push_back(line);
    const expr place{expr_kind::index, at, {}, {make_name(at, row_terms_variable), row}};
    return make_block(at, {declaration(at, "real", own_term, {}, make_int(at, 0)), std::move(term),
                           increase(place, make_name(at, own_term))});
  }

  /// The plain density runs on lanes, which a GLM of one row does not. Returns the new `arguments_with_rows`.
  static unsigned spell_out_glm(statement& s, const expr& checked, unsigned with_rows) {
    const library_function* const plain = checked.builtin ? density_within_glm(checked.name) : nullptr;
    const auto x = std::ranges::find_if(checked.args, [](const expr& e) { return e.of.is_matrix(); });
    if (!plain || x == checked.args.end()) return with_rows;
    const std::size_t place = x - checked.args.begin();
    std::vector<expr>& args = s.args[0].args;
    args[place] = sum_of(args[place + 1], library_call("multiply", {args[place], args[place + 2]}, s.at));
    args.erase(args.begin() + place + 1, args.begin() + place + 3);
    s.args[0].name = s.kind == statement_kind::tilde ? std::string(plain->family) : plain->name;
    return (with_rows & ((2U << place) - 1)) | (with_rows >> (place + 3) << (place + 1));
  }

  void rewrite_vectorised(statement& s, unsigned with_rows, const setting& around) {
    const location at = s.at;
    const expr& checked = *origins_.checked_density(s.args[0]);
    const std::size_t leading = std::countr_zero(with_rows);
    const bool leads_by_matrix = checked.args[leading].of.is_matrix() && !density_within_glm(checked.name);
    with_rows = spell_out_glm(s, checked, with_rows);
    std::vector<statement> steps;
    const std::string counter = concat("row_", ++names_, "__");
    std::vector<expr>& args = s.args[0].args;
    for (expr& argument : args) {
      if (argument.kind != expr_kind::variable) argument = named(argument, steps);
    }
    const expr length = library_call(leads_by_matrix ? "rows" : "size", {args[leading]}, at);
    for (std::size_t i = 0; i < args.size(); ++i) {
      if ((with_rows >> i & 1) != 0) args[i] = element_of(args[i], counter);
    }
    const expr row = number_rows(count_up(at, counter, length, {}), around, steps);
    steps.back().body[0].body.push_back(added_to_row(s, row));
    s = make_block(at, std::move(steps));
  }

  void rewrite_term(statement& s, const setting& around) {
    const origin::set made_of = origins_.of_term(s);
    const auto has = [&](origin::set some) { return (made_of & some) != 0; };
    if (has(origin::unclear)) refuse(s.at, "a variate here is made of both data and parameters");
    if (has(origin::prior) && has(origin::likelihood | origin::normaliser | origin::rows)) {
      refuse(s.at, "this adds a prior together with other terms");
    }
    if (has(origin::likelihood)) {
      if (const unsigned with_rows = vectorised_arguments(s)) return rewrite_vectorised(s, with_rows, around);
      if (!around.row.given()) refuse(s.at, "this adds one term for all of its data");
      s = added_to_row(s, around.row);
      return;
    }
    const bool is_rest_of_row = has(origin::normaliser) || around.is_chosen_by_row;
    if (!has(origin::prior) && around.row.given() && !around.is_mixed && is_rest_of_row) {
      s = added_to_row(s, around.row);
      return;
    }
    const bool is_constant = made_of == 0 && !around.row.given();
    const bool is_free_of_data = !has(origin::data | origin::normaliser) && (around.control & origin::data) == 0;
    if (!has(origin::prior) && !is_constant && (!is_free_of_data || around.row.given())) {
      refuse(s.at, "this term could belong to the prior or to the likelihood");
    }
    s = make_block(s.at, {});
  }

  const sources& files_;
  term_origins origins_;
  int names_ = 0;
};

void refuse_hidden_terms(const program& checked) {
  for (const block_kind block : {block_kind::transformed_parameters, block_kind::model}) {
    for (const statement& s : checked[block]) {
      any_expression(s, [&](const expr& e) {
        if (e.kind != expr_kind::target && !e.has(trait::adds_to_target)) return false;
        checked.files.fail(e.at, "the likelihood has no term for each row: this uses the target by itself",
                           how_to_go_on);
      });
    }
  }
}

expr checked_call(const char* name, std::vector<expr> args) {
  expr call = library_call(name, std::move(args), {});
  call.at = call.args[0].at;
  call.builtin = find_function(name);
  call.of = real_type;
  return call;
}

void add_to_own_terms(statement& s, const variable* term) {
  if (!s.body.empty() && s.body[0].kind == statement_kind::declare && s.body[0].name == own_term) term = s.body[0].var;
  for (statement& inner : s.body) add_to_own_terms(inner, term);
  for_each_own_expression(s, [](expr& e) { e.unnormalized = false; });
  if (s.kind != statement_kind::target_add) return;
  const expr total = read_of(term, s.at);
  const expr added = s.args[0].of.is_real() ? s.args[0] : checked_call("sum", {s.args[0]});
  s = increase(total, checked_call("add", {total, added}));
}

}  // namespace

std::vector<std::string> generate_likelihood_rows(program& parsed, const program& checked, std::optional<int> rows) {
  refuse_hidden_terms(checked);
  std::vector<statement>& model = parsed[block_kind::model];
  const location at = model.empty() ? location{} : model[0].at;
  row_writer writer(parsed, checked);
  statement body = make_block(at, std::move(model));
  writer.rewrite(body, {});
  if (writer.lines.empty()) checked.files.fail(at, "the model block has no density of rows of data", how_to_go_on);

  const expr length = make_int(at, rows.value_or(0));
  model = {declaration(at, "int", row_count_variable, {}, make_int(at, 0)),
           declaration(at, "vector", row_terms_variable, {length}, library_call("zeros_vector", {length}, at)),
           std::move(body)};
  parsed[block_kind::generated_quantities].clear();
  checker(parsed).check_program();

  add_to_own_terms(model.back(), nullptr);
  for (variable& v : parsed.variables) {
    if (v.block != block_kind::model) continue;
    v.block = block_kind::generated_quantities;
    v.data_only = true;
    if (&v == model[0].var || &v == model[1].var) v.role = variable_role::block_level;
  }
  model.swap(parsed[block_kind::generated_quantities]);
  return std::move(writer.lines);
}

}  // namespace stan_math_like::detail::compiler
