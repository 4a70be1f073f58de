// Each loop is written once over a vector type, and inlined into a function compiled for one instruction set. This file
// alone is built with contraction on (make/linalg.mk), so that its products and sums become fused multiply-adds.
#include "stan_math_like/linalg/kernels.hpp"

#include <algorithm>
#include <vector>

namespace stan_math_like::detail {
namespace {

// Loads and stores through these need no alignment.
struct two_lanes {
  using type [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = double;
};
struct four_lanes {
  using type [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = double;
};
struct eight_lanes {
  using type [[gnu::vector_size(64), gnu::aligned(8), gnu::may_alias]] = double;
};

template <std::size_t Height>
[[gnu::always_inline]] inline void pack_panels(matrix_ref source, double* __restrict panels) {
  const std::size_t whole_rows = source.rows / Height * Height;
  if (source.row_step == 1) {
    for (std::size_t j = 0; j < source.cols; ++j) {
      const double* column = &source(0, j);
      for (std::size_t top = 0; top < whole_rows; top += Height) {
        __builtin_memcpy(panels + top * source.cols + j * Height, column + top, Height * sizeof(double));
      }
    }
  } else {
    for (std::size_t top = 0; top < whole_rows; top += Height) {
      for (std::size_t j = 0; j < source.cols; ++j) {
#pragma GCC unroll 24
        for (std::size_t i = 0; i < Height; ++i) panels[top * source.cols + j * Height + i] = source(top + i, j);
      }
    }
  }
  panels += whole_rows * source.cols;
  for (std::size_t j = 0; j < source.cols && whole_rows < source.rows; ++j) {
    for (std::size_t i = whole_rows; i < whole_rows + Height; ++i) *panels++ = i < source.rows ? source(i, j) : 0;
  }
}

/// A tile is `Stack` vectors high and `Cols` wide.
template <typename Lanes, std::size_t Stack, std::size_t Cols>
struct dense_loops {
  using vec = typename Lanes::type;
  static constexpr std::size_t width = sizeof(vec) / sizeof(double);
  static constexpr std::size_t tile_rows = Stack * width;
  static constexpr std::size_t tile_cols = Cols;

  [[gnu::always_inline]] static const vec& at(const double* x) { return *reinterpret_cast<const vec*>(x); }
  [[gnu::always_inline]] static vec& at(double* x) { return *reinterpret_cast<vec*>(x); }

  [[gnu::always_inline]] static void pack_left(matrix_ref source, double* panels) {
    pack_panels<tile_rows>(source, panels);
  }
  [[gnu::always_inline]] static void pack_right(matrix_ref source, double* panels) {
    pack_panels<Cols>(source, panels);
  }

  [[gnu::always_inline]] static void add_tile(std::size_t depth, const double* left, const double* right, double factor,
                                              double* tile, std::size_t col_step) {
    vec sums[Cols][Stack];
#pragma GCC unroll 24
    for (std::size_t n = 0; n < Cols * Stack; ++n) {
      sums[n / Stack][n % Stack] = vec{};
      __builtin_prefetch(tile + n / Stack * col_step + n % Stack * (tile_rows - 1) / (Stack - 1), 1);
    }
#pragma GCC unroll 4
    for (std::size_t k = 0; k < depth; ++k, left += tile_rows, right += Cols) {
#pragma GCC unroll 24
      for (std::size_t n = 0; n < Cols * Stack; ++n)
        sums[n / Stack][n % Stack] += at(left + n % Stack * width) * right[n / Stack];
    }
#pragma GCC unroll 24
    for (std::size_t n = 0; n < Cols * Stack; ++n) {
      at(tile + n / Stack * col_step + n % Stack * width) += factor * sums[n / Stack][n % Stack];
    }
  }

  template <std::size_t Count>
  [[gnu::always_inline]] static void add_columns(double factor, matrix_ref a, const double* x, double* y) {
    double weights[Count];
    for (std::size_t j = 0; j < Count; ++j) weights[j] = factor * x[j];
    std::size_t i = 0;
    for (; i + width <= a.rows; i += width) {
      vec sum = at(y + i);
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Count; ++j) sum += weights[j] * at(a.data + j * a.col_step + i);
      at(y + i) = sum;
    }
    for (; i < a.rows; ++i) {
      for (std::size_t j = 0; j < Count; ++j) y[i] += weights[j] * a(i, j);
    }
  }

  template <std::size_t Count>
  [[gnu::always_inline]] static void add_row_dots(double factor, matrix_ref a, const double* x, double* y) {
    vec sums[Count] = {};
    const std::size_t whole = a.cols / width * width;
    for (std::size_t j = 0; j < whole; j += width) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Count; ++i) sums[i] += at(a.data + i * a.row_step + j) * at(x + j);
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Count; ++i) {
      double sum = 0;
      for (std::size_t lane = 0; lane < width; ++lane) sum += sums[i][lane];
      for (std::size_t j = whole; j < a.cols; ++j) sum += a(i, j) * x[j];
      y[i] += factor * sum;
    }
  }

