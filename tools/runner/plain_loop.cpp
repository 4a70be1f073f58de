// Ints are whole doubles here, as in plans. Start at `loop_writer::write`.
#include "tools/runner/plain_loop.hpp"

#include <atomic>
#include <bit>
#include <charconv>
#include <limits>

#include "stan_math_like/host/machine_code.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/scalar_program.hpp"
#include "tools/runner/library.hpp"

namespace stan_math_like::detail::runner {
namespace {

using machine_op = detail::op;
using reg = std::uint32_t;

constexpr reg most_temporaries = 2048;
std::atomic<std::size_t> plain_runs{0};

struct not_plain {};

/// A container has its address in `first`, and then the size and the stride of each dimension.
struct outer_variable {
  slot at;
  kind of;
  reg first;
  bool is_written = false;
};

class loop_writer {
 public:
  loop_writer(const statement& loop, const plain_loop::variable_slots& slots, context& c)
      : slots_(slots), context_(&c), counter(kept()) {
    write_loop(loop, counter);
  }

 private:
  struct exits {
    std::vector<std::size_t> breaks, continues, returns;
  };

  reg kept(double value = 0) {
    registers.push_back(value);
    return static_cast<reg>(registers.size() - 1);
  }

  reg emit(machine_op code, reg a, reg b = 0, reg c = 0) {
    if (temporaries_ == most_temporaries) throw not_plain{};
    steps.push_back({.code = code, .result = temporaries_, .operands = {a, b, c}});
    return temporaries_++;
  }
  void copy(reg to, reg from) { steps.push_back({.result = to, .operands = {from}}); }
  void require_at_most(reg a, reg b) { steps.push_back({.code = machine_op::require, .operands = {a, b}}); }
  std::size_t jump(machine_op code = machine_op::jump, reg unless = 0) {
    steps.push_back({.code = code, .operands = {unless}});
    return steps.size() - 1;
  }
  void land(std::size_t from) { steps[from].offset = static_cast<std::int32_t>(steps.size()); }

  void branch(reg test, const auto& then, const auto& otherwise) {
    const std::size_t to_otherwise = jump(machine_op::leave_unless, test);
    then();
    const std::size_t to_end = jump();
    land(to_otherwise);
    otherwise();
    land(to_end);
  }

  reg register_of(const expr& e, bool is_written = false) {
    if (e.kind != expr_kind::variable || e.ragged || kind_of(e.of) == kind::tuple) throw not_plain{};
    if (!variables_.contains(e.var)) {
      const reg first = variables_[e.var] = kept();
      for (int k = 0; k < 2 * e.of.rank(); ++k) kept();
      outer.push_back({slots_.at(e.var), kind_of(e.of), first});
    }
    for (outer_variable& each : outer) each.is_written |= is_written && each.first == variables_[e.var];
    return variables_[e.var];
  }

  /// The container's first register, and the element's position.
  std::pair<reg, reg> element(const expr& access, bool is_written) {
    std::vector<const expr*> indices;
    const expr* whole = &access;
    for (; whole->kind == expr_kind::index; whole = whole->args.data()) {
      for (std::size_t k = whole->args.size(); k-- > 1;) indices.insert(indices.begin(), &whole->args[k]);
    }
    const reg first = register_of(*whole, is_written);
    reg position = zero_;
    for (reg d = 0; d < indices.size(); ++d) {
      const reg index = number(*indices[d]);
      require_at_most(one_, index);
      require_at_most(index, first + 1 + 2 * d);
      const reg offset = emit(machine_op::subtract, index, one_);
      position = indices.size() == 1 ? offset : emit(machine_op::multiply_add, offset, first + 2 + 2 * d, position);
    }
    return {first, position};
  }

  /// It must fit an int, and is no negative zero.
  reg whole(reg x) {
    require_at_most(emit(machine_op::fabs, x), largest_int_);
    return emit(machine_op::add, x, zero_);
  }

