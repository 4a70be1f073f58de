#include "stan_math_like/schedule/reports.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <vector>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/schedule/profile.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

struct requested_report {
  std::string path;
  void (*write)(const std::string& path);
};

struct report_requests {
  std::vector<requested_report> reports;
  long process = process_id();  // A forked child leaves them to its parent.
};

/// A device or a pipe, such as /dev/stdout, is written to and not replaced.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_other(path, ignored);
}

void add_request(report_requests& requests, const char* variable, void (*write)(const std::string&)) {
  if (environment(variable).empty()) return;
  const std::filesystem::path path = std::filesystem::absolute(environment(variable));
  const auto refuse = [&](std::string_view cause) {
    throw std::invalid_argument(
        concat(variable, " is '", environment(variable), "', which cannot be written: ", cause));
  };
  if (std::filesystem::is_directory(path)) refuse("it is a folder");
  if (!is_stream(path) && !can_write_in(path.parent_path())) refuse(std::strerror(errno));
  requests.reports.push_back({path, write});
}

report_requests read_requests() {
  report_requests requests;
  add_request(requests, "STANFUSE_SCHEDULE_TO", save_schedule);
  add_request(requests, "STANFUSE_PROFILE_TO", [](const std::string& path) { write_report(path, profile_json()); });
  add_request(requests, "STANFUSE_TRACE_TO", [](const std::string& path) { write_report(path, chrome_trace()); });
  if (!environment("STANFUSE_TRACE_TO").empty()) start_trace();
  return requests;
}

struct reports_at_exit {
  report_requests requests = read_requests();

  ~reports_at_exit() {
    if (requests.process != process_id()) return;
    for (const requested_report& report : requests.reports) {
      try {
        report.write(report.path);
      } catch (const std::exception& failure) {
        std::fprintf(stderr, "stanfuse: %s\n", failure.what());
      }
    }
  }
};

}  // namespace

void arrange_requested_reports() { static const reports_at_exit arranged; }

void write_report(const std::string& path, std::string_view content) {
  const bool is_written = is_stream(path) ? static_cast<bool>(std::ofstream(path) << content << std::flush)
                                          : write_atomically(path, content);
  if (!is_written) throw std::runtime_error(concat("cannot write '", path, '\''));
}

}  // namespace stan_math_like::detail
