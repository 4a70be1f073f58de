#include "tools/cli/profile_page.hpp"

#include <algorithm>
#include <fstream>

#include "stan_math_like/support/text.hpp"
#include "tools/cli/charts.hpp"

namespace stan_math_like::detail::cli {
namespace {

markup remark(const markup& text) { return tag("p", {{"class", "note"}}, text); }

markup captioned(const report_table& table, const char* caption) {
  return remark(caption) + html_table(table.cells, table.alignment);
}

/// Each bar is divided as the section's runs in its chosen place were.
markup share_chart(const profile_report& report) {
  double greatest = 0;
  for (const profile_row& row : report.rows) greatest = std::max(greatest, row.share);
  std::vector<bar> bars;
  for (const profile_row& row : report.rows) {
    const auto section = std::find_if(report.sections.begin(), report.sections.end(),
                                      [&](const section_profile& one) { return one.name == row.section; });
    std::vector<double> parts(3);
    for (const place_profile& costs : section->places) {
      if (!row.choice.place.empty() && costs.place != row.choice.place) continue;
      const double all = costs.forward_seconds + costs.reverse_seconds;
      const double computing = all > 0 ? std::max(0.0, 1 - costs.transfer_seconds / all) : 0;
      parts[0] += computing * costs.forward_seconds;
      parts[1] += computing * costs.reverse_seconds;
      parts[2] += costs.transfer_seconds;
    }
    const double scale = row.share / greatest / (parts[0] + parts[1] + parts[2]);
    for (double& part : parts) part *= scale;
    bars.push_back({row.label, parts, share_text(row.share)});
  }
  return legend({"forward", "reverse", "transfers"}) + bar_chart(bars) +
         remark("Fused array work finds its derivatives in the forward pass.");
}

markup places_chart(const profile_report& report) {
  std::vector<bar> bars;
  for (const profile_row& row : report.rows) {
    if (row.choice.place.empty() || row.choice.timings.size() < 2) continue;
    double slowest = 0;
    for (const choice_profile::timing& timing : row.choice.timings) slowest = std::max(slowest, timing.seconds);
    std::string label = row.label;
    for (std::size_t k = 0; k < report.places.size(); ++k) {
      const std::string& place = report.places[k].place;
      const std::optional<double> seconds = row.seconds_on(place);
      if (!seconds) continue;
      std::vector<double> parts(k);
      parts.push_back(*seconds / slowest);
      bars.push_back(
          {std::exchange(label, {}), parts, duration_text(*seconds) + (place == row.choice.place ? ", chosen" : "")});
    }
  }
  if (bars.empty()) return {};
  std::vector<std::string> names;
  for (const place_profile& place : report.places) names.push_back(concat(place.place, ' ', place.device_name));
  return tag("h2", "Host and device") + legend(names) + bar_chart(bars) + remark("Each section has its own scale.");
}

/// A row comes after those that enclose it, so the innermost section colours a line.
markup source_listing(const profile_report& report, const std::string& path) {
  markup listing;
  std::ifstream file(path);
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    ++number;
    std::string colour;
    for (std::size_t k = 0; k < report.rows.size(); ++k) {
      const profile_row& row = report.rows[k];
      for (const compiler::section_source& source : row.sources) {
        if (source.file != path || number < source.first_line || number > source.last_line) continue;
        colour = colour_class(k);
        const std::string place = row.choice.place.empty() ? "" : ", on " + row.choice.place;
        if (number == source.first_line)
          listing += tag("div", {{"class", "start " + colour}}, concat(row.label, ": ", share_text(row.share), place));
      }
    }
    listing += tag("div", {{"class", colour}}, tag("span", {{"class", "number"}}, concat(number)) + line) + "\n";
  }
  return tag("h2", path) + tag("div", {{"class", "source"}}, listing);
}

}  // namespace

std::string profile_page(const profile_report& report) {
  markup body;
  for (const std::string& sentence : profile_overview(report)) body += tag("p", sentence);
  body += tag("h2", "Where the time goes") + share_chart(report) + places_chart(report);
  body += tag("h2", "Choices") + captioned(choices_table(report), choices_caption);
  body += tag("h2", "Costs") + captioned(costs_table(report), costs_caption);

  std::vector<std::string> files{report.program};
  for (const profile_row& row : report.rows) {
    for (const compiler::section_source& source : row.sources) {
      if (std::find(files.begin(), files.end(), source.file) == files.end()) files.push_back(source.file);
    }
  }
  for (const std::string& file : files) body += source_listing(report, file);
  return html_page("Profile of " + report.program, body);
}

}  // namespace stan_math_like::detail::cli
