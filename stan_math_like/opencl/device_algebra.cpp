// Factorisations and solves go down the diagonal a panel at a time, and leave the rest of each step to one product.
// They substitute, and never multiply by a block's inverse, which would cost a nearly singular matrix three digits.
// Every sum has a fixed order: a product with few tiles cuts its sums into slices, which a second kernel adds up.
#include "stan_math_like/opencl/device_algebra.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "stan_math_like/opencl/algebra_source.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"
#include "stan_math_like/opencl/queued_stage.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/opencl/tensor_cores.hpp"

namespace stan_math_like::detail {
namespace {

/// As many groups of `product` as a compute unit of a GPU has registers for.
constexpr std::size_t groups_per_unit = 3;
constexpr std::size_t largest_element_group = 128;
/// With panels of one block, a GPU would wait on its launches and its memory.
constexpr std::size_t gpu_panel_side = 4 * device_block;

std::size_t pieces_in(std::size_t size, std::size_t piece) { return (size + piece - 1) / piece; }

/// A matrix's elements without its steps.
struct bare {
  device_matrix x;
};

compute_api::program algebra_program(opened_device& open, bool gpu_shape) {
  const start_up_timer timer;
  return open.program_for(algebra_source(gpu_shape, tensor_cores_of(open)));
}

/// How the kernels fit the limits that the driver sets to their groups.
struct algebra_fit {
  bool has_room = false;  // For the kernels that are written for one size of group.
  std::size_t element_group_size = largest_element_group;
};

algebra_fit find_algebra_fit(opened_device& open, bool gpu_shape) {
  const std::size_t product_items = gpu_shape ? product_group_size : 1;
  if (open.largest_group < std::max(product_items, 2 * device_block)) return {};
  const compute_api::program program = algebra_program(open, gpu_shape);
  const auto limit = [&](const char* name) { return open.group_limit(compute_api::kernel(program, name)); };
  return {limit("product") >= product_items && limit("factor_panel") >= 2 * device_block &&
              limit("solve_blocks") >= device_block,
          std::min({largest_element_group, limit("copy"), limit("add_slices"), limit("place_diagonals"),
                    limit("add_runs"), limit("scan_runs")})};
}

}  // namespace

struct algebra_notes {
  algebra_fit fit_of(opened_device& open, bool gpu_shape) {
    const std::pair key{open.index, gpu_shape};
    if (!fits.contains(key)) fits.emplace(key, find_algebra_fit(open, gpu_shape));
    return fits.at(key);
  }

  std::map<std::pair<int, bool>, algebra_fit> fits;
  std::set<std::pair<cl_program, std::string_view>> launched;
};

class algebra_kernels {
 public:
  algebra_kernels()
      : open_(opened_device::get()),
        queue_(open_.queue()),
        gpu_shape(shape_for(open_).gpu),
        groups_at_once(gpu_shape ? groups_per_unit * open_.device.compute_units() : 1),
        element_group_size_(this_thread.algebra.get().fit_of(open_, gpu_shape).element_group_size),
        program_(algebra_program(open_, gpu_shape)) {}
  /// Nothing may still be using the host's memory when its owner frees it.
  ~algebra_kernels() { queue_.abandon(); }
  algebra_kernels(const algebra_kernels&) = delete;
  algebra_kernels& operator=(const algebra_kernels&) = delete;

  void launch(std::string_view name, std::size_t groups, std::size_t group_size, const auto&... arguments) try {
    compute_api::kernel& kernel = kernels_[name];
    const bool is_new = kernel.get() == nullptr;
    if (is_new) kernel = compute_api::kernel(program_, std::string(name));
    std::size_t next = 0;
    (pass(kernel, next, arguments), ...);
    if (!is_new || !this_thread.algebra.get().launched.emplace(program_.get(), name).second)
      return enqueue(kernel, groups, group_size);
    finish();
    const start_up_timer timer;
    const first_launch_guard guard;
    enqueue(kernel, groups, group_size);
    finish();
  } catch (const compute_api::opencl_error& error) {
    check_status(error.error_code(), "preparing a kernel");
  }

