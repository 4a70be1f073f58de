#include "tools/cli/summary.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>

#include "stan_math_like/draws/csv_writer.hpp"
#include "stan_math_like/schedule/reports.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/fit.hpp"
#include "tools/cli/summary_page.hpp"

namespace stan_math_like::detail::cli {
namespace {

using table_cells = std::vector<std::string>;

table_cells summary_heading() {
  table_cells cells{"variable", "mean", "mcse", "sd"};
  for (const double probability : summary_probabilities) cells.push_back(concat(std::round(100 * probability), '%'));
  cells.insert(cells.end(), {"ess_bulk", "ess_tail", "r_hat"});
  return cells;
}

/// Estimates go as far as the third digit of the variable's spread, so that a row's figures can be compared.
std::string estimate_text(double value, double spread) {
  const bool plain = spread >= 1e-4 && spread < 1e7 && std::fabs(value) < 1e9;
  if (!plain) return number_text(value, 4);
  return fixed_text(value, std::max(0, 2 - static_cast<int>(std::floor(std::log10(spread)))));
}

table_cells summary_cells(const summary_row& row, bool csv) {
  const variable_summary& figures = row.figures;
  std::vector estimates{figures.mean, figures.mean_error, figures.sd};
  estimates.insert(estimates.end(), figures.quantiles.begin(), figures.quantiles.end());
  table_cells cells{csv ? csv_field(row.name) : row.name};
  for (const double value : estimates) cells.push_back(csv ? concat(value) : estimate_text(value, figures.sd));
  for (const double size : {figures.bulk_ess, figures.tail_ess})
    cells.push_back(csv ? concat(size) : fixed_text(size, 0));
  cells.push_back(csv ? concat(figures.r_hat) : fixed_text(figures.r_hat, 3));
  return cells;
}

void write_page(const summary_request& request, const fit& run) {
  std::vector<table_cells> table{summary_heading()};
  for (const summary_row& row : run.rows) table.push_back(summary_cells(row, false));
  write_report(request.html, summary_page(run, request.variables, table));
}

void print_separated(const std::vector<table_cells>& table, std::ostream& out) {
  for (const table_cells& cells : table) {
    for (std::size_t i = 0; i < cells.size(); ++i) out << cells[i] << (i + 1 < cells.size() ? ',' : '\n');
  }
}

}  // namespace

void print_aligned(const std::vector<table_cells>& table, std::ostream& out) {
  std::vector<std::size_t> widths(table.front().size());
  for (const table_cells& cells : table) {
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  for (const table_cells& cells : table) {
    out << cells[0] << std::string(widths[0] - cells[0].size(), ' ');
    for (std::size_t i = 1; i < cells.size(); ++i) out << std::string(widths[i] + 2 - cells[i].size(), ' ') << cells[i];
    out << '\n';
  }
}

void print_summary_table(std::span<const summary_row> rows, bool csv, std::ostream& out) {
  std::vector<table_cells> table{summary_heading()};
  for (const summary_row& row : rows) table.push_back(summary_cells(row, csv));
  (csv ? print_separated : print_aligned)(table, out);
}

void print_summary(const summary_request& request, std::ostream& out) {
  const fit run = summarise_fit(request.files, request.variables, request.most_columns);
  const std::size_t shown = request.most_rows == 0 ? run.rows.size() : std::min(run.rows.size(), request.most_rows);
  if (!request.html.empty()) write_page(request, run);
  print_summary_table(std::span(run.rows).first(shown), request.csv, out);
  if (request.csv) return;
  const std::size_t unread = run.chains[0].unread_columns;
  const std::size_t unlisted = run.rows.size() - shown + unread;
  if (unlisted > 0) out << "... and " << unlisted << " more: 'stanfuse summary' lists all.\n";
  if (unread > 0) out << "The checks below leave out the last " << unread << ".\n";
  out << '\n'
      << run.chains.size() << (run.chains.size() == 1 ? " chain of " : " chains of ") << run.length << " draws.\n";
  for (const std::string& paragraph : advise(run)) out << paragraph << '\n';
  if (!request.html.empty()) out << "The plots are in " << request.html << '\n';
}

}  // namespace stan_math_like::detail::cli
