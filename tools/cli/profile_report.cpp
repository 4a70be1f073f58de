#include "tools/cli/profile_report.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>
#include <span>

#include "stan_math_like/schedule/profile_file.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::cli {
namespace {

constexpr std::string_view whole_model = "(model)";

template <typename Items>
auto find_by(Items& items, auto member, const auto& wanted) {
  return std::find_if(items.begin(), items.end(), [&](const auto& item) { return item.*member == wanted; });
}

/// The first thread that made a choice speaks for all.
std::vector<section_profile> over_all_threads(const std::vector<section_profile>& by_thread) {
  std::vector<section_profile> totals;
  for (const section_profile& part : by_thread) {
    const auto total = find_by(totals, &section_profile::name, part.name);
    if (total == totals.end()) {
      totals.push_back(part);
      continue;
    }
    if (total->choices.empty()) total->choices = part.choices;
    for (const place_profile& costs : part.places) {
      const auto same = find_by(total->places, &place_profile::place, costs.place);
      same == total->places.end() ? total->places.push_back(costs) : add_costs(*same, costs);
    }
  }
  return totals;
}

place_profile everywhere(const section_profile& section) {
  place_profile total;
  for (const place_profile& costs : section.places) add_costs(total, costs);
  return total;
}

/// A section that makes no choice has no medians, so its means stand in.
choice_profile mean_timings(const section_profile& section) {
  choice_profile none;
  none.reason = section.name == whole_model ? "it is what the other sections leave" : "it runs where its caller does";
  for (const place_profile& costs : section.places) {
    if (costs.runs > 0) none.timings.push_back({costs.place, costs.own_seconds / static_cast<double>(costs.runs)});
  }
  return none;
}

/// Until all are added, `share` holds seconds.
void add_rows(profile_report& report, const section_profile& section, std::size_t depth,
              const std::vector<compiler::section_source>& sources) {
  const place_profile total = everywhere(section);
  for (const choice_profile& choice : section.choices.empty() ? std::vector{mean_timings(section)} : section.choices) {
    profile_row row{.label = section.name, .section = section.name, .depth = depth, .choice = choice};
    if (section.choices.size() > 1) row.label += concat(", size ", choice.size, '+');
    std::copy_if(sources.begin(), sources.end(), std::back_inserter(row.sources),
                 [&](const compiler::section_source& source) { return source.name == section.name; });
    const double mean = total.own_seconds / static_cast<double>(std::max<std::size_t>(total.runs, 1));
    const std::size_t runs = section.choices.empty() ? total.runs : choice.runs;
    row.share = row.seconds_on(choice.place).value_or(mean) * static_cast<double>(runs);
    report.rows.push_back(std::move(row));
  }
}

void add_subtree(profile_report& report, const std::vector<section_profile>& all, const section_profile& section,
                 std::size_t depth, const std::vector<compiler::section_source>& sources) {
  if (find_by(report.sections, &section_profile::name, section.name) != report.sections.end()) return;
  report.sections.push_back(section);
  const std::size_t first_row = report.rows.size();
  add_rows(report, section, depth, sources);
  for (const section_profile& inner : all) {
    if (inner.parent == section.name) add_subtree(report, all, inner, depth + 1, sources);
  }
  if (section.name != whole_model || everywhere(section).runs == 0) return;
  report.gradients = everywhere(section).runs;
  for (const profile_row& row : std::span(report.rows).subspan(first_row))
    report.seconds_per_gradient += row.share / static_cast<double>(report.gradients);
}

std::string lines_text(const profile_row& row, const profile_report& report) {
  if (row.sources.empty()) return row.section == whole_model && report.rows.size() > 1 ? "the rest" : "all";
  std::string text;
  for (const compiler::section_source& source : row.sources) {
    text += concat(text.empty() ? "" : ", ", source.file == report.program ? "" : source.file + ':', source.first_line);
    if (source.last_line != source.first_line) text += concat('-', source.last_line);
  }
  return text;
}

std::string three_digits(double value) { return fixed_text(value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0); }

std::string count_text(double count) { return fixed_text(count, count < 10 && count != std::floor(count) ? 1 : 0); }

std::string bytes_text(double bytes) {
  if (bytes < 1e3) return fixed_text(bytes, 0) + " B";
  return bytes < 1e6 ? three_digits(bytes / 1e3) + " kB" : three_digits(bytes / 1e6) + " MB";
}

std::size_t letters_in(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

void print_report_table(const report_table& table, std::ostream& out) {
  std::vector<std::size_t> widths(table.cells.front().size());
  for (const std::vector<std::string>& row : table.cells) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], letters_in(row[i]));
  }
  for (const std::vector<std::string>& row : table.cells) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - letters_in(row[i]), ' ');
      line += (i < table.alignment.size() && table.alignment[i] == 'l' ? row[i] + padding : padding + row[i]) + "  ";
    }
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

}  // namespace

