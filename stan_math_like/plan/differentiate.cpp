#include "stan_math_like/plan/differentiate.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>

#include "stan_math_like/expr/primitive.hpp"

namespace stan_math_like::detail {
namespace {

/// `scale * value` where `mask` is non-zero, and 0 elsewhere. The scale is uniform, and is kept apart so that it is
/// applied after a sum and not to each element.
struct adjoint {
  sym scale;
  sym value;
  sym mask;
};

class reverse_sweep {
 public:
  explicit reverse_sweep(graph& code) : code_(code), incoming_(code.size()), writes_(code.size()) {}

  void run(int root) {
    send(root, 0, {1.0, 1.0, 1.0});
    for (int node = root; node >= 0; --node) {
      const instruction what = code_[node];
      if (what.code == op::assemble && !writes_[node].empty()) {
        pass_through_array(what, sym::at(interior_adjoint(node)));
      } else if (what.code == op::stated_array && !writes_[node].empty()) {
        pass_through_routine(what, interior_adjoint(node));
      } else if (!incoming_[node].empty() && what.code != op::argument) {
        guarded_ = guarded_ || (what.code == op::stated && what.row == &primitive_of<guarded_row>);
        pass_through(what, sym::at(node), guarded_ ? masked_where_zero(joined(node)) : joined(node));
      }
    }
  }

  int result(int leaf) {
    if (is_array(code_[leaf].code)) return array_adjoint(leaf);
    return incoming_[leaf].empty() ? code_.constant(0) : applied(joined(leaf)).node();
  }

 private:
  bool is_uniform(sym x) const { return code_[x.node()].length == 0; }
  bool is_one(sym x) const { return code_.is_constant(x.node(), 1); }

  static sym applied(const adjoint& g) { return select(g.mask, g.scale * g.value, 0.0); }

  static adjoint masked_where_zero(const adjoint& g) {
    const sym whole = g.scale * g.value;
    return {1.0, whole, g.mask && whole != 0.0};
  }

  sym reduced(op how, sym x, std::uint32_t extent) {
    return sym::at(code_.add({.code = how, .operands = {x.node()}, .extent = extent}));
  }

  adjoint times(adjoint g, sym partial) {
    while (!is_uniform(partial)) {
      const instruction what = code_[partial.node()];
      if (what.code == op::negate) {
        g.scale = -g.scale;
        partial = sym::at(what.operands[0]);
        continue;
      }
      const auto uniform = std::find_if(what.operands.begin(), what.operands.end(),
                                        [&](int operand) { return code_[operand].length == 0; });
      if (what.code != op::multiply || uniform == what.operands.end()) return {g.scale, g.value * partial, g.mask};
      g.scale *= sym::at(*uniform);
      partial = sym::at(what.operands[uniform == what.operands.begin() ? 1 : 0]);
    }
    return {g.scale * partial, g.value, g.mask};
  }

  /// Gives `operand` its share from a user that sweeps `extent` elements.
  void send(int operand, std::uint32_t extent, const adjoint& g) {
    if (!code_[operand].active || code_.is_constant(g.scale.node(), 0) || code_.is_constant(g.mask.node(), 0)) return;
    incoming_[operand][code_[operand].length == 0 ? extent : 0].push_back(g);
  }

  static adjoint added(const adjoint& a, const adjoint& b) {
    if (a.mask.node() != b.mask.node()) return {1.0, applied(a) + applied(b), a.mask || b.mask};
    if (a.scale.node() == b.scale.node()) return {a.scale, a.value + b.value, a.mask};
    if (a.value.node() == b.value.node()) return {a.scale + b.scale, a.value, a.mask};
    return {1.0, a.scale * a.value + b.scale * b.value, a.mask};
  }

