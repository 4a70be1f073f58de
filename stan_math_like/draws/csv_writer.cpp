#include "stan_math_like/draws/csv_writer.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "stan_math_like/mpi/launcher.hpp"
#include "stan_math_like/mpi/rank_mark.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t flush_bytes = std::size_t{1} << 16;
constexpr std::chrono::milliseconds flush_interval{100};

constexpr const char* taken_by_another_rank =
    "another rank or run writes it too. Give each rank its own 'output file=', or start the ranks with Open MPI's "
    "mpirun, under which they share one run";

/// Not a device or a pipe, nor a link, which `/dev/stdout` is.
bool is_plain_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(std::filesystem::symlink_status(path, ignored));
}

/// Whether other ranks may be writing the same file.
bool needs_guard(const std::string& path) {
  std::error_code ignored;
  return find_lone_rank() && (!std::filesystem::exists(path, ignored) ||
                              (std::filesystem::is_regular_file(path, ignored) && !path.starts_with("/dev/std")));
}

}  // namespace

csv_writer::csv_writer(const std::string& path, int digits, opening how)
    : file_(path, how == opening::empty && !needs_guard(path)), digits_(digits) {
  if (needs_guard(path)) {
    if (!file_.take_lock() || is_another_ranks_file(path)) refuse_write(path, taken_by_another_rank);
    if (how == opening::empty) cut_to(0);
  } else if (how == opening::hold && !file_.take_lock()) {
    refuse_write(path, "another run is still writing it");
  }
}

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
  if (pending_ >= flush_bytes || std::chrono::steady_clock::now() - last_flush_ > flush_interval) flush();
}

void csv_writer::cut_to(std::size_t length) {
  if (file_.cut_to(length)) return;
  throw std::runtime_error(concat("cannot resume '", file_.path(), "': it is shorter than it was at the checkpoint"));
}

std::size_t csv_writer::commit() {
  flush();
  return file_.commit();
}

void csv_writer::flush() {
  file_.write({buffer_.data(), std::exchange(pending_, 0)});
  last_flush_ = std::chrono::steady_clock::now();
}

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
