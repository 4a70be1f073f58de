#include "stan_math_like/runtime/row_recording.hpp"

#include <algorithm>
#include <array>

#include "stan_math_like/expr/arithmetic.hpp"
#include "stan_math_like/expr/sharp_form.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_row_nodes = std::size_t{1} << 24;

/// The scalar graph has these itself, and simplifies them.
constexpr std::pair<const primitive*, op> plain_rows[] = {
    {&primitive_of<add_row>, op::add},           {&primitive_of<subtract_row>, op::subtract},
    {&primitive_of<multiply_row>, op::multiply}, {&primitive_of<divide_row>, op::divide},
    {&primitive_of<negate_row>, op::negate},     {&primitive_of<select_row>, op::select}};

}  // namespace

/// The elements of the arrays of one request. Those that only move elements are never built.
class row_recording::array_speller {
 public:
  explicit array_speller(row_recording& into) : into_(into), scalars_(into.scalars) {}

  scalar_id at(const node& n, std::size_t i) {
    if (n.size() == 1) i = 0;
    switch (n.kind) {
      case node_kind::stored: return into_.node_of({n.storage.values()[i], n.id_at(i)});
      case node_kind::number: return into_.node_of({n.number, n.first_id});
      case node_kind::literal: return scalars_.constant(n.number);
      case node_kind::iota: return scalars_.constant(static_cast<double>(i));
      case node_kind::gather: return at(*n.operands[0], position(*n.operands[1], i, n.operands[0]->size()));
      case node_kind::view: {
        const auto row = static_cast<std::int64_t>(i % n.rows), column = static_cast<std::int64_t>(i / n.rows);
        return at(*n.operands[0], n.view.offset + row * n.view.row_step + column * n.view.col_step);
      }
      default: break;
    }
    auto found = built_.find(&n);
    if (found == built_.end()) found = built_.emplace(&n, build(n)).first;
    return found->second[i];
  }

  void check(const check_request& asked) {
    const node& subject = *asked.subject.get();
    const node* const mask = asked.mask.get();
    const bool by_element = mask != nullptr && (subject.scalar || mask->scalar || mask->size() == subject.size());
    scalar_id anywhere = mask == nullptr ? scalar_graph::one : scalar_graph::zero;
    for (std::size_t i = 0; mask != nullptr && !by_element && i < mask->size(); ++i)
      anywhere = scalars_.add(op::either, anywhere, at(*mask, i));
    for (std::size_t i = 0, size = subject.scalar && by_element ? mask->size() : subject.size(); i < size; ++i)
      into_.check(*subject.row, std::span(operands_at(subject, i).data(), subject.arity),
                  by_element ? at(*mask, i) : anywhere);
  }

 private:
  /// Clamped, as in a plan: a check of its own, or a mask, answers for one that is out of range.
  std::size_t position(const node& positions, std::size_t i, std::size_t size) {
    const scalar_id index = at(positions, i);
    if (!scalars_.is_constant(index) || size == 0) throw cannot_record{"a position depends on a parameter"};
    const double value = scalars_.value(index);
    return value > 0 ? static_cast<std::size_t>(std::min(value, static_cast<double>(size - 1))) : 0;
  }

  std::array<scalar_id, most_arguments> operands_at(const node& n, std::size_t i) {
    std::array<scalar_id, most_arguments> all{};
    for (std::size_t k = 0; k < n.arity; ++k) all[k] = at(*n.operands[k], i);
    return all;
  }

  void reduce(const node& n, std::vector<scalar_id>& totals) {
    const auto how = reduction(n.variant);
    const op step = how == reduction::sum ? op::add : how == reduction::product ? op::multiply : op::maximum;
    std::ranges::fill(totals, scalars_.constant(how == reduction::max ? -HUGE_VAL : how == reduction::sum ? 0 : 1));
    for (std::size_t i = 0; i < n.operands[0]->size(); ++i)
      totals[i % totals.size()] = scalars_.add(step, totals[i % totals.size()], at(*n.operands[0], i));
  }

  /// A zero of the data drops its term, so that a design matrix is as sparse as its values.
  void multiply(const node& n, std::vector<scalar_id>& totals) {
    const std::size_t inner = n.operands[0]->cols;
    for (std::size_t i = 0; i < totals.size(); ++i) {
      for (std::size_t k = 0; k < inner; ++k) {
        const scalar_id a = at(*n.operands[0], i % n.rows + k * n.rows), b = at(*n.operands[1], k + i / n.rows * inner);
        if (!scalars_.is_constant(a, 0) && !scalars_.is_constant(b, 0))
          totals[i] = scalars_.add(op::add, totals[i], scalars_.add(op::multiply, a, b));
      }
    }
  }

