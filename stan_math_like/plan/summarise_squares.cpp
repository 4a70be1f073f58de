// Where a residual is z = D c, with D columns of data and c coefficients that are the same for all rows of a group,
// the sum of its squares is |R c|^2, with R the triangular factor of that group's rows of D. R has no more rows than D
// has columns, whatever N is. Raw sums of squares, D'D, would lose the digits that R keeps.
//
// The roundings of N rows average out, while one in R or c counts sqrt(N) times. Where that could show in the
// posterior, R is found in long doubles and R c in pairs of doubles; where even that could, the rows stay.
//
// Start at `summarise_squares`; linear_forms.hpp finds D and c.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "stan_math_like/expr/arithmetic.hpp"
#include "stan_math_like/plan/amount.hpp"
#include "stan_math_like/plan/linear_forms.hpp"
#include "stan_math_like/plan/passes.hpp"
#include "stan_math_like/plan/row_classes.hpp"
#include "stan_math_like/plan/row_factor.hpp"
#include "stan_math_like/plan/twofold.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

// Limits on `shift_estimate`, in posterior standard deviations. The first is low since its remedy is cheap.
constexpr double most_shift_in_doubles = 1e-4;
constexpr double most_shift = 0.02;
/// In plain rows, about.
constexpr std::uint32_t cost_of_extended_row = 16;

/// The terms of a linear form, with those last whose coefficients are constants.
struct regression_terms {
  std::vector<int> columns;
  std::vector<int> coefficients;
  std::vector<double> response;  // Those constants.
};

/// The factors of all groups, one below the other.
struct short_rows {
  std::vector<std::uint32_t> stand_ins;  // For each, a row of its group.
  std::vector<std::vector<double>> high;
  std::vector<std::vector<double>> low;  // What a double leaves of a long double.
  double shift = 0;
};

template <typename Number>
short_rows factor_groups(const column_source<Number>& source, const regression_terms& terms,
                         const row_classes& groups) {
  std::vector<std::uint32_t> ends(groups.first_rows.size());
  for (const std::uint32_t group : groups.class_of) ++ends[group];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  std::vector<std::uint32_t> sorted(groups.class_of.size());
  for (std::uint32_t i = 0; i < sorted.size(); ++i) sorted[ends[groups.class_of[i]]++] = i;

  const std::size_t cols = terms.columns.size();
  short_rows result{{}, std::vector<std::vector<double>>(cols), std::vector<std::vector<double>>(cols)};
  shift_estimate<Number> shift(terms.response);
  for (std::size_t g = 0, first = 0; g < ends.size(); first = ends[g++]) {
    const column_table<Number> factor = factor_rows(source, cols, std::span(sorted).subspan(first, ends[g] - first));
    shift.add(factor, ends[g] - first);
    result.stand_ins.insert(result.stand_ins.end(), factor.rows, groups.first_rows[g]);
    for (std::size_t j = 0; j < cols; ++j) {
      for (const Number x : std::span(factor.column(j), factor.rows)) {
        result.high[j].push_back(static_cast<double>(x));
        if constexpr (!std::is_same_v<Number, double>)
          result.low[j].push_back(static_cast<double>(x - result.high[j].back()));
      }
    }
  }
  result.shift = shift.total();
  return result;
}

/// What `node` is the square of, or -1.
int square_root_of(const graph& code, int node) {
  const instruction& what = code[node];
  if (what.code == op::stated && what.row == &primitive_of<square_row>) return what.operands[1];
  return what.code == op::multiply && what.operands[0] == what.operands[1] ? what.operands[0] : -1;
}

class summariser {
 public:
  summariser(rooted_graph& program, const data_access& access)
      : code_(program.code),
        notes_(program.notes),
        longest_(program.longest_summary),
        known_(code_, access),
        forms_(code_) {}

  /// The sum's short form, or -1.
  int summary_of(int sum) {
    const std::uint32_t length = code_[sum].extent;
    const int residual = square_root_of(code_, code_[sum].operands[0]);
    if (residual < 0) return -1;
    const column_form& form = forms_.of(residual);
    if (form.terms.empty() || 2 * form.terms.size() > length) return -1;
    const regression_terms terms = terms_of(form);
    const std::optional<row_classes> groups = groups_of(terms.coefficients, form.scale, length);
    const auto is_finite = [&](int column) { return std::isfinite(magnitude_of(column)); };
    if (!groups || !std::all_of(terms.columns.begin(), terms.columns.end(), is_finite)) return -1;

    short_rows rows = factorise<double>(terms, *groups);
    if (rows.stand_ins.empty() || rows.stand_ins.size() > length / 2) return -1;
    const bool extended =
        !(rows.shift <= most_shift_in_doubles) && rows.stand_ins.size() <= length / cost_of_extended_row;
    if (extended) rows = factorise<long double>(terms, *groups);
    if (!(rows.shift <= (extended ? most_shift : most_shift_in_doubles)) ||
        !std::all_of(rows.high.begin(), rows.high.end(), fits_doubles)) {
      notes_.push_back(concat("squared residuals kept: a summary of ", length, " rows would lose digits"));
      longest_ = std::max(longest_, length);
      return -1;
    }
    const auto count = static_cast<std::uint32_t>(rows.stand_ins.size());
    longest_ = std::max(longest_, count);
    notes_.push_back(concat("squared residuals summarised: ", length, " rows to ", count,
                            extended ? ", in extended precision" : ""));

    graph_copier by_group = over_rows(code_, known_, rows.stand_ins);
    std::vector<int> coefficients = terms.coefficients;
    for (int& coefficient : coefficients) coefficient = by_group(coefficient);
    const sym z = sym::at(by_group(form.scale.node())) * short_residual(rows, coefficients, extended);
    return code_.add({.code = op::sum, .operands = {call(primitive_of<square_row>, {&z, 1}).node()}, .extent = count});
  }

