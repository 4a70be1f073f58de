#include "stan_math_like/draws/draw_writer.hpp"

#include <filesystem>
#include <stdexcept>

#include "stan_math_like/draws/arrow_writer.hpp"
#include "stan_math_like/draws/csv_writer.hpp"
#include "stan_math_like/mpi/launcher.hpp"
#include "stan_math_like/mpi/rank_mark.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::chrono::milliseconds flush_interval{100};

constexpr const char* taken_by_another_rank =
    "another rank or run writes it too. Give each rank its own 'output file=', or start the ranks with Open MPI's "
    "mpirun, under which they share one run";

/// Whether other ranks may be writing the same file.
bool needs_guard(const std::string& path) {
  std::error_code ignored;
  return find_lone_rank() && (!std::filesystem::exists(path, ignored) ||
                              (std::filesystem::is_regular_file(path, ignored) && !path.starts_with("/dev/std")));
}

}  // namespace

draw_writer::draw_writer(const std::string& path, opening how)
    : file_(path, how == opening::empty && !needs_guard(path)) {
  if (needs_guard(path)) {
    if (!file_.take_lock() || is_another_ranks_file(path)) refuse_write(path, taken_by_another_rank);
    if (how == opening::empty) draw_writer::cut_to(0);
  } else if (how == opening::hold && !file_.take_lock()) {
    refuse_write(path, "another run is still writing it");
  }
}

void draw_writer::cut_to(std::size_t length) {
  if (file_.cut_to(length)) return;
  throw std::runtime_error(concat("cannot resume '", file_.path(), "': it is shorter than it was at the checkpoint"));
}

std::size_t draw_writer::commit() {
  flush();
  return file_.commit();
}

void draw_writer::flush() {
  write_pending();
  last_flush_ = std::chrono::steady_clock::now();
}

bool draw_writer::is_flush_due() const { return std::chrono::steady_clock::now() - last_flush_ > flush_interval; }

std::unique_ptr<draw_writer> open_draws(const std::string& path, int digits, draw_writer::opening how) {
  if (path.ends_with(arrow_extension)) return std::make_unique<arrow_writer>(path, how);
  return std::make_unique<csv_writer>(path, digits, how);
}

}  // namespace stan_math_like::detail
