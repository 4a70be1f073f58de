#include "stan_math_like/runtime/checks.hpp"

#include <algorithm>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <vector>

#include "stan_math_like/expr/arithmetic.hpp"
#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"
#include "stan_math_like/runtime/recorded_call.hpp"
#include "stan_math_like/runtime/row_share.hpp"
#include "stan_math_like/runtime/scalar_call.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

struct check_site {
  check_wording wording;
  int location;
  bool speculative;
};

/// `requests` and `sites` are in step.
struct check_list {
  std::vector<check_request> requests;
  std::vector<check_site> sites;
  array mask;

  void swap(check_list& other) {
    requests.swap(other.requests);
    sites.swap(other.sites);
    std::swap(mask, other.mask);
  }

  /// The thread ends.
  ~check_list() {
    warn_of_failed_check(0);
    discard_checks();
  }
};

namespace {

/// Bounds the size of a plan, and the memory that pending checks keep alive.
constexpr std::size_t most_pending_checks = 256;

struct index_check_row {
  static constexpr std::string_view name = "index";
  static constexpr std::tuple arguments{argument{"index", rules::anything}, argument{"size", rules::anything}};
  static sym value(sym index, sym /*size*/) { return index; }
  static std::vector<relation> relations(sym index, sym size) { return {{0, "in range", index >= 1 && index <= size}}; }
};

check_list& deferred() { return this_thread.checks.get(); }

pooled_vector<array> operands_of(const array& applied) {
  pooled_vector<array> operands;
  for (node* operand : std::span(applied->operands, applied->arity)) operands.push_back(share(operand));
  return operands;
}

std::vector<double> values_on_host(const array& x) {
  const scoped_value no_copies_of_data(this_thread.wants_repeatable_plans, true);
  const finished_run run({.outputs = {&x, 1}}, side::host);
  const double* const values = run.results().assembled(run.program().outputs[0]).values();
  return {values, values + x.size()};
}

/// The element to report: the first that breaks the earliest broken condition.
std::optional<std::size_t> failing_element(const check_request& check, std::span<const array> operands) {
  const std::vector<double> broken =
      values_on_host(build::apply(*check.subject->row, operands, first_broken_condition));
  const std::vector<double> mask = check.mask ? values_on_host(check.mask) : std::vector<double>{1};
  if (std::all_of(mask.begin(), mask.end(), [](double x) { return x == 0; })) return std::nullopt;
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < broken.size(); ++i) {
    const bool applies = mask.size() != broken.size() || mask[i] != 0;
    if (applies && broken[i] != 0 && (!found || broken[i] < broken[*found])) found = i;
  }
  return found;
}

void throw_if_failed(const check_request& check, const check_site& site) {
  const primitive& row = *check.subject->row;
  const pooled_vector<array> operands = operands_of(check.subject);
  const std::optional<std::size_t> at = failing_element(check, operands);
  if (!at) return;
  if (site.speculative) throw speculation_failed();

  this_thread.location = site.location;
  std::vector<double> values;
  values.reserve(operands.size());
  for (const array& operand : operands) values.push_back(values_on_host(operand)[operand.is_scalar() ? 0 : *at]);
  const check_wording& wording = site.wording;
  if (&row == &primitive_of<index_check_row>) {
    throw std::out_of_range(concat(wording.argument, ": index ", values[0],
                                   " is out of range; it must be between 1 and ", values[1],
                                   operands[0].is_scalar() ? "" : concat(" (element ", *at + 1, " of the indices)")));
  }
  const relation broken = first_failure(row, values.data());
  const auto either = [](std::string_view given, std::string_view usual) { return given.empty() ? usual : given; };
  throw std::domain_error(concat(either(wording.function, row.name), ": ",
                                 either(wording.argument, row.arguments[broken.argument].name),
                                 operands[broken.argument].is_scalar() ? "" : concat('[', *at + 1, ']'), " is ",
                                 values[broken.argument], ", but must be ", either(wording.must_be, broken.must_be)));
}

}  // namespace

