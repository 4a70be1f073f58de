#include "tools/compiler/form/usage.hpp"

#include <algorithm>
#include <limits>

#include "tools/compiler/form/registry.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

constexpr argument_domain argument_domains[] = {
    {'+', "positive", "", 0, unlimited, true},
    {'0', "zero or more", "", 0, unlimited},
    {'p', "between 0 and 1", "", 0, 1},
    {'P', "strictly between 0 and 1", "", 0, 1, true},
    {'s', "a simplex", "simplex"},
    {'o', "ordered", "ordered positive_ordered"},
    {'v', "a covariance matrix", "cov_matrix corr_matrix"},
    {'V', "a Cholesky factor", "cholesky_factor_cov cholesky_factor_corr"},
    {'r', "a correlation matrix", "corr_matrix"},
    {'R', "the Cholesky factor of a correlation matrix", "cholesky_factor_corr"}};

struct usage_row {
  std::string_view families;
  /// A code of `argument_domains` for each argument, or a dot.
  std::string_view domains;
  pitfall danger = pitfall::none;
};

constexpr usage_row usage_rows[] = {
    {"bernoulli", ".p"},
    {"binomial", "..p"},
    {"beta_binomial", "..++"},
    {"beta_neg_binomial", ".+++"},
    {"categorical multinomial", ".s"},
    {"dirichlet_multinomial yule_simon", ".+"},
    {"ordered_logistic ordered_probit", "..o"},
    {"ordered_logistic_glm", "...o"},
    {"neg_binomial neg_binomial_2", ".++"},
    {"poisson", ".0"},
    {"normal skew_normal cauchy double_exponential logistic gumbel neg_binomial_2_log", "..+"},
    {"normal_id_glm neg_binomial_2_log_glm", "....+"},
    {"exp_mod_normal pareto_type_2", "..++"},
    {"skew_double_exponential", "..+p"},
    {"student_t", ".+.+"},
    {"von_mises", "..0"},
    {"lognormal", "0.+"},
    {"chi_square exponential rayleigh", "0+"},
    {"inv_chi_square", "++"},
    {"gamma inv_gamma", "0++", pitfall::vague_gamma},
    {"weibull loglogistic", "0++"},
    {"scaled_inv_chi_square frechet pareto", "+++"},
    {"wiener", "++0p"},
    {"beta", "p++"},
    {"beta_proportion", "pP+"},
    {"uniform", "", pitfall::hard_edges},
    {"dirichlet", "s+"},
    {"multi_normal multi_normal_prec", "..v"},
    {"multi_normal_cholesky", "..V"},
    {"multi_gp", ".v+"},
    {"multi_gp_cholesky", ".V+"},
    {"multi_student_t", ".+.v"},
    {"multi_student_t_cholesky", ".+.V"},
    {"gaussian_dlm_obs", "...vv.v"},
    {"lkj_corr", "r+", pitfall::has_cholesky_form},
    {"lkj_corr_cholesky", "R+"},
    {"lkj_cov", "v.++"},
    {"wishart inv_wishart", "v+v"},
    {"wishart_cholesky inv_wishart_cholesky", "V+V"},
};

usage_row usage_of(std::string_view density) {
  const std::string_view family = density.substr(0, density.rfind('_'));
  const auto* const row =
      std::ranges::find_if(usage_rows, [&](const usage_row& each) { return is_one_of(family, each.families); });
  return row == std::end(usage_rows) ? usage_row{} : *row;
}

bool is_embedded_laplace(std::string_view name) {
  for (const char* tolerances : {"", "_tol"}) {
    for (const std::string_view likelihood : {"", "_bernoulli_logit", "_neg_binomial_2_log", "_poisson_log"}) {
      if (name == concat("laplace_marginal", tolerances, likelihood, likelihood.empty() ? "" : "_lpmf") ||
          name == concat("laplace_latent", tolerances, likelihood, "_rng")) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

bool takes_only_data_in_stan(std::string_view name) {
  return is_one_of(name,
                   "to_int quantile hmm_hidden_state_prob linspaced_array linspaced_int_array linspaced_vector "
                   "linspaced_row_vector");
}

bool can_be_overloaded_in_stan(std::string_view name) {
  const library_function* row = find_function(name);
  return !is_embedded_laplace(name) && !(row && std::ranges::any_of(row->higher_order, &higher_order_form::variadic));
}

bool is_old_name_in_stan(std::string_view name) { return name == "integrate_ode"; }

bool assigns_only_to_containers(std::string_view name) { return is_one_of(name, "elt_multiply elt_divide"); }

linearity linearity_of(std::string_view name) {
  if (is_one_of(name, "multiply elt_multiply dot_product diag_pre_multiply diag_post_multiply")) {
    return linearity::in_any_one;
  }
  if (is_one_of(name, "divide elt_divide mdivide_right")) return linearity::in_first;
  const bool linear = is_one_of(name,
                                "add subtract plus minus transpose sum mean cumulative_sum reverse head tail segment "
                                "row col block sub_row sub_col diagonal append_row append_col append_array rep_array "
                                "rep_vector rep_row_vector rep_matrix to_vector to_row_vector to_matrix to_array_1d "
                                "to_array_2d");
  return linear ? linearity::in_all : linearity::none;
}

const argument_domain* domain_of_argument(std::string_view density, std::size_t argument) {
  const std::string_view codes = usage_of(density).domains;
  if (argument >= codes.size()) return nullptr;
  const auto* const found = std::ranges::find(argument_domains, codes[argument], &argument_domain::code);
  return found == std::end(argument_domains) ? nullptr : found;
}

pitfall pitfall_of(std::string_view density) { return usage_of(density).danger; }

}  // namespace stan_math_like::detail::compiler
