#include "stan_math_like/draws/csv_writer.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <tuple>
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

std::atomic<int> writes_under_way{0};
std::atomic<int> deferred_signal{0};

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  ::kill(::getpid(), signal);
}

/// The kernel cuts a write short when the process dies, so the last writer out takes the signal.
void defer_signal(int signal) {
  const bool repeated = deferred_signal.exchange(signal) != 0;
  if (repeated || writes_under_way == 0) die_of(signal);
}

void leave_write() {
  if (--writes_under_way == 0 && deferred_signal != 0) die_of(deferred_signal);
}

void enter_write() {
  ++writes_under_way;
  if (deferred_signal == 0) return;
  leave_write();
  while (true) ::pause();
}

/// A run that was just killed gets a moment to let go. A file system without locks is no reason to stop.
bool take_lock(int descriptor) {
  for (int attempt = 0; attempt < 50; ++attempt) {
    if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    ::usleep(20'000);
  }
  return false;
}

[[noreturn]] void refuse_write(const std::string& path, int error) {
  throw std::runtime_error(concat("cannot write '", path, "': ", std::strerror(error)));
}

/// Not a device or a pipe, nor a link, which `/dev/stdout` is.
bool is_plain_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(std::filesystem::symlink_status(path, ignored));
}

bool is_plain_file_or_missing(const std::string& path) {
  std::error_code ignored;
  return !std::filesystem::exists(path, ignored) ||
         (std::filesystem::is_regular_file(path, ignored) && !path.starts_with("/dev/std"));
}

}  // namespace

void finish_writes_before_stopping() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    if (std::signal(signal, defer_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

csv_writer::csv_writer(std::string path, int digits, opening how) : path_(std::move(path)), digits_(digits) {
  const bool guards = how != opening::replace && find_lone_rank() && is_plain_file_or_missing(path_);
  const bool empties = how != opening::hold;
  descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | (empties && !guards ? O_TRUNC : 0) | O_CLOEXEC, 0666);
  if (descriptor_ < 0) refuse_write(path_, errno);
  if (empties && !guards) return;
  const bool is_free = take_lock(descriptor_);
  const char* fault = guards && (!is_free || is_another_ranks_file(path_)) ? taken_by_another_rank
                      : is_free                                            ? nullptr
                                                                           : "another run is still writing it";
  if (fault == nullptr && empties && ::ftruncate(descriptor_, 0) != 0) fault = std::strerror(errno);
  if (fault == nullptr) return;
  ::close(descriptor_);
  throw std::runtime_error(concat("cannot write '", path_, "': ", fault));
}

csv_writer::~csv_writer() {
  if (descriptor_ < 0) return;
  write_pending();
  ::close(descriptor_);
}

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

int csv_writer::write_pending() noexcept {
  const std::string_view text(buffer_.data(), std::exchange(pending_, 0));
  std::size_t done = 0;
  int error = 0;
  enter_write();
  while (done < text.size() && error == 0) {
    const ssize_t count = ::write(descriptor_, text.data() + done, text.size() - done);
    if (count >= 0) done += count;
    if (count < 0 && errno != EINTR) error = errno;
  }
  written_ += error == 0 ? done : text.substr(0, done).rfind('\n') + 1;
  // A pipe or a device cannot be cut back, and the first error is the one to report.
  if (error != 0) std::ignore = ::ftruncate(descriptor_, static_cast<off_t>(written_));
  leave_write();
  return error;
}

void csv_writer::cut_to(std::size_t length) {
  const auto end = static_cast<off_t>(length);
  if (length > 0 && ::lseek(descriptor_, 0, SEEK_END) < end) {
    throw std::runtime_error(concat("cannot resume '", path_, "': it is shorter than it was at the checkpoint"));
  }
  if (::ftruncate(descriptor_, end) != 0 || ::lseek(descriptor_, end, SEEK_SET) < 0) refuse_write(path_, errno);
  written_ = length;
}

std::size_t csv_writer::commit() {
  flush();
  if (::fdatasync(descriptor_) != 0) refuse_write(path_, errno);
  return written_;
}

void csv_writer::flush() {
  if (const int error = write_pending()) refuse_write(path_, error);
  last_flush_ = std::chrono::steady_clock::now();
}

void csv_writer::close() {
  close_file();
  if (std::filesystem::path(path_).has_extension() || !is_plain_file(path_)) return;
  // Under a link, a later run would overwrite results that the user had moved to another name.
  std::error_code error;
  std::filesystem::copy_file(path_, path_ + ".csv", std::filesystem::copy_options::overwrite_existing, error);
  if (error) refuse_write(path_ + ".csv", error.value());
}

void csv_writer::close_file() {
  flush();
  if (::close(std::exchange(descriptor_, -1)) != 0) refuse_write(path_, errno);
}

void write_text_file(const std::string& path, std::string_view text) {
  csv_writer file(path, 1, csv_writer::opening::replace);
  file.lines(text);
  file.close_file();
}

}  // namespace stan_math_like::detail
