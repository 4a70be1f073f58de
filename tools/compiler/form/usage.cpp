#include "tools/compiler/form/usage.hpp"

#include <algorithm>
#include <limits>

#include "tools/compiler/form/registry.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {
namespace {

struct function_usage {
  std::string_view names;
  unsigned bits;
};

constexpr function_usage function_usages[] = {
    {"to_int quantile hmm_hidden_state_prob linspaced_array linspaced_int_array linspaced_vector linspaced_row_vector",
     usage::takes_only_data},
    // Beside those that hand on any number of arguments.
    {"laplace_marginal laplace_marginal_tol laplace_latent_rng laplace_latent_tol_rng "
     "laplace_marginal_bernoulli_logit_lpmf laplace_marginal_tol_bernoulli_logit_lpmf "
     "laplace_latent_bernoulli_logit_rng laplace_latent_tol_bernoulli_logit_rng "
     "laplace_marginal_neg_binomial_2_log_lpmf laplace_marginal_tol_neg_binomial_2_log_lpmf "
     "laplace_latent_neg_binomial_2_log_rng laplace_latent_tol_neg_binomial_2_log_rng "
     "laplace_marginal_poisson_log_lpmf laplace_marginal_tol_poisson_log_lpmf "
     "laplace_latent_poisson_log_rng laplace_latent_tol_poisson_log_rng",
     usage::never_overloaded},
    {"integrate_ode", usage::still_accepted},
    {"elt_multiply elt_divide", usage::assigns_containers},
    {"gamma_p gamma_q owens_t", usage::promotes_integers},
    {"append_array logical_negation num_elements lower_bound_constrain lower_bound_unconstrain upper_bound_constrain "
     "upper_bound_unconstrain lower_upper_bound_constrain lower_upper_bound_unconstrain offset_multiplier_constrain "
     "offset_multiplier_unconstrain",
     usage::wider_here},
    {"add subtract plus minus transpose sum mean cumulative_sum reverse head tail segment row col block sub_row "
     "sub_col diagonal append_row append_col append_array rep_array rep_vector rep_row_vector rep_matrix to_vector "
     "to_row_vector to_matrix to_array_1d to_array_2d",
     usage::linear_in_all},
    {"multiply elt_multiply dot_product diag_pre_multiply diag_post_multiply", usage::linear_in_any_one},
    {"divide elt_divide mdivide_right", usage::linear_in_first},
};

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

struct density_usage {
  std::string_view families;
  /// A code of `argument_domains` for each argument, or a dot.
  std::string_view domains;
  pitfall danger = pitfall::none;
};

constexpr density_usage density_usages[] = {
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

density_usage usage_of_density(std::string_view density) {
  const std::string_view family = density.substr(0, density.rfind('_'));
  const auto* const row =
      std::ranges::find_if(density_usages, [&](const density_usage& each) { return is_one_of(family, each.families); });
  return row == std::end(density_usages) ? density_usage{} : *row;
}

}  // namespace

bool has_usage(std::string_view name, unsigned bits) {
  return std::ranges::any_of(
      function_usages, [&](const function_usage& row) { return (row.bits & bits) != 0 && is_one_of(name, row.names); });
}

bool can_be_overloaded_in_stan(std::string_view name) {
  const library_function* row = find_function(name);
  return !has_usage(name, usage::never_overloaded) &&
         !(row && std::ranges::any_of(row->higher_order, &higher_order_form::variadic));
}

bool is_listed_for_integers_in_stan(std::string_view name, const std::vector<type>& given) {
  const library_function& row = *find_function(name);
  if (!row.is_elementwise(given.size()) || !match_library_call(name, std::vector(given.size(), vector_type))) {
    return false;
  }
  if (given.size() != 2) return given.size() == 1;
  return row.written.symbol.empty() && !has_usage(name, usage::promotes_integers) &&
         (given[0].dims == 0 || given[1].dims == 0 || given[0] == given[1]);
}

const argument_domain* domain_of_argument(std::string_view density, std::size_t argument) {
  const std::string_view codes = usage_of_density(density).domains;
  if (argument >= codes.size()) return nullptr;
  const auto* const found = std::ranges::find(argument_domains, codes[argument], &argument_domain::code);
  return found == std::end(argument_domains) ? nullptr : found;
}

pitfall pitfall_of(std::string_view density) { return usage_of_density(density).danger; }

}  // namespace stan_math_like::detail::compiler
