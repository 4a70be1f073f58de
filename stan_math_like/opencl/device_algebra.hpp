// Dense algebra on matrices that stay on the device. The functions have the meanings of their namesakes in linalg/, but
// only put kernels in the thread's queue. All throw `device_error`.
#pragma once

#include <memory>

#include "stan_math_like/expr/buffer.hpp"
#include "stan_math_like/support/strided.hpp"

namespace stan_math_like::detail {

/// The side of a product's tile, and of the blocks that are factored and solved directly.
inline constexpr std::size_t device_block = 64;

class algebra_kernels;

struct device_element {
  algebra_kernels* kernels = nullptr;
  const buffer* array = nullptr;
  std::size_t position = 0;

  device_element operator+(std::size_t count) const { return {kernels, array, position + count}; }
};

using device_matrix = strided<device_element>;

/// Whether the device has doubles, and allows the work-groups that these kernels are written for.
bool device_runs_algebra();

/// One routine's run. Its arrays must outlive it, since it ends only when the queue is empty.
class device_work {
 public:
  device_work();
  ~device_work();

  /// The values of `array`, which are copied to the device unless they are there.
  device_matrix read(const buffer& array, std::size_t rows, std::size_t cols);
  /// Makes `array` resident, with zeros.
  device_matrix zeros(const buffer& array, std::size_t rows, std::size_t cols);
  /// Waits for the kernels, and reports their failure.
  void finish();

 private:
  std::unique_ptr<algebra_kernels> kernels_;
};

/// Waits for the kernels that write it.
double fetch_element(device_matrix x, std::size_t i, std::size_t j);

void add_product(double factor, device_matrix a, device_matrix b, device_matrix c, triangle part = triangle::whole);
void solve_triangular(device_matrix t, triangle part, device_matrix b);
void copy_elements(device_matrix from, device_matrix to);
void mirror_lower(device_matrix square);
/// The lower triangle of `from`, with the diagonal multiplied by `diagonal_factor`, and zeros.
void copy_lower(device_matrix from, device_matrix to, double diagonal_factor = 1);

/// Writes the lower factor of `a` to `factor`. False unless `a` is symmetric to `tolerance` and positive definite.
bool factor_symmetric(device_matrix a, double tolerance, device_matrix factor);
/// `work` must hold zeros above its diagonal.
void reverse_cholesky(device_matrix factor, device_matrix work);

/// The running sums of a column, from its top or from its bottom.
void running_sums(device_matrix from, bool from_bottom, device_matrix to);

}  // namespace stan_math_like::detail
