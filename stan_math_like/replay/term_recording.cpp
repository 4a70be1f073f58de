#include "stan_math_like/replay/term_recording.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "stan_math_like/expr/arithmetic.hpp"
#include "stan_math_like/plan/smooth_partials.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/replay/term_runs.hpp"
#include "stan_math_like/replay/tracing.hpp"
#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/row_recording.hpp"

namespace stan_math_like::detail {
namespace {

template <op Code>
struct extreme_row {
  static constexpr std::string_view name = "extreme";
  static sym value(sym a, sym b) { return make_sym(Code, {a, b}); }
};

/// For an operation of the scalar graph that is not linear.
const primitive& row_of_operation(op code) {
  switch (code) {
    case op::multiply: return primitive_of<multiply_row>;
    case op::divide: return primitive_of<divide_row>;
    case op::select: return primitive_of<select_row>;
    case op::minimum: return primitive_of<extreme_row<op::minimum>>;
    case op::maximum: return primitive_of<extreme_row<op::maximum>>;
    case op::less: return primitive_of<less_row>;
    case op::less_equal: return primitive_of<less_equal_row>;
    case op::equal: return primitive_of<equal_row>;
    case op::not_equal: return primitive_of<not_equal_row>;
    case op::both: return primitive_of<logical_and_row>;
    case op::either: return primitive_of<logical_or_row>;
    case op::fabs: return primitive_of<fabs_row>;
    default: throw cannot_record{"it calls a solver, or another function with no exact second derivative"};
  }
}

/// A linear node that only one other linear node uses becomes part of that one's term.
class term_lister {
 public:
  term_lister(const row_recording& run, std::size_t inputs, std::span<const std::uint32_t> latent)
      : run_(run), scalars_(run.scalars), uses_(scalars_.size()), term_of_(scalars_.size()), reach_(inputs, varying) {
    list_.inputs = static_cast<std::uint32_t>(inputs);
    list_.terms.resize(inputs);
    for (const std::uint32_t input : latent) reach_[input] = on_latent;
  }

  term_list list(scalar_id result) && {
    count_uses(result);
    for (scalar_id node = 0; node < scalars_.size(); ++node) {
      const scalar_node_code& what = scalars_[node];
      if (uses_[node] < own_term) continue;
      if (what.code == op::require) {
        list_.requirements.emplace_back(term_of_[what.a], term_of_[what.b]);
      } else if (what.code == op::load && what.a < list_.inputs) {
        term_of_[node] = what.a;
      } else {
        term_of_[node] = static_cast<std::uint32_t>(list_.terms.size());
        start_term();
        is_linear(node) ? add_linear(node) : add_call(node);
      }
    }
    start_term();
    list_.result = term_of_[result];
    return std::move(list_);
  }

 private:
  enum reach : std::uint8_t { fixed, varying, on_latent };
  static constexpr std::uint8_t own_term = 2;

  /// The graph puts a constant factor second. One of 0 drops its term.
  bool is_linear(scalar_id node) const {
    const scalar_node_code& what = scalars_[node];
    if (what.code == op::multiply && scalars_.is_constant(what.b, 0)) return true;
    if (what.code == op::multiply || what.code == op::divide)
      return scalars_.is_constant(what.b) && std::isnormal(scalars_.value(what.b));
    return what.code == op::add || what.code == op::subtract || what.code == op::negate || what.code == op::constant;
  }

  std::span<const scalar_id> operands_of(scalar_id node) {
    const scalar_node_code& what = scalars_[node];
    if (what.code == op::stated) {
      const row_recording::row_call& called = run_.calls[what.a];
      return std::span(run_.arguments).subspan(called.first_argument, called.row->arity);
    }
    room_ = {what.a, what.b, what.c};
    if (what.code == op::constant || what.code == op::load) return {};
    return std::span(room_).first(is_linear(node) || what.code == op::require ? 2 : row_of_operation(what.code).arity);
  }

  void count_uses(scalar_id result) {
    uses_[result] = own_term;
    for (auto node = static_cast<scalar_id>(scalars_.size()); node-- > 0;) {
      if (scalars_[node].code == op::require) uses_[node] = own_term;
      if (uses_[node] == 0) continue;
      const bool merges = is_linear(node);
      for (const scalar_id operand : operands_of(node)) {
        if (merges && scalars_.is_constant(operand)) continue;
        uses_[operand] = merges && is_linear(operand) && uses_[operand] == 0 ? 1 : own_term;
      }
    }
  }

  void start_term() {
    list_.terms.push_back({.first_edge = static_cast<std::uint32_t>(list_.edges.size()),
                           .first_argument = static_cast<std::uint32_t>(list_.arguments.size())});
  }

