// What a run writes about itself beside its results, in the forms that CmdStan's clients read.
#pragma once

#include <string>

#include "stan_math_like/cmdstan/arguments.hpp"

namespace stan_math_like::detail {

/// The lines of `info`.
std::string build_info();

class run_record {
 public:
  /// Takes the present as the start of the run.
  explicit run_record(std::string model_name);

  /// The comment that opens a CSV file.
  std::string preamble(const arguments& settings) const;
  /// The content of OUTPUT_config.json.
  std::string config_json(const arguments& settings) const;

 private:
  std::string model_name_;
  std::string start_time_;
};

}  // namespace stan_math_like::detail
