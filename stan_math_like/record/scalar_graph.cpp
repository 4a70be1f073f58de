#include "stan_math_like/record/scalar_graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "stan_math_like/expr/scalar_ops.hpp"
#include "stan_math_like/record/cannot_record.hpp"

namespace stan_math_like::detail {
namespace {

bool gives_truth(op code) { return code >= op::less && code <= op::either; }

bool commutes(op code) {
  return code == op::add || code == op::multiply || code == op::multiply_add ||
         (code >= op::equal && code <= op::either);
}

bool has_exact_inverse(double x) {
  int exponent = 0;
  return std::fabs(std::frexp(x, &exponent)) == 0.5 && std::abs(exponent) < 1000;
}

}  // namespace

scalar_graph::scalar_graph() : buckets_(256, no_rule) {
  constant(0);
  constant(1);
}

scalar_id scalar_graph::append(scalar_node_code code, double value) {
  if (is_full()) throw cannot_record{"it has more than two million scalar operations"};
  nodes_.push_back(code);
  values_.push_back(value);
  first_users_.push_back({no_rule, no_rule});
  return static_cast<scalar_id>(nodes_.size() - 1);
}

scalar_id& scalar_graph::bucket_of(const scalar_node_code& code) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  const std::uint64_t hash = (((code.a * odd + code.b) * odd + code.c) * odd + static_cast<int>(code.code)) * odd;
  for (std::size_t at = hash >> 40;; ++at) {
    scalar_id& bucket = buckets_[at & (buckets_.size() - 1)];
    if (bucket == no_rule || nodes_[bucket] == code) return bucket;
  }
}

scalar_id scalar_graph::shared(scalar_node_code code, double value) {
  for (std::size_t k = 0; k < 2 && code.code != op::constant; ++k) {
    const scalar_id latest = std::max({code.a, code.b, code.code == op::library ? zero : code.c});
    const scalar_id user = first_users_[latest][k];
    if (user != no_rule && nodes_[user] == code) return user;
    if (user != no_rule) continue;
    const scalar_id added = append(code, value);
    return first_users_[latest][k] = added;
  }
  if (2 * in_buckets_.size() > buckets_.size()) {
    buckets_.assign(4 * buckets_.size(), no_rule);
    for (const scalar_id node : in_buckets_) bucket_of(nodes_[node]) = node;
  }
  scalar_id& bucket = bucket_of(code);
  if (bucket == no_rule) in_buckets_.push_back(bucket = append(code, value));
  return bucket;
}

void scalar_graph::truncate(std::size_t size) {
  for (; !in_buckets_.empty() && in_buckets_.back() >= size; in_buckets_.pop_back())
    bucket_of(nodes_[in_buckets_.back()]) = no_rule;
  for (auto node = static_cast<scalar_id>(nodes_.size()); node-- > size;) {
    if (nodes_[node].code == op::loop) continue;
    for_each_operand(node, [&](scalar_id operand) { std::ranges::replace(first_users_[operand], node, no_rule); });
  }
  nodes_.resize(size);
  values_.resize(size);
  first_users_.resize(size);
}

bool scalar_graph::does_as(const scalar_graph& other) const {
  const auto same_loop = [](const loop_call& a, const loop_call& b) {
    return (a.code == b.code || (a.code->source && a.code->source == b.code->source)) && a.operands == b.operands;
  };
  return nodes_ == other.nodes_ && functions == other.functions && std::ranges::equal(loops, other.loops, same_loop);
}

std::size_t scalar_graph::hash() const {
  std::uint64_t hash = 0;
  for (const scalar_node_code& next : nodes_)
    hash =
        std::rotl(hash, 7) + (next.a * 0x9e3779b97f4a7c15 ^ std::uint64_t{next.b} << 8 ^ static_cast<int>(next.code));
  return hash;
}

/// `no_rule` unless all operands are known.
scalar_id scalar_graph::folded(double value, scalar_id a, scalar_id b, scalar_id c) {
  if (!is_known(a) || !is_known(b) || !is_known(c)) return no_rule;
  return is_constant(a) && is_constant(b) && is_constant(c) ? constant(value) : datum(value);
}

scalar_id scalar_graph::constant(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return shared({op::constant, static_cast<scalar_id>(bits), static_cast<scalar_id>(bits >> 32)}, value);
}

/// `b` is the constant, if one is.
scalar_id scalar_graph::simplified_product(scalar_id a, scalar_id b) {
  if (is_constant(b, 1)) return a;
  if (is_constant(b, -1)) return add(op::negate, a);
  if (nodes_[b].code == op::negate) std::swap(a, b);
  if (nodes_[a].code != op::negate) return no_rule;
  if (is_constant(b)) return add(op::multiply, nodes_[a].a, constant(-values_[b]));
  return add(op::negate, add(op::multiply, nodes_[a].a, b));
}

