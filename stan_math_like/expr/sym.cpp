#include "stan_math_like/expr/sym.hpp"

#include <algorithm>

#include "stan_math_like/expr/ir.hpp"

namespace stan_math_like {

sym::sym(double constant) : node_(detail::current_graph().constant(constant)) {}

namespace detail {

sym make_sym(op code, std::initializer_list<sym> operands) {
  std::vector<int> nodes;
  for (const sym operand : operands) nodes.push_back(operand.node());
  return sym::at(current_graph().add(code, std::move(nodes)));
}

sym call_library(const library_function& function, sym a, sym b) {
  instruction next{.code = op::library, .operands = {a.node()}, .function = &function};
  if (function.unary == nullptr) next.operands.push_back(b.node());
  return sym::at(current_graph().add(std::move(next)));
}

void open_loop(std::span<sym> state) {
  for (sym& part : state) part = make_sym(op::placeholder, {});
}

void close_loop(int most_steps, std::span<const sym> initial, std::span<sym> state, sym goes_on,
                std::span<const sym> next) {
  graph& outer = current_graph();
  auto body = std::make_shared<loop_body>();
  body->repeats = most_steps != 1;
  instruction loop{.code = op::loop};
  for (const sym part : initial) loop.operands.push_back(part.node());
  if (body->repeats) loop.operands.push_back(outer.constant(0));  // The count of steps.
  const auto received = [&](std::size_t k) {
    return body->code.add({.code = op::argument, .offset = static_cast<std::int32_t>(k)});
  };

  // What was built since the loop opened is its body; older values are captured.
  const int opened_at = state[0].node();
  graph_copier into_body(outer, body->code, false, [&](int node) {
    if (node >= opened_at && node < opened_at + static_cast<int>(state.size())) return received(node - opened_at);
    if (node >= opened_at || (outer[node].code == op::constant && !outer[node].hidden)) return -1;
    loop.operands.push_back(node);
    return received(loop.operands.size() - 1);
  });
  body->goes_on = into_body(goes_on.node());
  for (const sym part : next) body->next.push_back(into_body(part.node()));
  if (body->repeats) {
    const building inside(body->code);
    const sym steps = sym::at(received(state.size()));
    body->goes_on = (sym::at(body->goes_on) && steps < most_steps).node();
    body->next.push_back((steps + 1).node());
  }

  loop.body = std::move(body);
  const int whole = outer.add(std::move(loop));
  for (std::size_t k = 0; k < state.size(); ++k) {
    state[k] =
        sym::at(outer.add({.code = op::loop_result, .operands = {whole}, .offset = static_cast<std::int32_t>(k)}));
  }
}

}  // namespace detail
}  // namespace stan_math_like