  static adjoint added(std::vector<adjoint> parts) {
    std::stable_sort(parts.begin(), parts.end(), [](const adjoint& a, const adjoint& b) {
      return std::tuple(a.mask.node(), a.scale.node()) < std::tuple(b.mask.node(), b.scale.node());
    });
    // Parts under one mask are added first, so that each mask is applied once.
    std::vector<adjoint> by_mask;
    for (const adjoint& part : parts) {
      if (by_mask.empty() || by_mask.back().mask.node() != part.mask.node()) {
        by_mask.push_back(part);
      } else {
        by_mask.back() = added(by_mask.back(), part);
      }
    }
    adjoint total = by_mask[0];
    for (std::size_t i = 1; i < by_mask.size(); ++i) total = added(total, by_mask[i]);
    return total;
  }

  /// A uniform value that only unselected elements used gets a sum of exactly 0, which masks it in turn.
  adjoint summed(const adjoint& g, std::uint32_t extent) {
    if (is_uniform(g.mask)) return {g.scale * reduced(op::sum, g.value, extent), 1.0, g.mask};
    const sym total = reduced(op::sum, select(g.mask, g.value, 0.0), extent);
    return {g.scale * total, 1.0, total};
  }

  adjoint joined(int node) {
    std::vector<adjoint> parts;
    for (const auto& [extent, shares] : incoming_[node]) {
      if (extent == 0) {
        parts.push_back(added(shares));
      } else {
        for (const adjoint& share : shares) parts.push_back(summed(share, extent));
      }
    }
    return added(parts);
  }

  void write(int array, instruction how, const adjoint& g) {
    if (!code_[array].active) return;
    how.operands.insert(how.operands.begin(), applied(g).node());
    for (int& earlier : writes_[array]) {
      const instruction other = code_[earlier];
      if (std::tie(other.code, other.extent, other.offset, other.step, other.width) ==
              std::tie(how.code, how.extent, how.offset, how.step, how.width) &&
          std::equal(other.operands.begin() + 1, other.operands.end(), how.operands.begin() + 1)) {
        how.operands[0] = code_.add(op::add, {other.operands[0], how.operands[0]});
        earlier = code_.add(how);
        return;
      }
    }
    writes_[array].push_back(code_.add(how));
  }

  int array_adjoint(int array) {
    return code_.add({.code = op::assemble, .operands = writes_[array], .extent = code_[array].extent});
  }

  /// As `array_adjoint`, but one that would only copy another array is that array.
  int interior_adjoint(int array) {
    const auto is_whole = [&](const instruction& access, op how) {
      return access.code == how && access.step == 1 && access.offset == 0 && access.extent == code_[array].extent;
    };
    const instruction& write = code_[writes_[array][0]];
    const instruction& read = code_[write.operands[0]];
    const bool is_copy = writes_[array].size() == 1 && is_whole(write, op::store) && is_whole(read, op::load) &&
                         code_[read.operands[0]].extent == code_[array].extent;
    return is_copy ? read.operands[0] : array_adjoint(array);
  }

  void pass_through_routine(const instruction& call, int adjoints) {
    const std::size_t arity = call.operands.size() / 2;
    const dense_call known{call.sides, call.operands[0], {&call.operands[1], arity}, adjoints};
    for (std::size_t k = 0; k < arity; ++k) {
      const int argument = call.operands[1 + arity + k];
      if (!code_[argument].active) continue;
      const std::uint32_t size = code_[argument].extent;
      const int share =
          code_.add({.code = op::load, .operands = {call.rule->adjoint(code_, known, k)}, .extent = size, .step = 1});
      write(argument, {.code = op::store, .extent = size, .step = 1}, {1.0, sym::at(share), 1.0});
    }
  }

  /// An element that nothing read has an adjoint of exactly 0, which is its mask.
  void pass_through_array(const instruction& array, sym adjoints) {
    for (const int part : array.operands) {
      instruction read = code_[part];
      const int value = read.operands[0];
      const std::uint32_t extent = read.extent;
      read.operands[0] = adjoints.node();
      if (read.code == op::store) {
        read.code = op::load;
      } else {
        read = {.code = op::gather, .operands = read.operands};
      }
      const sym g = sym::at(code_.add(read));
      send(value, extent, {1.0, g, g});
    }
  }

