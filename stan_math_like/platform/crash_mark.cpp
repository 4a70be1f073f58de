#include "stan_math_like/platform/crash_mark.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

crash_mark::crash_mark(std::string_view folder, std::string_view extension)
    : path_(concat(folder, '/', ::gettid(), extension)),
      file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) {
  // The mark counts only once it holds a byte, so no one can find it between its making and its locking.
  if (file_ >= 0 && (::flock(file_, LOCK_EX) != 0 || ::write(file_, "1", 1) != 1)) ::unlink(path_.c_str());
}

crash_mark::~crash_mark() {
  if (file_ < 0) return;
  ::unlink(path_.c_str());
  ::close(file_);
}

/// A lock ends with its process.
bool crash_mark::is_abandoned(const std::string& mark) {
  const int file = ::open(mark.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  char written = 0;
  const bool abandoned =
      ::flock(file, LOCK_SH | LOCK_NB) == 0 && ::read(file, &written, 1) == 1 && ::access(mark.c_str(), F_OK) == 0;
  ::close(file);
  return abandoned;
}

}  // namespace stan_math_like::detail
