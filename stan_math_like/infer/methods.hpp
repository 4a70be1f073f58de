// The methods of a built model. Each turns parsed arguments into a run and its files. A new method adds its rows to
// argument_table.cpp, a function here, and a line to the list in model_command.cpp.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "stan_math_like/infer/arguments.hpp"
#include "stan_math_like/infer/csv_writer.hpp"
#include "stan_math_like/infer/initialize.hpp"
#include "stan_math_like/infer/run_record.hpp"
#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail {

/// What every method is given.
struct method_context {
  const model& target;
  const arguments& settings;
  run_record record;
  message_sink say;

  std::uint64_t seed() const;
  int digits() const;
  /// Writes the comment that opens a result file, and the settings as JSON beside it if they were asked for.
  void begin_results(csv_writer& file, const std::string& path, const arguments& as_run) const;
};

/// `out.csv` with `_2` is `out_2.csv`. A non-empty `extension` replaces the path's own.
std::string path_with_suffix(const std::string& path, std::string_view suffix, std::string_view extension = "");

void sample_method(const method_context& context);
void log_prob_method(const method_context& context);

}  // namespace stan_math_like::detail
