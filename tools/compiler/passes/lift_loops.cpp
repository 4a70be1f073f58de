// Tries each `for` loop lifted: with its inner loop as one grid, alone, or with only the end of its body.
//
// The analysis reads the statements around a loop as the source has them, so a body is replaced only once all are
// rewritten. Start at `loop`.
#include <algorithm>

#include "tools/compiler/passes/lane_writer.hpp"
#include "tools/compiler/passes/passes.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// Each place is tried with a pass over the whole body.
constexpr std::size_t most_splits_tried = 8;
/// An attempt may read the whole block around the loop.
constexpr int most_attempts = 500;

bool acts(const statement& s) { return s.kind != statement_kind::declare && s.kind != statement_kind::let; }

/// The loop with only the statements from `first` up to `last`.
statement part_of_loop(const statement& loop, std::size_t first, std::size_t last) {
  const std::vector<statement>& body = loop.body[0].body;
  statement part{loop.kind, loop.at, loop.name, loop.args, {}, {}, loop.var};
  part.body.push_back(make_block(loop.at, {body.begin() + first, body.begin() + last}));
  return part;
}

statement block_of(statement only, statement_kind kind = statement_kind::block) {
  statement block{kind, only.at};
  block.body.push_back(std::move(only));
  return block;
}

std::string_view doubt_about(const statement& lifted) {
  const auto is_checked = [](const expr& e) {
    return e.kind == expr_kind::lane_step && e.step == step_kind::write_checked;
  };
  return any_expression(lifted, is_checked) ? " and no two prove to share an element" : "";
}

/// Whether running sums can do the work of `inner`, which on a grid would grow with the square.
bool is_cut_sum(const statement& inner, const statement& outer) {
  const auto may_vary = [&](const expr& e) {
    const auto declares_it = [&](const statement& s) { return s.var == e.var && &s != &inner; };
    return e.var && (e.var == outer.var || std::ranges::any_of(outer.body[0].body, declares_it));
  };
  const auto is_steady = [&](const expr& e) { return !any_part(e, may_vary); };
  return as_summed_loop(inner, is_steady).has_value();
}

class loop_lifter {
 public:
  explicit loop_lifter(program& form) : state_{form} {}

  std::vector<statement> lifted(const std::vector<statement>& statements, bool may_lift) {
    surroundings_ = &statements;
    std::vector<statement> result;
    result.reserve(statements.size());
    for (const statement& s : statements) result.push_back(rewrite(s, {.may_lift = may_lift}));
    return result;
  }

 private:
  struct position {
    bool may_lift = true;
    bool in_scalar_loop = false;
    /// Whether a loop around it only stands in for a lifted one.
    bool in_fallback = false;
  };

  void note(position where, location at, note_kind kind, std::string text) {
    if (!where.in_fallback) state_.form.notes.add(at, kind, std::move(text));
  }

  std::string describe(const obstacle& cause, location loop) const {
    return concat(cause.reason, ' ', line_from(state_.form.files, cause.at, loop));
  }

  statement rewrite(const statement& s, position where) {
    if (s.kind == statement_kind::while_loop) {
      note({}, s.at, note_kind::scalar, "the number of iterations of a while loop is not known beforehand");
    }
    return s.kind == statement_kind::for_range && where.may_lift ? loop(s, where) : scalar(s, where);
  }

  statement scalar(const statement& s, position where) {
    where.in_scalar_loop |= is_loop(s);
    statement result{s.kind, s.at, s.name, s.args, {}, s.declared, s.var};
    for (const statement& inner : s.body) result.body.push_back(rewrite(inner, where));
    return result;
  }

  statement fallback(const statement& s, position where) {
    statement plain = scalar(s, where);
    return block_of(where.in_scalar_loop ? std::move(plain) : block_of(std::move(plain), statement_kind::stand_in));
  }

