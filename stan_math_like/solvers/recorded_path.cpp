#include "stan_math_like/solvers/recorded_path.hpp"

#include <algorithm>
#include <map>

#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

tape_id id_of_operand(std::size_t operand) { return first_traced + static_cast<tape_id>(operand); }
var traced_operand(std::size_t operand) { return from_recorded({.id = id_of_operand(operand)}); }

}  // namespace

recorded_path::recorded_path(const function_form& form, const function_binder& binder, std::span<const double> point)
    : form_(form) {
  const auto input = [&](std::size_t i) {
    const int column = form.column_of[i];
    return traced_operand(first_state + form.size +
                          (column == function_form::no_column ? i : form.first_input_of[column]));
  };
  const scoped_value alone(this_thread.counts_on_lifting, false);
  for (std::set<const void*> lessons;;) {
    const tape_scope tape;
    recording run(point, {.wants_gradient = form.has_jacobian(), .lessons = &lessons});
    run.shuns_plans = true;
    const scoped_value traces(this_thread.recorder, &run);
    try {
      const tensor state = generate(form.state, [](std::size_t i) { return traced_operand(first_state + i); });
      take(run, form.bind(binder, input)(traced_operand(0), traced_operand(1), state));
      return;
    } catch (const record_again&) {
      discard_checks();
    } catch (...) {
      discard_checks();
      throw;
    }
  }
}

void recorded_path::take(recording& run, const tensor& result) {
  const reader values(result);
  settle_checks();
  if (result.length() != form_.results ||
      std::ranges::any_of(run.steps, [](const auto& step) { return step != nullptr; }))
    throw cannot_record{"it is more than scalar code"};
  std::vector<scalar_id> nodes;
  for (std::size_t i = 0; i < form_.results; ++i) nodes.push_back(run.node_of(to_recorded(values[i])));
  outputs_.fill(nodes);
  pattern.clear();

  const auto adjoint = [&](std::size_t column) {
    const std::size_t size = form_.size;
    return run.adjoint_of(
        id_of_operand(first_state + (column < size ? column : size + form_.first_input_of[column - size])));
  };
  const bool is_adjoint = form_.wanted == derivatives::adjoint;
  const std::size_t columns = form_.size + form_.seen_columns;
  for (std::uint32_t row = 0; form_.has_jacobian() && row < form_.results; ++row) {
    const recording::link seed{values.id(row), scalar_graph::one};
    run.pull_back({&seed, 1});
    for (std::uint32_t column = 0; column < (is_adjoint ? form_.size : columns); ++column) {
      if (run.scalars.is_constant(adjoint(column), 0)) continue;
      pattern.push_back({row, column});
      outputs_[static_cast<int>(outputs::jacobian)].push_back(adjoint(column));
    }
  }
  if (is_adjoint) {
    std::vector<recording::link> seeds;
    for (std::size_t row = 0, weight = operand_count(form_) - form_.results; row < form_.results; ++row)
      seeds.push_back({values.id(row), run.node_of({.id = id_of_operand(weight + row)})});
    run.pull_back(seeds);
    for (std::size_t column = 0; column < columns; ++column)
      outputs_[static_cast<int>(outputs::product)].push_back(adjoint(column));
  }
  // A kernel's text holds the operands and the outputs besides.
  if (2 * (run.scalars.size() + columns + pattern.size()) > scalar_graph::most_nodes)
    throw cannot_record{"it is too long"};
  graph_ = std::move(run.scalars);
}

std::vector<scalar_id> recorded_path::needed_for(outputs which) const {
  std::vector<bool> is_needed(graph_.size());
  for (const scalar_id node : outputs_[static_cast<int>(which)]) is_needed[node] = true;
  std::vector<scalar_id> needed;
  for (auto node = static_cast<scalar_id>(graph_.size()); node-- > 0;) {
    if (!is_needed[node] && graph_[node].code != op::require) continue;
    needed.push_back(node);
    graph_.for_each_operand(node, [&](scalar_id operand) { is_needed[operand] = true; });
  }
  std::ranges::reverse(needed);
  return needed;
}

std::vector<scalar_id> recorded_path::write(scalar_graph& into, outputs which,
                                            std::span<const scalar_id> operands) const {
  std::vector<scalar_id> now(graph_.size());
  const auto translated = [&](std::vector<scalar_id> nodes) {
    for (scalar_id& node : nodes) node = now[node];
    return nodes;
  };
  std::map<scalar_id, std::vector<scalar_id>> loop_results;
  for (const scalar_id node : needed_for(which)) {
    switch (const scalar_node_code& what = graph_[node]; what.code) {
      case op::constant: now[node] = into.constant(graph_.value(node)); break;
      case op::load: now[node] = operands[what.a]; break;
      case op::library: now[node] = into.call(*graph_.functions[what.c], now[what.a], now[what.b]); break;
      case op::require: into.append({op::require, now[what.a], now[what.b]}); break;
      case op::loop:
        loop_results[node] = into.run({graph_.loops[what.a].code, translated(graph_.loops[what.a].operands)});
        break;
      case op::loop_result: now[node] = loop_results[what.a][what.b]; break;
      default: now[node] = into.add(what.code, now[what.a], now[what.b], now[what.c]);
    }
  }
  return translated(outputs_[static_cast<int>(which)]);
}

const kernel* recorded_path::made(int which, function_ref<std::unique_ptr<kernel>()> make) const {
  lazy_kernel& wanted = kernels_[which];
  if (!wanted.is_made) {
    const std::lock_guard lock(making_);
    if (!wanted.is_made) wanted.code = make();
    wanted.is_made = true;
  }
  return wanted.code.get();
}

const kernel& recorded_path::kernel_for(outputs which) const {
  return *made(static_cast<int>(which), [&] {
    std::vector<scalar_id> operands(operand_count(form_));
    scalar_kernel_text text(operands.size() + output_count(which));
    std::size_t cell = 0;
    for (scalar_id& operand : operands) operand = text.read(cell++);
    for (const scalar_id node : write(text.graph, which, operands)) text.write(cell++, node);
    return std::make_unique<kernel>(text, form_.wants_machine_code);
  });
}

}  // namespace stan_math_like::detail::lang
