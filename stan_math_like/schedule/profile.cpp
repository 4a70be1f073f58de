#include "stan_math_like/schedule/profile.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "stan_math_like/schedule/section_record.hpp"
#include "stan_math_like/support/csv_field.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {
namespace {

void add_side(side_profile& total, const side_profile& part) {
  total.runs += part.runs;
  total.reverse_runs += part.reverse_runs;
  total.forward_seconds += part.forward_seconds;
  total.reverse_seconds += part.reverse_seconds;
}

choice_profile choice_summary(const detail::section_record& section, const detail::section_choice& choice) {
  choice_profile summary{detail::least_size_of(choice.size_class()),
                         choice.runs(),
                         section.place_name(choice.times().current()),
                         choice.reason(),
                         {}};
  for (std::size_t place = 0; place < choice.places(); ++place) {
    if (const auto seconds = choice.times().typical(place))
      summary.timings.push_back({section.place_name(place), *seconds});
  }
  return summary;
}

section_profile section_summary(const detail::section_record& section, std::size_t thread) {
  section_profile summary{.name = section.name, .thread = thread, .host = {}, .device = {}, .parent = section.parent};
  for (std::size_t place = 0; place < section.places.size(); ++place) {
    place_profile costs = section.places[place];
    if (costs.runs == 0 && costs.background_seconds == 0) continue;
    costs.place = section.place_name(place);
    if (const detail::device_entry* device = section.device_at(place)) costs.device_name = device->name;
    add_side(place == detail::host_place ? summary.host : summary.device, costs);
    summary.start_up_seconds += costs.start_up_seconds;
    summary.launches += costs.launches;
    summary.bytes_moved += costs.bytes_moved;
    summary.tape_entries += costs.tape_entries;
    summary.places.push_back(std::move(costs));
  }
  for (const auto& entry : section.sizes) summary.choices.push_back(choice_summary(section, entry.second.choice));
  return summary;
}

/// "(model)" is round each log density, "(chain)" round each trajectory of a large model, and the compiler names the
/// sections that it places by their lines.
bool is_added_by_stanfuse(std::string_view name) {
  return name == "(model)" || name == "(chain)" || name.starts_with("(line");
}

std::vector<section_profile> totals_by_name() {
  std::vector<section_profile> totals;
  for (const section_profile& part : section_profiles()) {
    const auto total =
        std::find_if(totals.begin(), totals.end(), [&](const auto& other) { return other.name == part.name; });
    if (total == totals.end()) {
      totals.push_back(part);
      continue;
    }
    add_side(total->host, part.host);
    add_side(total->device, part.device);
    total->start_up_seconds += part.start_up_seconds;
    total->launches += part.launches;
  }
  return totals;
}

}  // namespace

std::vector<section_profile> section_profiles() {
  std::vector<section_profile> all;
  for (const auto& thread : detail::thread_records()) {
    for (const detail::section_record& section : thread->sections)
      all.push_back(section_summary(section, thread->number));
  }
  return all;
}

std::string profile_csv() {
  std::string rows;
  for (const section_profile& section : section_profiles()) {
    if (is_added_by_stanfuse(section.name)) continue;
    side_profile both = section.host;
    add_side(both, section.device);
    const std::size_t gradients = std::min(both.runs, both.reverse_runs);
    rows += detail::concat(detail::csv_field(section.name), ',', section.thread, ',',
                           both.forward_seconds + both.reverse_seconds, ',', both.forward_seconds, ',',
                           both.reverse_seconds, ',', section.tape_entries, ",0,", gradients, ',',
                           both.runs - gradients, '\n');
  }
  if (rows.empty()) return rows;
  return "name,thread_id,total_time,forward_time,reverse_time,chain_stack,no_chain_stack,autodiff_calls,"
         "no_autodiff_calls\n" +
         rows;
}

std::string profile_table() {
  const std::vector<section_profile> totals = totals_by_name();
  std::size_t name_width = 7;
  for (const section_profile& total : totals) name_width = std::max(name_width, total.name.size());

  std::ostringstream table;
  table.imbue(std::locale::classic());
  table << std::fixed << std::setprecision(3);
  const auto line = [&](std::string_view name, std::string_view side, const auto&... cells) {
    table << std::left << std::setw(static_cast<int>(name_width) + 2) << name << std::setw(6) << side << std::right;
    ((table << std::setw(12) << cells), ...);
    table << '\n';
  };
  line("section", "side", "runs", "forward s", "reverse s", "us per run", "launches", "start-up s");
  for (const section_profile& total : totals) {
    for (const bool on_device : {false, true}) {
      const side_profile& side = on_device ? total.device : total.host;
      if (side.runs == 0) continue;
      line(total.name, on_device ? "opencl" : "host", side.runs, side.forward_seconds, side.reverse_seconds,
           1e6 * (side.forward_seconds + side.reverse_seconds) / static_cast<double>(side.runs),
           on_device ? total.launches : 0, on_device ? total.start_up_seconds : 0.0);
    }
  }
  return table.str();
}

}  // namespace stan_math_like