// No rule changes a value, except for the sign of a zero.
scalar_id scalar_graph::simplified(op code, scalar_id a, scalar_id b, scalar_id c) {
  const scalar_node_code left = nodes_[a], right = nodes_[b];
  switch (code) {
    case op::add:
      if (is_constant(b, 0)) return a;
      if (right.code == op::negate) return add(op::subtract, a, right.a);
      return left.code == op::negate ? add(op::subtract, b, left.a) : no_rule;
    case op::subtract:
      if (is_constant(b, 0)) return a;
      if (is_constant(a, 0)) return add(op::negate, b);
      return right.code == op::negate ? add(op::add, a, right.a) : no_rule;
    case op::multiply: return simplified_product(a, b);
    case op::multiply_add: {
      const bool is_plainer = is_constant(c, 0) || is_constant(a) || is_constant(b, 1) || is_constant(b, -1);
      if (is_plainer) return add(op::add, add(op::multiply, a, b), c);
      return left.code == op::negate && is_constant(b) ? add(code, left.a, constant(-values_[b]), c) : no_rule;
    }
    case op::divide:
      return is_constant(b) && has_exact_inverse(values_[b]) ? add(op::multiply, a, constant(1 / values_[b])) : no_rule;
    case op::negate: return left.code == op::negate ? left.a : no_rule;
    case op::fabs: return left.code == op::negate ? add(op::fabs, left.a) : left.code == op::exp ? a : no_rule;
    case op::not_equal: return is_constant(b, 0) && gives_truth(left.code) ? a : no_rule;
    case op::both:
    case op::either:
      if (!is_constant(b)) return no_rule;
      return (values_[b] != 0) == (code == op::both) ? add(op::not_equal, a, zero) : code == op::both ? zero : one;
    case op::select:
      if (is_constant(a)) return values_[a] != 0 ? b : c;
      return b == c ? b : no_rule;
    default: return no_rule;
  }
}

scalar_id scalar_graph::add(op code, scalar_id a, scalar_id b, scalar_id c) {
  const double value = compute(code, values_[a], values_[b], values_[c], nullptr);
  if (const scalar_id known = folded(value, a, b, c); known != no_rule) return known;
  if (commutes(code) && (is_constant(a) || (a > b && !is_constant(b)))) std::swap(a, b);
  const scalar_id simpler = simplified(code, a, b, c);
  return simpler != no_rule ? simpler : shared({code, a, b, c}, value);
}

scalar_id scalar_graph::call(const library_function& function, scalar_id a, scalar_id b) {
  const double value = compute(op::library, values_[a], values_[b], 0, &function);
  if (const scalar_id known = folded(value, a, b); known != no_rule) return known;
  const auto which = static_cast<scalar_id>(std::ranges::find(functions, &function) - functions.begin());
  if (which == functions.size()) functions.push_back(&function);
  return shared({op::library, a, b, which}, value);
}

std::vector<scalar_id> scalar_graph::run(loop_call loop) {
  const loop_code& code = *loop.code;
  std::vector<double> registers = code.registers;
  std::ranges::transform(loop.operands, registers.begin() + code.temporaries,
                         [&](scalar_id operand) { return values_[operand]; });
  if (!run_scalar_code(code.steps, registers.data(), nullptr))
    throw cannot_record{"a solver's function takes more than one path"};
  const bool folds = std::ranges::all_of(loop.operands, [&](scalar_id operand) { return is_known(operand); });
  const scalar_id whole = folds ? zero : append({op::loop, static_cast<scalar_id>(loops.size())});
  std::vector<scalar_id> results;
  for (scalar_id k = 0; k < code.results.size(); ++k) {
    const double value = registers[code.results[k]];
    results.push_back(folds ? datum(value) : append({op::loop_result, whole, k}, value));
  }
  if (!folds) loops.push_back(std::move(loop));
  return results;
}

void scalar_graph::require(scalar_id truth) {
  if (values_[truth] == 0) throw cannot_record{"a check fails", true};
  const scalar_node_code what = nodes_[truth];
  if (what.code == op::both) {
    require(what.a);
    require(what.b);
  } else if (what.code == op::less_equal || (what.code == op::equal && what.a == what.b)) {
    shared({op::require, what.a, what.b}, 0);
  } else if (!is_known(truth)) {
    shared({op::require, one, add(op::not_equal, truth, zero)}, 0);
  }
}

}  // namespace stan_math_like::detail
