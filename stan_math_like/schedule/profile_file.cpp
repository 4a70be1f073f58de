#include "stan_math_like/schedule/profile_file.hpp"

#include <utility>

#include "stan_math_like/schedule/json_reader.hpp"
#include "stan_math_like/support/json_writer.hpp"

namespace stan_math_like {
namespace detail {
namespace {

constexpr std::size_t profile_version = 1;

constexpr std::pair<const char*, std::size_t place_profile::*> count_members[] = {
    {"runs", &place_profile::runs},
    {"reverse_runs", &place_profile::reverse_runs},
    {"launches", &place_profile::launches},
    {"bytes_moved", &place_profile::bytes_moved},
    {"tape_entries", &place_profile::tape_entries}};

constexpr std::pair<const char*, double place_profile::*> time_members[] = {
    {"forward_seconds", &place_profile::forward_seconds},   {"reverse_seconds", &place_profile::reverse_seconds},
    {"own_seconds", &place_profile::own_seconds},           {"transfer_seconds", &place_profile::transfer_seconds},
    {"start_up_seconds", &place_profile::start_up_seconds}, {"background_seconds", &place_profile::background_seconds},
    {"compile_seconds", &place_profile::compile_seconds}};

void write_place(json_writer& json, const place_profile& costs) {
  json.member("place", costs.place);
  json.member("device_name", costs.device_name);
  for (const auto& [key, member] : count_members) json.member(key, costs.*member);
  for (const auto& [key, member] : time_members) json.member(key, costs.*member);
}

place_profile read_place(const json_reader& file, const json_reader::value& entry) {
  place_profile costs;
  costs.place = file.text(entry, "place");
  costs.device_name = file.text(entry, "device_name");
  for (const auto& [key, member] : count_members) costs.*member = file.count(entry, key);
  for (const auto& [key, member] : time_members) costs.*member = file.number(entry, key);
  return costs;
}

void write_choice(json_writer& json, const choice_profile& choice) {
  json.member("size", choice.size);
  json.member("runs", choice.runs);
  json.member("place", choice.place);
  json.member("reason", choice.reason);
  json.objects("timings", choice.timings, [&](const choice_profile::timing& timing) {
    json.member("place", timing.place);
    json.member("seconds", timing.seconds);
  });
}

choice_profile read_choice(const json_reader& file, const json_reader::value& entry) {
  choice_profile choice{
      file.count(entry, "size"), file.count(entry, "runs"), file.text(entry, "place"), file.text(entry, "reason"), {}};
  for (const auto& timing : file.list(entry, "timings"))
    choice.timings.push_back({file.text(timing, "place"), file.number(timing, "seconds")});
  return choice;
}

}  // namespace

std::vector<section_profile> read_profile(const std::string& path) {
  const json_reader file(path, "profile", profile_version);
  std::vector<section_profile> sections;
  for (const auto& entry : file.list(file.root(), "sections")) {
    section_profile& section = sections.emplace_back();
    section.name = file.text(entry, "name");
    section.thread = file.count(entry, "thread");
    section.parent = file.text(entry, "parent");
    for (const auto& place : file.list(entry, "places")) section.places.push_back(read_place(file, place));
    for (const auto& choice : file.list(entry, "choices")) section.choices.push_back(read_choice(file, choice));
  }
  return sections;
}

void add_costs(place_profile& total, const place_profile& part) {
  for (const auto& [key, member] : count_members) total.*member += part.*member;
  for (const auto& [key, member] : time_members) total.*member += part.*member;
}

}  // namespace detail

std::string profile_json() {
  detail::json_writer json;
  json.member("format", "stanfuse-profile");
  json.member("version", detail::profile_version);
  json.objects("sections", section_profiles(), [&](const section_profile& section) {
    json.member("name", section.name);
    json.member("thread", section.thread);
    json.member("parent", section.parent);
    json.objects("places", section.places, [&](const auto& costs) { detail::write_place(json, costs); });
    json.objects("choices", section.choices, [&](const auto& choice) { detail::write_choice(json, choice); });
  });
  return json.finish();
}

}  // namespace stan_math_like
