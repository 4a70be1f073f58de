// Numbered slots that the threads and processes of one user take in order to share a machine.
#pragma once

#include <cstddef>
#include <string_view>

namespace stan_math_like::detail {

/// Holds the lowest free slot of a group. The system frees it even if the process is killed. Where the cache folder
/// has no locks, everyone gets slot 0.
class shared_slot {
 public:
  explicit shared_slot(std::string_view group);
  ~shared_slot();
  shared_slot(const shared_slot&) = delete;
  shared_slot& operator=(const shared_slot&) = delete;

  std::size_t number() const { return number_; }

 private:
  int file_;
  std::size_t number_ = 0;
};

}  // namespace stan_math_like::detail
