// The rows of the registry. Those of element-wise functions and of univariate distributions stand in the library,
// beside their mathematics, and come here through library_rows.hpp.
//
// A row is `names`, then `arguments > result`, with `|` between overloads, and then what passes need to know.
//   Types    i int, r real, v vector, w row_vector, m matrix, x anything. `[]` adds an array dimension, `*` any number
//            of them, and `/` separates alternatives. Integers are promoted where a real is wanted. A capital C
//            before r, v, w or m makes it complex; those signatures are in complex_rows.cpp.
//   Sets     R reals, I ints, V vectors, as in Stan's manual; E a real or any container of reals.
//   Results  a type (`*`: with the first argument's dimensions); a tuple, with commas;
//            same      the first argument's type;
//            common    the type that both arguments promote to;
//            each      the one shape of the arguments that are not scalars (each_int: of integers);
//            draw      a real, or an array if any argument is a container (draw_int: of integers).
#include "tools/compiler/form/registry.hpp"

#include <algorithm>
#include <tuple>

#include "tools/compiler/form/complex_rows.hpp"
#include "tools/compiler/form/library_rows.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {
namespace {

struct table_row {
  std::string_view names, overloads;
  trait::set traits = 0;
  on_lanes lifted = on_lanes::nothing;
  op role = op::none;
  scalar_operator written = {};
};

constexpr std::string_view arithmetic_types = "i i > i | r/v/w/m r/v/w/m > each", test_types = "i i > i | r r > i",
                           extreme_types = "i i > i | i[] > i | r[]/v/w/m > r";
constexpr trait::set moves_entries = trait::light | trait::takes_ragged | trait::gives_ragged;
constexpr on_lanes nothing = on_lanes::nothing, same = on_lanes::same;

constexpr table_row function_rows[] = {
    // Operators
    {"add", arithmetic_types, trait::light, nothing, op::add, {"+", 5}},
    {"subtract", arithmetic_types, trait::light, nothing, op::subtract, {"-", 5}},
    {"elt_multiply", arithmetic_types, trait::light, nothing, op::none, {"*", 6}},
    {"elt_divide", arithmetic_types, trait::light | trait::divides, nothing, op::none, {"/", 6}},
    {"multiply",
     "i i > i | r r > r | v/w/m r > same | r v > v | r w > w | r m > m | w v > r | v w > m | m v > v | "
     "w m > w | m m > m",
     trait::light_with_a_scalar,
     nothing,
     op::multiply,
     {"*", 6}},
    {"divide",
     "i i > i | r/v/w/m r > each | r v/w/m > each",
     trait::light_with_a_scalar | trait::divides,
     nothing,
     op::divide,
     {"/", 6}},
    {"modulus", "i i > i", 0, same, op::modulus},
    {"int_divide", "i i > i", trait::divides},
    {"logical_and", "i i > i", trait::truth_valued, nothing, op::logical_and},
    {"logical_or", "i i > i", trait::truth_valued, nothing, op::logical_or},
    {"logical_eq", test_types, trait::truth_valued, nothing, op::none, {"==", 3}},
    {"logical_neq", test_types, trait::truth_valued, nothing, op::none, {"!=", 3}},
    {"logical_lt", test_types, trait::truth_valued, nothing, op::none, {"<", 4}},
    {"logical_lte", test_types, trait::truth_valued, nothing, op::logical_lte, {"<=", 4}},
    {"logical_gt", test_types, trait::truth_valued, nothing, op::none, {">", 4}},
    {"logical_gte", test_types, trait::truth_valued, nothing, op::none, {">=", 4}},
    {"logical_negation", "i/r > i", trait::truth_valued, nothing, op::logical_negation},
    {"minus", "i* > same | E > each", trait::light, nothing, op::minus, {"-", 7}},
    {"plus", "i/r/v/w/m > same", trait::light, on_lanes::identity, op::plus},
    {"transpose", "v > w | w > v | m > m", trait::light, on_lanes::identity, op::transpose},

    // Of scalars
    {"e pi sqrt2 log2 log10 machine_precision not_a_number positive_infinity", "> r"},
    {"negative_infinity", "> r", 0, nothing, op::negative_infinity},
    {"exp log sqrt square", "E > each"},
    {"log_mix", "r[]/v/w r[]/v/w/v[]/w[] > r"},
    {"hypergeometric_1F0", "r r > r"},
    {"hypergeometric_2F1", "r r r r > r"},
    {"hypergeometric_3F2 hypergeometric_pFq", "r[]/v/w r[]/v/w r > r"},

    // Reductions
    {"min", extreme_types, 0, same, op::min},
    {"max", extreme_types, 0, same, op::max},
    {"sum", "i[] > i | r[]/v/w/m > r", trait::light, same, op::sum},
    {"prod", "i[] > i | r[]/v/w/m > r", 0, same, op::prod},
    {"mean", "r[]/v/w/m > r", trait::light, same, op::mean},
    {"log_sum_exp", "r[]/v/w/m > r", 0, same, op::log_sum_exp},
    {"sd variance", "r[]/v/w/m > r"},
    {"norm1 norm2", "r[]/v/w > r"},
    {"dot_self", "v/w > r", 0, same, op::dot_self},
    {"dot_product", "v/w v/w > r | r[] r[] > r", 0, same, op::dot_product},
    {"distance", "v/w v/w > r"},
    {"squared_distance", "v/w v/w > r | r r > r"},
    {"quantile", "r[]/v/w r > r | r[]/v/w r[] > r[]"},
    {"columns_dot_product", "v v > w | w w > w | m m > w"},
    {"rows_dot_product", "v v > v | w w > v | m m > v"},
    {"columns_dot_self", "v/w/m > w"},
    {"rows_dot_self", "v/w/m > v"},

    // Sizes, slices and conversions
    {"size", "x* > i", trait::reads_sizes_only | trait::takes_ragged, nothing, op::size},
    {"num_elements", "x* > i", trait::reads_sizes_only | trait::takes_ragged, nothing, op::num_elements},
    {"dims", "x* > i[]", trait::reads_sizes_only | trait::takes_ragged, nothing, op::dims},
    {"rows", "v/w/m > i", trait::reads_sizes_only, nothing, op::rows},
    {"cols", "v/w/m > i", trait::reads_sizes_only, nothing, op::cols},
    {"head", "v/w/x[]* i > same", moves_entries, on_lanes::part, op::head},
    {"tail", "v/w/x[]* i > same", moves_entries, on_lanes::part, op::tail},
    {"segment", "v/w/x[]* i i > same", moves_entries, on_lanes::part, op::segment},
    {"reverse", "v/w/x[]* > same", moves_entries, same},
    {"col", "m i > v", trait::light, nothing, op::col},
    {"row", "m i > w", trait::light, nothing, op::row},
    {"block", "m i i i i > m", trait::light},
    {"sub_col", "m i i i > v", trait::light},
    {"sub_row", "m i i i > w", trait::light},
    {"append_array", "x[]* x[]* > common", moves_entries, on_lanes::join, op::append_array},
    {"append_col", "m/v m/v > m | r w > w | w r/w > w", trait::light, on_lanes::join},
    {"append_row", "m/w m/w > m | r v > v | v r/v > v", trait::light, on_lanes::join},
    {"to_vector", "r[]/v/w/m > v", trait::light, on_lanes::identity},
    {"to_row_vector", "r[]/v/w/m > w", trait::light, on_lanes::identity},
    {"to_matrix", "r[][]/w[]/v/w/m > m | r[]/v/w/m i i > m | r[]/v/w/m i i i > m", trait::light},
    {"to_array_1d", "i[]* > i[] | r[]*/v/w/m > r[]", trait::light | trait::takes_ragged, on_lanes::identity},
    {"to_array_2d", "m > r[][]", trait::light},
    {"cumulative_sum", "i[]/r[]/v/w > same", 0, same},
    {"sort_asc sort_desc", "i[]/r[]/v/w > same"},
    {"sort_indices_asc sort_indices_desc", "i[]/r[]/v/w > i[]"},
    {"rank", "i[]/r[]/v/w i > i"},

    // Builders
    {"rep_array", "x* i > same[] | x* i i > same[][] | x* i i i > same[][][]", moves_entries, on_lanes::repeat},
    {"rep_vector", "r i > v", trait::light, on_lanes::repeat},
    {"rep_row_vector", "r i > w", trait::light, on_lanes::repeat},
    {"rep_matrix", "r i i > m | v/w i > m", trait::light},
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
    {"diagonal", "m > v", trait::light},
    {"eigenvalues_sym singular_values", "m > v"},
    {"determinant log_determinant log_determinant_spd trace", "m > r"},
    {"softmax log_softmax", "v > v", 0, same},
    {"diag_matrix", "v > m", trait::light},
    {"add_diag", "m r/v/w > m", trait::light},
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
    {"csr_extract", "m > v,i[],i[]", trait::sizes_from_values},
    {"csr_extract_w", "m > v", trait::sizes_from_values},
    {"csr_extract_u csr_extract_v", "m > i[]", trait::sizes_from_values},
    {"csr_to_dense_matrix", "i i v i[] i[] > m"},
    {"csr_matrix_times_vector", "i i v i[] i[] v > v"},
    {"gp_dot_prod_cov", "r[]/v[] r > m | r[] r[] r > m | v[] v[] r > m"},
    {"gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov",
     "r[] r r > m | v[] r r/r[] > m | r[] r[] r r > m | v[] v[] r r/r[] > m"},
    {"gp_periodic_cov", "r[]/v[] r r r > m | r[] r[] r r r > m | v[] v[] r r r > m"},

    {"normal_lcdf student_t_lcdf cauchy_lcdf logistic_lcdf double_exponential_lcdf", "", trait::symmetric},

    // Distributions that are not univariate
    {"bernoulli_logit_glm_lpmf poisson_log_glm_lpmf", "I m/w r/v v > r"},
    {"bernoulli_logit_glm_rng", "m/w v v > i[]"},
    {"binomial_logit_glm_lpmf", "I I m/w r/v v > r"},
    {"neg_binomial_2_log_glm_lpmf", "I m/w r/v v r > r"},
    {"normal_id_glm_lpdf", "r/v m/w r/v v r/v > r"},
    {"categorical_logit_glm_lpmf", "I m/w v m > r"},
    {"ordered_logistic_glm_lpmf", "I m/w v v > r"},
    {"categorical_lpmf categorical_logit_lpmf", "I v > r", 0, on_lanes::same_for_one},
    {"categorical_rng categorical_logit_rng", "v > i", 0, on_lanes::same},
    {"ordered_logistic_lpmf ordered_probit_lpmf", "i r v > r | i[] r/v v/v[] > r", 0, on_lanes::same_for_one},
    {"ordered_logistic_rng ordered_probit_rng", "r v > i", 0, on_lanes::same},
    {"multinomial_lpmf multinomial_logit_lpmf", "i[] v > r", 0, same},
    {"dirichlet_multinomial_lpmf", "i[] v > r"},
    {"multinomial_rng multinomial_logit_rng dirichlet_multinomial_rng", "v i > i[]"},
    {"dirichlet_lpdf", "V V > r", 0, same},
    {"dirichlet_rng", "v > v"},
    {"multi_normal_lpdf", "V V m > r", 0, on_lanes::by_covariance},
    {"multi_normal_cholesky_lpdf", "V V m > r", 0, on_lanes::by_factor},
    {"multi_normal_prec_lpdf", "V V m > r"},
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

    // The embedded Laplace approximation
    {"generate_laplace_options", "i/v > v,r,i,i,i,i", trait::yields_its_name},
    {"laplace_marginal_bernoulli_logit_lpmf laplace_marginal_poisson_log_lpmf", "i[] i[] v i m > r",
     trait::embeds_laplace},
    {"laplace_marginal_tol_bernoulli_logit_lpmf laplace_marginal_tol_poisson_log_lpmf", "i[] i[] v i m v r i i i i > r",
     trait::embeds_laplace},
    {"laplace_marginal_neg_binomial_2_log_lpmf", "i[] i[] v v i m > r", trait::embeds_laplace},
    {"laplace_marginal_tol_neg_binomial_2_log_lpmf", "i[] i[] v v i m v r i i i i > r", trait::embeds_laplace},
    {"laplace_latent_bernoulli_logit_rng laplace_latent_poisson_log_rng", "i[] i[] v i m > v", trait::embeds_laplace},
    {"laplace_latent_tol_bernoulli_logit_rng laplace_latent_tol_poisson_log_rng", "i[] i[] v i m v r i i i i > v",
     trait::embeds_laplace},
    {"laplace_latent_neg_binomial_2_log_rng", "i[] i[] v v i m > v", trait::embeds_laplace},
    {"laplace_latent_tol_neg_binomial_2_log_rng", "i[] i[] v v i m v r i i i i > v", trait::embeds_laplace},
};

struct higher_order_row {
  std::string_view names;
  higher_order_form form;
  trait::set traits = trait::solves;
};

constexpr std::string_view old_odes = "integrate_ode_rk45 integrate_ode_adams integrate_ode_bdf";

constexpr higher_order_row higher_order_rows[] = {
    {"ode_rk45 ode_ckrk ode_adams ode_bdf", {"v r r[]", "r v", "v v[]", true}},
    {"ode_rk45_tol ode_ckrk_tol ode_adams_tol ode_bdf_tol", {"v r r[] !r !r i", "r v", "v v[]", true}},
    {"ode_adjoint_tol_ctl", {"v r r[] !r !v !r !v !r !r i i i i i", "r v", "v v[]", true}},
    {old_odes, {"r[] r r[] r[] !r[] i[]", "r r[] r[] r[] i[]", "r[] r[][]", false}},
    {old_odes, {"r[] r r[] r[] !r[] i[] !r !r !r", "r r[] r[] r[] i[]", "r[] r[][]", false}},
    {"dae", {"v v !r !r[]", "r v v", "v v[]", true}, trait::solves | trait::refuses_ties},
    {"dae_tol", {"v v !r !r[] !r !r i", "r v v", "v v[]", true}, trait::solves | trait::refuses_ties},
    {"integrate_1d", {"r r r[] !r[] i[]", "r r r[] r[] i[]", "r r", false}},
    {"integrate_1d", {"r r r[] !r[] i[] !r", "r r r[] r[] i[]", "r r", false}},
    {"algebra_solver algebra_solver_newton", {"v v !r[] i[]", "v v r[] i[]", "v v", false}},
    {"algebra_solver algebra_solver_newton", {"v v !r[] i[] !r !r !r", "v v r[] i[]", "v v", false}},
    {"solve_newton solve_powell", {"v", "v", "v v", true}},
    {"solve_newton_tol solve_powell_tol", {"v !r !r i", "v", "v v", true}},
    {"laplace_marginal", {"i m", "v", "r r", true}, trait::solves | trait::embeds_laplace},
    {"laplace_marginal_tol", {"i m v !r i i i i", "v", "r r", true}, trait::solves | trait::embeds_laplace},
    {"laplace_latent_rng", {"i m", "v", "r v", true}, trait::solves | trait::embeds_laplace},
    {"laplace_latent_tol_rng", {"i m v !r i i i i", "v", "r v", true}, trait::solves | trait::embeds_laplace},
    {"laplace_latent_solve", {"i m", "v", "r v,m", true}, trait::solves | trait::embeds_laplace},
    {"laplace_latent_solve_tol", {"i m v !r i i i i", "v", "r v,m", true}, trait::solves | trait::embeds_laplace},
    {"map_rect", {"v v[] !r[][] i[][]", "v v r[] i[]", "v v", false}, trait::sizes_from_values},
    {"reduce_sum reduce_sum_static", {"x i", "x i i", "r r", true}, trait::sums_slices | trait::takes_ragged},
};

struct suffix_row {
  std::string_view suffix;
  trait::set traits;
};

constexpr suffix_row suffix_rows[] = {{"_rng", trait::draws},
                                      {"_lp", trait::adds_to_target},
                                      {"_jacobian", trait::adds_to_jacobian},
                                      {"_lpdf", trait::density | trait::takes_bar},
                                      {"_lpmf", trait::density | trait::discrete | trait::takes_bar},
                                      {"_lupdf", trait::unnormalized | trait::takes_bar},
                                      {"_lupmf", trait::unnormalized | trait::takes_bar},
                                      {"_cdf", trait::takes_bar | trait::once_took_comma},
                                      {"_lcdf", trait::takes_bar},
                                      {"_lccdf", trait::takes_bar}};

struct renaming {
  std::string_view from, to;
};

constexpr renaming renamed_functions[] = {{"fabs", "abs"},
                                          {"multiply_log", "lmultiply"},
                                          {"binomial_coefficient_log", "lchoose"},
                                          {"cov_exp_quad", "gp_exp_quad_cov"},
                                          {"integrate_ode", "integrate_ode_rk45"}};

constexpr renaming renamed_suffixes[] = {
    {"_ccdf_log", "_lccdf"}, {"_cdf_log", "_lcdf"}, {"_log", "_lpdf"}, {"_log", "_lpmf"}};

constexpr renaming densities_of_glms[] = {{"bernoulli_logit_glm_lpmf", "bernoulli_logit_lpmf"},
                                          {"binomial_logit_glm_lpmf", "binomial_logit_lpmf"},
                                          {"neg_binomial_2_log_glm_lpmf", "neg_binomial_2_log_lpmf"},
                                          {"normal_id_glm_lpdf", "normal_lpdf"},
                                          {"poisson_log_glm_lpmf", "poisson_log_lpmf"}};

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

class registry_builder {
 public:
  registry_builder() {
    for (const offered_row& row : offered_rows()) add(row.name, row.types);
    for (const offered_family& family : offered_families()) add_family(family);
    for (const auto& [name, overloads] : complex_overloads()) add(name, "");
    for (const table_row& row : function_rows) {
      for (const std::string_view name : split(row.names, ' ')) {
        library_function& f = add(name, row.overloads);
        f.traits |= row.traits;
        std::tie(f.lifted, f.role, f.written) = std::tie(row.lifted, row.role, row.written);
      }
    }
    for (const higher_order_row& row : higher_order_rows) {
      for (const std::string_view name : split(row.names, ' ')) {
        library_function& f = add(name, "");
        f.higher_order.push_back(row.form);
        f.traits |= row.traits;
      }
    }
    for (const transform_row& row : transform_rows) {
      for (const std::string_view name : split(row.names, ' ')) {
        add(concat(name, "_constrain"), row.constrain);
        add(concat(name, "_jacobian"), row.constrain);
        add(concat(name, "_unconstrain"), row.unconstrain);
      }
    }
  }

