#include "stan_math_like/solvers/linearize.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/values/elements.hpp"
#include "stan_math_like/values/emitted.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// By row and column. The values are in a column of their own.
using linear_terms = std::map<std::pair<std::uint32_t, std::uint32_t>, double>;

linear_terms terms_of(std::size_t results, std::span<const jacobian_entry> pattern, const double* numbers) {
  linear_terms terms;
  for (std::uint32_t row = 0; row < results; ++row) terms[{row, ~0U}] = *numbers++;
  for (const jacobian_entry& entry : pattern) terms[{entry.row, entry.column}] = *numbers++;
  return terms;
}

bool has_only_finite(const linear_terms& terms) {
  return std::ranges::all_of(terms, [](const auto& term) { return std::isfinite(term.second); });
}

/// Loosely, since the two round differently.
bool terms_agree(linear_terms replayed, const linear_terms& wanted) {
  double scale = 1;
  for (const auto& [place, number] : wanted) {
    scale = std::max(scale, std::fabs(number));
    replayed[place] -= number;
  }
  return std::ranges::all_of(replayed, [&](const auto& term) { return std::fabs(term.second) <= 1e-6 * scale; });
}

}  // namespace

void linearization::put(const point& at, double* operands) const {
  operands[0] = at.first;
  operands[1] = at.second;
  for (std::size_t i = 0; i < form.size; ++i) operands[recorded_path::first_state + i] = at.state[i * at.stride];
  if (at.weights != nullptr)
    std::copy_n(at.weights, form.results, operands + recorded_path::first_state + form.size + form.inputs());
}

/// The outputs, or null if the path does not hold.
inline const double* linearization::run(const recorded_path& candidate, outputs which, const point& at) {
  loaded_kernel& loaded = loaded_[static_cast<int>(which)];
  if (loaded.of != &candidate) {
    loaded.registers.emplace(candidate.kernel_for(which));
    loaded.of = &candidate;
    std::copy_n(inputs, form.inputs(), loaded.registers->cells() + recorded_path::first_state + form.size);
  }
  double* const cells = loaded.registers->cells();
  put(at, cells);
  return loaded.registers->run() ? cells + recorded_path::operand_count(form) : nullptr;
}

inline bool linearization::try_path(const recorded_path& candidate, outputs which, const point& at) {
  value = run(candidate, which, at);
  if (value == nullptr) return false;
  path = &candidate;
  partials = value + form.results;
  pattern = candidate.pattern;
  bool has_nan = false;
  for (const double x : std::span(value, candidate.output_count(which))) has_nan |= x != x;
  if (has_nan) find_on_tape(which, at);
  return true;
}

void linearization::find(outputs which, const point& at) {
  if (path != nullptr && try_path(*path, which, at)) return;
  if (searches_to_skip_ > 0) return --searches_to_skip_, find_on_tape(which, at);
  for (;;) {
    // Outwards from the last, since a solver meets the paths in about the order in which they were recorded.
    const auto known = form.paths();
    for (std::size_t turn = 0; turn < 2 * known.size(); ++turn) {
      const std::size_t k = turn % 2 == 0 ? place_of_path_ - turn / 2 : place_of_path_ + (turn + 1) / 2;
      if (k < known.size() && known[k].get() != path && try_path(*known[k], which, at)) return void(place_of_path_ = k);
    }
    if (!form.may_record()) {
      path = nullptr;
      searches_to_skip_ = known.size();  // So that searching in vain costs little beside the tape.
    }
    if (!form.may_record() || !record(at, known.size())) return find_on_tape(which, at);
  }
}

/// Whether there are now more paths than `known`.
bool linearization::record(const point& at, std::size_t known) {
  const scoped_value unseen(this_thread.runs_unseen, true);
  const outputs which = form.has_jacobian() ? outputs::jacobian : outputs::values;
  find_on_tape(which, at);
  const linear_terms wanted = terms_of(form.results, pattern, value);
  if (!has_only_finite(wanted)) return false;

  const scoped_value caller(this_thread.location, this_thread.location);
  const checks_set_aside callers_checks;
  std::vector<double> operands(recorded_path::operand_count(form));
  put(at, operands.data());
  std::copy_n(inputs, form.inputs(), operands.data() + recorded_path::first_state + form.size);
  bool is_about_the_point = false;
  try {
    auto added = std::make_unique<recorded_path>(form, taped().binder, operands);
    const double* const found = run(*added, which, at);
    const linear_terms replayed = found ? terms_of(form.results, added->pattern, found) : linear_terms();
    loaded_[static_cast<int>(which)].of = nullptr;
    is_about_the_point = found == nullptr || !has_only_finite(replayed);
    if (!is_about_the_point && terms_agree(replayed, wanted)) {
      form.add_path(std::move(added), known);
      return form.paths().size() > known;
    }
  } catch (const cannot_record& refusal) {
    is_about_the_point = refusal.is_about_the_point;
  } catch (const std::exception&) {  // The tape has met no error here, so this one comes of recording.
  }
  is_about_the_point ? form.count_failed_try() : form.stop_recording();
  return false;
}

linearization::taped_state& linearization::taped() {
  if (taped_) return *taped_;
  taped_state& made = taped_.emplace();
  made.binder = keep_();
  made.first_column = new_variables(form.seen_columns);
  made.function = form.bind(made.binder, [&](std::size_t i) {
    const int column = form.column_of[i];
    return var(inputs[i], column == function_form::no_column ? 0 : made.first_column + column);
  });
  return made;
}

void linearization::find_on_tape(outputs which, const point& at) {
  taped_state& own = taped();
  const tape_scope inner;
  const tape_id first_state = which == outputs::values ? 0 : new_variables(form.size);
  tensor state = generate(form.state, [&](std::size_t i) { return at.state[i * at.stride]; });
  if (first_state != 0 && form.size != 0) {
    state.elements()->differentiable = true;
    state.elements()->first_id = first_state;
  }
  const int caller = this_thread.location;
  const tensor result = back_at(caller, own.function(at.first, at.second, state));
  if (result.length() != form.results)
    fail(name_, "the function returned ", result.length(), " values, but must return ", form.results);
  own.numbers.assign(result.values(), result.values() + form.results);
  own.pattern.clear();
  settle_checks();

  const reader results(result);
  const std::size_t columns = form.size + form.seen_columns;
  const auto take = [&](double* adjoint, std::size_t column) {
    return std::exchange(adjoint[column < form.size ? first_state + column : own.first_column + column - form.size], 0);
  };
  for (std::uint32_t row = 0; which == outputs::jacobian && row < form.results; ++row) {
    if (results.id(row) == 0) continue;
    set_zero_all_adjoints_nested();
    sweep(results.id(row));
    double* const adjoint = adjoints();
    for (std::uint32_t column = 0; column < columns; ++column) {
      const double partial = take(adjoint, column);
      if (partial == 0 || (column >= form.size && form.wanted == derivatives::adjoint)) continue;
      own.pattern.push_back({row, column});
      own.numbers.push_back(partial);
    }
  }
  if (which == outputs::product) {
    add_adjoints(result.elements(), at.weights);
    sweep(0);
    for (std::size_t column = 0; column < columns; ++column) own.numbers.push_back(take(adjoints(), column));
  }
  value = own.numbers.data();
  partials = value + form.results;
  pattern = own.pattern;
}

}  // namespace stan_math_like::detail::lang
