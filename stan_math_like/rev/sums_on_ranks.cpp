#include "stan_math_like/rev/sums_on_ranks.hpp"

#include "stan_math_like/mpi/ranks.hpp"

namespace stan_math_like::detail {

sum_over_ranks combine_shares(const row_share& rows, const finished_run& own) {
  const plan& program = own.program();
  static packet totals;  // One thread at a time is in step with the other ranks.
  totals.assign({own.results().scalar(program.failures) != 0 ? 1.0 : 0.0, own.results().scalar(program.value)});
  pooled_vector<tape_id> variables;
  for (std::size_t k = 0; k < program.leaves.size(); ++k) {
    const node& leaf = *own.leaf(program.code[program.leaves[k]]);
    for (std::size_t i = 0; i < leaf.size(); ++i) variables.push_back(leaf.id_at(i));
    if (leaf.kind == node_kind::number) {
      totals.push_back(own.results().scalar(program.partials[k]));
    } else {
      const double* const partials = own.results().assembled(program.partials[k]).values();
      totals.insert(totals.end(), partials, partials + leaf.size());
    }
  }
  add_over_ranks(totals, static_cast<double>(rows.elements()));
  return {{totals[1], record(variables, totals.data() + 2)}, totals[0] != 0};
}

}  // namespace stan_math_like::detail