  std::map<std::string, library_function, std::less<>> functions;

 private:
  library_function& add(std::string_view name, std::string_view overloads) {
    library_function& f = functions[std::string(name)];
    f.name = name;
    f.traits |= traits_of_suffix(name);
    for (signature& each : signatures_in(overloads)) f.signatures.push_back(std::move(each));
    return f;
  }

  /// Its types are the variate's, then the parameters'.
  void add_family(const offered_family& family) {
    const std::vector<std::string_view> types = split(family.types, ' ');
    const bool counts = types[0] == "I";
    const auto add_part = [&](std::string_view suffix, std::string_view part, const signature& only) {
      library_function& f = add(concat(family.name, '_', suffix), "");
      f.signatures = {only};
      f.family = family.name;
      f.part_of_family = part;
      if ((f.traits & trait::draws) != 0 && family.has_fused_rng) f.lifted = on_lanes::same;
    };
    add_part(counts ? "lpmf" : "lpdf", "density", {types, "r"});
    if (family.has_rng) add_part("rng", "random", {{types.begin() + 1, types.end()}, counts ? "draw_int" : "draw"});
    for (const std::string_view tail : split(family.has_cdfs ? "cdf lcdf lccdf" : "", ' '))
      add_part(tail, tail, {types, "r"});
  }
};

}  // namespace

