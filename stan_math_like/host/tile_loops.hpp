// The loops that run one step over one tile. Include it only in a file that is built for one vector width.
//
// Such a file may use instructions that this machine lacks, so the loops call no inline function that other files also
// have: the linker could pick this file's copy. Steps run on whole groups, so lanes past the last row hold anything;
// only the steps that read by position, and the sinks, heed the exact count.
#pragma once

#include "stan_math_like/expr/scalar_ops.hpp"
#include "stan_math_like/host/simd_math.hpp"
#include "stan_math_like/host/tile_code.hpp"

namespace stan_math_like::detail {

template <int Lanes>
class tile_loops {
  using math = simd<Lanes>;
  using real = typename math::real;
  static constexpr std::size_t group_vectors = group_rows / Lanes;
  static constexpr std::size_t block_vectors = block_rows / Lanes;

 public:
  tile_loops(const tile_job& job, std::size_t first, std::size_t count) : job_(job), first_(first), count_(count) {}

  void run() const {
    for (std::size_t next = 0; next < job_.step_count;) {
      const tile_step& step = job_.steps[next++];
      ahead_.template fetch<768>();
      if (step.code == op::jump || (step.code == op::leave_unless && !any(operand(step, 0)))) {
        next = step.offset;
      } else {
        run(step);
      }
    }
  }

 private:
  struct source {
    const double* values;
    std::size_t varies;

    void next() { values += group_rows & varies; }
    double operator[](std::size_t i) const { return values[i & varies]; }
    real at(std::size_t group, std::size_t v) const { return math::load(values + (group & varies) + v * Lanes); }
  };

  source operand(const tile_step& step, int k) const {
    return {job_.scratch + step.operands[k], static_cast<std::size_t>(step.varies[k])};
  }

  bool any(source x) const {
    for (std::size_t i = 0; i < count_; ++i) {
      if (x[i] != 0) return true;
    }
    return false;
  }

  [[gnu::flatten]] void each(const tile_step& step, auto apply) const {
    source a = operand(step, 0);
    source b = operand(step, 1);
    source c = operand(step, 2);
    double* out = job_.scratch + step.result;
    for (const double* const end = out + count_; out < end; out += group_rows, a.next(), b.next(), c.next()) {
#pragma GCC unroll 4
      for (std::size_t v = 0; v < group_vectors; ++v)
        math::store(out + v * Lanes, apply(a.at(0, v), b.at(0, v), c.at(0, v)));
    }
  }

  void each_row(const tile_step& step, auto value_of_row) const {
    double* const out = job_.scratch + step.result;
    const std::size_t count = count_;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) out[i] = value_of_row(i);
    // What is left in the rest of the group might be slow to compute with.
    for (std::size_t i = count; i % group_rows != 0; ++i) out[i] = 0;
  }

  static real truth(auto mask) { return mask ? math::all(1) : real{}; }
  static std::ptrdiff_t whole(double position) { return static_cast<std::ptrdiff_t>(position); }

  void with_array(const tile_step& step, auto visit) const {
    with_elements(job_.arrays[step.array]->type, job_.arrays[step.array]->memory, visit);
  }
  double* doubles_of(int array) const { return static_cast<double*>(job_.arrays[array]->memory); }
  std::ptrdiff_t start_of(const tile_step& step) const {
    return step.offset + step.step * static_cast<std::ptrdiff_t>(first_);
  }

  void load(const tile_step& step, const auto* array) const {
    const auto* const from = array + start_of(step);
    const std::ptrdiff_t stride = step.step;
    if (stride != 1) return each_row(step, [=](std::ptrdiff_t i) { return from[i * stride]; });
    double* const out = job_.scratch + step.result;
    const std::size_t count = count_;
    for (std::size_t i = 0; i < count; i += Lanes) math::store(out + i, math::load(from + i));
    for (std::size_t i = count; i % group_rows != 0; ++i) out[i] = 0;
  }

  void store(const tile_step& step) const {
    const source x = operand(step, 0);
    double* const to = doubles_of(step.array) + start_of(step);
    const bool assigns = step.blocked;
    const std::size_t count = count_;
    std::size_t i = 0;
    for (; step.step == 1 && i + Lanes <= count; i += Lanes)
      math::store(to + i, assigns ? x.at(i, 0) : x.at(i, 0) + math::load(to + i));
    for (; i < count; ++i) {
      double& element = to[static_cast<std::ptrdiff_t>(i) * step.step];
      element = assigns ? x[i] : x[i] + element;
    }
  }

  void sum(const tile_step& step) const {
    const source a = operand(step, 0);
    const source b = operand(step, 1);
    real sums[4] = {};
    std::size_t i = 0;
    for (; i + 4 * Lanes <= count_; i += 4 * Lanes) {
#pragma GCC unroll 4
      for (std::size_t v = 0; v < 4; ++v) sums[v] += a.at(i + v * Lanes, 0) * b.at(i + v * Lanes, 0);
    }
    for (; i + Lanes <= count_; i += Lanes) sums[0] += a.at(i, 0) * b.at(i, 0);
    if (i < count_) sums[1] += math::first(count_ - i, a.at(i, 0) * b.at(i, 0));
    job_.totals[step.result] += math::total((sums[0] + sums[1]) + (sums[2] + sums[3]));
  }

