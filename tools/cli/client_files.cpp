#include "tools/cli/client_files.hpp"

#include <rapidjson/document.h>
#include <rapidjson/pointer.h>
#include <rapidjson/prettywriter.h>

#include <filesystem>

#include "stan_math_like/cmdstan/job_files.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/platform/output_file.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::cli {
namespace {

/// A chain's draws depend on its id, and not on its company. The folder is left out of the name, since a comma in it
/// would read as a list.
void describe_as_a_run_of_its_own(const std::string& result) {
  const std::string path = path_with_suffix(result, "_config", ".json");
  rapidjson::Document json;
  if (json.Parse<rapidjson::kParseFullPrecisionFlag>(file_content(path).c_str()).HasParseError()) return;
  rapidjson::Pointer("/output/file").Set(json, std::filesystem::path(result).filename().c_str());
  if (rapidjson::Value* chains = rapidjson::Pointer("/method/sample/num_chains").Get(json)) chains->SetInt(1);
  rapidjson::StringBuffer text;
  rapidjson::PrettyWriter writer(text);
  json.Accept(writer);
  write_text_file(path, concat(text.GetString(), '\n'));
}

}  // namespace

void arrange_client_files(const std::string& output_file, const std::vector<std::string>& results) {
  for (const std::string& result : results) describe_as_a_run_of_its_own(result);
  if (results.size() == 1) return;
  // These repeat the others under CmdStan's names.
  std::error_code ignored;
  std::filesystem::remove(path_with_suffix(output_file, "_config", ".json"), ignored);
  for (std::size_t id = 1; id <= results.size(); ++id) {
    std::filesystem::remove(path_with_suffix(output_file, concat("_metric_", id), ".json"), ignored);
  }
}

}  // namespace stan_math_like::detail::cli
