#include "tools/cli/run_file.hpp"

#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

#include <stdexcept>

#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/platform/output_file.hpp"
#include "stan_math_like/support/json_writer.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/other_version.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::cli {
namespace {

constexpr int run_file_version = 1;

std::string mark_of_file(const std::string& path) {
  const std::optional<std::size_t> hash = hash_of_file(path);
  return hash ? concat(*hash) : "";
}

std::map<std::string, std::string> input_paths(const std::string& program, const run_options& options) {
  return {{"program", program},
          {"data", options.at("data")},
          {"init", parse_number(options.at("init")) ? "" : options.at("init")}};
}

}  // namespace

void write_run_file(const std::string& path, const std::string& program, const run_options& options,
                    const parameter_lines& lines) {
  json_writer json;
  json.member("version", run_file_version);
  json.object("options", [&] {
    for (const auto& [name, value] : options) json.member(name, value);
  });
  json.object("marks", [&] {
    for (const auto& [name, input] : input_paths(program, options)) json.member(name, mark_of_file(input));
  });
  json.object("lines", [&] {
    for (const auto& parameter : lines) {
      json.list(parameter.first, [&] {
        for (const std::string& line : parameter.second) json.member("", line);
      });
    }
  });
  write_text_file(path, json.finish());
}

parameter_lines lines_in_run_file(const std::string& draws) {
  const std::filesystem::path path(draws);
  if (!path.filename().string().starts_with("chain_")) return {};
  rapidjson::Document json;
  json.Parse<rapidjson::kParseIterativeFlag>(file_content(path.parent_path() / "run.json").c_str());
  const rapidjson::Value* listed = rapidjson::Pointer("/lines").Get(json);
  if (listed == nullptr || !listed->IsObject()) return {};
  parameter_lines lines;
  for (const auto& parameter : listed->GetObject()) {
    if (!parameter.value.IsArray()) continue;
    for (const rapidjson::Value& line : parameter.value.GetArray()) {
      if (line.IsString()) lines[parameter.name.GetString()].emplace_back(line.GetString());
    }
  }
  return lines;
}

run_options options_to_resume(const std::string& path, const std::string& program, const run_options& asked,
                              const std::set<std::string>& given) {
  const std::string folder = std::filesystem::path(path).parent_path();
  const auto refusal = [&](const auto&... why) {
    return std::runtime_error(concat("cannot resume '", folder, "': ", why...));
  };
  const std::string text = file_content(path);
  if (text.empty()) throw refusal("it holds no run with a run.json");
  rapidjson::Document json;
  json.Parse<rapidjson::kParseIterativeFlag>(text.c_str());
  const rapidjson::Value* version = rapidjson::Pointer("/version").Get(json);
  if (version != nullptr && version->IsInt() && version->GetInt() != run_file_version) {
    throw refusal("its run.json has ", other_version(version->GetInt(), run_file_version));
  }
  const auto recorded = [&](const std::string& place) -> std::string {
    const rapidjson::Value* value = rapidjson::Pointer(place.c_str()).Get(json);
    if (value == nullptr || !value->IsString()) throw refusal("its run.json is damaged: it lacks ", place);
    return value->GetString();
  };

  // Runs from before there was a choice wrote CSV, in doubles, started from no other, and integrated nothing out.
  if (rapidjson::Pointer("/options").Get(json) != nullptr) {
    rapidjson::Pointer("/options/format").GetWithDefault(json, "csv");
    rapidjson::Pointer("/options/from").GetWithDefault(json, "");
    rapidjson::Pointer("/options/marginalize").GetWithDefault(json, "");
    rapidjson::Pointer("/options/precision").GetWithDefault(json, "double");
  }
  run_options options;
  for (const auto& [name, value] : asked) {
    const std::string before = recorded("/options/" + name);
    options[name] = given.contains(name) ? value : before;
    const bool is_file = name == "data" || (name == "init" && !parse_number(before) && !parse_number(value));
    const bool may_differ = is_file || name == "device" || name == "schedule";
    if (options[name] != before && !may_differ)
      throw refusal("it ran with --", name, " '", before, "', not '", value, '\'');
  }
  for (const auto& [name, input] : input_paths(program, options)) {
    if (mark_of_file(input) == recorded("/marks/" + name)) continue;
    throw refusal("its ", name, " file '", input, "' is missing, or has changed since the run began");
  }
  return options;
}

std::string unchanged_data_file(const std::string& path) {
  rapidjson::Document json;
  json.Parse<rapidjson::kParseIterativeFlag>(file_content(path).c_str());
  const auto recorded = [&](const char* place) -> std::string {
    const rapidjson::Value* value = rapidjson::Pointer(place).Get(json);
    if (value != nullptr && value->IsString()) return value->GetString();
    throw std::runtime_error(concat('\'', path, "' is damaged, as it lacks ", place, ": give --data FILE"));
  };
  std::string data = recorded("/options/data");
  const std::string mark = recorded("/marks/data");
  if (data.empty() || (!mark.empty() && mark_of_file(data) == mark)) return data;
  throw std::runtime_error(concat("the data of '", std::filesystem::path(path).parent_path().string(), "' came from '",
                                  data, "', which is missing or has changed: give --data FILE"));
}

}  // namespace stan_math_like::detail::cli
