#include "stan_math_like/cmdstan/job_files.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

bool ends_as_a_file_name(const std::string& entry) {
  return entry.ends_with(".csv") || entry.ends_with(".json") || entry.ends_with(".R") || entry.ends_with(".txt");
}

}  // namespace

std::string path_with_suffix(const std::string& path, std::string_view suffix, std::string_view extension) {
  const std::string own = std::filesystem::path(path).extension();
  return concat(path.substr(0, path.size() - own.size()), suffix, extension.empty() ? own : extension);
}

std::size_t listed_path_count(const std::string& text) {
  const std::filesystem::path folder = std::filesystem::path(text).parent_path();
  std::error_code ignored;
  if (folder.string().find(',') != std::string::npos && std::filesystem::is_directory(folder, ignored)) return 1;
  const std::vector<std::string> entries = split_at_commas(text);
  if (!entries.empty() && std::any_of(entries.begin(), entries.end() - 1, ends_as_a_file_name)) return entries.size();
  const auto differs = [&](const std::string& entry) {
    return std::filesystem::path(entry).extension() != std::filesystem::path(entries[0]).extension();
  };
  return std::any_of(entries.begin(), entries.end(), differs) ? 1 : entries.size();
}

job_files::job_files(const arguments& settings, std::size_t count, std::size_t index)
    : settings_(settings), count_(count), index_(index), id_(settings.integer("id") + index) {}

std::string job_files::own(std::string_view argument) const {
  std::string path = settings_.text(argument);
  if (!is_list(path)) return path.empty() || !one_of_several() ? path : path_with_suffix(path, concat('_', id_));
  const std::vector<std::string> entries = split_at_commas(path);
  if (entries.size() == count_) return entries[index_];
  throw std::invalid_argument(concat("the number of file names does not match the number of chains: '", path,
                                     "' lists ", entries.size(), ", where ", count_, count_ == 1 ? " is" : " are",
                                     " needed"));
}

std::string job_files::own_output(std::string_view argument) const {
  const std::filesystem::path path = own(argument);
  std::error_code ignored;
  const bool is_taken =
      std::filesystem::is_directory(path, ignored) || std::filesystem::equivalent(path, own_executable, ignored);
  const bool is_bare = path.has_filename() && !path.has_extension() && !path.string().ends_with('.');
  return is_bare && is_taken ? path.string() + ".csv" : path.string();
}

std::string job_files::metric_path() const {
  const std::string given = settings_.text("output.file");
  if (one_of_several() && !is_list(given)) return path_with_suffix(given, concat("_metric_", id_), ".json");
  return path_with_suffix(own("output.file"), "_metric", ".json");
}

std::string job_files::config_path() const {
  const std::string given = settings_.text("output.file");
  return path_with_suffix(is_list(given) ? split_at_commas(given)[0] : given, "_config", ".json");
}

std::string job_files::own_or_shared(std::string_view argument) const {
  const std::string shared = settings_.text(argument);
  const std::string mine = own(argument);
  std::error_code ignored;
  return is_list(shared) || std::filesystem::exists(mine, ignored) ? mine : shared;
}

init_settings job_files::init() const {
  const std::optional<double> radius = parse_number(settings_.text("init"));
  if (!radius) {
    const rounded allowed = settings_.text("method") == "optimize" ? rounded::sums : rounded::edges;
    return {.values = data_source::from_file(own_or_shared("init")), .allowed = allowed};
  }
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
