// The methods of a built model. Each turns parsed arguments into a run and its files. A new method adds its rows to
// argument_table.cpp, a function here, and a line to the list in model_command.cpp.
//
// A method reads its inputs before it opens a file, so that a run which cannot start leaves an earlier one's alone.
#pragma once

#include <string>

#include "stan_math_like/cmdstan/arguments.hpp"
#include "stan_math_like/cmdstan/job_files.hpp"
#include "stan_math_like/cmdstan/run_record.hpp"
#include "stan_math_like/draws/csv_writer.hpp"
#include "stan_math_like/model/draw_maker.hpp"
#include "stan_math_like/model/initialize.hpp"
#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail {

/// What every method is given.
struct method_context {
  const model& target;
  const arguments& settings;
  run_record record;
  message_sink say;

  int digits() const;
  /// A job's random stream, which depends on the seed and its id alone.
  rng random_for(const job_files& job) const;
  /// The job's initial values, with a warning for each name in their file that sets no parameter.
  init_settings init_of(const job_files& job) const;
  /// The variables that `keep` or `drop` choose.
  draw_maker draws_of(const job_files& job) const;

  /// For a method that writes no variables.
  void refuse_choice_of_variables() const;
  void require_parameters() const;

  /// Writes the settings as JSON beside the job's results, if they were asked for.
  void save_config(const job_files& job) const;
};

/// A job's `output file`, begun. As in CmdStan, a `diagnostic_file` holds the settings alone unless the method has a
/// use for it.
class result_file : public csv_writer {
 public:
  result_file(const method_context& context, const job_files& job);
};

void sample_method(const method_context& context);
void optimize_method(const method_context& context);
void laplace_method(const method_context& context);
void pathfinder_method(const method_context& context);
void variational_method(const method_context& context);
void generate_quantities_method(const method_context& context);
void log_prob_method(const method_context& context);
void diagnose_method(const method_context& context);

}  // namespace stan_math_like::detail