  /// For a check that a linear predictor is finite, one on a bound of its size, which needs no sweep; or -1. It may
  /// fail where the real check would pass, which only costs the time to find that out.
  int bounded_check(int sum) {
    const instruction test = code_[code_[sum].operands[0]];
    if (test.code != op::less_equal || code_[test.operands[0]].code != op::fabs) return -1;
    const column_form& form = forms_.of(code_[test.operands[0]].operands[0]);
    if (form.terms.empty()) return -1;
    sym bound = 0.0;
    for (const auto& [column, coefficient] : form.terms)
      bound += make_sym(op::fabs, {coefficient}) * hidden_constant(magnitude_of(column));
    const sym passes = make_sym(op::fabs, {form.scale}) * bound <= sym::at(test.operands[1]);
    return code_.add({.code = op::sum, .operands = {passes.node()}, .extent = code_[sum].extent});
  }

 private:
  static bool fits_doubles(const std::vector<double>& column) {
    return std::all_of(column.begin(), column.end(), [](double x) { return std::isfinite(x); });
  }

  /// The largest absolute value in a column, or infinity if it holds a NaN.
  double magnitude_of(int column) {
    const buffer& values = *known_.values_of(column);
    double largest = 0;
    for (const double x : std::span(values.values(), values.size)) {
      largest = std::isnan(x) ? std::numeric_limits<double>::infinity() : std::max(largest, std::fabs(x));
    }
    return largest;
  }

  regression_terms terms_of(const column_form& form) const {
    regression_terms terms;
    for (const bool constants : {false, true}) {
      for (const auto& [column, coefficient] : form.terms) {
        if ((code_[coefficient.node()].code == op::constant) != constants) continue;
        terms.columns.push_back(column);
        terms.coefficients.push_back(coefficient.node());
        if (constants) terms.response.push_back(code_[coefficient.node()].number);
      }
    }
    return terms;
  }

  std::optional<row_classes> groups_of(std::vector<int> factors, sym scale, std::uint32_t length) {
    factors.push_back(scale.node());
    const std::optional<row_data> read = data_read_by(code_, factors);
    return read ? classify_rows(code_, known_, *read, length, length / 2) : std::nullopt;
  }

  /// In long doubles, weighted columns are multiplied afresh: rows of equal weight would all round the same way.
  template <typename Number>
  void read_column(int column, std::span<const std::uint32_t> rows, Number* into, int depth = 0) {
    const op how = code_[column].code;
    if (!std::is_same_v<Number, double> && (how == op::multiply || how == op::divide) && depth < 4) {
      std::vector<Number> weights(rows.size());
      read_column(code_[column].operands[0], rows, into, depth + 1);
      read_column(code_[column].operands[1], rows, weights.data(), depth + 1);
      for (std::size_t i = 0; i < rows.size(); ++i)
        into[i] = how == op::multiply ? into[i] * weights[i] : into[i] / weights[i];
      return;
    }
    const buffer& source = *known_.values_of(column);
    const double* const values = source.values();
    for (std::size_t i = 0; i < rows.size(); ++i) into[i] = values[source.size == 1 ? 0 : rows[i]];
  }

  template <typename Number>
  short_rows factorise(const regression_terms& terms, const row_classes& groups) {
    const auto source = [&](std::size_t j, std::span<const std::uint32_t> rows, Number* into) {
      read_column(terms.columns[j], rows, into);
    };
    return factor_groups<Number>(source, terms, groups);
  }

  /// R c. Only its value needs more digits than doubles have, so the derivatives are those of the plain sum.
  sym short_residual(const short_rows& rows, const std::vector<int>& coefficients, bool extended) {
    twofold_values unrounded(code_);
    sym plain = 0.0;
    twofold precise{0.0};
    for (std::size_t j = 0; j < coefficients.size(); ++j) {
      const sym column = load_derived(code_, rows.high[j]);
      plain += sym::at(coefficients[j]) * column;
      if (extended)
        precise = precise + unrounded.of(coefficients[j]) * twofold{column, load_derived(code_, rows.low[j])};
    }
    if (!extended) return plain;
    const sym value = detach(precise.rounded());
    const sym is_finite = make_sym(op::fabs, {value}) < std::numeric_limits<double>::infinity();
    return select(is_finite, value + (plain - detach(plain)), plain);
  }

  graph& code_;
  std::vector<std::string>& notes_;
  std::uint32_t& longest_;
  known_data known_;
  linear_forms forms_;
};

}  // namespace

rooted_graph summarise_squares(rooted_graph program, const data_access& access) {
  std::map<int, int> replacements;
  {
    const building summaries(program.code);
    summariser summarise(program, access);
    std::vector<int> results = program.outputs;
    results.push_back(program.value);
    const std::vector<bool> is_result = program.code.reachable(results);
    for (const auto& [length, sums] : long_sums(program)) {
      const std::size_t before = replacements.size();
      for (const int sum : sums) {
        if (const int summary = summarise.summary_of(sum); summary >= 0) replacements[sum] = summary;
      }
      if (replacements.size() == before) continue;
      for (const int sum : sums) {
        if (const int check = is_result[sum] ? -1 : summarise.bounded_check(sum); check >= 0) replacements[sum] = check;
      }
    }
  }
  return substituted(std::move(program), replacements);
}

}  // namespace stan_math_like::detail
