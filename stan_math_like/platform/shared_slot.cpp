// A slot is a lock on one byte of a file. These locks belong to the open file, so they also tell threads apart.
#include "stan_math_like/platform/shared_slot.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// The machines of a cluster may share the cache folder.
std::string slot_path(std::string_view group) {
  utsname machine{};
  ::uname(&machine);
  return concat(cache_folder("slots"), '/', std::hash<std::string>{}(concat(machine.nodename, '\n', group)));
}

bool is_taken(int file, std::size_t number) {
  struct flock byte {};
  byte.l_type = F_WRLCK;
  byte.l_start = static_cast<off_t>(number);
  byte.l_len = 1;
  return ::fcntl(file, F_OFD_SETLK, &byte) != 0 && (errno == EAGAIN || errno == EACCES);
}

}  // namespace

shared_slot::shared_slot(std::string_view group)
    : file_(::open(slot_path(group).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) {
  while (file_ >= 0 && is_taken(file_, number_)) ++number_;
}

shared_slot::~shared_slot() {
  if (file_ >= 0) ::close(file_);
}

}  // namespace stan_math_like::detail
