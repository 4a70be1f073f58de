// The chain of an earlier run from which `from=` starts a new one: its last draw, and the files of its warm-up.
#pragma once

#include <string>
#include <vector>

#include "stan_math_like/cmdstan/job_files.hpp"
#include "stan_math_like/samplers/centring.hpp"
#include "stan_math_like/samplers/metric.hpp"

namespace stan_math_like::detail {

struct chain_tuning {
  /// Empty for the identity.
  std::string metric_path{};
  double step_size = 1;
  /// The coordinates that the metric is for.
  std::vector<centring_choice> centring{};
};

class earlier_chain {
 public:
  /// `path` is a file of draws with its metric beside it, or a folder of such, which the jobs take in turn. Throws
  /// std::invalid_argument if there is no such file, or it has no parameter in common with `target`.
  earlier_chain(const std::string& path, const model& target, const job_files& job);

  /// Of the parameters that have the same sizes now.
  data_source last_draw() const;
  /// If it does not suit the new chain, says why, and returns a first run's.
  chain_tuning tuning(metric_kind kind, bool may_centre, const message_sink& say) const;

 private:
  std::string file_;
  std::size_t dimension_;
  bool is_automatic_ = false;
  std::vector<std::string> kept_columns_;
  std::string missing_variables_;
};

}  // namespace stan_math_like::detail