  void pass_through(const instruction& what, sym result, const adjoint& g) {
    const auto operand = [&](int k) { return sym::at(what.operands[k]); };
    const std::uint32_t extent = is_reduction(what.code) ? what.extent : what.length;
    const auto to = [&](int k, const adjoint& share) { send(what.operands[k], extent, share); };
    const auto where = [&](const adjoint& share, sym condition) {
      return adjoint{share.scale, share.value, share.mask && condition};
    };
    switch (what.code) {
      case op::add:
      case op::add_term: to(0, g); return to(1, g);
      case op::subtract: to(0, g); return to(1, times(g, -1.0));
      case op::negate: return to(0, times(g, -1.0));
      case op::multiply: to(0, times(g, operand(1))); return to(1, times(g, operand(0)));
      case op::divide: {
        const adjoint share = times(g, 1.0 / operand(1));
        to(0, share);
        return to(1, times(share, -result));
      }
      case op::minimum:
      case op::maximum:
      case op::select: {
        const int first = what.code == op::select ? 1 : 0;
        const sym chosen = what.code == op::select    ? operand(0)
                           : what.code == op::minimum ? operand(0) < operand(1)
                                                      : operand(0) > operand(1);
        to(first, where(g, chosen));
        return to(first + 1, where(g, !chosen));
      }
      case op::stated: {
        std::vector<sym> arguments;
        for (std::size_t k = 1; k < what.operands.size(); ++k) arguments.push_back(sym::at(what.operands[k]));
        const terms partials = what.row->partials(arguments.data(), result);
        for (std::size_t k = 0; k < arguments.size(); ++k) to(static_cast<int>(k) + 1, times(g, partials.parts[k]));
        return;
      }
      case op::load:
        return write(what.operands[0], {.code = op::store, .extent = extent, .offset = what.offset, .step = what.step},
                     g);
      case op::gather:
        return write(what.operands[0], {.code = op::scatter, .operands = {what.operands[1]}, .extent = extent}, g);
      case op::dot: {
        instruction transposed = what;
        transposed.code = op::dot_transposed;
        transposed.operands = {what.operands[0]};
        return write(what.operands[1], transposed, g);
      }
      case op::sum: return to(0, {g.scale * g.value, 1.0, g.mask});
      case op::largest: {
        const sym tied = operand(0) == result;
        return to(0, where({g.scale * g.value / reduced(op::sum, tied, extent), 1.0, g.mask}, tied));
      }
      case op::product: {
        const sym zero = operand(0) == 0.0;
        const sym factor = select(zero, 1.0, operand(0));
        const sym no_other_zero = reduced(op::sum, zero, extent) == zero;
        return to(
            0, where({g.scale * g.value * reduced(op::product, factor, extent), 1.0 / factor, g.mask}, no_other_zero));
      }
      default:
        throw std::logic_error(
            "a gradient reached a loop or a native routine that has no derivative: its row must state its partials");
    }
  }

  graph& code_;
  std::vector<std::map<std::uint32_t, std::vector<adjoint>>> incoming_;  // By the sweep still to be summed, or 0.
  std::vector<std::vector<int>> writes_;
  bool guarded_ = false;
};

/// An element that no adjoint reached is left out, since its derivatives may be NaN.
struct weighted_row {
  static constexpr std::string_view name = "weighted";
  static sym value(sym weight, sym x) { return select(weight, weight * x, 0.0); }
};

}  // namespace

array weighted_sum(const array& weights, const array& x) {
  const array operands[] = {weights, x};
  return build::reduce(reduction::sum, axis::all, build::apply(primitive_of<weighted_row>, operands));
}

std::vector<int> differentiate(graph& code, int root, const std::vector<int>& leaves) {
  const building adjoints(code);
  reverse_sweep sweep(code);
  sweep.run(root);
  std::vector<int> results;
  results.reserve(leaves.size());
  for (const int leaf : leaves) results.push_back(sweep.result(leaf));
  return results;
}

}  // namespace stan_math_like::detail
