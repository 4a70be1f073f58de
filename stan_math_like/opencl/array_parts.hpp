// Parts of an array that go to a device by themselves.
#pragma once

#include <compare>
#include <cstddef>

#include "stan_math_like/expr/buffer.hpp"

namespace stan_math_like::detail {

/// Element `i` of column `j` is at `first + i * step + j * apart`.
struct array_window {
  std::ptrdiff_t first = 0;
  std::size_t count = 0;  // In a column.
  std::ptrdiff_t step = 1;
  std::size_t columns = 1;
  std::ptrdiff_t apart = 0;

  std::size_t size() const { return count * columns; }
  auto operator<=>(const array_window&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Another buffer's memory, with device copies of its own.
struct borrowed_buffer : buffer {
  borrowed_buffer(const buffer& source, std::size_t first, std::size_t count) {
    memory = static_cast<std::byte*>(source.memory) + first * bytes_of(source.type);
    size = static_cast<std::uint32_t>(count);
    type = source.type;
  }
  ~borrowed_buffer() {
    drop_device_copy();
    memory = nullptr;
  }
};

/// The window's elements side by side, which takes a copy on the host unless they are so already. Threads share the
/// part. It ends with the array's device copies: when the array is written or freed.
const buffer& part_of(const buffer& array, const array_window& window);

}  // namespace stan_math_like::detail
