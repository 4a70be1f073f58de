#include "stan_math_like/schedule/reports.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <vector>

#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/schedule/profile.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

struct requested_report {
  std::string path;
  void (*write)(const std::string& path);
};

struct report_requests {
  std::vector<requested_report> reports;
  long process = process_id();  // A forked child leaves them to its parent.
};

namespace {

/// A device or a pipe, such as /dev/stdout, is written to and not replaced.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_other(path, ignored);
}

void add_request(report_requests& requests, const char* variable, std::string_view member, const std::string& given,
                 void (*write)(const std::string&)) {
  if (given.empty()) return;
  const std::filesystem::path path = std::filesystem::absolute(given);
  const auto refuse = [&](std::string_view cause) {
    throw std::invalid_argument(
        concat(name_of_setting(variable, member, given), " is '", given, "', which cannot be written: ", cause));
  };
  if (std::filesystem::is_directory(path)) refuse("it is a folder");
  if (!is_stream(path) && !can_write_in(path.parent_path())) refuse(std::strerror(errno));
  requests.reports.push_back({path, write});
}

report_requests read_requests(const evaluation_settings& settings) {
  report_requests requests;
  add_request(requests, "STANFUSE_SCHEDULE_TO", "schedule_to", settings.schedule_to, save_schedule);
  add_request(requests, "STANFUSE_PROFILE_TO", "profile_to", settings.profile_to,
              [](const std::string& path) { write_report(path, profile_json()); });
  add_request(requests, "STANFUSE_TRACE_TO", "trace_to", settings.trace_to,
              [](const std::string& path) { write_report(path, chrome_trace()); });
  if (!settings.trace_to.empty()) start_trace();
  return requests;
}

}  // namespace

void arrange_requested_reports() {
  context_state& context = current_context();
  const std::lock_guard hold(context.lock);
  if (context.reports) return;
  context.reports = std::make_shared<report_requests>(read_requests(context.settings));
  if (context.is_the_default) std::atexit([] { write_requested_reports(default_context()); });
}

void write_requested_reports(context_state& context) {
  if (!context.reports || context.reports->process != process_id()) return;
  const context_switch entered(context);
  for (const requested_report& report : context.reports->reports) {
    try {
      report.write(report.path);
    } catch (const std::exception& failure) {
      std::fprintf(stderr, "stanfuse: %s\n", failure.what());
    }
  }
}

void write_report(const std::string& path, std::string_view content) {
  const bool is_written = is_stream(path) ? static_cast<bool>(std::ofstream(path) << content << std::flush)
                                          : write_atomically(path, content);
  if (!is_written) throw std::runtime_error(concat("cannot write '", path, '\''));
}

}  // namespace stan_math_like::detail
