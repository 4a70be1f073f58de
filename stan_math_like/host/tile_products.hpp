// `dot` and `dot_transposed` for a few points at once, as matrix products: each element of the matrix is loaded once
// for them all. Include it only in a file that is built for one vector width.
//
// A point's sums are taken in the order of tile_loops.hpp, so they have the same bits alone and in any company.
#pragma once

#include "stan_math_like/host/host_batch.hpp"
#include "stan_math_like/host/simd_singles.hpp"
#include "stan_math_like/plan/single_rules.hpp"

namespace stan_math_like::detail {

/// `Real` is the type in the slots, of which a vector holds `Lanes`.
template <int Lanes, typename Real, int Points, typename Element>
class tile_products {
  static constexpr bool in_floats = std::is_same_v<Real, float>;
  static constexpr bool has_32_registers = Lanes * sizeof(Real) == 64;
  using math = std::conditional_t<in_floats, simd_singles<Lanes>, simd<Lanes>>;
  using real = typename math::real;

 public:
  /// A matrix in blocks.
  tile_products(const tile_step& step, const tile_job* jobs, const Element* matrix)
      : step_(step),
        jobs_(jobs),
        count_(jobs->end_row - jobs->first_row),
        block_size_(block_rows * step.width),
        tile_(matrix + jobs->first_row / block_rows * block_size_) {}

  void run() const { step_.code == op::dot ? dot() : dot_transposed(); }

 private:
  /// Half of the next tile is asked for during each kind of product, as much at a time as the product reads.
  const char* half_of_next_tile(std::size_t which) const {
    return reinterpret_cast<const char*>(tile_ + count_ * step_.width + which * count_ * step_.width / 2);
  }

  Real* slot(int point, std::uint32_t place) const { return reinterpret_cast<Real*>(jobs_[point].scratch + place); }

  void dot() const {
    constexpr std::size_t vectors = (has_32_registers || Points == 2) && Lanes <= 8 ? 4 : 2;
    const Real* coefficients[Points];
    alignas(64) float narrow[Points][in_floats ? widest_single_product : 1];
#pragma GCC unroll 4
    for (int p = 0; p < Points; ++p) {
      const double* const given =
          static_cast<const double*>(jobs_[p].arrays[step_.coefficients]->memory) + step_.offset;
      if constexpr (in_floats) {
        for (std::int32_t k = 0; k < step_.width; k += Lanes) math::store(narrow[p] + k, math::load(given + k));
        coefficients[p] = narrow[p];
      } else {
        coefficients[p] = given;
      }
    }
    const char* ahead = half_of_next_tile(0);
    const std::size_t rows = (count_ + block_rows - 1) / block_rows * block_rows, width = step_.width;
    for (std::size_t i = 0; i < rows; i += vectors * Lanes) {
      const Element* column = tile_ + i / block_rows * block_size_ + i % block_rows;
      real sums[Points][vectors] = {};
      for (std::size_t k = 0; k < width; ++k, column += block_rows) {
        fetch<vectors * Lanes>(ahead);
#pragma GCC unroll 4
        for (int p = 0; p < Points; ++p) {
          const real coefficient = math::all(coefficients[p][k]);
#pragma GCC unroll 4
          for (std::size_t v = 0; v < vectors; ++v) sums[p][v] += coefficient * math::load(column + v * Lanes);
        }
      }
#pragma GCC unroll 4
      for (int p = 0; p < Points; ++p) {
#pragma GCC unroll 4
        for (std::size_t v = 0; v < vectors; ++v) math::store(slot(p, step_.result) + i + v * Lanes, sums[p][v]);
      }
    }
  }

  template <std::size_t ElementsRead>
  static void fetch(const char*& ahead) {
    constexpr std::size_t bytes = ElementsRead * sizeof(Element) / 2;
#pragma GCC unroll 8
    for (std::size_t line = 0; line < bytes; line += 64) __builtin_prefetch(ahead + line, 0, 2);
    ahead += bytes;
  }

  template <int Columns>
  void weigh_columns(const Real* const* weights, std::size_t k, const char*& ahead) const {
    real halves[2][Points][Columns];
    for (std::size_t parity = 0; parity < 2; ++parity) {
      real sums[Points][Columns] = {};
      const Element* block = tile_ + k * block_rows + parity * Lanes;
      for (std::size_t i = parity * Lanes; i < count_ + parity * Lanes; i += block_rows, block += block_size_) {
        fetch<Columns * block_rows / 2>(ahead);
#pragma GCC unroll 1
        for (std::size_t row = 0; row < block_rows; row += 2 * Lanes) {
#pragma GCC unroll 4
          for (int p = 0; p < Points; ++p) {
            const real weight = math::load(weights[p] + i + row);
#pragma GCC unroll 4
            for (int c = 0; c < Columns; ++c) sums[p][c] += weight * math::load(block + c * block_rows + row);
          }
        }
      }
#pragma GCC unroll 4
      for (int p = 0; p < Points; ++p) {
#pragma GCC unroll 4
        for (int c = 0; c < Columns; ++c) halves[parity][p][c] = sums[p][c];
      }
    }
    for (int p = 0; p < Points; ++p) {
#pragma GCC unroll 4
      for (int c = 0; c < Columns; ++c)
        jobs_[p].totals[step_.result + k + c] += math::total(halves[0][p][c] + halves[1][p][c]);
    }
  }

  void dot_transposed() const {
    constexpr int columns = has_32_registers || Points == 2 ? 4 : Points == 3 ? 3 : 2;
    const Real* weights[Points];
    for (int p = 0; p < Points; ++p) {
      Real* const own = slot(p, step_.operands[0]);
      for (std::size_t i = count_; i % block_rows != 0; ++i) own[i] = 0;
      weights[p] = own;
    }
    const char* ahead = half_of_next_tile(1);
    std::int32_t k = 0;
    for (; k + columns <= step_.width; k += columns) weigh_columns<columns>(weights, k, ahead);
    for (; k < step_.width; ++k) weigh_columns<1>(weights, k, ahead);
  }

  const tile_step& step_;
  const tile_job* jobs_;
  std::size_t count_;
  std::size_t block_size_;
  const Element* tile_;
};

template <int Lanes, typename Real>
void run_product_in(const tile_step& step, const tile_job* jobs, std::size_t count) {
  static_assert(points_in_a_product == 4);
  const buffer& array = *jobs->arrays[step.array];
  with_elements(array.type, array.memory, [&]<typename Element>(const Element* matrix) {
    if (count == 4) return tile_products<Lanes, Real, 4, Element>(step, jobs, matrix).run();
    if (count == 3) return tile_products<Lanes, Real, 3, Element>(step, jobs, matrix).run();
    tile_products<Lanes, Real, 2, Element>(step, jobs, matrix).run();
  });
}

template <int Lanes>
void run_product(const tile_step& step, const tile_job* jobs, std::size_t count) {
  jobs->in_singles ? run_product_in<2 * Lanes, float>(step, jobs, count)
                   : run_product_in<Lanes, double>(step, jobs, count);
}

}  // namespace stan_math_like::detail