void defer_check(const array& applied, check_wording wording) {
  defer_check(*applied->row, operands_of(applied), wording);
}

// The check has a node of its own, since storing a node puts its values in place of its operands.
void defer_check(const primitive& row, std::span<const array> operands, check_wording wording) {
  if (this_thread.checks_pending == most_pending_checks) settle_checks();
  check_list& list = deferred();
  list.requests.push_back({build::apply(row, operands), list.mask});
  if (run_watch* const watch = current_watch()) watch->claim(list.requests.back().subject);
  list.sites.push_back({wording, this_thread.location, this_thread.speculation_depth > 0});
  ++this_thread.checks_ever_deferred;
  ++this_thread.checks_pending;
}

void defer_index_check(const array& indices, std::size_t size, std::string_view variable) {
  const array operands[] = {indices, array::literal(static_cast<double>(size))};
  defer_check(primitive_of<index_check_row>, operands, {{}, variable, {}});
}

std::span<const check_request> pending_checks() { return deferred().requests; }

void finish_checks(bool some_may_have_failed) {
  if (!some_may_have_failed) return discard_checks();
  const std::vector<check_request> requests = deferred().requests;
  const std::vector<check_site> sites = deferred().sites;
  discard_checks();
  for (std::size_t k = 0; k < requests.size(); ++k) throw_if_failed(requests[k], sites[k]);
}

void settle_checks() {
  if (this_thread.checks_pending == 0) return;
  if (this_thread.recorder != nullptr) {
    record_sum({.checks = pending_checks()});
    return discard_checks();
  }
  finish_checks(some_check_may_fail(pending_checks()));
}

std::size_t checks_deferred() { return this_thread.checks_ever_deferred; }

void discard_checks_from(std::size_t count) noexcept {
  if (this_thread.checks_pending == 0) return;
  check_list& list = deferred();
  while (this_thread.checks_pending > 0 && this_thread.checks_ever_deferred > count) {
    --this_thread.checks_pending;
    --this_thread.checks_ever_deferred;
    list.requests.pop_back();
    list.sites.pop_back();
  }
}

void warn_of_failed_check(std::size_t count) noexcept {
  if (this_thread.checks_pending == 0 || checks_deferred() <= count || std::uncaught_exceptions() > 0) return;
  if (this_thread.recorder != nullptr) return;
  const check_list& list = deferred();
  const std::size_t size = list.requests.size();
  try {
    for (std::size_t k = size - std::min(size, checks_deferred() - count); k < size; ++k) {
      if (!list.sites[k].speculative) throw_if_failed(list.requests[k], list.sites[k]);
    }
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "stanfuse: a check failed, and nothing read its result: %s\n", failure.what());
  }
}

void discard_checks() noexcept {
  const std::size_t count = this_thread.checks_ever_deferred;
  discard_checks_from(0);
  this_thread.checks_ever_deferred = count;
}

checks_set_aside::checks_set_aside() : outer_(std::make_unique<check_list>()) { deferred().swap(*outer_); }

checks_set_aside::~checks_set_aside() {
  discard_checks();
  deferred().swap(*outer_);
  outer_.reset();
}

mask_scope::mask_scope(const array& condition) : outer_(deferred().mask) {
  const array both[] = {outer_, condition};
  deferred().mask = outer_ ? build::apply(primitive_of<logical_and_row>, both) : condition;
}

mask_scope::~mask_scope() { deferred().mask = std::move(outer_); }

const array& mask_scope::current() { return deferred().mask; }

speculation_scope::speculation_scope() { ++this_thread.speculation_depth; }
speculation_scope::~speculation_scope() { --this_thread.speculation_depth; }
bool speculation_scope::active() { return this_thread.speculation_depth > 0; }

}  // namespace stan_math_like::detail
