#include "stan_math_like/cmdstan/earlier_chain.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <stdexcept>

#include "stan_math_like/draws/draw_reader.hpp"
#include "stan_math_like/model/column_values.hpp"
#include "stan_math_like/samplers/auto_sampler.hpp"
#include "stan_math_like/support/other_version.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::string metric_beside(const std::string& draws) { return path_with_suffix(draws, "_metric", ".json"); }

std::string earlier_file(const std::string& path, std::size_t id) {
  std::vector<std::string> files;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(path, no_folder)) files.push_back(entry.path());
  if (no_folder) files = {path};
  std::erase_if(files, [](const std::string& file) {
    return file.ends_with(".json") || !std::filesystem::exists(metric_beside(file));
  });
  if (files.empty()) {
    throw std::invalid_argument(concat("cannot start from '", path, "': it has no finished chain with a saved metric"));
  }
  std::ranges::sort(files, {}, [](const std::string& file) { return std::pair(file.size(), file); });
  return files[(id + files.size() - 1) % files.size()];
}

std::map<std::string, std::set<std::string>> columns_by_variable(const std::vector<std::string>& names) {
  std::map<std::string, std::set<std::string>> columns;
  for (const std::string& name : names) columns[variable_of(name)].insert(name);
  return columns;
}

std::vector<centring_choice> read_centring(const std::string& path, std::size_t dimension) {
  data_source file = data_source::from_file(path);
  if (const double version = file.take("version", {}, true)[0]; version != warm_up_file_version) {
    throw std::invalid_argument(concat('\'', path, "' has ", other_version(version, warm_up_file_version)));
  }
  const std::vector<std::size_t> dims = file.dimensions("coordinates");
  const std::vector<double> coordinates = file.take("coordinates", dims, true);
  const std::vector<double> precisions = file.take("precisions", dims, false), pulls = file.take("pulls", dims, false);
  const std::vector<double> slopes = file.take("pull_slopes", dims, false);
  std::vector<centring_choice> choices;
  for (std::size_t k = 0; k < coordinates.size(); ++k) {
    const bool is_placed = coordinates[k] >= 0 && coordinates[k] < static_cast<double>(dimension);
    if (!is_placed || !(precisions[k] >= 0) || !std::isfinite(precisions[k] + pulls[k] + slopes[k])) {
      throw std::invalid_argument(concat("in '", path, "', entry ", k + 1, " of the centring is out of range"));
    }
    choices.push_back({static_cast<std::size_t>(coordinates[k]), precisions[k], {pulls[k], slopes[k]}});
  }
  return choices;
}

}  // namespace

earlier_chain::earlier_chain(const std::string& path, const model& target, const job_files& job)
    : file_(earlier_file(path, job.id())), dimension_(target.dimension()) {
  chain_draws chain = read_settings(file_);
  is_automatic_ = chain.settings["scheme"] == "auto";
  auto earlier = columns_by_variable(chain.names);
  for (const auto& [variable, columns] : columns_by_variable(target.column_names({false, false}))) {
    if (earlier[variable] == columns) {
      kept_columns_.insert(kept_columns_.end(), columns.begin(), columns.end());
    } else {
      missing_variables_ += concat(missing_variables_.empty() ? "" : ", ", variable);
    }
  }
  if (kept_columns_.empty()) {
    throw std::invalid_argument(
        concat("cannot start from '", file_, "': it has no draw of any parameter of this model, at its present size"));
  }
}

data_source earlier_chain::last_draw() const {
  const chain_draws chain = read_columns(file_, kept_columns_);
  if (chain.draw_count() == 0) throw std::invalid_argument(concat("cannot start from '", file_, "': it has no draws"));
  const std::set<std::string> kept(kept_columns_.begin(), kept_columns_.end());
  std::vector<std::string> names;
  std::vector<double> row;
  for (std::size_t i = 0; i < chain.names.size(); ++i) {
    if (!kept.contains(chain.names[i])) continue;
    names.push_back(chain.names[i]);
    row.push_back(chain.columns[i].back());
  }
  return column_values(names)(row);
}

chain_tuning earlier_chain::tuning(metric_kind kind, bool may_centre, const message_sink& say) const {
  const auto decline = [&](const auto&... cause) {
    say(concat("Note: The earlier run gives initial values only. ", cause..., '.'));
    return chain_tuning{};
  };
  if (!missing_variables_.empty()) return decline("It lacks ", missing_variables_, ", or has other sizes there");
  chain_tuning found{metric_beside(file_)};
  data_source file = data_source::from_file(found.metric_path);
  const std::vector<std::size_t> dims(kind == metric_kind::dense ? 2 : 1, dimension_);
  if (kind == metric_kind::unit || file.dimensions("inv_metric") != dims) {
    return decline("Its metric has another form, or is for other parameters");
  }
  found.step_size = file.take("stepsize", {}, false)[0];
  if (!(found.step_size > 0 && std::isfinite(found.step_size))) {
    throw std::invalid_argument(concat("in '", found.metric_path, "', stepsize must be positive and finite"));
  }
  if (is_automatic_) found.centring = read_centring(warm_up_file_beside(file_), dimension_);
  if (!found.centring.empty() && !may_centre) return decline("Its metric rests on the automatic warm-up's centring");
  return found;
}

}  // namespace stan_math_like::detail
