// Builds a Stan program with the command, and runs the executable.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {

struct outcome {
  bool succeeded;
  /// All that it printed.
  std::string output;
  /// The first row of the CSV, in order and by name.
  std::vector<double> row;
  std::map<std::string, double> columns;
};

class built_model {
 public:
  explicit built_model(const std::string& text, const std::string& environment = "") {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
    std::ofstream(source()) << text;
    const std::string command = std::filesystem::absolute(STANFUSE_BUILD_DIR "/bin/stanfuse");
    const outcome built = shell(concat(environment, " '", command, "' build model.stan -o model"));
    if (!built.succeeded) throw std::runtime_error(built.output);
  }
  ~built_model() { std::filesystem::remove_all(folder_); }

  std::string source() const { return folder_ + "/model.stan"; }

  bool holds(std::string_view bytes) const { return file_content(folder_ + "/model").find(bytes) != std::string::npos; }

  /// The row is the log density, then the gradient. `environment` is as a shell takes it.
  outcome log_density(const std::string& data, const std::vector<double>& point, const std::string& environment = "") {
    std::vector<std::string> numbers;
    numbers.reserve(point.size());
    for (const double x : point) numbers.push_back(concat(x));
    std::ofstream(folder_ + "/point.json") << "{\"params_r\": [" << join(numbers) << "]}";
    return run(data, environment + " ./model log_prob unconstrained_params=point.json");
  }

  /// The row is one draw, with every unconstrained parameter at zero.
  outcome draw(const std::string& data, const std::string& environment = "") {
    return run(data, environment + " ./model sample algorithm=fixed_param num_warmup=0 num_samples=1 init=0");
  }

 private:
  outcome shell(const std::string& command) const {
    const int status = std::system(concat("cd '", folder_, "' && ", command, " >output.txt 2>&1").c_str());
    return {status == 0, read_source(folder_ + "/output.txt"), {}, {}};
  }

  outcome run(const std::string& data, const std::string& command) const {
    std::ofstream(folder_ + "/data.json") << data;
    outcome result = shell(command + " random seed=1 data file=data.json output file=out.csv sig_figs=17");
    std::ifstream csv(folder_ + "/out.csv");
    std::vector<std::string> lines;
    for (std::string line; result.succeeded && std::getline(csv, line);) {
      if (!line.starts_with('#')) lines.push_back(line);
    }
    if (lines.size() < 2) return result;
    const std::vector<std::string_view> names = split(lines[0], ','), cells = split(lines[1], ',');
    for (std::size_t i = 0; i < cells.size(); ++i) {
      result.row.push_back(std::strtod(std::string(cells[i]).c_str(), nullptr));
      result.columns[std::string(names.at(i))] = result.row.back();
    }
    return result;
  }

  std::string folder_ = std::filesystem::temp_directory_path() / "stanfuse-program-XXXXXX";
};

}  // namespace stan_math_like::detail::compiler
