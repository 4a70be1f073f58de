#include "stan_math_like/draws/csv_writer.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t flush_bytes = std::size_t{1} << 16;

/// Not a device or a pipe, nor a link, which `/dev/stdout` is.
bool is_plain_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(std::filesystem::symlink_status(path, ignored));
}

}  // namespace

csv_writer::~csv_writer() { file_.try_to_write({buffer_.data(), pending_}); }

char* csv_writer::room_for(std::size_t bytes) {
  if (buffer_.size() < pending_ + bytes) buffer_.resize(std::max(pending_, flush_bytes) + bytes);
  return buffer_.data() + pending_;
}

void csv_writer::lines(std::string_view text) {
  std::copy(text.begin(), text.end(), room_for(text.size()));
  pending_ += text.size();
}

void csv_writer::comment(std::string_view text) {
  do {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines(concat("# ", text.substr(0, end), '\n'));
    text.remove_prefix(std::min(end + 1, text.size()));
  } while (!text.empty());
}

void csv_writer::header(const std::vector<std::string>& names) {
  std::string line;
  for (const std::string& name : names) line += concat(line.empty() ? "" : ",", name);
  lines(line + '\n');
  flush();
}

void csv_writer::row(std::initializer_list<std::span<const double>> runs) {
  std::size_t count = 0;
  for (const auto run : runs) count += run.size();
  char* out = room_for(count * number_room);
  for (const auto run : runs) {
    for (const double value : run) {
      out = write_number(out, value, digits_);
      *out++ = ',';
    }
  }
  out[-1] = '\n';
  pending_ = out - buffer_.data();
  if (pending_ >= flush_bytes || is_flush_due()) flush();
}

void csv_writer::write_pending() { file_.write({buffer_.data(), std::exchange(pending_, 0)}); }

void csv_writer::close() {
  flush();
  file_.close();
  const std::string& path = file_.path();
  if (std::filesystem::path(path).has_extension() || !is_plain_file(path)) return;
  // Under a link, a later run would overwrite results that the user had moved to another name.
  std::error_code error;
  std::filesystem::copy_file(path, path + ".csv", std::filesystem::copy_options::overwrite_existing, error);
  if (error) refuse_write(path + ".csv", error.message());
}

}  // namespace stan_math_like::detail
