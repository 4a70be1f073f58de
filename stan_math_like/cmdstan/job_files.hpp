// CmdStan's rules for naming the files of one chain, or one path, among several.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "stan_math_like/cmdstan/arguments.hpp"
#include "stan_math_like/model/initialize.hpp"

namespace stan_math_like::detail {

/// `out.csv` with `_2` is `out_2.csv`. A non-empty `extension` replaces the path's own.
std::string path_with_suffix(const std::string& path, std::string_view suffix, std::string_view extension = "");

/// Where the automatic warm-up of the chain with these draws leaves its notes.
inline std::string warm_up_file_beside(const std::string& draws) {
  return path_with_suffix(draws, "_warm_up", ".json");
}

/// How many paths `text` lists between commas. In a list, all have one extension, or a usual one stands before a comma.
/// That tells it from one path with a comma in it.
std::size_t listed_path_count(const std::string& text);

class job_files {
 public:
  /// Job `index` of `count`.
  explicit job_files(const arguments& settings, std::size_t count = 1, std::size_t index = 0);

  std::size_t id() const { return id_; }
  bool one_of_several() const { return count_ > 1; }

  bool is_first() const { return index_ == 0; }

  /// The job's own file, of the one or the list that an argument names. Throws std::invalid_argument for a list of
  /// another length.
  std::string own(std::string_view argument) const;
  /// The same for a table to write. A name with no extension gets `.csv` if a folder or the model itself has it.
  std::string own_output(std::string_view argument) const;
  /// The job's own file if there is one, else the one that all share.
  std::string own_or_shared(std::string_view argument) const;

  /// CmdStan's names for the JSON files beside `output file`: one for each job's metric, and one for all jobs'
  /// settings.
  std::string metric_path() const;
  std::string config_path() const;

  init_settings init() const;
  /// The settings as the job's files record them.
  arguments as_run() const;

 private:
  bool is_list(const std::string& text) const { return listed_path_count(text) > 1; }

  const arguments& settings_;
  std::size_t count_;
  std::size_t index_;
  std::size_t id_;
};

}  // namespace stan_math_like::detail