  reg quotient(reg a, reg b) {
    const reg exact = emit(machine_op::divide, a, b), size = emit(machine_op::floor, emit(machine_op::fabs, exact));
    return whole(emit(machine_op::select, emit(machine_op::less, exact, zero_), emit(machine_op::negate, size), size));
  }

  reg operation(const expr& e, std::span<const reg> x) {
    using enum detail::op;
    const std::string_view symbol = operator_of(e)->symbol;
    if (is_test(e)) {
      const machine_op test = symbol == "=="       ? equal
                              : symbol == "!="     ? not_equal
                              : symbol.size() == 1 ? less
                                                   : less_equal;
      return symbol[0] == '>' ? emit(test, x[1], x[0]) : emit(test, x[0], x[1]);
    }
    const machine_op code = x.size() == 1   ? negate
                            : symbol == "+" ? add
                            : symbol == "-" ? subtract
                            : symbol == "*" ? multiply
                                            : divide;
    const reg result = emit(code, x[0], x.back());
    return e.of.is_int() ? whole(result) : result;
  }

  reg row(const primitive& which, std::span<const reg> x) {
    const rooted_graph text = scalar_text(which, all_terms, 0, true);
    const std::vector<bool> needed = text.code.reachable(text.roots());
    std::vector<int> nodes, no_writes;
    for (int node = 0; node < text.code.size(); ++node) {
      if (needed[node]) nodes.push_back(node);
    }
    // With each node wanted, no product is fused, and so the bits are those of the byte code.
    flattener flat(text.code, no_writes, nodes);
    const std::vector<flat_step> body = flat.flatten(nodes);
    const auto first = static_cast<reg>(registers.size());
    registers.insert(registers.end(), flat.registers().begin(), flat.registers().end());
    for (reg k = 0; k < x.size(); ++k) copy(first + k, x[k]);
    append_moved(steps, body, first);
    require_at_most(one_, first + text.failures);
    return first + text.value;
  }

  reg user_call(const expr& e) {
    constexpr std::size_t deepest = 8;
    if (results_.size() == deepest || !e.of.is_scalar()) throw not_plain{};
    std::vector<reg> given;
    given.reserve(e.args.size());
    for (const expr& argument : e.args)
      given.push_back(argument.of.is_scalar() ? number(argument) : register_of(argument));
    const auto callers = variables_;
    for (std::size_t k = 0; k < given.size(); ++k) {
      variables_[&e.callee->arguments[k]] = e.args[k].of.is_scalar() ? kept() : given[k];
      if (e.args[k].of.is_scalar()) copy(variables_[&e.callee->arguments[k]], given[k]);
    }
    const reg result = results_.emplace_back(kept());
    exits inside;
    write(e.callee->body, inside);
    for (const std::size_t from : inside.returns) land(from);
    results_.pop_back();
    variables_ = callers;
    return result;
  }

  reg call(const expr& e) {
    if (e.callee) return user_call(e);
    if (e.has(trait::needs_context) || e.kept) throw not_plain{};
    if (e.args.empty()) return kept(callee_of(e, nullptr, false)(*context_, all_terms, {}).scalar().val());
    if (measures(e)) {
      const compiler::type& of = e.args[0].of;
      const bool counts_all = e.calls(op::num_elements) || (e.calls(op::size) && of.dims == 0);
      if (of.is_scalar() || (counts_all && of.rank() > 1)) throw not_plain{};
      if (e.calls(of.is(compiler::base_type::vector) ? op::cols : op::rows) && of.is_vector()) return one_;
      return register_of(e.args[0]) + (e.calls(op::cols) && of.is_matrix() ? 3 : 1);
    }
    std::vector<reg> x;
    x.reserve(e.args.size());
    for (const expr& argument : e.args) x.push_back(number(argument));
    if (e.calls(op::plus)) return x[0];
    if (e.calls(op::logical_negation)) return emit(machine_op::equal, x[0], zero_);
    if (e.has(trait::divides) && e.of.is_int()) return quotient(x[0], x[1]);
    if (e.calls(op::modulus))
      return emit(machine_op::subtract, x[0], emit(machine_op::multiply, quotient(x[0], x[1]), x[1]));
    if (e.calls(op::min) || e.calls(op::max))
      return emit(e.calls(op::min) ? machine_op::minimum : machine_op::maximum, x[0], x[1]);
    if (operator_of(e)) return operation(e, x);
    if (!e.is_elementwise() && !e.calls_family()) throw not_plain{};
    const reg result = row(*row_of(e).row, x);
    return e.of.is_int() ? whole(result) : result;
  }

