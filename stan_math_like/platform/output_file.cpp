#include "stan_math_like/platform/output_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::atomic<int> writes_under_way{0};
std::atomic<int> deferred_signal{0};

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

}  // namespace

void finish_writes_before_stopping() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    if (std::signal(signal, defer_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

output_file::output_file(std::string path, bool empties)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_WRONLY | O_CREAT | (empties ? O_TRUNC : 0) | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) refuse_write(path_, std::strerror(errno));
}

output_file::~output_file() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

/// A run that was just killed gets a moment to let go. A file system without locks is no reason to stop.
bool output_file::take_lock() {
  for (int attempt = 0; attempt < 50; ++attempt) {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    ::usleep(20'000);
  }
  return false;
}

void output_file::write(std::string_view lines) {
  if (const int error = try_to_write(lines)) refuse_write(path_, std::strerror(error));
}

int output_file::try_to_write(std::string_view lines) noexcept {
  std::size_t done = 0;
  int error = 0;
  enter_write();
  while (done < lines.size() && error == 0) {
    const ssize_t count = ::write(descriptor_, lines.data() + done, lines.size() - done);
    if (count >= 0) done += count;
    if (count < 0 && errno != EINTR) error = errno;
  }
  written_ += error == 0 ? done : lines.substr(0, done).rfind('\n') + 1;
  // A pipe or a device cannot be cut back, and the first error is the one to report.
  if (error != 0) std::ignore = ::ftruncate(descriptor_, static_cast<off_t>(written_));
  leave_write();
  return error;
}

bool output_file::cut_to(std::size_t length) {
  const auto end = static_cast<off_t>(length);
  if (length > 0 && ::lseek(descriptor_, 0, SEEK_END) < end) return false;
  if (::ftruncate(descriptor_, end) != 0 || ::lseek(descriptor_, end, SEEK_SET) < 0)
    refuse_write(path_, std::strerror(errno));
  written_ = length;
  return true;
}

std::size_t output_file::commit() {
  if (::fdatasync(descriptor_) != 0) refuse_write(path_, std::strerror(errno));
  return written_;
}

void output_file::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) refuse_write(path_, std::strerror(errno));
}

void refuse_write(const std::string& path, std::string_view reason) {
  throw std::runtime_error(concat("cannot write '", path, "': ", reason));
}

void write_text_file(const std::string& path, std::string_view text) {
  output_file file(path, true);
  file.write(text);
  file.close();
}

}  // namespace stan_math_like::detail