  [[gnu::always_inline]] static void add_matrix_vector(double factor, matrix_ref a, const double* x, double* y) {
    std::size_t n = 0;
    if (a.row_step == 1 && (a.rows > 1 || a.col_step != 1)) {
      for (; n + 4 <= a.cols; n += 4) add_columns<4>(factor, a.col_range(n, 4), x + n, y);
      for (; n < a.cols; ++n) add_columns<1>(factor, a.col_range(n, 1), x + n, y);
    } else {
      for (; n + 4 <= a.rows; n += 4) add_row_dots<4>(factor, a.row_range(n, 4), x, y + n);
      for (; n < a.rows; ++n) add_row_dots<1>(factor, a.row_range(n, 1), x, y + n);
    }
  }

  /// Substitution on `Count` vectors' worth of columns at once, whose rows are contiguous.
  template <std::size_t Count>
  [[gnu::always_inline]] static void substitute(matrix_ref t, bool lower, matrix_ref b) {
    for (std::size_t done = 0; done < t.rows; ++done) {
      const std::size_t i = lower ? done : t.rows - 1 - done;
      vec rest[Count];
#pragma GCC unroll 8
      for (std::size_t n = 0; n < Count; ++n) rest[n] = at(&b(i, 0) + n * width);
      for (std::size_t k = lower ? 0 : i + 1, end = k + done; k < end; ++k) {
        const double entry = t(i, k);
#pragma GCC unroll 8
        for (std::size_t n = 0; n < Count; ++n) rest[n] -= entry * at(&b(k, 0) + n * width);
      }
      const double reciprocal = 1 / t(i, i);
#pragma GCC unroll 8
      for (std::size_t n = 0; n < Count; ++n) at(&b(i, 0) + n * width) = rest[n] * reciprocal;
    }
  }

  /// Solves the leading columns of `b`, as many as `Count` vectors hold, and returns the others.
  template <std::size_t Count>
  [[gnu::always_inline]] static matrix_ref solve_strip(matrix_ref t, bool lower, matrix_ref b) {
    constexpr std::size_t strip = Count * width;
    const std::size_t used = std::min(strip, b.cols);
    if (b.col_step == 1 && used == strip) {
      substitute<Count>(t, lower, b);
    } else {
      double rows[dense_kernels::most_direct_solve * strip];
      pack_panels<strip>(b.col_range(0, used).transposed(), rows);
      substitute<Count>(t, lower, {rows, b.rows, strip, strip, 1});
      for (std::size_t j = 0; j < used; ++j) {
        for (std::size_t i = 0; i < b.rows; ++i) b(i, j) = rows[i * strip + j];
      }
    }
    return b.col_range(used, b.cols - used);
  }

  [[gnu::always_inline]] static void solve_directly(matrix_ref t, triangle part, matrix_ref b) {
    while (b.cols >= 8 * width) b = solve_strip<8>(t, part == triangle::lower, b);
    while (b.cols >= 3 * width) b = solve_strip<3>(t, part == triangle::lower, b);
    while (b.cols > 0) b = solve_strip<1>(t, part == triangle::lower, b);
  }
};

/// Each `run<F>` is `F`, compiled for one instruction set.
struct baseline_target {
  template <auto Loop, typename... T>
  static void run(T... x) {
    Loop(x...);
  }
};

#if defined(__x86_64__)
struct avx2_target {
  template <auto Loop, typename... T>
  [[gnu::target("avx2,fma")]] static void run(T... x) {
    Loop(x...);
  }
};

struct avx512_target {
  template <auto Loop, typename... T>
  [[gnu::target("avx512f,fma")]] static void run(T... x) {
    Loop(x...);
  }
};
#endif

template <typename Target, typename Loops>
dense_kernels compiled_for() {
  return {Loops::tile_rows,
          Loops::tile_cols,
          &Target::template run<&Loops::pack_left>,
          &Target::template run<&Loops::pack_right>,
          &Target::template run<&Loops::add_tile>,
          &Target::template run<&Loops::add_matrix_vector>,
          &Target::template run<&Loops::solve_directly>};
}

}  // namespace

std::span<const dense_kernels> usable_dense_kernels() {
  static const std::vector<dense_kernels> usable = [] {
    std::vector<dense_kernels> versions;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f"))
      versions.push_back(compiled_for<avx512_target, dense_loops<eight_lanes, 3, 8>>());
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      versions.push_back(compiled_for<avx2_target, dense_loops<four_lanes, 2, 6>>());
    }
#endif
    versions.push_back(compiled_for<baseline_target, dense_loops<two_lanes, 2, 4>>());
    return versions;
  }();
  return usable;
}

}  // namespace stan_math_like::detail