  /// For a kernel whose work-items do not work together.
  void launch_items(std::string_view name, std::size_t items, const auto&... arguments) {
    launch(name, pieces_in(items, element_group_size_), element_group_size_, arguments...);
  }

  std::size_t panel_side() const { return gpu_shape ? gpu_panel_side : device_block; }

  void finish() const { queue_.finish(); }

  /// Not initialised. It lasts as long as the routine.
  device_matrix scratch(std::size_t rows, std::size_t cols) {
    buffer& memory = scratch_.emplace_back();
    memory.allocate(rows * cols);
    reside_on_device(memory);
    return {{this, &memory}, rows, cols, 1, rows};
  }

  /// Room for `groups_at_once` tiles, the same at each call.
  device_element slices() {
    if (slices_.array == nullptr) slices_ = scratch(device_block * device_block, groups_at_once).data;
    return slices_;
  }

 private:
  static void pass(compute_api::kernel& kernel, std::size_t& next, double x) { kernel.set_arg(next++, x); }
  static void pass(compute_api::kernel& kernel, std::size_t& next, std::integral auto x) {
    kernel.set_arg(next++, static_cast<cl_int>(x));
  }
  static void pass(compute_api::kernel& kernel, std::size_t& next, const bare& matrix) {
    kernel.set_arg(next++, memory_of(*matrix.x.data.array, true));
  }
  /// A step that has wrapped around is negative as an int.
  static void pass(compute_api::kernel& kernel, std::size_t& next, const device_matrix& x) {
    pass(kernel, next, bare{x});
    const cl_int steps[4] = {static_cast<cl_int>(x.data.position), static_cast<cl_int>(x.row_step),
                             static_cast<cl_int>(x.col_step), 0};
    kernel.set_arg(next++, sizeof steps, steps);
  }

  void enqueue(const compute_api::kernel& kernel, std::size_t groups, std::size_t group_size) const {
    queue_.launch(kernel.get(), groups * group_size, group_size);
    ++device_usage_so_far().launches;
  }

  opened_device& open_;
  checked_queue& queue_;

 public:
  const bool gpu_shape;
  const std::size_t groups_at_once;

 private:
  std::size_t element_group_size_;
  compute_api::program program_;
  std::map<std::string_view, compute_api::kernel> kernels_;
  std::deque<buffer> scratch_;
  device_element slices_;
};

namespace {

int sign_of(triangle part) { return part == triangle::whole ? 0 : part == triangle::lower ? 1 : -1; }

device_matrix upside_down(device_matrix x) {
  return {x.data + (x.rows - 1) * x.row_step, x.rows, x.cols, -x.row_step, x.col_step};
}

void copy_by_rule(copy_rule rule, device_matrix from, device_matrix to, double number = 0) {
  if (to.size() == 0) return;
  to.data.kernels->launch_items("copy", to.size(), from, to, to.rows, to.cols, static_cast<int>(rule), number);
}

/// Cuts the sums into slices of `slice_depth` terms, whose results lie one after another from `c`.
void launch_product(double factor, device_matrix a, device_matrix b, device_matrix c, triangle part, bool adds,
                    std::size_t slice_depth) {
  algebra_kernels& kernels = *c.data.kernels;
  const std::size_t groups =
      pieces_in(c.rows, device_block) * pieces_in(c.cols, device_block) * pieces_in(a.cols, slice_depth);
  kernels.launch("product", groups, kernels.gpu_shape ? product_group_size : 1, a, b, c, c.rows, c.cols, a.cols, factor,
                 sign_of(part), adds, slice_depth, c.size());
}

void solve_blocks(device_matrix t, triangle part, device_matrix b) {
  if (b.size() == 0) return;
  if (part == triangle::upper) {
    t = upside_down(upside_down(t).transposed()).transposed();
    b = upside_down(b);
  }
  b.data.kernels->launch("solve_blocks", pieces_in(b.cols, solved_columns), device_block, t, b, t.rows, b.cols);
}

/// A square matrix from one of its diagonal blocks on.
struct panel {
  panel(device_matrix whole, std::size_t first, std::size_t widest) {
    const std::size_t side = std::min(widest, whole.rows - first);
    const std::size_t next = first + side;
    const std::size_t rest = whole.rows - next;
    diagonal = whole.block(first, first, side, side);
    below = whole.block(next, first, rest, side);
    beside = whole.block(first, next, side, rest);
    trailing = whole.block(next, next, rest, rest);
  }

