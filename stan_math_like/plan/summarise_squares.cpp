// Where a residual is z = D c, with D columns of data and c coefficients that are the same for all rows of a group,
// the sum of its squares is |R c|^2, with R the triangular factor of that group's rows of D. R has no more rows than D
// has columns, whatever N is. Raw sums of squares, D'D, would lose the digits that R keeps.
//
// Start at `summarise_squares`; `linear_form` finds D and c.
#include <algorithm>
#include <cmath>
#include <limits>

#include "stan_math_like/expr/arithmetic.hpp"
#include "stan_math_like/plan/passes.hpp"
#include "stan_math_like/plan/position.hpp"
#include "stan_math_like/plan/row_classes.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_columns = 96;
constexpr int deepest_form = 200;

/// The sum of coefficient times column, keyed by the column's node.
using linear_form = std::map<int, sym>;

class linear_forms {
 public:
  explicit linear_forms(graph& code) : code_(code), ones_(code.constant(1)) {}

  int ones() const { return ones_; }

  /// Empty if the node is not linear.
  const linear_form& of(int node, int depth = 0) {
    if (const auto found = forms_.find(node); found != forms_.end()) return found->second;
    linear_form form = depth < deepest_form ? find(node, depth + 1) : linear_form();
    if (form.size() > most_columns) form.clear();
    return forms_[node] = std::move(form);
  }

 private:
  static void add_to(linear_form& form, sym column, sym coefficient) {
    const auto [entry, is_new] = form.emplace(column.node(), coefficient);
    if (!is_new) entry->second += coefficient;
  }

  linear_form of_dot(const instruction& dot) {
    linear_form form;
    if (!code_[dot.operands[0]].data) return form;
    for (std::int32_t k = 0; k < dot.width; ++k) {
      const int column = code_.add(
          {.code = op::load, .operands = {dot.operands[0]}, .extent = dot.extent, .offset = k * dot.step, .step = 1});
      form[column] = sym::at(code_.add({.code = op::load, .operands = {dot.operands[1]}, .offset = dot.offset + k}));
    }
    return form;
  }

  linear_form find(int node, int depth) {
    const instruction what = code_[node];
    if (what.length > 0 && what.data) return {{node, 1.0}};
    if (const auto read = data_read_by(code_, {node}); read && read->only_indices) return {{ones_, sym::at(node)}};
    if (what.code == op::dot) return of_dot(what);
    if (what.code > op::negate) return {};

    const linear_form a = what.code == op::negate ? linear_form() : of(what.operands[0], depth);
    const linear_form b = of(what.operands.back(), depth);
    if (b.empty() || (a.empty() && what.code != op::negate) || (what.code == op::divide && b.size() > 1)) return {};
    const bool scales = what.code == op::multiply || what.code == op::divide;
    if (scales && a.size() > 1 && b.size() > 1) return {};  // Multiplying sums out could cancel.
    linear_form form = scales ? linear_form() : a;
    for (const auto& [column, coefficient] : b) {
      if (!scales) {
        add_to(form, sym::at(column), what.code == op::add ? coefficient : -coefficient);
        continue;
      }
      for (const auto& [other_column, other] : a) {
        add_to(form, make_sym(what.code, {sym::at(other_column), sym::at(column)}),
               make_sym(what.code, {other, coefficient}));
      }
    }
    return form;
  }

  graph& code_;
  int ones_;
  std::map<int, linear_form> forms_;
};

/// The triangular factor of one group, built row by row with Givens rotations.
class triangular_factor {
 public:
  /// If the first column is all ones, the others are measured from their first values, so a huge mean costs no digits.
  triangular_factor(std::size_t width, bool starts_with_ones)
      : width_(width), centred_(starts_with_ones), rows_(width) {}

  void add_row(std::vector<double>& row) {
    if (centred_ && origin_.empty()) origin_ = row;
    for (std::size_t j = 1; centred_ && j < width_; ++j) row[j] -= origin_[j];
    for (std::size_t k = 0; k < width_; ++k) {
      if (row[k] == 0) continue;
      std::vector<double>& pivot = rows_[k];
      if (pivot.empty()) {
        pivot = row;
        return;
      }
      const double norm = std::hypot(pivot[k], row[k]);
      const double cosine = pivot[k] / norm;
      const double sine = row[k] / norm;
      for (std::size_t j = k + 1; j < width_; ++j)
        row[j] = cosine * row[j] - sine * std::exchange(pivot[j], cosine * pivot[j] + sine * row[j]);
      pivot[k] = norm;
      row[k] = 0;
    }
  }

  /// The rows that are not all zero.
  std::vector<std::vector<double>> finish() {
    for (std::size_t j = 1; centred_ && j < width_; ++j) rows_[0][j] += origin_[j] * rows_[0][0];
    std::erase_if(rows_, [](const std::vector<double>& row) { return row.empty(); });
    return std::move(rows_);
  }

 private:
  std::size_t width_;
  bool centred_;
  std::vector<double> origin_;
  std::vector<std::vector<double>> rows_;
};