trait::set traits_of_suffix(std::string_view function_name) {
  for (const suffix_row& row : suffix_rows) {
    if (function_name.ends_with(row.suffix)) return row.traits;
  }
  return 0;
}

bool library_function::is_elementwise(std::size_t arity) const {
  return std::ranges::any_of(signatures, [&](const signature& each) {
    return each.arguments.size() == arity && each.result.starts_with("each");
  });
}

const std::map<std::string, library_function, std::less<>>& registry() {
  static const registry_builder built;
  return built.functions;
}

const library_function* find_function(std::string_view name) {
  const auto found = registry().find(name);
  return found == registry().end() ? nullptr : &found->second;
}

std::vector<std::string> modern_names(std::string_view old_name) {
  std::vector<std::string> names;
  for (const renaming& each : renamed_functions) {
    if (old_name == each.from) names.emplace_back(each.to);
  }
  for (const renaming& each : renamed_suffixes) {
    if (old_name.ends_with(each.from))
      names.push_back(concat(old_name.substr(0, old_name.size() - each.from.size()), each.to));
  }
  return names;
}

const library_function* density_within_glm(std::string_view name) {
  const auto* const row = std::ranges::find(densities_of_glms, name, &renaming::from);
  return row == std::end(densities_of_glms) ? nullptr : find_function(row->to);
}

bool is_old_conditional(std::string_view name) { return name == "if_else"; }

}  // namespace stan_math_like::detail::compiler
