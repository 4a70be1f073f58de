// The samplers and optimisers that `algorithm=` chooses from. A row brings its own arguments, which are then parsed,
// checked, listed by `help`, and recorded in files and checkpoints.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stan_math_like/cmdstan/job_files.hpp"
#include "stan_math_like/optimizers/quasi_newton.hpp"
#include "stan_math_like/samplers/sampler.hpp"

namespace stan_math_like {

/// The values of one algorithm's arguments, by their paths in its row.
struct algorithm_arguments {
  double real(const std::string& path) const { return all.real(scope + path); }
  int integer(const std::string& path) const { return all.integer(scope + path); }
  bool flag(const std::string& path) const { return all.flag(scope + path); }
  std::string text(const std::string& path) const { return all.text(scope + path); }

  // For the library's own algorithms.
  const detail::arguments& all;
  const detail::job_files& job;
  std::string scope;
};

/// Its texts must last as long as the program, as literals do.
template <typename Algorithm, typename Setup>
struct algorithm_row {
  std::string_view name;
  std::string_view help;
  /// Their paths start below the algorithm's name.
  std::vector<argument_row> arguments;
  std::unique_ptr<Algorithm> (*make)(const Setup&, const algorithm_arguments&);
};
using sampler_row = algorithm_row<sampler, sampler_setup>;
using optimizer_row = algorithm_row<optimizer, optimizer_setup>;

/// These serve the whole process, and come before `model_main`. They throw std::invalid_argument if the name is taken.
void add_sampler(sampler_row row);
void add_optimizer(optimizer_row row);

namespace detail {

std::vector<sampler_row>& sampler_rows();
std::vector<optimizer_row>& optimizer_rows();

std::unique_ptr<sampler> make_chosen_sampler(const sampler_setup& setup, const arguments& all, const job_files& job);
std::unique_ptr<optimizer> make_chosen_optimizer(const optimizer_setup& setup, const arguments& all,
                                                 const job_files& job);

/// Pathfinder takes them too.
std::vector<argument_row> lbfgs_arguments();
quasi_newton_settings read_lbfgs(const algorithm_arguments& given);

}  // namespace detail

}  // namespace stan_math_like
