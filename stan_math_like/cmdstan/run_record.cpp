#include "stan_math_like/cmdstan/run_record.hpp"

#include <array>
#include <ctime>
#include <utility>

#include "stan_math_like/mpi/rank_mark.hpp"
#include "stan_math_like/support/json_writer.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// The release of Stan whose language and formats we follow. Clients choose features by it.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> stan_version{
    {{"major", "2"}, {"minor", "39"}, {"patch", "0"}}};
constexpr std::string_view stanc_version = "stanfuse";

std::string version_lines() {
  std::string lines;
  for (const auto& [part, number] : stan_version) lines += concat("stan_version_", part, " = ", number, '\n');
  return lines;
}

void write_scope(json_writer& json, const arguments& settings, std::string_view scope) {
  for (const argument_row* row : settings.rows_in_force()) {
    if (row->parent() != scope) continue;
    if (row->kind == argument_kind::text) {
      json.member(row->name(), settings.text(row->path));
    } else if (row->kind == argument_kind::group || row->kind == argument_kind::choice) {
      json.object(row->name(), [&] {
        if (row->kind == argument_kind::choice) json.member("value", settings.text(row->path));
        write_scope(json, settings, row->path);
      });
    } else {
      json.literal(row->name(), settings.text(row->path));
    }
  }
}

}  // namespace

std::string build_info() {
  return version_lines() + "STAN_THREADS=true\nSTAN_MPI=false\nSTAN_OPENCL=true\nSTAN_NO_RANGE_CHECKS=false";
}

run_record::run_record(std::string model_name) : model_name_(std::move(model_name)) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S UTC", ::gmtime_r(&now, &parts));
  start_time_ = text.data();
}

std::string run_record::preamble(const arguments& settings) const {
  return concat(version_lines(), "model = ", model_name_, "\nstart_datetime = ", start_time_, '\n', settings.listing(),
                rank_mark(), "stanc_version = ", stanc_version, "\nstancflags = ");
}

std::string run_record::config_json(const arguments& settings) const {
  json_writer json;
  for (const auto& [part, number] : stan_version) json.member(concat("stan_", part, "_version"), number);
  json.member("model_name", model_name_);
  json.member("start_datetime", start_time_);
  write_scope(json, settings, "");
  json.member("mpi_enabled", false);
  json.member("stanc_version", stanc_version);
  json.member("stancflags", "");
  return json.finish();
}

}  // namespace stan_math_like::detail
