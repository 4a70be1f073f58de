// Holds each density's variate and arguments to its distribution, and looks at the bounds of parameters.
#include <algorithm>
#include <cmath>
#include <limits>

#include "tools/compiler/form/usage.hpp"
#include "tools/compiler/pedantic/findings.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// The User's Guide's range for constants of unit scale.
constexpr double least_usual = 0.1, most_usual = 10;

class density_examiner {
 public:
  density_examiner(const value_flow& flow, std::vector<finding>& into) : flow_(flow), found_(into) {}

  void run(const program& checked) {
    for (const statement& s : checked[block_kind::parameters]) {
      declared_[s.var] = s.declared.data();
      examine_bounds(s);
    }
    for (const function& f : checked.functions) examine(f.body, false);
    for (const block_kind block : {block_kind::transformed_parameters, block_kind::model}) {
      for (const statement& s : checked[block]) examine(s, true);
    }
  }

 private:
  /// The branches around a statement, from the outside in: each as its `if` and its own block.
  using branch_path = std::vector<std::pair<const statement*, const statement*>>;

  void warn(location at, const auto&... text) { found_.push_back({at, concat(text...)}); }

  void examine_bounds(const statement& s) {
    const std::optional<double> lower = flow_.constant_in(s.declared[0].lower),
                                upper = flow_.constant_in(s.declared[0].upper);
    if (!lower || !upper || ((*lower == 0 || *lower == -1) && *upper == 1)) return;
    if (*lower >= *upper) return warn(s.at, "the lower bound of '", s.name, "' is not below its upper bound");
    warn(s.at, '\'', s.name, "' has hard bounds, ", *lower, " and ", *upper,
         "; unless values beyond them are impossible, a prior that fades out is safer and samples better");
  }

  void examine(const statement& s, bool in_density) {
    if (const statement* term = truncated_term(s)) return examine(*term, in_density);
    for (const expr& argument : s.args) {
      any_part(argument, [&](const expr& e) {
        if (e.builtin && e.has(trait::density)) examine_call(e);
        return false;
      });
    }
    if (in_density && s.kind == statement_kind::target_add && s.args[0].has(trait::density)) examine_variate(s);
    for (const statement& inner : s.body) {
      if (s.kind == statement_kind::if_else) branches_.emplace_back(&s, &inner);
      examine(inner, in_density);
      if (s.kind == statement_kind::if_else) branches_.pop_back();
    }
  }

  void examine_variate(const statement& s) {
    const expr& variate = s.args[0].args[0];
    if (!is_linear(variate)) {
      warn(s.at, "the variate is not linear in the parameter '", flow_.parameter_behind(variate)->name,
           "', so the density may need a Jacobian adjustment");
    }
    // A local variable may hold something else each time.
    if (!variate.var || variate.var->role != variable_role::block_level) return;
    const auto [last, is_first] = last_variates_.try_emplace(variate.var);
    const auto [mine, theirs] = std::ranges::mismatch(branches_, last->second.second);
    const bool exclusive =
        mine != branches_.end() && theirs != last->second.second.end() && mine->first == theirs->first;
    if (!is_first && !exclusive && repeated_.insert(variate.var).second) {
      warn(s.at, '\'', variate.name, "' is already given a distribution on line ", last->second.first);
    }
    last->second = {s.at.line, branches_};
  }

  bool is_linear(const expr& e) const {
    if (e.var || !flow_.parameter_behind(e)) return true;
    const auto varies = [&](const expr& part) { return flow_.parameter_behind(part) != nullptr; };
    if (e.kind == expr_kind::call) {
      unsigned enough = usage::linear_in_all;
      if (std::ranges::count_if(e.args, varies) == 1) {
        enough |= usage::linear_in_any_one;
        if (varies(e.args[0])) enough |= usage::linear_in_first;
      }
      if (e.callee || !has_usage(e.name, enough)) return false;
    }
    return std::ranges::all_of(e.args, [&](const expr& part) { return is_linear(part); });
  }

