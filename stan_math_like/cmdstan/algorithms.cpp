#include "stan_math_like/cmdstan/algorithms.hpp"

#include <algorithm>
#include <stdexcept>

#include "stan_math_like/cmdstan/hmc_arguments.hpp"
#include "stan_math_like/optimizers/newton_optimizer.hpp"
#include "stan_math_like/samplers/fixed_sampler.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {
namespace detail {
namespace {

std::vector<argument_row> bfgs_arguments() {
  using enum argument_kind;
  return {
      {"init_alpha", real, "0.001", "first trial length of the line search", above_zero},
      {"tol_obj", real, "1e-12", "stop at a smaller change of the density", zero_or_more},
      {"tol_rel_obj", real, "10000", "the same, relative, in machine epsilons", zero_or_more},
      {"tol_grad", real, "1e-08", "stop at a shorter gradient", zero_or_more},
      {"tol_rel_grad", real, "1e+07", "the same, relative, in machine epsilons", zero_or_more},
      {"tol_param", real, "1e-08", "stop at a shorter step", zero_or_more},
  };
}

quasi_newton_settings read_tolerances(const algorithm_arguments& given, int history) {
  return {.history = history,
          .first_length = given.real("init_alpha"),
          .least_change = given.real("tol_obj"),
          .least_gradient = given.real("tol_grad"),
          .least_step = given.real("tol_param"),
          .least_relative_change = given.real("tol_rel_obj"),
          .least_relative_gradient = given.real("tol_rel_grad")};
}

auto row_named(const auto& rows, std::string_view name) {
  return std::ranges::find_if(rows, [&](const auto& row) { return row.name == name; });
}

auto make_chosen(const auto& rows, std::string_view choice, const auto& setup, const arguments& all,
                 const job_files& job) {
  const std::string name = all.text(choice);
  return row_named(rows, name)->make(setup, {all, job, concat(choice, '.', name, '.')});
}

template <typename Row>
void add_algorithm(std::vector<Row>& rows, Row row) {
  if (row_named(rows, row.name) != rows.end())
    throw std::invalid_argument(concat("there is an algorithm '", row.name, "' already"));
  rows.push_back(std::move(row));
  renew_argument_table();
}

}  // namespace

std::vector<sampler_row>& sampler_rows() {
  static std::vector<sampler_row> rows{
      {"hmc", "Hamiltonian Monte Carlo", hmc_arguments(), make_hmc},
      {"fixed_param",
       "keep the parameters; run the generated quantities",
       {},
       [](const auto&, const auto&) -> std::unique_ptr<sampler> { return std::make_unique<fixed_sampler>(); }},
  };
  return rows;
}

std::vector<optimizer_row>& optimizer_rows() {
  static std::vector<optimizer_row> rows{
      {"bfgs", "quasi-Newton, with a dense matrix", bfgs_arguments(),
       [](const auto& setup, const auto& given) { return make_quasi_newton(setup, read_tolerances(given, 0)); }},
      {"lbfgs", "quasi-Newton, from the last few steps", lbfgs_arguments(),
       [](const auto& setup, const auto& given) { return make_quasi_newton(setup, read_lbfgs(given)); }},
      {"newton",
       "Newton's method, with differences of gradients",
       {},
       [](const auto& setup, const auto&) { return make_newton(setup); }},
  };
  return rows;
}

std::unique_ptr<sampler> make_chosen_sampler(const sampler_setup& setup, const arguments& all, const job_files& job) {
  return make_chosen(sampler_rows(), "method.sample.algorithm", setup, all, job);
}

std::unique_ptr<optimizer> make_chosen_optimizer(const optimizer_setup& setup, const arguments& all,
                                                 const job_files& job) {
  return make_chosen(optimizer_rows(), "method.optimize.algorithm", setup, all, job);
}

std::vector<argument_row> lbfgs_arguments() {
  std::vector<argument_row> rows = bfgs_arguments();
  rows.push_back({"history_size", argument_kind::integer, "5", "steps that L-BFGS remembers", one_or_more});
  return rows;
}

quasi_newton_settings read_lbfgs(const algorithm_arguments& given) {
  return read_tolerances(given, given.integer("history_size"));
}

}  // namespace detail

void add_sampler(sampler_row row) { detail::add_algorithm(detail::sampler_rows(), std::move(row)); }
void add_optimizer(optimizer_row row) { detail::add_algorithm(detail::optimizer_rows(), std::move(row)); }

}  // namespace stan_math_like
