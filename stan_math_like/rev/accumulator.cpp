#include "stan_math_like/rev/accumulator.hpp"

#include <vector>

#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/rev/operations.hpp"
#include "stan_math_like/rev/stored.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail {

struct pending_term {
  running_sum* owner;
  std::size_t number;  // Among all that the thread has collected.
  array term;
};

struct collected_terms {
  std::vector<pending_term> pending;
};

namespace {

/// Bounds the size of a plan where a scalar loop adds a lazy term in each step.
constexpr std::size_t most_pending_terms = 64;

std::vector<pending_term>& collected() { return this_thread.terms.get().pending; }

/// Runs the owner's terms from number `first` on.
void run_terms_of(running_sum* owner, std::size_t first) {
  pooled_vector<array> terms;
  terms.reserve(collected().size());
  std::erase_if(collected(), [&](pending_term& next) {
    const bool chosen = next.owner == owner && next.number >= first;
    if (chosen) terms.push_back(std::move(next.term));
    return chosen;
  });
  if (!terms.empty()) owner->add(evaluate(terms));
}

}  // namespace

running_sum::~running_sum() {
  std::erase_if(collected(), [&](const pending_term& next) { return next.owner == this; });
}

void running_sum::add(const array& term) {
  if (collected().size() >= most_pending_terms) run_pending_terms(0);
  collected().push_back({this, this_thread.terms_collected++, term.is_scalar() ? term : sum_all(term)});
  if (run_watch* const watch = current_watch()) watch->claim(collected().back().term);
}

var running_sum::total() {
  run_terms_of(this, 0);
  settle_checks();
  return sum_;
}

std::size_t pending_terms() { return this_thread.terms_collected; }

void run_pending_terms(std::size_t first) {
  while (!collected().empty() && collected().back().number >= first) run_terms_of(collected().back().owner, first);
}

}  // namespace stan_math_like::detail