  void fold(const tile_step& step, auto combine) const {
    const source x = operand(step, 0);
    double total = job_.totals[step.result];
    for (std::size_t i = 0; i < count_; ++i) total = combine(total, x[i]);
    job_.totals[step.result] = total;
  }

  void scatter(const tile_step& step) const {
    const source x = operand(step, 0);
    const source position = operand(step, 1);
    double* const bins = job_.totals + step.result;
    const std::size_t count = count_;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) bins[whole(position[i])] += x[i];
  }

  /// How far apart the blocks of rows lie. In a plain matrix they follow one another down each column.
  static std::size_t block_step(const tile_step& step) { return step.blocked ? block_rows * step.width : block_rows; }

  /// The part of a matrix's next tile that has not been asked for yet. Each product asks for half as much as it reads,
  /// and every other step for a little, so that memory is never idle while the processor works from the cache.
  struct lookahead {
    const char* next = nullptr;
    const char* end = nullptr;

    template <std::size_t Bytes>
    void fetch() {
      if (next >= end) return;
#pragma GCC unroll 8
      for (std::size_t line = 0; line < Bytes; line += 64) __builtin_prefetch(next + line, 0, 2);
      next += Bytes;
    }
  };

  lookahead lookahead_for(const tile_step& step, const auto* matrix) const {
    if (!step.blocked || first_ + 2 * job_.tile_rows > job_.end_row) return ahead_;
    const auto* const next = reinterpret_cast<const char*>(matrix + (first_ + job_.tile_rows) * step.width);
    const auto* const end = next + job_.tile_rows * step.width * sizeof(*matrix);
    return ahead_.end == end ? ahead_ : lookahead{next, end};
  }

  void dot(const tile_step& step, const auto* matrix) const {
    const double* const coefficients = doubles_of(step.coefficients) + step.offset;
    double* const out = job_.scratch + step.result;
    lookahead ahead = lookahead_for(step, matrix);
    for (std::size_t i = 0; i < count_; i += block_rows) {
      const auto* column = matrix + (first_ + i) / block_rows * block_step(step);
      real sums[block_vectors] = {};
      for (std::int32_t k = 0; k < step.width; ++k, column += step.step) {
        ahead.template fetch<sizeof(*matrix) * block_rows / 2>();
        const real coefficient = math::all(coefficients[k]);
#pragma GCC unroll 16
        for (std::size_t v = 0; v < block_vectors; ++v) sums[v] += coefficient * math::load(column + v * Lanes);
      }
#pragma GCC unroll 16
      for (std::size_t v = 0; v < block_vectors; ++v) math::store(out + i + v * Lanes, sums[v]);
    }
    ahead_ = ahead;
  }

  /// Adds `Columns` totals, from column `k` on. A matrix in blocks is finite and padded with zeros; any other may hold
  /// NaN in a masked row, so there a zero weight selects, and does not multiply.
  template <int Columns, bool Blocked>
  void weigh_columns(const tile_step& step, const auto* tile, const double* weights, std::size_t k) const {
    const std::size_t apart = block_step(step);
    const std::size_t column_step = Blocked ? block_rows : step.step;
    const auto* block = tile + k * column_step;
    real sums[Columns][2] = {};
    lookahead ahead = ahead_;
    for (std::size_t i = 0; i < count_; i += block_rows, block += apart) {
      ahead.template fetch<Columns * sizeof(*tile) * block_rows / 2>();
#pragma GCC unroll 16
      for (std::size_t v = 0; v < block_vectors; ++v) {
        const real weight = math::load(weights + i + v * Lanes);
#pragma GCC unroll 4
        for (int c = 0; c < Columns; ++c) {
          const auto* const elements = block + c * column_step + v * Lanes;
          const real x = math::load(elements);
          sums[c][v % 2] += weight * (Blocked ? x : weight != 0 ? x : real{});
        }
      }
    }
    ahead_ = ahead;
#pragma GCC unroll 4
    for (int c = 0; c < Columns; ++c) job_.totals[step.result + k + c] += math::total(sums[c][0] + sums[c][1]);
  }

  template <bool Blocked>
  void dot_transposed(const tile_step& step, const auto* matrix) const {
    // The planner gives this step a slot even for a uniform weight. Its lanes past the last row are no one's.
    double* const weights = job_.scratch + step.operands[0];
    for (std::size_t i = count_; i % block_rows != 0; ++i) weights[i] = 0;
    const auto* const tile = matrix + first_ / block_rows * block_step(step);
    std::int32_t k = 0;
    for (; k + 4 <= step.width; k += 4) weigh_columns<4, Blocked>(step, tile, weights, k);
    for (; k < step.width; ++k) weigh_columns<1, Blocked>(step, tile, weights, k);
  }

  /// Two vectors at a time, for which a tile of whole blocks has room.
  [[gnu::flatten, gnu::noinline]] void random(const tile_step& step) const {
    const source seed = operand(step, 0), stream = operand(step, 1), counter = operand(step, 2);
    double* const out = job_.scratch + step.result;
    const auto start = [&](std::size_t i) {
      return typename math::philox(seed.at(i, 0), stream.at(i, 0), counter.at(i, 0));
    };
    for (std::size_t i = 0, end = (count_ + group_rows - 1) / group_rows * group_rows; i < end; i += 2 * Lanes) {
      auto first = start(i), second = start(i + Lanes);
#pragma GCC unroll 1
      for (int round = 0; round < 10; ++round) first.round(), second.round();
      math::store(out + i, first.uniform());
      math::store(out + i + Lanes, second.uniform());
    }
  }

  void library(const tile_step& step) const {
    const source a = operand(step, 0);
    const source b = operand(step, 1);
    const library_function& function = *step.function;
    each_row(step, [&](std::size_t i) {
      return function.unary != nullptr ? function.unary(a[i]) : function.binary(a[i], b[i]);
    });
  }

  /// A call for each step would cost more than most steps do on a short tile.
  [[gnu::always_inline]] void run(const tile_step& step) const {
    switch (step.code) {
      case op::add: return each(step, [](real a, real b, real) { return a + b; });
      case op::subtract: return each(step, [](real a, real b, real) { return a - b; });
      case op::multiply: return each(step, [](real a, real b, real) { return a * b; });
      case op::divide: return each(step, [](real a, real b, real) { return a / b; });
      case op::negate: return each(step, [](real a, real, real) { return -a; });
      case op::multiply_add: return each(step, [](real a, real b, real c) { return a * b + c; });
      case op::fabs: return each(step, [](real a, real, real) { return math::fabs(a); });
      case op::floor: return each(step, [](real a, real, real) { return math::floor(a); });
      case op::sqrt: return each(step, [](real a, real, real) { return math::sqrt(a); });
      case op::exp: return each(step, [](real a, real, real) { return math::exp(a); });
      case op::log: return each(step, [](real a, real, real) { return math::log(a); });
      case op::log1p: return each(step, [](real a, real, real) { return math::log1p(a); });
      case op::minimum: return each(step, [](real a, real b, real) { return a < b ? a : b; });
      case op::maximum: return each(step, [](real a, real b, real) { return a > b ? a : b; });
      case op::less: return each(step, [](real a, real b, real) { return truth(a < b); });
      case op::less_equal: return each(step, [](real a, real b, real) { return truth(a <= b); });
      case op::equal: return each(step, [](real a, real b, real) { return truth(a == b); });
      case op::not_equal: return each(step, [](real a, real b, real) { return truth(a != b); });
      case op::both: return each(step, [](real a, real b, real) { return a != 0 ? truth(b != 0) : real{}; });
      case op::either: return each(step, [](real a, real b, real) { return a != 0 ? math::all(1) : truth(b != 0); });
      case op::select: return each(step, [](real a, real b, real c) { return a != 0 ? b : c; });
      case op::copy: return each(step, [](real a, real, real) { return a; });
      case op::random: return random(step);
      case op::library: return library(step);
      case op::iota:
        return each_row(step, [first = first_](std::size_t i) { return static_cast<std::ptrdiff_t>(first + i); });
      case op::load: return with_array(step, [&](const auto* array) { load(step, array); });
      case op::gather:
        return each_row(step, [array = doubles_of(step.array), position = operand(step, 0)](std::size_t i) {
          return array[whole(position[i])];
        });
      case op::dot: return with_array(step, [&](const auto* matrix) { dot(step, matrix); });
      case op::sum: return sum(step);
      case op::largest:
        return fold(step, [](double total, double x) { return x > total || __builtin_isnan(x) ? x : total; });
      case op::product: return fold(step, [](double total, double x) { return total * x; });
      case op::store: return store(step);
      case op::scatter: return scatter(step);
      case op::dot_transposed:
        if (!step.blocked) return dot_transposed<false>(step, doubles_of(step.array));
        return with_array(step, [&](const auto* matrix) { dot_transposed<true>(step, matrix); });
      default: return;
    }
  }

  const tile_job& job_;
  std::size_t first_;
  std::size_t count_;
  mutable lookahead ahead_;
};

template <int Lanes>
void run_tiles(const tile_job& job) {
  for (std::size_t first = job.first_row; first < job.end_row; first += job.tile_rows) {
    const std::size_t left = job.end_row - first;
    tile_loops<Lanes>(job, first, left < job.tile_rows ? left : job.tile_rows).run();
  }
}

}  // namespace stan_math_like::detail
