#include "stan_math_like/infer/job_files.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

std::string path_with_suffix(const std::string& path, std::string_view suffix, std::string_view extension) {
  const std::string own = std::filesystem::path(path).extension();
  return concat(path.substr(0, path.size() - own.size()), suffix, extension.empty() ? own : extension);
}

std::size_t listed_path_count(const std::string& text) {
  const std::vector<std::string> entries = split_at_commas(text);
  const auto differs = [&](const std::string& entry) {
    return std::filesystem::path(entry).extension() != std::filesystem::path(entries[0]).extension();
  };
  return std::any_of(entries.begin(), entries.end(), differs) ? 1 : entries.size();
}

job_files::job_files(const arguments& settings, std::size_t count, std::size_t index)
    : settings_(settings), count_(count), index_(index), id_(settings.integer("id") + index) {}

std::string job_files::own(std::string_view argument) const {
  std::string path = settings_.text(argument);
  if (path.empty() || !one_of_several()) return path;
  return is_list(path) ? split_at_commas(path)[index_] : path_with_suffix(path, concat('_', id_));
}

std::string job_files::own_or_shared(std::string_view argument) const {
  const std::string shared = settings_.text(argument);
  const std::string mine = own(argument);
  std::error_code ignored;
  return is_list(shared) || std::filesystem::exists(mine, ignored) ? mine : shared;
}

init_settings job_files::init() const {
  const std::optional<double> radius = parse_number(settings_.text("init"));
  if (!radius) return {.values = data_source::from_file(own_or_shared("init"))};
  if (!(*radius >= 0 && *radius < 1e300)) {
    throw std::invalid_argument(concat("'init=", *radius, "': a radius must be finite, and 0 or more"));
  }
  return {*radius, {}};
}

arguments job_files::as_run() const {
  arguments settings = settings_;
  settings.settle("id", concat(id_));
  return settings;
}

}  // namespace stan_math_like::detail
