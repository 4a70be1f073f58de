// The file from which a stopped chain goes on, and the archive that lists a chain's state once for saving and
// restoring. doc/formats.md has the layout; a change to any `exchange` of state needs a new version there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace stan_math_like {

/// Takes values that can be copied as bytes, vectors of them, and objects with an `exchange(state_archive&)`.
class state_archive {
 public:
  /// Collects the values that it is shown.
  state_archive() = default;
  /// Overwrites the values that it is shown with those in `bytes`.
  explicit state_archive(std::string bytes) : bytes_(std::move(bytes)), restoring_(true) {}

  bool restoring() const { return restoring_; }
  const std::string& bytes() const { return bytes_; }

  template <typename... Values>
  void operator()(Values&... values) {
    (exchange(values), ...);
  }

 private:
  template <typename T>
  void exchange(T& value) {
    if constexpr (requires { value.exchange(*this); }) {
      value.exchange(*this);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      exchange_bytes(&value, sizeof value);
    } else {
      value.resize(exchange_length(value.size(), sizeof value[0]));
      exchange_bytes(value.data(), value.size() * sizeof value[0]);
    }
  }
  std::size_t exchange_length(std::uint64_t length, std::size_t element_bytes);
  void exchange_bytes(void* value, std::size_t size);

  std::string bytes_;
  std::size_t next_ = 0;
  bool restoring_ = false;
};

namespace detail {

/// Whether there is a checkpoint at `path`, and `line` is not among its settings.
bool checkpoint_lacks(const std::string& path, std::string_view line);

class checkpoint_file {
 public:
  /// `settings` is a line for each setting that shapes the chain. A file that was saved under others is refused.
  checkpoint_file(std::string path, std::string settings);

  /// Empty if there is no file. Throws std::runtime_error if it is damaged, newer than we are, or another run's.
  std::optional<state_archive> load() const;
  /// Replaces the file whole, or throws std::runtime_error.
  void save(const state_archive& state) const;
  void remove() const;

  /// Throws std::runtime_error with the file's name.
  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  std::string path_;
  std::string settings_;
};

}  // namespace detail
}  // namespace stan_math_like
