// Numbers, text and errors as one run of doubles, to pass from rank to rank.
#pragma once

#include <cstddef>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stan_math_like::detail {

using packet = std::vector<double>;

// Each of these appends its length too.
void pack(packet& into, std::span<const double> numbers);
void pack(packet& into, std::string_view text);
/// An error keeps its message and, of its type, what a caller acts on. It may be null.
void pack(packet& into, const std::exception_ptr& failure);

/// Reads in the order of packing.
class unpacker {
 public:
  explicit unpacker(std::span<const double> words) : rest_(words) {}

  bool at_end() const { return rest_.empty(); }
  double number() { return take(1)[0]; }
  std::size_t count() { return static_cast<std::size_t>(number()); }
  std::span<const double> numbers() { return take(count()); }
  std::string text();
  /// `suffix` is added to the message.
  std::exception_ptr failure(std::string_view suffix = "");

 private:
  std::span<const double> take(std::size_t count);

  std::span<const double> rest_;
};

}  // namespace stan_math_like::detail