  /// The least or the greatest value that a declaration allows, if that is known.
  std::optional<double> limit_of(const declared_type& declared, bool upper) const {
    if (const expr& bound = upper ? declared.upper : declared.lower; bound.given()) return flow_.constant_in(bound);
    if (is_one_of(declared.keyword, "simplex column_stochastic_matrix row_stochastic_matrix")) return upper ? 1 : 0;
    if (declared.keyword == "positive_ordered" && !upper) return 0;
    return (upper ? 1 : -1) * std::numeric_limits<double>::infinity();
  }

  bool may_leave(const declared_type& declared, const argument_domain& domain) const {
    if (!domain.keywords.empty()) {
      // Where a matrix may also be given as its diagonal, the type says nothing.
      const bool wants_matrix = find_type_keyword(split(domain.keywords, ' ')[0])->base == base_type::matrix;
      return !is_one_of(declared.keyword, domain.keywords) &&
             (!wants_matrix || declared.unsized().base == base_type::matrix);
    }
    return limit_of(declared, false).value_or(domain.least) < domain.least ||
           limit_of(declared, true).value_or(domain.most) > domain.most;
  }

  void examine_argument(const expr& call, std::size_t i, std::string_view family) {
    const expr& argument = call.args[i];
    const std::string role = concat(i == 0 ? "the variate" : concat("argument ", i), " of ", family);
    const argument_domain* domain = domain_of_argument(call.name, i);
    const variable* parameter = flow_.parameter_in(argument);
    if (domain && parameter && may_leave(*declared_.at(parameter), *domain)) {
      warn(argument.at, role, " must be ", domain->description, ", but '", parameter->name, "' is not declared so");
    }
    const std::optional<double> value = flow_.constant_in(argument);
    if (!value) return;
    if (domain && domain->keywords.empty() &&
        (*value < domain->least || *value > domain->most ||
         (domain->open && (*value == domain->least || *value == domain->most)))) {
      warn(argument.at, role, " must be ", domain->description, ", but is ", *value);
    }
    if (*value != 0 && (std::abs(*value) < least_usual || std::abs(*value) > most_usual)) {
      warn(argument.at, "the constant ", *value, " suggests a parameter far from unit scale; consider rescaling it");
    }
  }

  bool has_bounds_of(const expr& uniform, const declared_type& declared) const {
    const auto agrees = [&](const expr& bound, const expr& edge) {
      const std::optional<double> a = flow_.constant_in(bound), b = flow_.constant_in(edge);
      return bound.given() && (!a || !b || *a == *b);
    };
    return agrees(declared.lower, uniform.args[1]) && agrees(declared.upper, uniform.args[2]);
  }

  void examine_call(const expr& call) {
    const std::string family = call.name.substr(0, call.name.rfind('_'));
    for (std::size_t i = 0; i < call.args.size(); ++i) examine_argument(call, i, family);
    const pitfall danger = pitfall_of(call.name);
    if (danger == pitfall::has_cholesky_form) {
      warn(call.at, family, "_cholesky of a cholesky_factor_corr is faster and more stable than ", family);
    }
    const variable* variate = flow_.parameter_in(call.args[0]);
    if (danger == pitfall::hard_edges && variate && !has_bounds_of(call, *declared_.at(variate))) {
      warn(call.at, "the bounds of '", variate->name, "' are not those of its ", family,
           " distribution, whose edges a sampler cannot see; declare them, or use a prior that fades out");
    }
    if (danger != pitfall::vague_gamma) return;
    const std::optional<double> shape = flow_.constant_in(call.args[1]);
    if (shape && *shape < 1 && shape == flow_.constant_in(call.args[2])) {
      warn(call.at, family, '(', *shape, ", ", *shape, ") looks vague, but can sway the posterior strongly; ",
           "consider a half-normal or half-Student-t prior");
    }
  }

  const value_flow& flow_;
  std::vector<finding>& found_;
  std::map<const variable*, const declared_type*> declared_;
  branch_path branches_;
  /// The line and the branches of each variable's latest distribution.
  std::map<const variable*, std::pair<int, branch_path>> last_variates_;
  std::set<const variable*> repeated_;
};

}  // namespace

void find_odd_densities(const program& checked, const value_flow& flow, std::vector<finding>& into) {
  density_examiner(flow, into).run(checked);
}

}  // namespace stan_math_like::detail::compiler
