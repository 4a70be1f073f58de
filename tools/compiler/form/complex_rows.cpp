// The notation is that of registry.cpp, with these additions:
//   Z                a complex number or any container of them
//   each_of_complex  as `each`, for a complex result; each_of_reals: for a real one
// A signature there that takes any type takes complex arrays too, and needs no row here.
#include "tools/compiler/form/complex_rows.hpp"

#include <stdexcept>

#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {
namespace {

struct complex_row {
  std::string_view names, overloads;
  by_parts rule;
  /// `rows` and `routine` call "complex_NAME" if this is empty.
  std::string_view helper = {};
  int skipped = 0;
};

constexpr std::string_view each_pair = "Cr/Cv/Cw/Cm Cr/Cv/Cw/Cm > each_of_complex";

constexpr complex_row complex_rows[] = {
    // Parts
    {"to_complex", "> Cr | r > Cr | E E > each_of_complex", by_parts::join},
    {"get_real", "Z > each_of_reals", by_parts::real_part},
    {"get_imag", "Z > each_of_reals", by_parts::imaginary_part},
    {"conj", "Z > same", by_parts::conjugate},
    {"abs", "Z > each_of_reals", by_parts::of_both_parts, "hypot"},
    {"arg", "Cr > r", by_parts::of_both_parts, "complex_log_imag"},
    {"norm", "Cr > r", by_parts::squares, "square"},
    {"polar", "r r > Cr", by_parts::rows},

    // Operators
    {"add subtract", each_pair, by_parts::sum},
    {"elt_multiply", each_pair, by_parts::product},
    {"multiply",
     "Cr/Cv/Cw/Cm Cr > same | Cr Cv/Cw/Cm > each_of_complex | Cw Cv > Cr | Cv Cw > Cm | Cm Cv > Cv | Cw Cm > Cw | "
     "Cm Cm > Cm",
     by_parts::product},
    {"elt_divide", each_pair, by_parts::quotient, "complex_divide"},
    {"divide", "Cr/Cv/Cw/Cm Cr > same | Cr Cv/Cw/Cm > each_of_complex", by_parts::quotient, "complex_divide"},
    {"pow", "Z Z > each_of_complex", by_parts::rows},
    {"logical_eq", "Cr Cr > i", by_parts::comparison, "logical_and"},
    {"logical_neq", "Cr Cr > i", by_parts::comparison, "logical_or"},
    {"minus", "Z > same", by_parts::linear},
    {"plus", "Cr > Cr", by_parts::linear},
    {"transpose", "Cv > Cw | Cw > Cv | Cm > Cm", by_parts::linear},

    {"acos acosh asin asinh atan atanh cos cosh exp log log10 proj sin sinh sqrt tan tanh", "Cr > Cr", by_parts::rows},

    // Reductions. As in CmdStan, only `dot_product` conjugates, and the product with itself is the squared length.
    {"sum", "Cr[]/Cv/Cw/Cm > Cr", by_parts::linear},
    {"prod", "Cr[]/Cv/Cw/Cm > Cr", by_parts::routine},
    {"trace", "Cm > Cr", by_parts::linear},
    {"cumulative_sum", "Cr[]/Cv/Cw > same", by_parts::linear},
    {"dot_product", "Cv/Cw Cv/Cw > Cr | Cr[] Cr[] > Cr", by_parts::inner_product},
    {"columns_dot_product", "Cv Cv > Cw | Cw Cw > Cw | Cm Cm > Cw", by_parts::product},
    {"rows_dot_product", "Cv Cv > Cv | Cw Cw > Cv | Cm Cm > Cv", by_parts::product},
    {"dot_self", "Cv/Cw > Cr", by_parts::squares},
    {"columns_dot_self", "Cv/Cw/Cm > Cw", by_parts::squares},
    {"rows_dot_self", "Cv/Cw/Cm > Cv", by_parts::squares},

    // Sizes, slices, conversions and builders
    {"rows cols", "Cv/Cw/Cm > i", by_parts::of_real_part},
    {"head tail", "Cv/Cw i > same", by_parts::linear},
    {"segment", "Cv/Cw i i > same", by_parts::linear},
    {"reverse", "Cv/Cw > same", by_parts::linear},
    {"col", "Cm i > Cv", by_parts::linear},
    {"row", "Cm i > Cw", by_parts::linear},
    {"block", "Cm i i i i > Cm", by_parts::linear},
    {"sub_col", "Cm i i i > Cv", by_parts::linear},
    {"sub_row", "Cm i i i > Cw", by_parts::linear},
    {"append_col", "Cm/Cv Cm/Cv > Cm | Cr Cw > Cw | Cw Cr/Cw > Cw", by_parts::linear},
    {"append_row", "Cm/Cw Cm/Cw > Cm | Cr Cv > Cv | Cv Cr/Cv > Cv", by_parts::linear},
    {"to_vector", "Cr[]/Cv/Cw/Cm > Cv", by_parts::linear},
    {"to_row_vector", "Cr[]/Cv/Cw/Cm > Cw", by_parts::linear},
    {"to_matrix", "Cr[][]/Cw[]/Cv/Cw/Cm > Cm | Cr[]/Cv/Cw/Cm i i > Cm | Cr[]/Cv/Cw/Cm i i i > Cm", by_parts::linear},
    {"to_array_1d", "Cv/Cw/Cm > Cr[]", by_parts::linear},
    {"to_array_2d", "Cm > Cr[][]", by_parts::linear},
    {"rep_vector", "Cr i > Cv", by_parts::linear},
    {"rep_row_vector", "Cr i > Cw", by_parts::linear},
    {"rep_matrix", "Cr i i > Cm | Cv/Cw i > Cm", by_parts::linear},

    // Linear algebra
    {"diagonal", "Cm > Cv", by_parts::linear},
    {"diag_matrix", "Cv > Cm", by_parts::linear},
    {"add_diag", "Cm Cr/Cv/Cw > Cm", by_parts::linear},
    {"diag_pre_multiply", "Cv/Cw Cm > Cm", by_parts::product},
    {"diag_post_multiply", "Cm Cv/Cw > Cm", by_parts::product},
    {"symmetrize_from_lower_tri", "Cm > Cm", by_parts::routine},
    {"mdivide_right", "Cw/Cm Cm > same", by_parts::routine},
    {"fft inv_fft", "Cv > Cv", by_parts::routine},
    {"fft2", "Cm > Cm", by_parts::routine, "complex_fft"},
    {"inv_fft2", "Cm > Cm", by_parts::routine, "complex_inv_fft"},
    {"eigendecompose", "m > Cm,Cv", by_parts::routine, "real_eigen"},
    {"eigenvectors", "m > Cm", by_parts::routine, "real_eigen"},
    {"eigenvalues", "m > Cv", by_parts::routine, "real_eigen", 2},
    {"eigendecompose", "Cm > Cm,Cv", by_parts::routine, "complex_eigen"},
    {"eigenvectors", "Cm > Cm", by_parts::routine, "complex_eigen"},
    {"eigenvalues", "Cm > Cv", by_parts::routine, "complex_eigen", 2},
    {"eigendecompose_sym", "Cm > Cm,Cv", by_parts::routine, "hermitian_eigen"},
    {"eigenvectors_sym", "Cm > Cm", by_parts::routine, "hermitian_eigen"},
    {"eigenvalues_sym", "Cm > Cv", by_parts::routine, "hermitian_eigen", 2},
    {"complex_schur_decompose", "Cm > Cm,Cm", by_parts::routine, "complex_schur"},
    {"complex_schur_decompose_u", "Cm > Cm", by_parts::routine, "complex_schur"},
    {"complex_schur_decompose_t", "Cm > Cm", by_parts::routine, "complex_schur", 2},
    {"svd", "Cm > Cm,v,Cm", by_parts::routine},
    {"svd_U", "Cm > Cm", by_parts::routine, "complex_svd"},
    {"singular_values", "Cm > v", by_parts::routine, "complex_svd", 2},
    {"svd_V", "Cm > Cm", by_parts::routine, "complex_svd", 3},
};

constexpr std::string_view functions_with_cuts = "acos acosh arg asin asinh atan atanh log log10 pow sqrt";

struct helper_row {
  std::string_view names, overloads;
  trait::set traits = 0;
};

/// Those of stan_math_like/builtins/complex.hpp.
constexpr helper_row helper_rows[] = {
    {"filled_like", "r[]*/v*/w*/m* r > same", trait::light},
    {"sized_like", "r[]*/v*/w*/m* r[]*/v*/w*/m* > same", trait::light},
    {"signed_sum", "E E > each", trait::light},
    {"complex_prod", "r[]/v/w/m r[]/v/w/m > r,r"},
    {"complex_symmetrize_from_lower_tri", "m m > m,m"},
    {"complex_mdivide_right", "w w m m > w,w | m m m m > m,m"},
    {"complex_fft complex_inv_fft", "v v > v,v | m m > m,m"},
    {"real_eigen", "m > m,m,v,v"},
    {"complex_eigen hermitian_eigen", "m m > m,m,v,v"},
    {"complex_schur", "m m > m,m,m,m"},
    {"complex_svd", "m m > m,m,v,m,m"},
};

using function_map = std::map<std::string, library_function, std::less<>>;

function_map make_helpers() {
  function_map helpers;
  for (const helper_row& row : helper_rows) {
    for (const std::string_view name : split(row.names, ' ')) {
      helpers[std::string(name)] = {std::string(name), signatures_in(row.overloads), {}, row.traits};
    }
  }
  // Each of stan_math_like/fun/complex.hpp follows from its use.
  for (const auto& [name, overloads] : complex_overloads()) {
    for (const complex_overload& each : overloads) {
      if (each.rule != by_parts::rows && each.rule != by_parts::quotient) continue;
      const bool takes_pairs = each.types.arguments.size() == 2 && each.types.arguments[0] != "r";
      for (const char* part : {"_real", "_imag"}) {
        const std::string row = each.helper + part;
        helpers[row] = {row, signatures_in(takes_pairs ? "E E E E > each" : "E E > each")};
      }
    }
  }
  return helpers;
}

const function_map& helpers() {
  static const function_map made = make_helpers();
  return made;
}

}  // namespace

