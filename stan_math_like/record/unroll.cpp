#include "stan_math_like/record/unroll.hpp"

#include <algorithm>
#include <numeric>

namespace stan_math_like::detail {
namespace {

constexpr scalar_id zero_node = scalar_graph::zero;

std::shared_ptr<const loop_code> code_of_loop(instruction loop) {
  graph code;
  for (std::size_t k = 0; k < loop.operands.size(); ++k)
    loop.operands[k] = code.add({.code = op::argument, .offset = static_cast<std::int32_t>(k)});
  const int whole = code.add(loop);
  std::vector<int> results;
  for (std::size_t k = 0; k < loop.body->next.size(); ++k)
    results.push_back(code.add({.code = op::loop_result, .operands = {whole}, .offset = static_cast<std::int32_t>(k)}));
  std::vector<int> nodes(code.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  const std::vector<int> no_writes;
  flattener flat(code, no_writes, results);
  std::vector<flat_step> steps = flat.flatten(nodes);
  return std::make_shared<loop_code>(
      loop_code{loop.body, std::move(steps), flat.registers(), {results.begin(), results.end()}});
}

}  // namespace

unroller::unroller(const graph& code, const std::vector<int>& roots)
    : now(code.size()), code_(code), is_absorbed_(code.size()) {
  const std::vector<bool> reached = code.reachable(roots);
  std::vector<int> uses(code.size());
  for (const int root : roots) ++uses[root];
  for (int node = 0; node < code.size(); ++node) {
    if (!reached[node]) continue;
    needed_.push_back(node);
    for (const int operand : code[node].operands) ++uses[operand];
  }
  for (const int node : needed_) {
    const instruction& sum = code[node];
    if (sum.code != op::add && sum.code != op::sum) continue;
    const auto product = std::ranges::find_if(sum.operands, [&](int operand) {
      return code[operand].code == op::multiply && uses[operand] == 1 &&
             code[operand].length == (sum.code == op::sum ? sum.extent : sum.length);
    });
    if (product != sum.operands.end()) is_absorbed_[*product] = true;
  }
}

void unroller::run(scalar_graph& into, std::span<const scalar_id> arguments) {
  for (const int node : needed_) {
    if (code_[node].code == op::argument) now[node] = arguments[code_[node].offset];
    step(into, node);
  }
}

scalar_id unroller::added_to(scalar_graph& into, scalar_id total, int node) {
  if (!is_absorbed_[node]) return into.add(op::add, total, now[node]);
  return into.add(op::multiply_add, now[code_[node].operands[0]], now[code_[node].operands[1]], total);
}

void unroller::step(scalar_graph& into, int node) {
  const instruction& what = code_[node];
  const auto operand = [&](std::size_t k) { return k < what.operands.size() ? now[what.operands[k]] : zero_node; };
  if (what.code == op::argument || is_absorbed_[node]) return;
  switch (what.code) {
    case op::constant: now[node] = what.hidden ? into.datum(what.number) : into.constant(what.number); return;
    case op::add: {
      const int second = is_absorbed_[what.operands[0]] ? 0 : 1;
      now[node] = added_to(into, operand(1 - second), what.operands[second]);
      return;
    }
    case op::library: now[node] = into.call(*what.function, operand(0), operand(1)); return;
    case op::loop: return step_loop(into, node);
    case op::loop_result: now[node] = loops_.at(what.operands[0]).results[what.offset]; return;
    default: now[node] = into.add(what.code, operand(0), operand(1), operand(2));
  }
}

// A body that runs at most once needs no loop where data decide whether it does.
void unroller::step_loop(scalar_graph& into, int node) {
  const instruction& loop = code_[node];
  const loop_body& body = *loop.body;
  known_loop& known = loops_[node];
  if (!known.code) {
    known = {code_of_loop(loop),
             std::make_unique<unroller>(body.code, std::vector{body.goes_on}),
             std::make_unique<unroller>(body.code, body.next),
             {}};
  }
  std::vector<scalar_id> operands;
  for (const int operand : loop.operands) operands.push_back(now[operand]);
  known.test->run(into, operands);
  const scalar_id starts = known.test->now[body.goes_on];
  if (into.is_constant(starts, 0)) {
    known.results = operands;
  } else if (into.is_constant(starts) && !body.repeats) {
    known.body->run(into, operands);
    known.results.clear();
    for (const int next : body.next) known.results.push_back(known.body->now[next]);
  } else {
    known.results = into.run({known.code, std::move(operands)});
  }
}

std::optional<unrolling_costs> costs_of_unrolling(const plan& whole) {
  constexpr std::size_t to_start_plan = 2000, to_start_sweep = 600, to_start_step = 70, byte_code_step = 20;
  if (whole.is_general) return std::nullopt;
  unrolling_costs costs{to_start_plan, 0};
  for (const plan_step& step : whole.steps) {
    if (!step.routines.empty()) return std::nullopt;
    if (step.sweep.length > 0) costs.as_plan += to_start_sweep;
    for (const std::vector<int>* nodes : {&step.scalars, &step.sweep.nodes}) {
      for (const int node : *nodes) {
        const instruction& what = whole.code[node];
        const bool is_indexed = what.code == op::gather || what.code == op::scatter;
        if (is_indexed && !whole.code[what.operands[1]].data) return std::nullopt;
        const std::size_t rows = nodes == &step.scalars ? 1 : step.sweep.length;
        const std::size_t count = rows * std::max(what.width, 1), each = scalar_cost(what.code);
        costs.as_plan += nodes == &step.scalars ? byte_code_step : to_start_step;
        costs.as_plan += count * (is_indexed                 ? 5
                                  : what.code == op::library ? each
                                                             : std::max<std::size_t>(each / 3, 1));
        costs.as_scalars += count * each;
      }
    }
  }
  return costs;
}

std::size_t scalar_cost(op code) {
  switch (code) {
    case op::constant:
    case op::argument:
    case op::load:
    case op::gather:
    case op::store: return 0;
    case op::divide:
    case op::sqrt: return 12;
    case op::exp:
    case op::log:
    case op::log1p: return 30;
    case op::library:
    case op::loop: return 250;
    default: return 3;
  }
}

unrolled_plan::unrolled_plan(recording& into, const plan& whole, leaf_reader leaf)
    : into_(into),
      whole_(whole),
      leaf_(leaf),
      values_(whole.code, whole.roots()),
      arrays_(whole.code.size()),
      counts_passes_(whole.code.size()) {
  const graph& code = whole.code;
  scalar_graph& scalars = into.scalars;
  for (int node = 0; node < code.size(); ++node) {
    if (code[node].code == op::assemble) arrays_[node].assign(code[node].extent, zero_node);
    if (is_reduction(code[node].code)) values_.now[node] = scalars.constant(identity_of(code[node].code));
  }
  find_checks(whole.failures);
  for (const plan_step& next : whole.steps) {
    for (const int node : next.scalars) step(node, 0);
    for (std::int64_t row = 0; row < next.sweep.length; ++row) {
      for (const int node : next.sweep.nodes) step(node, row);
    }
  }
  for (const int node : must_hold_) into.require(values_.now[node]);
  for (const int node : must_be_zero_) into.require(scalars.add(op::equal, values_.now[node], zero_node));
}

// The count of failures is a sum of terms of the form `rows - sum(passes)`, none of them negative.
void unrolled_plan::find_checks(int failures) {
  const graph& code = whole_.code;
  const instruction& what = code[failures];
  const auto is_test = [&](int node) { return code[node].code >= op::less && code[node].code <= op::either; };
  const int passed = what.code == op::subtract ? what.operands[1] : failures;
  const bool is_count = passed != failures && code[passed].code == op::sum;
  if (what.code == op::add && code[what.operands[0]].code != op::multiply &&
      code[what.operands[1]].code != op::multiply) {
    for (const int term : what.operands) find_checks(term);
  } else if (is_count && code.is_constant(what.operands[0], code[passed].extent) && is_test(code[passed].operands[0])) {
    counts_passes_[passed] = true;
  } else if (passed != failures && code.is_constant(what.operands[0], 1) && is_test(passed)) {
    must_hold_.push_back(passed);
  } else {
    must_be_zero_.push_back(failures);
  }
}

scalar_id unrolled_plan::read(int array, std::int64_t position) {
  const instruction& source = whole_.code[array];
  if (source.code == op::assemble) return arrays_[array][position];
  if (!source.derived) return leaf_(source, position);
  double value = 0;
  with_elements(source.derived->type, source.derived->memory, [&](const auto* all) { value = all[position]; });
  return into_.scalars.datum(value);
}

scalar_id unrolled_plan::matrix_entry(const instruction& product, int matrix, std::int64_t row, std::int64_t column) {
  constexpr auto block = static_cast<std::int64_t>(block_rows);
  const std::int64_t start = product.blocked ? row / block * block * product.width + row % block : row;
  return read(matrix, start + column * product.step);
}

void unrolled_plan::step(int node, std::int64_t row) {
  const instruction& what = whole_.code[node];
  scalar_graph& scalars = into_.scalars;
  scalar_id& result = values_.now[node];
  const auto operand = [&](int k) { return values_.now[what.operands[k]]; };
  const auto index = [&] { return static_cast<std::int64_t>(scalars.value(operand(1))); };
  const auto written = [&](std::int64_t position) -> scalar_id& { return arrays_[whole_.targets[node]][position]; };
  // A zero of the data drops its term; but not in the first row, so that an infinite factor still shows.
  const auto add_product = [&](scalar_id& total, scalar_id entry, scalar_id factor) {
    if (row == 0 || !scalars.is_constant(entry, 0)) total = scalars.add(op::multiply_add, factor, entry, total);
  };
  switch (what.code) {
    case op::argument: result = leaf_(what, 0); return;
    case op::iota: result = scalars.constant(static_cast<double>(row)); return;
    case op::load: result = read(what.operands[0], what.offset + what.step * row); return;
    case op::gather: result = read(what.operands[0], index()); return;
    case op::dot:
      result = zero_node;
      for (std::int64_t k = 0; k < what.width; ++k)
        add_product(result, matrix_entry(what, what.operands[0], row, k), read(what.operands[1], what.offset + k));
      return;
    case op::dot_transposed:
      for (std::int64_t k = 0; k < what.width; ++k)
        add_product(written(what.offset + k), matrix_entry(what, what.operands[1], row, k), operand(0));
      return;
    case op::sum:
      if (counts_passes_[node]) into_.require(operand(0));
      result = values_.added_to(scalars, result, what.operands[0]);
      return;
    case op::product: result = scalars.add(op::multiply, result, operand(0)); return;
    case op::largest:
      result = row == 0 ? operand(0)
                        : scalars.add(op::select, scalars.add(op::equal, result, result),
                                      scalars.add(op::maximum, result, operand(0)), result);
      return;
    case op::store:
    case op::scatter: {
      scalar_id& total = written(what.code == op::store ? what.offset + what.step * row : index());
      total = scalars.add(op::add, total, operand(0));
      return;
    }
    default: values_.step(scalars, node);
  }
}

}  // namespace stan_math_like::detail
