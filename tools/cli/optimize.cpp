#include "tools/cli/optimize.hpp"

#include <algorithm>
#include <iostream>

#include "stan_math_like/optimizers/optimizer.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/client_files.hpp"
#include "tools/cli/fit.hpp"

namespace stan_math_like::detail::cli {
namespace {

void print_mode(const chain_draws& mode) {
  constexpr std::size_t most_rows = 40;
  constexpr int digits = 6;
  constexpr std::size_t value_width = 14;
  std::vector<std::size_t> columns = chosen_columns(mode.names, {});
  const std::size_t left_out = columns.size() - std::min(columns.size(), most_rows);
  columns.resize(columns.size() - left_out);

  std::vector<std::pair<std::string, std::string>> rows{{"variable", "estimate"}};
  for (const std::size_t i : columns) {
    rows.emplace_back(stan_spelling(mode.names[i]), number_text(mode.columns[i].back(), digits));
  }
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  for (const auto& [name, value] : rows) {
    std::cout << name << right_aligned(value, width - name.size() + value_width) << '\n';
  }
  if (left_out > 0) std::cout << "... and " << left_out << " more in the file.\n";
}

}  // namespace

int run_optimize(const optimize_request& request) {
  const scratch_folder scratch;
  const std::string model = model_to_run(request.source, scratch);
  const run_folder folder = run_folder::claim(output_parent(request, "-modes"));
  const std::string file = folder / "mode.csv";
  const model_launch launch{.executable = model,
                            .method = {"optimize", concat("iter=", request.iterations),
                                       concat("jacobian=", int{request.jacobian}), "algorithm=" + request.algorithm},
                            .output_file = file,
                            .refresh = 100,
                            .after_failure = "What the search wrote is in " + file};
  if (!run_built_model(launch, request, shared_options(request), folder)) return 1;
  arrange_client_files(file, {file});

  const chain_draws mode = read_draws(file);
  const bool converged = mode.columns.at(1).back() != static_cast<double>(optimizer_status::out_of_iterations);
  std::cout << (converged ? "\nThe mode is in " : "\nThe last point is in ") << file << "\n\n";
  print_mode(mode);
  if (!converged) std::cerr << "Error: no convergence in " << request.iterations << " iterations: raise --iterations\n";
  return converged ? 0 : 1;
}

}  // namespace stan_math_like::detail::cli
