// The machine's memory, and ways to hold less of it.
#pragma once

#include <cstddef>
#include <span>
#include <system_error>

namespace stan_math_like::detail {

std::size_t physical_memory_bytes();

std::span<char> whole_pages_in(void* first, std::size_t bytes);
/// Puts a temporary file behind the pages, which keep their address and content. If none can be written, they stay.
std::error_code move_pages_to_file(std::span<char> pages);
/// For pages with a file behind them: they are read again at their next use.
void release_pages(std::span<char> pages);
/// Hands back what the allocator holds idle.
void release_free_memory();

}  // namespace stan_math_like::detail