  device_matrix diagonal;
  device_matrix below;
  device_matrix beside;
  device_matrix trailing;
};

}  // namespace

bool device_runs_algebra() try {
  opened_device& open = opened_device::get();
  return device_has_doubles() && this_thread.algebra.get().fit_of(open, shape_for(open).gpu).has_room;
} catch (const compute_api::opencl_error& error) {
  check_status(error.error_code(), "preparing a kernel");
  throw;
}

device_work::device_work() try : kernels_(std::make_unique<algebra_kernels>()) {
} catch (const compute_api::opencl_error& error) {
  check_status(error.error_code(), "preparing a kernel");
}

device_work::~device_work() = default;

device_matrix device_work::read(const buffer& array, std::size_t rows, std::size_t cols) {
  return {{kernels_.get(), &array}, rows, cols, 1, rows};
}

device_matrix device_work::zeros(const buffer& array, std::size_t rows, std::size_t cols) {
  reside_as_zeros(array);
  return read(array, rows, cols);
}

void device_work::finish() { kernels_->finish(); }

double fetch_element(device_matrix x, std::size_t i, std::size_t j) {
  double value = 0;
  checked_queue& queue = opened_device::get().queue();
  queue.read(memory_of(*x.data.array, true), &value, sizeof value, x.block(i, j, 1, 1).data.position * sizeof value);
  queue.finish();
  ++device_usage_so_far().read_backs;
  return value;
}

void add_product(double factor, device_matrix a, device_matrix b, device_matrix c, triangle part) {
  if (c.size() == 0 || a.cols == 0) return;
  algebra_kernels& kernels = *c.data.kernels;
  const std::size_t tiles = pieces_in(c.rows, device_block) * pieces_in(c.cols, device_block);
  const std::size_t wanted = std::max<std::size_t>(kernels.groups_at_once / tiles, 1);
  const std::size_t slice_depth = pieces_in(pieces_in(a.cols, wanted), device_block) * device_block;
  if (slice_depth >= a.cols) return launch_product(factor, a, b, c, part, true, a.cols);
  const device_matrix slices{kernels.slices(), c.rows, c.cols, 1, c.rows};
  launch_product(factor, a, b, slices, part, false, slice_depth);
  kernels.launch_items("add_slices", c.size(), bare{slices}, pieces_in(a.cols, slice_depth), c, c.rows, c.cols,
                       sign_of(part));
}

void solve_triangular(device_matrix t, triangle part, device_matrix b) {
  const std::size_t side = t.data.kernels->panel_side();
  const std::size_t panels = pieces_in(t.rows, side);
  for (std::size_t step = 0; step < panels; ++step) {
    const std::size_t first = (part == triangle::lower ? step : panels - 1 - step) * side;
    const panel at(t, first, side);
    const device_matrix solved = b.row_range(first, at.diagonal.rows);
    solve_blocks(at.diagonal, part, solved);
    if (part == triangle::lower) {
      add_product(-1, at.below, solved, b.row_range(first + solved.rows, at.below.rows));
    } else {
      add_product(-1, t.block(0, first, first, solved.rows), solved, b.row_range(0, first));
    }
  }
}

void copy_elements(device_matrix from, device_matrix to) { copy_by_rule(copy_rule::whole, from, to); }

void mirror_lower(device_matrix square) { copy_by_rule(copy_rule::mirrored_lower, square, square); }

void copy_lower(device_matrix from, device_matrix to, double diagonal_factor) {
  copy_by_rule(copy_rule::lower, from, to, diagonal_factor);
}

bool factor_symmetric(device_matrix a, double tolerance, device_matrix factor) {
  copy_by_rule(copy_rule::lower_if_symmetric, a, factor, tolerance);
  algebra_kernels& kernels = *factor.data.kernels;
  const device_matrix diagonals = kernels.scratch(a.rows, device_block);
  for (std::size_t left = 0; left < a.rows; left += kernels.panel_side()) {
    const std::size_t right = std::min(left + kernels.panel_side(), a.rows);
    for (std::size_t first = left; first < right; first += device_block) {
      const panel at(factor, first, device_block);
      const std::size_t side = at.diagonal.rows;
      kernels.launch("factor_panel", std::max<std::size_t>(pieces_in(at.below.rows, device_block), 1), 2 * device_block,
                     at.diagonal, diagonals.row_range(first, side), a.rows - first, side);
      const std::size_t ahead = right - first - side;
      add_product(-1, at.below, at.below.row_range(0, ahead).transposed(),
                  at.trailing.block(0, 0, at.trailing.rows, ahead), triangle::lower);
    }
    const device_matrix done = factor.block(right, left, a.rows - right, right - left);
    add_product(-1, done, done.transposed(), factor.block(right, right, done.rows, done.rows), triangle::lower);
  }
  kernels.launch_items("place_diagonals", diagonals.size(), diagonals, factor, a.rows);
  // A fault of either kind has left a NaN, which every later pivot inherits.
  return !std::isnan(fetch_element(factor, a.rows - 1, a.rows - 1));
}

void reverse_cholesky(device_matrix factor, device_matrix work) {
  const std::size_t side = work.data.kernels->panel_side();
  const device_matrix spare = work.data.kernels->scratch(side, 2 * side);
  for (std::size_t step = pieces_in(factor.rows, side); step-- > 0;) {
    const panel value(factor, step * side, side);
    const panel adjoint(work, step * side, side);
    const std::size_t size = value.diagonal.rows;
    const device_matrix upper = spare.block(0, side, size, size);  // A copy, whose rows a solve reads side by side.
    copy_elements(value.diagonal.transposed(), upper);
    add_product(-1, adjoint.trailing, value.below, adjoint.below);
    solve_blocks(upper, triangle::upper, adjoint.below.transposed());
    copy_elements(adjoint.below.transposed(), adjoint.beside);
    add_product(-1, adjoint.beside, value.below, adjoint.diagonal, triangle::lower);

    // Murray's symbolic form: the mirrored lower triangle of L' * adjoint, between two inverses of L.
    const device_matrix inner = spare.block(0, 0, size, size);
    launch_product(1, upper, adjoint.diagonal, inner, triangle::lower, false, size);
    mirror_lower(inner);
    solve_blocks(upper, triangle::upper, inner);
    solve_blocks(upper, triangle::upper, inner.transposed());
    // The errors of the two triangles cancel in a gradient only together. Either alone can lose it all its digits.
    copy_by_rule(copy_rule::averaged, inner, adjoint.diagonal);
  }
}

void running_sums(device_matrix from, bool from_bottom, device_matrix to) {
  if (from_bottom) return running_sums(upside_down(from), false, upside_down(to));
  algebra_kernels& kernels = *to.data.kernels;
  const std::size_t runs = pieces_in(from.rows, scan_run);
  const device_matrix carried = kernels.scratch(runs, 1);
  if (runs > 1) {
    kernels.launch_items("add_runs", runs, from, bare{carried}, from.rows);
    running_sums(carried, false, carried);
  }
  kernels.launch_items("scan_runs", runs, from, bare{carried}, to, from.rows);
}

}  // namespace stan_math_like::detail
