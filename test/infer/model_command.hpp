// Drives a toy model as a built one is driven: through CmdStan's arguments and files.
#pragma once

#include <mutex>
#include <sstream>

#include "stan_math_like/cmdstan/model_command.hpp"
#include "stan_math_like/diagnostics/diagnostics.hpp"
#include "stan_math_like/draws/draw_reader.hpp"
#include "test/infer/files.hpp"
#include "test/infer/toy_model.hpp"

namespace stan_math_like::detail::test {

class ModelCommand : public testing::Test {
 protected:
  /// `@` in the command stands for the test's folder.
  void run(const std::string& data, const std::string& command) {
    std::vector<std::string> words;
    const bool names_output = command.find("output file=") != std::string::npos;
    std::istringstream text(command + " data file=@data.json" + (names_output ? "" : " output file=@out.csv"));
    for (std::string word; text >> word; words.push_back(word)) {
      while (word.find('@') != std::string::npos) word.replace(word.find('@'), 1, folder.path(""));
    }
    folder.write("data.json", data);
    said.clear();
    std::mutex lock;
    run_model_command("toy", words, make, [&](std::string_view line) {
      const std::lock_guard hold(lock);
      said += concat(line, '\n');
    });
  }

  std::vector<double> column(const std::string& name, const std::string& file = "out.csv") const {
    const chain_draws chain = read_draws(folder.path(file));
    return chain.columns.at(std::find(chain.names.begin(), chain.names.end(), name) - chain.names.begin());
  }

  static void expect_mean(const std::vector<double>& draws, double expected) {
    const variable_summary summary = summariser(1, draws.size(), {})(draws);
    EXPECT_NEAR(summary.mean, expected, 4 * summary.mean_error);
    EXPECT_GT(summary.bulk_ess, 0.02 * static_cast<double>(draws.size()));
  }

  std::vector<double> product(const std::string& left, const std::string& right) const {
    std::vector<double> values = column(left);
    const std::vector<double> factors = column(right);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= factors[i];
    return values;
  }

  model_factory make = toy_model::make;
  test_folder folder;
  std::string said;
};

}  // namespace stan_math_like::detail::test
