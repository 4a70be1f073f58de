// The signatures of Stan's library.
//
// A row is `names`, then `arguments > result`, with `|` between overloads.
//   Types    i int, r real, v vector, w row_vector, m matrix, x anything. `[]` adds an array dimension, `*` any number
//            of them, and `/` separates alternatives. Integers are promoted where a real is wanted.
//   Sets     R reals, I ints, V vectors, as in Stan's manual; E a real or any container of reals.
//   Results  a type (`*`: with the first argument's dimensions); a tuple, with commas;
//            same      the first argument's type;
//            common    the type that both arguments promote to;
//            each      the one shape of the arguments that are not scalars (each_int: of integers);
//            draw      a real, or an array if any argument is a container (draw_int: of integers).
#include "tools/compiler/signatures.hpp"
#include "tools/compiler/source.hpp"

namespace stan_math_like::detail::compiler {
namespace {

struct table_row {
  std::string_view names, overloads;
};

constexpr table_row function_rows[] = {
    // Operators
    {"add subtract elt_multiply elt_divide", "i i > i | r/v/w/m r/v/w/m > each"},
    {"multiply",
     "i i > i | r r > r | v/w/m r > same | r v > v | r w > w | r m > m | w v > r | v w > m | m v > v | "
     "w m > w | m m > m"},
    {"divide", "i i > i | r/v/w/m r > each | r v/w/m > each"},
    {"modulus int_divide logical_and logical_or", "i i > i"},
    {"logical_eq logical_neq logical_lt logical_lte logical_gt logical_gte", "i i > i | r r > i"},
    {"logical_negation", "i/r > i"},
    {"minus abs", "i* > same | E > each"},
    {"plus", "i/r/v/w/m > same"},
    {"transpose", "v > w | w > v | m > m"},

    // Element by element
    {"e pi sqrt2 log2 log10 machine_precision not_a_number positive_infinity negative_infinity", "> r"},
    {"Phi Phi_approx acos acosh asin asinh atan atanh cbrt ceil cos cosh digamma erf erfc exp exp2 expm1 floor inv "
     "inv_Phi inv_cloglog inv_erfc inv_logit inv_sqrt inv_square lambert_w0 lambert_wm1 lgamma log log10 log1m "
     "log1m_exp log1m_inv_logit log1p log1p_exp log2 log_inv_logit logit round sin sinh sqrt square "
     "std_normal_log_qf std_normal_qf tan tanh tgamma trigamma trunc",
     "E > each"},
    {"atan2 beta fdim fmax fmin fmod gamma_p gamma_q hypot lbeta lchoose lmultiply log_diff_exp log_falling_factorial "
     "log_inv_logit_diff log_modified_bessel_first_kind log_rising_factorial log_sum_exp owens_t pow",
     "E E > each"},
    {"bessel_first_kind bessel_second_kind binary_log_loss lmgamma modified_bessel_first_kind "
     "modified_bessel_second_kind",
     "i* E > each"},
    {"falling_factorial rising_factorial", "i* i* > each_int | E i* > each"},
    {"ldexp", "E i* > each"},
    {"choose", "i* i* > each_int"},
    {"to_int", "i*/r* > each_int"},
    {"fma", "r/v/w/m r/v/w/m r/v/w/m > each"},
    {"step", "r > each"},
    {"int_step is_inf is_nan", "r > each_int"},
    {"inc_beta inv_inc_beta log_mix", "r r r > each"},
    {"log_mix", "r[]/v/w r[]/v/w/v[]/w[] > r"},
    {"hypergeometric_1F0", "r r > r"},
    {"hypergeometric_2F1", "r r r r > r"},
    {"hypergeometric_3F2 hypergeometric_pFq", "r[]/v/w r[]/v/w r > r"},

    // Reductions
    {"min max", "i i > i"},
    {"min max sum prod", "i[] > i"},
    {"min max sum prod mean sd variance log_sum_exp", "r[]/v/w/m > r"},
    {"norm1 norm2", "r[]/v/w > r"},
    {"dot_self", "v/w > r"},
    {"dot_product", "v/w v/w > r | r[] r[] > r"},
    {"distance squared_distance", "v/w v/w > r"},
    {"squared_distance", "r r > r"},
    {"quantile", "r[]/v/w r > r | r[]/v/w r[] > r[]"},
    {"columns_dot_product", "v v > w | w w > w | m m > w"},
    {"rows_dot_product", "v v > v | w w > v | m m > v"},
    {"columns_dot_self", "v/w/m > w"},
    {"rows_dot_self", "v/w/m > v"},

    // Sizes, slices and conversions
    {"size num_elements", "x* > i"},
    {"dims", "x* > i[]"},
    {"rows cols", "v/w/m > i"},
    {"head tail", "v/w/x[]* i > same"},
    {"segment", "v/w/x[]* i i > same"},
    {"reverse", "v/w/x[]* > same"},
    {"col", "m i > v"},
    {"row", "m i > w"},
    {"block", "m i i i i > m"},
    {"sub_col", "m i i i > v"},
    {"sub_row", "m i i i > w"},
    {"append_array", "x[]* x[]* > common"},
    {"append_col", "m/v m/v > m | r w > w | w r/w > w"},
    {"append_row", "m/w m/w > m | r v > v | v r/v > v"},
    {"to_vector", "r[]/v/w/m > v"},
    {"to_row_vector", "r[]/v/w/m > w"},
    {"to_matrix", "r[][]/w[]/v/w/m > m | r[]/v/w/m i i > m | r[]/v/w/m i i i > m"},
    {"to_array_1d", "i[]* > i[] | r[]*/v/w/m > r[]"},
    {"to_array_2d", "m > r[][]"},
    {"cumulative_sum sort_asc sort_desc", "i[]/r[]/v/w > same"},
    {"sort_indices_asc sort_indices_desc", "i[]/r[]/v/w > i[]"},
    {"rank", "i[]/r[]/v/w i > i"},

    // Builders
    {"rep_array", "x* i > same[] | x* i i > same[][] | x* i i i > same[][][]"},
    {"rep_vector", "r i > v"},
    {"rep_row_vector", "r i > w"},
    {"rep_matrix", "r i i > m | v/w i > m"},
    {"zeros_array ones_array", "i > r[]"},
    {"zeros_int_array ones_int_array", "i > i[]"},
    {"zeros_vector ones_vector uniform_simplex", "i > v"},
    {"zeros_row_vector ones_row_vector", "i > w"},
    {"one_hot_array", "i i > r[]"},
    {"one_hot_int_array", "i i > i[]"},
    {"one_hot_vector", "i i > v"},
    {"one_hot_row_vector", "i i > w"},
    {"linspaced_array", "i r r > r[]"},
    {"linspaced_int_array", "i i i > i[]"},
    {"linspaced_vector", "i r r > v"},
    {"linspaced_row_vector", "i r r > w"},
    {"identity_matrix", "i > m"},

    // Linear algebra
    {"chol2inv cholesky_decompose crossprod eigenvectors_sym generalized_inverse inverse inverse_spd matrix_exp "
     "multiply_lower_tri_self_transpose qr_Q qr_R qr_thin_Q qr_thin_R svd_U svd_V symmetrize_from_lower_tri "
     "tcrossprod",
     "m > m"},
    {"diagonal eigenvalues_sym singular_values csr_extract_w", "m > v"},
    {"determinant log_determinant log_determinant_spd trace", "m > r"},
    {"softmax log_softmax", "v > v"},
    {"diag_matrix", "v > m"},
    {"add_diag", "m r/v/w > m"},
    {"diag_pre_multiply", "v/w m > m"},
    {"diag_post_multiply quad_form_diag", "m v/w > m"},
    {"quad_form quad_form_sym", "m m > m | m v > r"},
    {"trace_quad_form", "m m/v > r"},
    {"trace_gen_quad_form", "m m m > r"},
    {"trace_dot", "m m > r"},
    {"mdivide_left mdivide_left_spd mdivide_left_tri_low", "m v > v | m m > m"},
    {"mdivide_right mdivide_right_spd mdivide_right_tri_low", "w/m m > same"},
    {"matrix_exp_multiply", "m m > m"},
    {"scale_matrix_exp_multiply", "r m m > m"},
    {"matrix_power", "m i > m"},
    {"eigendecompose_sym", "m > m,v"},
    {"qr qr_thin", "m > m,m"},
    {"svd", "m > m,v,m"},
    {"csr_extract", "m > v,i[],i[]"},
    {"csr_extract_u csr_extract_v", "m > i[]"},
    {"csr_to_dense_matrix", "i i v i[] i[] > m"},
    {"csr_matrix_times_vector", "i i v i[] i[] v > v"},
    {"gp_dot_prod_cov", "r[]/v[] r > m | r[] r[] r > m | v[] v[] r > m"},
    {"gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov",
     "r[] r r > m | v[] r r/r[] > m | r[] r[] r r > m | v[] v[] r r/r[] > m"},
    {"gp_periodic_cov", "r[]/v[] r r r > m | r[] r[] r r r > m | v[] v[] r r r > m"},

    // Distributions that are not univariate
    {"bernoulli_logit_glm_lpmf poisson_log_glm_lpmf", "I m/w r/v v > r"},
    {"bernoulli_logit_glm_rng", "m/w v v > i[]"},
    {"binomial_logit_glm_lpmf", "I I m/w r/v v > r"},
    {"neg_binomial_2_log_glm_lpmf", "I m/w r/v v r > r"},
    {"normal_id_glm_lpdf", "r/v m/w r/v v r/v > r"},
    {"categorical_logit_glm_lpmf", "I m/w v m > r"},
    {"ordered_logistic_glm_lpmf", "I m/w v v > r"},
    {"categorical_lpmf categorical_logit_lpmf", "I v > r"},
    {"categorical_rng categorical_logit_rng", "v > i"},
    {"ordered_logistic_lpmf ordered_probit_lpmf", "i r v > r | i[] r/v v/v[] > r"},
    {"ordered_logistic_rng ordered_probit_rng", "r v > i"},
    {"multinomial_lpmf multinomial_logit_lpmf dirichlet_multinomial_lpmf", "i[] v > r"},
    {"multinomial_rng multinomial_logit_rng dirichlet_multinomial_rng", "v i > i[]"},
    {"dirichlet_lpdf", "V V > r"},
    {"dirichlet_rng", "v > v"},
    {"multi_normal_lpdf multi_normal_cholesky_lpdf multi_normal_prec_lpdf", "V V m > r"},
    {"multi_normal_rng multi_normal_cholesky_rng", "V m > v*"},
    {"multi_student_t_lpdf multi_student_t_cholesky_lpdf", "V r V m > r"},
    {"multi_student_t_rng multi_student_t_cholesky_rng", "r v/w m > v | r v[]/w[] m > v[]"},
    {"multi_gp_lpdf multi_gp_cholesky_lpdf hmm_marginal", "m m v > r"},
    {"hmm_hidden_state_prob", "m m v > m"},
    {"hmm_latent_rng", "m m v > i[]"},
    {"gaussian_dlm_obs_lpdf", "m m m m/v m v m > r"},
    {"wishart_lpdf wishart_cholesky_lpdf inv_wishart_lpdf inv_wishart_cholesky_lpdf", "m r m > r"},
    {"wishart_rng wishart_cholesky_rng inv_wishart_rng inv_wishart_cholesky_rng", "r m > m"},
    {"lkj_corr_lpdf lkj_corr_cholesky_lpdf", "m r > r"},
    {"lkj_corr_rng lkj_corr_cholesky_rng", "i r > m"},
    {"lkj_cov_lpdf", "m v v r > r"},
    {"wiener_lpdf wiener_lcdf_unnorm wiener_lccdf_unnorm",
     "R R R R R > r | R R R R R R > r | R R R R R R r > r | R R R R R R R R > r | R R R R R R R R r > r"},
};

/// The variate, then the parameters. Each name stands for its density, its three cdfs and its generator.
constexpr table_row univariate_rows[] = {
    {"std_normal", "R"},
    {"chi_square exponential inv_chi_square rayleigh", "R R"},
    {"beta beta_proportion cauchy double_exponential frechet gamma gumbel inv_gamma logistic loglogistic lognormal "
     "normal pareto scaled_inv_chi_square uniform von_mises weibull",
     "R R R"},
    {"exp_mod_normal pareto_type_2 skew_double_exponential skew_normal student_t", "R R R R"},
    {"bernoulli bernoulli_logit poisson poisson_log yule_simon", "I R"},
    {"binomial binomial_logit", "I I R"},
    {"neg_binomial neg_binomial_2 neg_binomial_2_log", "I R R"},
    {"discrete_range", "I I I"},
    {"beta_binomial", "I I R R"},
    {"beta_neg_binomial", "I R R R"},
    {"hypergeometric", "I I I I"},
};

constexpr std::string_view without_cdf = "bernoulli_logit binomial_logit poisson_log neg_binomial_2_log hypergeometric";

struct transform_row {
  std::string_view names, constrain, unconstrain;
};

/// Each name stands for its `_constrain`, `_jacobian` and `_unconstrain`.
constexpr transform_row transform_rows[] = {
    {"lower_bound upper_bound", "E E > same", "E E > same"},
    {"lower_upper_bound offset_multiplier", "E E E > same", "E E E > same"},
    {"ordered positive_ordered simplex unit_vector", "v* > same", "v* > same"},
    {"sum_to_zero", "v*/m* > same", "v*/m* > same"},
    {"stochastic_column stochastic_row", "m* > same", "m* > same"},
    {"cholesky_factor_corr corr_matrix cov_matrix", "v* i > m*", "m* > v*"},
    {"cholesky_factor_cov", "v* i i > m*", "m* > v*"},
};

void add_overloads(std::vector<signature>& into, std::string_view overloads) {
  for (const std::string_view overload : split(overloads, '|')) {
    std::vector<std::string_view> words = split(overload, ' ');
    into.push_back({{words.begin(), words.end() - 2}, words.back()});
  }
}

void add_univariate(signature_map& table, std::string_view name, const std::vector<std::string_view>& arguments) {
  const bool discrete = arguments[0] == "I";
  table[concat(name, discrete ? "_lpmf" : "_lpdf")].push_back({arguments, "r"});
  if (name != "binomial_logit") {
    table[concat(name, "_rng")].push_back({{arguments.begin() + 1, arguments.end()}, discrete ? "draw_int" : "draw"});
  }
  if (is_one_of(name, without_cdf)) return;
  for (const char* suffix : {"_cdf", "_lcdf", "_lccdf"}) table[concat(name, suffix)].push_back({arguments, "r"});
}

signature_map build_signatures() {
  signature_map table;
  for (const table_row& row : function_rows) {
    for (const std::string_view name : split(row.names, ' ')) add_overloads(table[std::string(name)], row.overloads);
  }
  for (const table_row& row : univariate_rows) {
    for (const std::string_view name : split(row.names, ' ')) add_univariate(table, name, split(row.overloads, ' '));
  }
  for (const transform_row& row : transform_rows) {
    for (const std::string_view name : split(row.names, ' ')) {
      add_overloads(table[concat(name, "_constrain")], row.constrain);
      add_overloads(table[concat(name, "_jacobian")], row.constrain);
      add_overloads(table[concat(name, "_unconstrain")], row.unconstrain);
    }
  }
  return table;
}

}  // namespace

const signature_map& library_signatures() {
  static const signature_map table = build_signatures();
  return table;
}

}  // namespace stan_math_like::detail::compiler