const char* const choices_caption = "The median time of a run, forward and reverse, without the sections inside.";
const char* const costs_caption = "Means for a run, with the sections inside; compile and start-up are totals.";

std::optional<double> profile_row::seconds_on(const std::string& place) const {
  const auto found = find_by(choice.timings, &choice_profile::timing::place, place);
  return found == choice.timings.end() ? std::nullopt : std::optional(found->seconds);
}

profile_report make_profile_report(const std::string& program, const std::vector<section_profile>& by_thread,
                                   const std::vector<compiler::section_source>& sources) {
  const std::vector<section_profile> all = over_all_threads(by_thread);
  profile_report report;
  report.program = program;
  if (const auto model = find_by(all, &section_profile::name, whole_model); model != all.end())
    add_subtree(report, all, *model, 0, sources);
  for (const section_profile& section : all) add_subtree(report, all, section, 0, sources);

  double seconds = 0;
  for (const profile_row& row : report.rows) seconds += row.share;
  for (profile_row& row : report.rows) row.share = seconds > 0 ? row.share / seconds : 0;
  report.places.emplace_back().place = "host";
  for (const section_profile& section : report.sections) {
    for (const place_profile& costs : section.places) {
      if (costs.runs > 0 && find_by(report.places, &place_profile::place, costs.place) == report.places.end())
        report.places.push_back(costs);
    }
  }
  return report;
}

std::string duration_text(double seconds) {
  if (seconds == 0) return "0";
  if (seconds < 0.9995e-3) return three_digits(1e6 * seconds) + " us";
  return seconds < 0.9995 ? three_digits(1e3 * seconds) + " ms" : three_digits(seconds) + " s";
}

std::string share_text(double share) { return fixed_text(100 * share, share < 0.0995 ? 1 : 0) + '%'; }

std::vector<std::string> profile_overview(const profile_report& report) {
  std::vector<std::string> sentences;
  if (report.gradients > 0) {
    sentences.push_back(concat("A gradient takes ", duration_text(report.seconds_per_gradient), " with these choices. ",
                               report.gradients, " were timed, in one chain."));
  }
  for (const place_profile& place : std::span(report.places).subspan(1))
    sentences.push_back(concat("Device ", place.place, " is ", place.device_name, '.'));
  return sentences;
}

report_table choices_table(const profile_report& report) {
  report_table table{{{"section", "lines", "share"}}, concat("llr", std::string(report.places.size(), 'r'), "ll")};
  for (const place_profile& place : report.places) table.cells[0].push_back("on " + place.place);
  table.cells[0].insert(table.cells[0].end(), {"choice", "why"});
  for (const profile_row& row : report.rows) {
    std::vector cells{std::string(2 * row.depth, ' ') + row.label, lines_text(row, report), share_text(row.share)};
    for (const place_profile& place : report.places) {
      const std::optional<double> seconds = row.seconds_on(place.place);
      cells.push_back(seconds ? duration_text(*seconds) : "-");
    }
    cells.insert(cells.end(), {row.choice.place.empty() ? "-" : row.choice.place, row.choice.reason});
    table.cells.push_back(std::move(cells));
  }
  return table;
}

report_table costs_table(const profile_report& report) {
  report_table table{
      {{"section", "on", "runs", "forward", "reverse", "transfer", "launches", "moved", "tape", "compile", "start-up"}},
      "ll"};
  for (const section_profile& section : report.sections) {
    for (const place_profile& costs : section.places) {
      const auto each = [&](double total) { return total / static_cast<double>(std::max<std::size_t>(costs.runs, 1)); };
      const auto reverse_runs = static_cast<double>(std::max<std::size_t>(costs.reverse_runs, 1));
      table.cells.push_back(
          {section.name, costs.place, concat(costs.runs), duration_text(each(costs.forward_seconds)),
           duration_text(costs.reverse_seconds / reverse_runs), duration_text(each(costs.transfer_seconds)),
           count_text(each(costs.launches)), bytes_text(each(costs.bytes_moved)), count_text(each(costs.tape_entries)),
           duration_text(costs.compile_seconds), duration_text(costs.start_up_seconds + costs.background_seconds)});
    }
  }
  return table;
}

void print_profile_report(const profile_report& report, std::ostream& out) {
  for (const std::string& sentence : profile_overview(report)) out << sentence << '\n';
  out << '\n' << choices_caption << '\n';
  print_report_table(choices_table(report), out);
  out << '\n' << costs_caption << '\n';
  print_report_table(costs_table(report), out);
}

}  // namespace stan_math_like::detail::cli