  void add_linear(scalar_id root) {
    term_list::term& made = list_.terms.back();
    for (waiting_ = {{root, 1.0}}; !waiting_.empty();) {
      const auto [node, weight] = waiting_.back();
      waiting_.pop_back();
      const scalar_node_code& what = scalars_[node];
      if (what.code == op::constant) {
        made.offset += weight * scalars_.value(node);
      } else if (node != root && uses_[node] == own_term) {
        list_.edges.push_back({term_of_[node], weight});
      } else if (what.code == op::multiply) {
        if (!scalars_.is_constant(what.b, 0)) waiting_.emplace_back(what.a, weight * scalars_.value(what.b));
      } else if (what.code == op::divide) {
        waiting_.emplace_back(what.a, weight / scalars_.value(what.b));
      } else {
        waiting_.emplace_back(what.a, what.code == op::negate ? -weight : weight);
        if (what.code != op::negate) waiting_.emplace_back(what.b, what.code == op::add ? weight : -weight);
      }
    }
    const auto first = list_.edges.begin() + made.first_edge;
    const auto is_latent = [&](const term_list::edge& edge) { return reach_[edge.from] == on_latent; };
    made.latent_edges = std::partition(first, list_.edges.end(), is_latent) - first;
    finish_term();
  }

  void add_call(scalar_id node) {
    const scalar_node_code& what = scalars_[node];
    row_use use = what.code == op::stated ? row_use{run_.calls[what.a].row, run_.calls[what.a].kept}
                                          : row_use{&row_of_operation(what.code), all_terms};
    use.wants_machine_code = current_settings().machine_code;
    const std::span<const scalar_id> operands = operands_of(node);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      list_.arguments.push_back(term_of_[operands[i]]);
      use.varying |= unsigned{reach_[term_of_[operands[i]]] != fixed} << i;
      use.latent |= unsigned{reach_[term_of_[operands[i]]] == on_latent} << i;
    }
    const auto [known, is_new] = code_of_use_.try_emplace(use, static_cast<std::int32_t>(list_.codes.size()));
    if (is_new) list_.codes.push_back(&code_of_row(use));
    const row_code& code = *list_.codes[known->second];
    list_.terms.back().code = known->second;
    list_.terms.back().latent_edges = code.latent_operands;
    for (const std::uint32_t i : code.operands) list_.edges.push_back({term_of_[operands[i]], 0});
    finish_term();
  }

  void finish_term() {
    reach found = fixed;
    for (const auto& edge : std::span(list_.edges).subspan(list_.terms.back().first_edge))
      found = std::max(found, reach_[edge.from]);
    reach_.push_back(found);
  }

  const row_recording& run_;
  const scalar_graph& scalars_;
  term_list list_;
  std::vector<std::uint8_t> uses_;      // By node.
  std::vector<std::uint32_t> term_of_;  // By node.
  std::vector<reach> reach_;            // By term.
  std::map<row_use, std::int32_t> code_of_use_;
  std::vector<std::pair<scalar_id, double>> waiting_;
  std::array<scalar_id, 3> room_{};
};

term_list traced_terms(const hessian_query& asked, function_ref<void(std::vector<var>&)> traced) {
  const scoped_value unseen(this_thread.runs_unseen, true);
  const scoped_value unlifted(this_thread.counts_on_lifting, false);
  const scoped_value caller(this_thread.location, this_thread.location);
  const checks_set_aside callers_checks;
  for (std::set<const void*> lessons;;) {
    const tape_scope tape;
    row_recording run(asked.point, lessons);
    const scoped_value<recording*> traces(this_thread.recorder, &run);
    try {
      std::vector<var> results;
      traced(results);
      settle_checks();
      const scalar_id result = run.node_of(to_recorded(results[0]));
      return term_lister(run, asked.point.size(), asked.latent).list(result);
    } catch (const record_again&) {
      discard_checks();
    } catch (...) {
      discard_checks();
      if (run.scalars.is_full()) throw cannot_record{"it has more than 16 million scalar operations"};
      throw;
    }
  }
}

}  // namespace

bool record_terms(hessian_query& asked, function_ref<void(std::vector<var>&)> traced,
                  function_ref<double(std::span<double>)> ordinary) {
  std::vector<double> wanted(asked.point.size()), found(wanted.size());
  asked.value = ordinary(wanted);
  try {
    if (!std::isfinite(asked.value) || !all_finite(wanted))
      throw cannot_record{"the gradient is not finite at this point", true};
    term_list list = in_runs(traced_terms(asked, traced), asked.latent);
    auto made = std::make_unique<term_graph>(std::move(list), asked.latent);
    if (!made->move_to(asked.point, found)) throw cannot_record{"rounding decides a comparison at this point", true};
    made->pull_back(1, {}, {}, found);
    const double value = made->value();
    if (!agree({&value, 1}, {&asked.value, 1}) || !agree(found, wanted))
      throw cannot_record{"its recording does not agree with the tape at this point", true};
    *asked.terms = std::move(made);
    return true;
  } catch (const cannot_record& refusal) {
    asked.refusal = refusal.reason;
    asked.is_about_the_point = refusal.is_about_the_point;
  } catch (const no_tangent& refusal) {
    asked.refusal = refusal.reason;
  } catch (const std::exception&) {
    asked.refusal = "it throws an error that the tape does not";
  }
  return false;
}

}  // namespace stan_math_like::detail