  statement loop(const statement& s, position where) {
    if (s.var->block == block_kind::generated_quantities && where.in_scalar_loop) {
      note(where, s.at, note_kind::scalar, "it is an inner loop of generated quantities");
      return scalar(s, where);
    }
    const char* proviso = where.in_scalar_loop ? ", if they are at least 128"
                          : draws_in(s)        ? ", if they are at least 64"
                                               : ", if they are over 16";
    obstacle cause;
    const statement* inner = grid_partner(s);
    if (inner && is_cut_sum(*inner, s)) inner = nullptr;
    if (std::optional<statement> grid = inner ? attempt({&s, inner}, where, cause) : std::nullopt) {
      note(where, s.at, note_kind::fused,
           concat("one pass over all pairs of '", s.name, "' and '", inner->name, '\'', proviso, doubt_about(*grid)));
      grid->body.push_back(fallback(s, {!doubt_about(*grid).empty(), where.in_scalar_loop, true}));
      return std::move(*grid);
    }
    if (std::optional<statement> line = attempt({&s}, where, cause)) {
      note(where, s.at, note_kind::fused, concat("one pass over all iterations", proviso, doubt_about(*line)));
      // The inner loops may be the long ones.
      line->body.push_back(fallback(s, {true, where.in_scalar_loop, true}));
      return std::move(*line);
    }
    note(where, s.at, note_kind::scalar, describe(cause, s.at));
    std::optional<statement> halves = where.in_scalar_loop ? std::nullopt : split(s, where);
    return halves ? std::move(*halves) : scalar(s, where);
  }

  /// A lifted loop that still lacks its fallback; or nothing, and the `cause`.
  std::optional<statement> attempt(const std::vector<const statement*>& loops, position where, obstacle& cause) {
    try {
      if (++attempts_ > most_attempts) throw obstacle{loops[0]->at, "the program has too many loops"};
      const lane_scope scope(loops, *surroundings_);
      lane_writer writer(state_, scope);
      statement result{.kind = statement_kind::lifted_loop, .at = loops[0]->at, .repeated = where.in_scalar_loop};
      result.body.push_back(writer.loop_body(loops));
      for (const statement* each : loops) result.args.insert(result.args.end(), each->args.begin(), each->args.end());
      for (auto& [at, text] : writer.notes) note(where, at, note_kind::fused, std::move(text));
      return result;
    } catch (const obstacle& found) {
      cause = found;
      return std::nullopt;
    }
  }

  /// Runs the first statements in a scalar loop, and then the rest in a lifted one.
  std::optional<statement> split(const statement& s, position where) {
    const std::vector<statement>& body = s.body[0].body;
    const std::size_t first = std::max<std::size_t>(1, body.size() - std::min(body.size(), most_splits_tried));
    where.may_lift = false;
    for (std::size_t cut = first; cut < body.size(); ++cut) {
      if (std::none_of(body.begin() + cut, body.end(), acts) || !can_split(s, cut)) continue;
      const statement tail = part_of_loop(s, cut, body.size());
      obstacle cause;
      std::optional<statement> rest = attempt({&tail}, where, cause);
      if (!rest) continue;
      rest->body.push_back(fallback(tail, where));
      note(where, body[cut].at, note_kind::fused,
           "the rest of the loop's body, split off into one pass, if the iterations are over 16");
      statement result{statement_kind::split_loop, s.at, {}, s.args};
      result.body.push_back(block_of(scalar(part_of_loop(s, 0, cut), where)));
      result.body[0].body.push_back(std::move(*rest));
      result.body.push_back(fallback(s, where));
      return result;
    }
    return std::nullopt;
  }

  lifting_state state_;
  const std::vector<statement>* surroundings_ = nullptr;
  int attempts_ = 0;
};

}  // namespace

void lift_loops(program& form) {
  loop_lifter lifter(form);
  for (const block_kind block : {block_kind::transformed_data, block_kind::transformed_parameters, block_kind::model,
                                 block_kind::generated_quantities}) {
    form[block] = lifter.lifted(form[block], block != block_kind::transformed_data);
  }
  std::map<const function*, std::vector<statement>> bodies;
  for (const function* f : form.called) bodies[f] = lifter.lifted(f->body.body, true);
  for (function& f : form.functions) {
    if (const auto found = bodies.find(&f); found != bodies.end()) f.body.body = std::move(found->second);
  }
  find_called_functions(form);
}

}  // namespace stan_math_like::detail::compiler
