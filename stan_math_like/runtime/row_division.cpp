#include "stan_math_like/runtime/row_division.hpp"

#include <algorithm>
#include <bit>

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/opencl/device_room.hpp"
#include "stan_math_like/opencl/fitted_stage.hpp"
#include "stan_math_like/runtime/row_piece.hpp"

namespace stan_math_like::detail {
namespace {

/// A device that gets fewer rows waits on its launch.
constexpr std::size_t least_rows_shared = 32768;
/// A device's share leaves room for the working memory of this many chains, and for short stages. More are streamed.
constexpr std::size_t usual_chains = 4;
constexpr std::size_t share_for_short_stages = 16;

std::size_t pieces_in(std::size_t size, std::size_t piece) { return (size + piece - 1) / piece; }

struct whole_bytes {
  std::size_t in_all;
  std::size_t largest;
};

whole_bytes bytes_of_whole(const plan& whole, const stage& sweep, const working_bytes& working) {
  whole_bytes bytes{working.fixed + working.per_row * sweep.length, working.widest_row * sweep.length};
  for (const std::vector<int>* nodes : {&sweep.reads, &sweep.stores}) {
    for (const int node : *nodes) {
      const instruction& array = whole.code[node];
      const std::size_t size =
          array.derived ? array.derived->padded_bytes() : (array.extent + buffer::padding) * sizeof(double);
      bytes.in_all += size;
      bytes.largest = std::max(bytes.largest, size);
    }
  }
  return bytes;
}

/// A power of two, so that plans over the same data mostly cut it alike and share its parts. 0 if no piece fits.
std::size_t rows_per_launch(const piece_bytes& arrays, const working_bytes& working, const device_room& room) {
  const std::size_t fixed = arrays.fixed + working.fixed;
  if (fixed > room.for_a_launch() / 2 || arrays.largest_fixed > room.largest_buffer) return 0;
  const std::size_t widest = std::max<std::size_t>({arrays.widest_row, working.widest_row, 1});
  const std::size_t rows =
      std::min((room.for_a_launch() - fixed) / std::max<std::size_t>(arrays.per_row + working.per_row, 1),
               std::max(room.largest_buffer / widest, buffer::padding) - buffer::padding);
  return rows < piece_granule ? 0 : std::bit_floor(rows);
}

/// Every launch has working memory of its own, and a share that starts within a piece has one launch more.
std::size_t rows_kept(const piece_bytes& arrays, const working_bytes& working, const device_room& room,
                      std::size_t per_launch) {
  const std::size_t fixed = usual_chains * (arrays.fixed + working.fixed);
  const std::size_t per_row = arrays.per_row + usual_chains * working.per_row;
  const std::size_t bytes = room.for_keeping() - room.in_all / share_for_short_stages;
  const double launches =
      static_cast<double>(bytes - std::min(bytes, 2 * fixed)) / static_cast<double>(per_launch * per_row + fixed);
  return static_cast<std::size_t>(launches * static_cast<double>(per_launch)) / piece_granule * piece_granule;
}

device_kind devices_like(int device) {
  for (const device_kind& kind : device_kinds()) {
    if (std::ranges::count(kind, device) > 0) return kind;
  }
  return {device};
}

}  // namespace

std::optional<row_division> divide_rows(const plan& whole, const stage& sweep) {
  const std::optional<piece_bytes> arrays = bytes_of_pieces(whole, sweep);
  if (!arrays) return std::nullopt;
  const device_room room = room_on_device();
  const working_bytes working = working_bytes_of(whole, sweep);
  const whole_bytes bytes = bytes_of_whole(whole, sweep, working);
  const bool fits_a_launch = bytes.in_all <= room.for_a_launch() && bytes.largest <= room.largest_buffer;
  const std::size_t length = sweep.length;
  device_kind devices = devices_like(chosen_index());
  const bool is_shared = devices_share_rows() && devices.size() > 1 && length >= least_rows_shared * devices.size();
  if (!is_shared && fits_a_launch) return std::nullopt;

  const std::size_t per_launch = rows_per_launch(*arrays, working, room);
  // A larger launch could run only while others left it room, and the bits would then depend on them.
  if (per_launch == 0) return fits_a_launch ? std::nullopt : std::optional(row_division{length, {}});
  const std::size_t kept = rows_kept(*arrays, working, room, per_launch);
  const std::size_t granules = pieces_in(length, piece_granule);
  if (!is_shared && granules * piece_granule <= kept) devices = {chosen_index()};
  const std::size_t on_devices = std::min(granules, kept / piece_granule * devices.size());
  const auto start_of_share = [&](std::size_t k) {
    return std::min(length, (granules - on_devices + k * on_devices / devices.size()) * piece_granule);
  };
  row_division division{start_of_share(0), {}};
  for (std::size_t k = 0; k < devices.size(); ++k) {
    for (std::size_t first = start_of_share(k), end = 0; first < start_of_share(k + 1); first = end) {
      end = std::min((first / per_launch + 1) * per_launch, start_of_share(k + 1));
      division.launches.push_back({devices[k], first, end - first});
    }
  }
  return division;
}

bool runs_whole_on_one_device(const plan& whole, const stage& sweep) { return !divide_rows(whole, sweep); }

}  // namespace stan_math_like::detail