  reg number(const expr& e) {
    if (!e.of.is_scalar()) throw not_plain{};
    const bool is_and = e.kind == expr_kind::logical_and || e.calls(op::logical_and);
    if (is_and || e.kind == expr_kind::logical_or || e.calls(op::logical_or)) {
      const reg result = kept();
      const auto second = [&] { copy(result, emit(machine_op::not_equal, number(e.args[1]), zero_)); };
      branch(
          number(e.args[0]), [&] { is_and ? second() : copy(result, one_); },
          [&] { is_and ? copy(result, zero_) : second(); });
      return result;
    }
    switch (e.kind) {
      case expr_kind::integer: return kept(e.number);
      case expr_kind::real: {
        const reg result = kept();
        std::from_chars(e.name.data(), e.name.data() + e.name.size(), registers[result]);
        return result;
      }
      case expr_kind::variable: return register_of(e);
      case expr_kind::promote:
      case expr_kind::remembered: return number(e.args[0]);
      case expr_kind::call: return call(e);
      case expr_kind::conditional: {
        const reg result = kept();
        branch(
            number(e.args[0]), [&] { copy(result, number(e.args[1])); }, [&] { copy(result, number(e.args[2])); });
        return result;
      }
      case expr_kind::index: {
        const auto [first, position] = element(e, false);
        const reg result = emit(machine_op::gather, position);
        steps.back().array = static_cast<std::int32_t>(first);
        return result;
      }
      default: throw not_plain{};
    }
  }

  /// `count` holds the first value.
  void write_loop(const statement& s, reg count, exits* around = nullptr) {
    const bool counts = s.kind == statement_kind::for_range;
    if (counts) variables_[s.var] = count;
    const auto top = static_cast<std::int32_t>(steps.size());
    const reg limit = number(s.args.back());
    exits inside;
    inside.breaks.push_back(
        jump(machine_op::leave_unless, counts ? emit(machine_op::less_equal, count, limit) : limit));
    write(s.body[0], inside);
    for (const std::size_t from : inside.continues) land(from);
    if (counts) steps.push_back({.code = machine_op::add, .result = count, .operands = {count, one_}});
    steps[jump()].offset = top;
    for (const std::size_t from : inside.breaks) land(from);
    if (around != nullptr) around->returns.insert(around->returns.end(), inside.returns.begin(), inside.returns.end());
  }

  void write(const statement& s, exits& around) {
    using enum statement_kind;
    switch (s.kind) {
      case declare:
      case let: {
        if (!s.var->of.is_scalar()) throw not_plain{};
        const reg first =
            s.args[0].given() ? number(s.args[0]) : kept(s.var->of.is_int() ? lang::unset_int : lang::unset_real);
        return copy(variables_[s.var] = kept(), first);
      }
      case assign: {
        const reg x = number(s.args[1]);
        if (s.args[0].kind != expr_kind::index) return copy(register_of(s.args[0], true), x);
        const auto [first, position] = element(s.args[0], true);
        return steps.push_back(
            {.code = machine_op::scatter, .operands = {x, position}, .array = static_cast<std::int32_t>(first)});
      }
      case if_else:
        return branch(
            number(s.args[0]), [&] { write(s.body[0], around); }, [&] { write(s.body[1], around); });
      case for_range:
      case while_loop: {
        const reg count = kept();
        if (s.kind == for_range) copy(count, number(s.args[0]));
        return write_loop(s, count, &around);
      }
      case break_loop: return around.breaks.push_back(jump());
      case continue_loop: return around.continues.push_back(jump());
      case return_value:
        if (results_.empty()) throw not_plain{};
        copy(results_.back(), number(s.args[0]));
        return around.returns.push_back(jump());
      case reject:
      case fatal_error: return require_at_most(one_, zero_);
      case block:
        for (const statement& inner : s.body) write(inner, around);
        return;
      case reserve: return;
      default: throw not_plain{};
    }
  }

