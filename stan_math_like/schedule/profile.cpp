#include "stan_math_like/schedule/profile.hpp"

#include <algorithm>
#include <deque>
#include <iomanip>
#include <mutex>
#include <sstream>

namespace stan_math_like {
namespace {

struct profile_list {
  std::mutex lock;
  std::deque<section_profile> entries;
  std::size_t threads = 0;
};

profile_list& all_profiles() {
  static auto* const list = new profile_list;  // Threads may outlive `main`.
  return *list;
}

void add_side(side_profile& total, const side_profile& part) {
  total.runs += part.runs;
  total.reverse_runs += part.reverse_runs;
  total.forward_seconds += part.forward_seconds;
  total.reverse_seconds += part.reverse_seconds;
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

section_profile& detail::new_profile(std::string name) {
  profile_list& list = all_profiles();
  const std::lock_guard hold(list.lock);
  thread_local const std::size_t thread = list.threads++;
  section_profile& entry = list.entries.emplace_back();
  entry.name = std::move(name);
  entry.thread = thread;
  return entry;
}

std::vector<section_profile> section_profiles() {
  const std::lock_guard hold(all_profiles().lock);
  return {all_profiles().entries.begin(), all_profiles().entries.end()};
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