/// What `node` is the square of, or -1.
int square_root_of(const graph& code, int node) {
  const instruction& what = code[node];
  if (what.code == op::stated && what.row == &primitive_of<square_row>) return what.operands[1];
  return what.code == op::multiply && what.operands[0] == what.operands[1] ? what.operands[0] : -1;
}

class summariser {
 public:
  summariser(graph& code, const data_access& access) : code_(code), known_(code, access), forms_(code) {}

  /// The sum's short form, or -1.
  int summary_of(int sum) {
    const std::uint32_t length = code_[sum].extent;
    const int residual = square_root_of(code_, code_[sum].operands[0]);
    if (residual < 0) return -1;
    const linear_form& form = forms_.of(residual);
    if (form.empty() || 2 * form.size() > length) return -1;
    std::vector<int> columns;
    std::vector<int> coefficients;
    for (const auto& [column, coefficient] : form) {
      const std::size_t place = column == forms_.ones() ? 0 : columns.size();
      columns.insert(columns.begin() + place, column);
      coefficients.insert(coefficients.begin() + place, coefficient.node());
    }
    const std::optional<row_data> read = data_read_by(code_, coefficients);
    const std::optional<row_classes> groups =
        read ? classify_rows(code_, known_, *read, length, length / 2) : std::nullopt;
    if (!groups || !std::all_of(columns.begin(), columns.end(), [&](int c) { return std::isfinite(magnitude_of(c)); }))
      return -1;

    std::vector<std::uint32_t> rows;
    std::vector<std::vector<double>> short_columns(columns.size());
    std::vector<triangular_factor> factors = factorise(columns, *groups);
    for (std::size_t g = 0; g < factors.size(); ++g) {
      for (const std::vector<double>& row : factors[g].finish()) {
        rows.push_back(groups->first_rows[g]);
        for (std::size_t j = 0; j < row.size(); ++j) short_columns[j].push_back(row[j]);
      }
    }
    if (rows.empty() || rows.size() > length / 2) return -1;

    graph_copier by_group = over_rows(code_, known_, rows);
    sym z = 0.0;
    for (std::size_t j = 0; j < columns.size(); ++j)
      z += sym::at(by_group(coefficients[j])) * load_derived(code_, short_columns[j]);
    const int square = call(primitive_of<square_row>, {&z, 1}).node();
    return code_.add({.code = op::sum, .operands = {square}, .extent = static_cast<std::uint32_t>(rows.size())});
  }

  /// For a check that a linear predictor is finite, one on a bound of its size, which needs no sweep; or -1. It may
  /// fail where the real check would pass, which only costs the time to find that out.
  int bounded_check(int sum) {
    const instruction test = code_[code_[sum].operands[0]];
    if (test.code != op::less_equal || code_[test.operands[0]].code != op::fabs) return -1;
    const linear_form& form = forms_.of(code_[test.operands[0]].operands[0]);
    if (form.empty()) return -1;
    sym bound = 0.0;
    for (const auto& [column, coefficient] : form)
      bound += make_sym(op::fabs, {coefficient}) * hidden_constant(magnitude_of(column));
    const sym passes = bound <= sym::at(test.operands[1]);
    return code_.add({.code = op::sum, .operands = {passes.node()}, .extent = code_[sum].extent});
  }

 private:
  /// The largest absolute value in a column, or infinity if it holds a NaN.
  double magnitude_of(int column) {
    const buffer& values = *known_.values_of(column);
    double largest = 0;
    for (const double x : std::span(values.values(), values.size)) {
      largest = std::isnan(x) ? std::numeric_limits<double>::infinity() : std::max(largest, std::fabs(x));
    }
    return largest;
  }

  std::vector<triangular_factor> factorise(const std::vector<int>& columns, const row_classes& groups) {
    std::vector<triangular_factor> factors(groups.first_rows.size(), {columns.size(), columns[0] == forms_.ones()});
    std::vector<const buffer*> values;
    values.reserve(columns.size());
    for (const int column : columns) values.push_back(known_.values_of(column).get());
    std::vector<double> row(columns.size());
    for (std::size_t i = 0; i < groups.class_of.size(); ++i) {
      for (std::size_t j = 0; j < row.size(); ++j) row[j] = values[j]->values()[values[j]->size == 1 ? 0 : i];
      factors[groups.class_of[i]].add_row(row);
    }
    return factors;
  }

  graph& code_;
  known_data known_;
  linear_forms forms_;
};

}  // namespace

rooted_graph summarise_squares(rooted_graph program, const data_access& access) {
  std::map<int, int> replacements;
  {
    const building summaries(program.code);
    summariser summarise(program.code, access);
    std::vector<int> results = program.outputs;
    results.push_back(program.value);
    const std::vector<bool> is_result = program.code.reachable(results);
    for (const auto& [length, sums] : long_sums(program)) {
      const std::size_t before = replacements.size();
      for (const int sum : sums) {
        const int summary = summarise.summary_of(sum);
        if (summary < 0) continue;
        replacements[sum] = summary;
        program.notes.push_back(
            concat("squared residuals summarised: ", length, " rows to ", std::max(program.code[summary].extent, 1U)));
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
