#include "stan_math_like/platform/cores.hpp"

#include <algorithm>

#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/process.hpp"

namespace stan_math_like::detail {
namespace {

int cores_without_a_chain() {
  const context_state& context = current_context();
  return thread_limit() - (context.chains_take_turns ? 1 : std::max(1, context.claimed_cores.load()));
}

}  // namespace

int thread_limit() {
  const int wanted = current_settings().threads;
  return wanted == 0 ? usable_cores() : std::min(wanted, usable_cores());
}

core_claim::core_claim() { ++context_.claimed_cores; }
core_claim::~core_claim() { --context_.claimed_cores; }
int core_claim::count() { return current_context().claimed_cores; }
bool core_claim::any_free() { return cores_without_a_chain() > 0; }
void core_claim::take_turns() { current_context().chains_take_turns = true; }

core_loan::core_loan(int wanted) {
  const int free = cores_without_a_chain();
  static bool is_forked = !in_forked_children([] { is_forked = true; });
  if (free <= 0 || is_forked) return;
  const int chains = thread_limit() - free;
  share_ = (free + chains - 1) / chains;
  int lent = context_.lent_cores.load();
  do {
    cores_ = std::max(0, std::min({wanted, share_, free - lent}));
  } while (cores_ > 0 && !context_.lent_cores.compare_exchange_weak(lent, lent + cores_));
}

core_loan::~core_loan() {
  if (cores_ > 0) context_.lent_cores -= cores_;
}

}  // namespace stan_math_like::detail