  std::vector<scalar_id> build(const node& n) {
    std::vector<scalar_id> all(n.size(), scalar_graph::zero);
    if (n.kind == node_kind::apply && n.variant != first_broken_condition) {
      for (std::size_t i = 0; i < all.size(); ++i)
        all[i] = into_.called(*n.row, n.variant, std::span(operands_at(n, i).data(), n.arity));
    } else if (n.kind == node_kind::scatter) {
      for (std::size_t i = 0; i < n.operands[1]->size(); ++i) {
        scalar_id& total = all[position(*n.operands[1], i, all.size())];
        total = scalars_.add(op::add, total, at(*n.operands[0], i));
      }
    } else if (n.kind == node_kind::concat) {
      all.clear();
      for (const node* part : std::span(n.operands, n.arity)) {
        for (std::size_t i = 0; i < part->size(); ++i) all.push_back(at(*part, i));
      }
    } else if (n.kind == node_kind::reduce) {
      reduce(n, all);
    } else if (n.kind == node_kind::product) {
      multiply(n, all);
    } else {
      throw cannot_record{"it calls a routine on whole matrices"};
    }
    return all;
  }

  row_recording& into_;
  scalar_graph& scalars_;
  std::map<const node*, std::vector<scalar_id>> built_;
};

row_recording::row_recording(std::span<const double> point, std::set<const void*>& lessons)
    : recording(point,
                {.wants_gradient = false, .lessons = &lessons, .lifts_loops = false, .most_nodes = most_row_nodes}) {
  shuns_plans = keeps_rows = true;
}

scalar_id row_recording::called(const primitive& which, kept_terms kept, std::span<const scalar_id> given) {
  for (const auto& [plain, code] : plain_rows) {
    if (&which != plain || kept != all_terms) continue;
    return scalars.add(code, given[0], given.size() > 1 ? given[1] : 0, given.size() > 2 ? given[2] : 0);
  }
  const primitive& chosen = kept == rules_hold ? which : row_for(which, [&](std::size_t i) {
    return decide(scalars.add(op::less_equal, given[i], scalars.constant(which.sharp->from))) ? 0 : HUGE_VAL;
  });
  auto& [code, registers] = codes_[{&chosen, kept}];
  if (code == nullptr) registers = (code = &code_of_row({&chosen, kept}))->registers;
  std::ranges::transform(given, registers.begin(), [&](scalar_id x) { return scalars.value(x); });
  code->run(registers.data(), false);
  const double value = registers[code->value];
  if (std::ranges::all_of(given, [&](scalar_id x) { return scalars.is_constant(x); })) return scalars.constant(value);
  calls.push_back({&chosen, kept, static_cast<std::uint32_t>(arguments.size())});
  arguments.insert(arguments.end(), given.begin(), given.end());
  return scalars.append({op::stated, static_cast<scalar_id>(calls.size() - 1)}, value);
}

void row_recording::check(const primitive& which, std::span<const scalar_id> given, scalar_id where) {
  if (!which.has_checks() && which.relations == nullptr) return;
  const scalar_id holds = scalars.add(op::select, where, called(which, rules_hold, given), scalar_graph::one);
  require(scalars.add(op::less_equal, scalar_graph::one, holds));
}

recorded_value row_recording::row(const primitive& which, kept_terms kept, std::span<const recorded_value> given) {
  std::array<scalar_id, most_arguments> room{};
  const std::span<scalar_id> nodes(room.data(), given.size());
  std::ranges::transform(given, nodes.begin(), [&](recorded_value x) { return node_of(x); });
  check(which, nodes, scalar_graph::one);
  return variable(called(which, kept, nodes), {});
}

recorded_value row_recording::sum(const request& asked) {
  array_speller elements(*this);
  for (const check_request& next : asked.checks) elements.check(next);
  scalar_id total = scalar_graph::zero;
  for (const array& term : asked.terms) total = scalars.add(op::add, total, elements.at(*term.get(), 0));
  return variable(total, {});
}

std::vector<tape_id> row_recording::outputs(std::span<const array> lazy) {
  array_speller elements(*this);
  std::vector<tape_id> firsts;
  for (const array& x : lazy) {
    std::vector<scalar_id> nodes(x.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i] = elements.at(*x.get(), i);
    firsts.push_back(variables(nodes));
  }
  return firsts;
}

}  // namespace stan_math_like::detail