  const plain_loop::variable_slots& slots_;
  context* context_;
  std::map<const compiler::variable*, reg> variables_;
  std::vector<reg> results_;  // Of the calls that are being written.
  reg temporaries_ = 0;

 public:
  std::vector<flat_step> steps;
  std::vector<double> registers = std::vector<double>(most_temporaries);
  std::vector<outer_variable> outer;
  const reg counter;

 private:
  const reg zero_ = kept(0), one_ = kept(1), largest_int_ = kept(std::numeric_limits<int>::max());
};

}  // namespace

struct plain_loop::compiled {
  loop_writer written;
  std::unique_ptr<machine_code> machine = machine_code::compile({&written.steps, 1}, most_temporaries, false);
};

plain_loop::plain_loop(const statement& loop, variable_slots outer) : loop_(loop), outer_(std::move(outer)) {}
plain_loop::~plain_loop() = default;

std::size_t plain_loop::runs() { return plain_runs; }

bool plain_loop::run(frame& f, int first) const {
  if (this_thread.lifting_failed || (this_thread.recorder && this_thread.recorder->mask != scalar_graph::one) ||
      !current_settings().machine_code)
    return false;
  std::call_once(once_, [&] {
    try {
      code_.reset(new compiled{{loop_, outer_, *f.c}});
    } catch (const not_plain&) {
    }
  });
  if (!code_ || !code_->machine) return false;
  const loop_writer& code = code_->written;
  const auto has_gradient = [&](const outer_variable& v) {
    if (v.of != kind::tensor) return v.of == kind::real && f.at<real>(v.at).id() != 0;
    const array& x = f.at<tensor>(v.at).elements();
    return !x || x.is_differentiable() || is_traced(x);
  };
  if (std::ranges::any_of(code.outer, has_gradient)) return false;

  const workspace memory(code.registers.size());
  double* const registers = memory.data();
  std::copy(code.registers.begin() + most_temporaries, code.registers.end(), registers + most_temporaries);
  registers[code.counter] = first;
  for (const outer_variable& v : code.outer) {
    if (v.of == kind::tensor && v.is_written) make_writable(f.at<tensor>(v.at).elements(), false);
  }
  for (const outer_variable& v : code.outer) {
    if (v.of != kind::tensor) {
      registers[v.first] = v.of == kind::real ? f.at<real>(v.at).val() : f.at<int>(v.at);
      continue;
    }
    const tensor& x = f.at<tensor>(v.at);
    registers[v.first] = std::bit_cast<double>(x.values());
    for (int d = 0; d < x.type().rank; ++d) {
      registers[v.first + 1 + 2 * d] = x.dim(d);
      registers[v.first + 2 + 2 * d] = static_cast<double>(x.type().stride(d));
    }
  }
  if (!code_->machine->routines[0](registers)) throw speculation_failed{};
  for (const outer_variable& v : code.outer) {
    if (v.is_written && v.of == kind::real) f.at<real>(v.at) = constant(registers[v.first]);
    if (v.is_written && v.of == kind::integer) f.at<int>(v.at) = static_cast<int>(registers[v.first]);
  }
  plain_runs.fetch_add(1, std::memory_order_relaxed);
  return true;
}

}  // namespace stan_math_like::detail::runner