const std::map<std::string, std::vector<complex_overload>, std::less<>>& complex_overloads() {
  static const auto made = [] {
    std::map<std::string, std::vector<complex_overload>, std::less<>> all;
    for (const complex_row& row : complex_rows) {
      const bool has_own_code = row.rule == by_parts::rows || row.rule == by_parts::routine;
      for (const std::string_view name : split(row.names, ' ')) {
        const std::string helper =
            row.helper.empty() ? concat(has_own_code ? "complex_" : "", name) : concat(row.helper);
        for (const signature& each : signatures_in(row.overloads)) {
          all[std::string(name)].push_back({each, row.rule, helper, row.skipped, is_one_of(name, functions_with_cuts)});
        }
      }
    }
    return all;
  }();
  return made;
}

std::span<const complex_overload> complex_overloads_of(const library_function& f) {
  const auto found = complex_overloads().find(f.name);
  return found == complex_overloads().end() ? std::span<const complex_overload>() : found->second;
}

const library_function& find_helper(std::string_view name) {
  if (const library_function* const known = find_function(name)) return *known;
  const auto found = helpers().find(name);
  if (found == helpers().end()) throw std::logic_error(concat("there is no helper '", name, '\''));
  return found->second;
}

function_map registry_with_helpers() {
  function_map all = registry();
  all.insert(helpers().begin(), helpers().end());
  return all;
}

}  // namespace stan_math_like::detail::compiler
