#include "stan_math_like/data/lent_array.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "stan_math_like/host/parallel.hpp"

namespace stan_math_like::detail {
namespace {

struct copied_axis {
  std::ptrdiff_t size, from, to;
};

/// In tiles, so that both sides stay in the cache when one is the other's transpose.
template <typename T>
void copy_plane(const char* from, double* to, copied_axis outer, copied_axis inner) {
  constexpr std::ptrdiff_t tile_width = 32, tile_length = 256;
  for (std::ptrdiff_t left = 0; left < outer.size; left += tile_width) {
    for (std::ptrdiff_t top = 0; top < inner.size; top += tile_length) {
      const std::ptrdiff_t right = std::min(outer.size, left + tile_width);
      const std::ptrdiff_t bottom = std::min(inner.size, top + tile_length);
      for (std::ptrdiff_t j = left; j < right; ++j) {
        for (std::ptrdiff_t i = top; i < bottom; ++i) {
          T element;
          std::memcpy(&element, from + j * outer.from + i * inner.from, sizeof element);
          to[j * outer.to + i * inner.to] = static_cast<double>(element);
        }
      }
    }
  }
}

using plane_copier = void (*)(const char*, double*, copied_axis, copied_axis);

constexpr std::pair<std::string_view, plane_copier> element_types[] = {
    {"f8", copy_plane<double>},        {"f4", copy_plane<float>},         {"i8", copy_plane<std::int64_t>},
    {"i4", copy_plane<std::int32_t>},  {"i2", copy_plane<std::int16_t>},  {"i1", copy_plane<std::int8_t>},
    {"u8", copy_plane<std::uint64_t>}, {"u4", copy_plane<std::uint32_t>}, {"u2", copy_plane<std::uint16_t>},
    {"u1", copy_plane<std::uint8_t>},  {"b1", copy_plane<std::uint8_t>}};

const auto* row_of_type(std::string_view code) {
  return std::ranges::find_if(element_types, [&](const auto& row) { return row.first == code; });
}

void copy_planes(plane_copier copy, const char* from, double* to, std::span<const copied_axis> axes) {
  if (axes.size() == 2) return copy(from, to, axes[0], axes[1]);
  for (std::ptrdiff_t i = 0; i < axes[0].size; ++i) {
    copy_planes(copy, from + i * axes[0].from, to + i * axes[0].to, axes.subspan(1));
  }
}

}  // namespace

std::string_view known_element_type(std::string_view code) {
  const auto* row = row_of_type(code);
  return row == std::end(element_types) ? "" : row->first;
}

std::vector<std::ptrdiff_t> packed_strides(std::span<const std::size_t> dims, std::size_t size,
                                           bool first_runs_fastest) {
  std::vector<std::ptrdiff_t> strides(dims.size());
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const std::size_t d = first_runs_fastest ? i : dims.size() - 1 - i;
    strides[d] = static_cast<std::ptrdiff_t>(size);
    size *= dims[d];
  }
  return strides;
}

void copy_elements(const lent_array& from, std::span<const std::ptrdiff_t> strides, double* into) {
  std::vector<copied_axis> axes;
  for (std::size_t d = 0; d < from.dims.size(); ++d) {
    if (from.dims[d] != 1) axes.push_back({static_cast<std::ptrdiff_t>(from.dims[d]), from.strides[d], strides[d]});
  }
  std::ranges::sort(axes, std::greater<>(), &copied_axis::to);
  while (axes.size() < 2) axes.insert(axes.begin(), {1, 0, 0});
  const plane_copier copy = row_of_type(from.type)->second;
  const auto* const first = static_cast<const char*>(from.first);
  std::ptrdiff_t cells = 1;
  for (const copied_axis& axis : axes) cells *= axis.size;
  // Most of the time goes to the system's fresh pages, which each core can ask for.
  constexpr std::ptrdiff_t cells_in_a_piece = 1 << 22;
  if (cells <= cells_in_a_piece) return copy_planes(copy, first, into, axes);
  const auto longest = std::ranges::max_element(axes, {}, &copied_axis::size) - axes.begin();
  const copied_axis cut = axes[longest];
  const std::ptrdiff_t step = std::max<std::ptrdiff_t>(1, cells_in_a_piece / (cells / cut.size));
  parallel_for((cut.size + step - 1) / step, [&](std::size_t piece) {
    const std::ptrdiff_t start = static_cast<std::ptrdiff_t>(piece) * step;
    std::vector<copied_axis> part = axes;
    part[longest].size = std::min(step, cut.size - start);
    copy_planes(copy, first + start * cut.from, into + start * cut.to, part);
  });
}

}  // namespace stan_math_like::detail
