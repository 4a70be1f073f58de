#include "stan_math_like/schedule/schedule_file.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>

#include "stan_math_like/opencl/group_tuning.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/schedule/json_reader.hpp"
#include "stan_math_like/schedule/reports.hpp"
#include "stan_math_like/schedule/section_record.hpp"
#include "stan_math_like/support/json_writer.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {
namespace detail {
namespace {

constexpr std::size_t schedule_version = 1;
constexpr std::size_t most_groups_per_unit = 64;

using section_key = std::pair<std::string, int>;  // The name and the size class.

given_schedule read_schedule(const std::string& path, bool pins) {
  const json_reader file(path, "schedule", schedule_version);
  given_schedule read{{}, pins};
  for (const auto& entry : file.list(file.root(), "sections")) {
    const std::string name = file.text(entry, "name");
    const std::string place = file.text(entry, "on");
    const int size_class = entry.HasMember("size") ? size_class_of(file.count(entry, "size")) : 0;
    if (place.empty()) file.refuse(concat("the section \"", name, "\" is on neither the host nor a device"));
    if (!read.labels.emplace(section_key{name, size_class}, place == "host" ? "" : place).second)
      file.refuse(concat("it names the section \"", name, "\" twice for one size class"));
  }
  group_counts counts;
  if (file.root().HasMember("kernels")) {
    for (const auto& entry : file.list(file.root(), "kernels")) {
      const std::size_t groups = file.count(entry, "groups_per_unit");
      if (groups == 0 || groups > most_groups_per_unit)
        file.refuse(concat("\"groups_per_unit\" is ", groups, ", but must be from 1 to ", most_groups_per_unit));
      counts[file.text(entry, "key")] = groups;
    }
  }
  if (pins) pin_group_counts(counts);
  return read;
}

given_schedule schedule_of_the_settings() {
  const std::string& pinned = current_settings().schedule;
  const std::string& loaded = current_settings().schedule_from;
  if (!pinned.empty() && !loaded.empty()) {
    throw std::invalid_argument(concat(name_of_setting("STANFUSE_SCHEDULE", "schedule", pinned), " and ",
                                       name_of_setting("STANFUSE_SCHEDULE_FROM", "schedule_from", loaded),
                                       " are both set: give one schedule"));
  }
  if (pinned.empty() && loaded.empty()) return {};
  return read_schedule(pinned + loaded, !pinned.empty());
}

void give_schedule(given_schedule next) {
  const std::lock_guard hold(current_context().lock);
  current_context().schedule = std::move(next);
}

/// Where the threads differ, the place that most of them have wins; the host, in a tie.
std::map<section_key, std::string> present_labels() {
  std::map<section_key, std::map<std::string, int>> votes;
  for (const auto& thread : thread_records()) {
    for (const section_record& section : thread->sections) {
      for (const auto& [size_class, sized] : section.sizes) {
        const device_entry* const device = section.device_at(sized.choice.times().current());
        ++votes[{section.name, size_class}][device != nullptr ? device->label() : ""];
      }
    }
  }
  std::map<section_key, std::string> labels;
  for (const auto& [key, count] : votes) {
    labels[key] = std::max_element(count.begin(), count.end(), [](const auto& a, const auto& b) {
                    return a.second < b.second;
                  })->first;
  }
  return labels;
}

}  // namespace

given_choice given_choice_for(const std::string& section, int size_class) {
  const std::lock_guard hold(current_context().lock);
  std::optional<given_schedule>& given = current_context().schedule;
  if (!given) given = schedule_of_the_settings();
  const auto found = given->labels.find({section, size_class});
  return {given->is_pinned, found == given->labels.end() ? std::nullopt : std::optional(found->second)};
}

void forget_schedule() {
  give_schedule({});
  resume_group_tuning();
}

}  // namespace detail

void save_schedule(const std::string& path) {
  detail::json_writer json;
  json.member("format", "stanfuse-schedule");
  json.member("version", detail::schedule_version);
  json.objects("sections", detail::present_labels(), [&](const auto& entry) {
    json.member("name", entry.first.first);
    if (entry.first.second != 0) json.member("size", detail::least_size_of(entry.first.second));
    json.member("on", entry.second.empty() ? "host" : entry.second);
  });
  json.objects("kernels", detail::group_counts_in_use(), [&](const auto& entry) {
    json.member("key", entry.first);
    json.member("groups_per_unit", entry.second);
  });
  detail::write_report(path, json.finish());
}

void load_schedule(const std::string& path) { detail::give_schedule(detail::read_schedule(path, false)); }
void pin_schedule(const std::string& path) { detail::give_schedule(detail::read_schedule(path, true)); }

}  // namespace stan_math_like
