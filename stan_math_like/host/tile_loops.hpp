// The loops that run one step over one tile. Include it only in a file that is built for one vector width.
//
// Such a file may use instructions that this machine lacks, so the loops call no inline function that other files also
// have: the linker could pick this file's copy. Steps run on whole groups, so lanes past the last row hold anything;
// only the steps that read by position, and the sinks, heed the exact count.
//
// `Real` is the type in the slots. Totals, stores, coefficients and gathered arrays are doubles in either case.
#pragma once

#include "stan_math_like/expr/gamma_formulas.hpp"
#include "stan_math_like/expr/scalar_ops.hpp"
#include "stan_math_like/host/simd_singles.hpp"
#include "stan_math_like/host/tile_code.hpp"
#include "stan_math_like/plan/single_rules.hpp"

namespace stan_math_like::detail {

template <int Lanes, typename Real = double>
class tile_loops {
  static constexpr bool in_floats = std::is_same_v<Real, float>;
  static constexpr std::size_t group_rows = detail::group_rows * (in_floats ? 2 : 1);
  using math = std::conditional_t<in_floats, simd_singles<Lanes>, simd<Lanes>>;
  using real = typename math::real;
  static constexpr std::size_t group_vectors = group_rows / Lanes;
  static constexpr std::size_t block_vectors = block_rows / Lanes;

 public:
  tile_loops(const tile_job& job, std::size_t first, std::size_t count) : job_(job), first_(first), count_(count) {}

  static void run_all(const tile_job& job) {
    for (std::size_t first = job.first_row; first < job.end_row; first += job.tile_rows) {
      const std::size_t left = job.end_row - first;
      tile_loops(job, first, left < job.tile_rows ? left : job.tile_rows).run();
    }
  }

  void run() const {
    const tile_step* const end = job_.steps + job_.step_count;
    lookahead stream;
    const std::uint32_t* next_stream = first_ + 2 * count_ <= job_.end_row ? job_.streams : job_.streams_end;
    for (const tile_step* next = job_.steps; next != end;) {
      const tile_step& step = *next;
      next += step.run;
      ahead_.template fetch<768>();
      if (stream.next >= stream.end && next_stream != job_.streams_end)
        stream = next_tile_of(job_.steps[*next_stream++]);
      stream.template fetch<256>();
      if (step.code == op::jump || (step.code == op::leave_unless && !any(operand(step, 0)))) {
        next = job_.steps + step.offset;
      } else {
        run(step);
      }
    }
  }

 private:
  struct source {
    const Real* values;
    std::size_t varies;

    void next() { values += group_rows & varies; }
    double operator[](std::size_t i) const { return values[i & varies]; }
    real at(std::size_t group, std::size_t v) const { return math::load(values + (group & varies) + v * Lanes); }
  };

  Real* slot(std::uint32_t place) const { return reinterpret_cast<Real*>(job_.scratch + place); }

  source operand(const tile_step& step, int k) const {
    return {slot(step.operands[k]), static_cast<std::size_t>(step.varies[k])};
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
    Real* out = slot(step.result);
    const auto run_group = [&] {
#pragma GCC unroll 4
      for (std::size_t v = 0; v < group_vectors; ++v)
        math::store(out + v * Lanes, apply(a.at(0, v), b.at(0, v), c.at(0, v)));
      out += group_rows, a.next(), b.next(), c.next();
    };
    const Real* const end = out + count_;
    // With few branches in each step, the processor's history of them still tells which step comes next.
    for (std::size_t blocks = count_ / block_rows; blocks > 0; --blocks) {
#pragma GCC unroll 4
      for (std::size_t g = 0; g < block_rows / group_rows; ++g) run_group();
    }
    while (out < end) run_group();
  }

  void each_row(const tile_step& step, auto value_of_row) const {
    Real* const out = slot(step.result);
    const std::size_t count = count_;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<Real>(value_of_row(i));
    // What is left in the rest of the group might be slow to compute with.
    for (std::size_t i = count; i % group_rows != 0; ++i) out[i] = 0;
  }

  static real truth(auto mask) { return mask ? math::all(1) : real{}; }
  static real decided([[maybe_unused]] real a, [[maybe_unused]] real b, real result) {
    if constexpr (in_floats) result = math::unless_lost(a, b, result);
    return result;
  }
  /// In floats, an operand that settles the result by itself hides a NaN in the other.
  static real both(real a, real b) {
    if constexpr (in_floats) return (a != 0) & (b != 0) ? decided(a, b, math::all(1)) : real{};
    return a != 0 ? truth(b != 0) : real{};
  }
  static real either(real a, real b) {
    if constexpr (in_floats) return (math::fabs(a) > 0) | (math::fabs(b) > 0) ? math::all(1) : a + b;
    return a != 0 ? math::all(1) : truth(b != 0);
  }
  static std::ptrdiff_t whole(auto position) { return static_cast<std::ptrdiff_t>(position); }

  void with_array(const tile_step& step, auto visit) const {
    with_elements(job_.arrays[step.array]->type, job_.arrays[step.array]->memory, visit);
  }
  double* doubles_of(int array) const { return static_cast<double*>(job_.arrays[array]->memory); }
  std::ptrdiff_t start_of(const tile_step& step) const {
    const std::ptrdiff_t shift = step.shift < 0 ? 0 : whole(*slot(step.shift));
    return shift + step.offset + step.step * static_cast<std::ptrdiff_t>(first_);
  }

  void load(const tile_step& step, const auto* array) const {
    const auto* const from = array + start_of(step);
    const std::ptrdiff_t stride = step.step;
    if (stride != 1) return each_row(step, [=](std::ptrdiff_t i) { return from[i * stride]; });
    Real* const out = slot(step.result);
    const std::size_t count = count_;
#pragma GCC unroll 2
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

  /// Calls `visit` with a function from a row to the operand's vector there.
  void with_operand(const tile_step& step, int k, auto visit) const {
    const Real* const values = slot(step.operands[k]);
    if (step.varies[k] != 0) return visit([values](std::size_t i) { return math::load(values + i); });
    visit([x = math::load(values)](std::size_t /*i*/) { return x; });
  }

  /// Adds up `term` of the step's operands.
  [[gnu::flatten, gnu::noinline]] void sum(const tile_step& step, std::uint32_t total, auto term) const {
    const std::size_t count = count_;
    typename math::wide sums[4] = {};
    with_operand(step, 0, [&](auto a) {
      with_operand(step, 1, [&](auto b) {
        std::size_t i = 0;
        for (; i + 4 * Lanes <= count; i += 4 * Lanes) {
#pragma GCC unroll 4
          for (std::size_t v = 0; v < 4; ++v) sums[v] += term(a(i + v * Lanes), b(i + v * Lanes));
        }
        for (; i + Lanes <= count; i += Lanes) sums[0] += term(a(i), b(i));
        if (i < count) sums[1] += math::first(count - i, term(a(i), b(i)));
      });
    });
    job_.totals[total] += math::total((sums[0] + sums[1]) + (sums[2] + sums[3]));
  }

  void test(const tile_step& step, auto holds) const {
    if (step.run > 1) return sum(step, (&step)[1].result, holds);
    each(step, [&](real a, real b, real) { return holds(a, b); });
  }

  /// The rows from `i` on, for as long as there are so many vectors of them. Returns the first that is left.
  template <std::size_t Vectors>
  std::size_t polynomial(const tile_step* steps, std::size_t i) const {
    double* const scratch = job_.scratch;
    const auto slot = [scratch](std::uint32_t place) { return reinterpret_cast<Real*>(scratch + place); };
    const tile_step* const end = steps + steps->run;
    const source top = operand(*steps, 0);
    for (const std::size_t count = count_; i + Vectors * Lanes < count + group_rows; i += Vectors * Lanes) {
      const Real* const x = slot(steps->operands[1]) + i;
      real sums[Vectors];
#pragma GCC unroll 8
      for (std::size_t v = 0; v < Vectors; ++v) sums[v] = top.at(i + v * Lanes, 0);
      for (const tile_step* term = steps; term != end; ++term) {
        const real coefficient = math::load(slot(term->operands[2]));
#pragma GCC unroll 8
        for (std::size_t v = 0; v < Vectors; ++v) sums[v] = sums[v] * math::load(x + v * Lanes) + coefficient;
      }
      Real* const out = slot(end[-1].result) + i;
#pragma GCC unroll 8
      for (std::size_t v = 0; v < Vectors; ++v) math::store(out + v * Lanes, sums[v]);
    }
    return i;
  }

  [[gnu::flatten, gnu::noinline]] void polynomial(const tile_step& step) const {
    constexpr std::size_t vectors = block_vectors < 8 ? block_vectors : 8;
    polynomial<group_vectors>(&step, polynomial<vectors>(&step, 0));
  }

  bool all_between(const double* x, double above, double below) const {
    std::size_t i = 0;
    for (; i + 8 * Lanes <= count_; i += 8 * Lanes) {
      auto inside = real{} == 0;
#pragma GCC unroll 8
      for (std::size_t v = 0; v < 8; ++v) {
        const real next = math::load(x + i + v * Lanes);
        inside &= (next > above) & (next < below);
      }
      if (!math::every(inside)) return false;
    }
    return true;
  }

  /// exp, log or log1p. A tile with no special argument takes the `Ordinary` route.
  template <typename Ordinary>
  [[gnu::flatten, gnu::noinline]] void elementary(source from, double* out) const {
    const double* const x = from.values;
    const bool is_ordinary = from.varies != 0 && all_between(x, Ordinary::above, Ordinary::below);
    const std::size_t vectors = is_ordinary ? count_ / (8 * Lanes) * 8 : 0;
    decltype(Ordinary::split(real{})) parts[most_tile_rows / Lanes];
    for (std::size_t v = 0; v < vectors; ++v) parts[v] = Ordinary::split(math::load(x + v * Lanes));
    for (std::size_t v = 0; v < vectors; ++v) math::store(out + v * Lanes, Ordinary::finish(parts[v]));
    for (std::size_t i = vectors * Lanes, count = count_; i < count || i % group_rows != 0; i += Lanes)
      math::store(out + i, Ordinary::anywhere(from.at(i, 0)));
  }
  template <typename Ordinary>
  void elementary(const tile_step& step) const {
    elementary<Ordinary>(operand(step, 0), slot(step.result));
  }

  [[gnu::flatten, gnu::noinline]] void formula(const tile_step& step) const {
    const double* const argument = slot(step.operands[0]);
    const std::size_t rows = (count_ + group_rows - 1) / group_rows * group_rows;
    const auto each_vector = [&](double* first, double* second, auto two_results) {
      for (std::size_t i = 0; i < rows; i += Lanes) {
        const auto [a, b] = two_results(math::load(argument + i), i);
        math::store(first + i, a);
        math::store(second + i, b);
      }
    };
    struct two {
      real a, b;
    };
    double* const value = slot(step.result);
    double* const slope = slot((&step)[1].result);
    const auto both_of = [](const auto& parts) { return two{parts.value(), parts.slope()}; };
    if (step.formula == tile_formula::remainders)
      return each_vector(value, slope,
                         [&](real x, std::size_t) { return both_of(gamma_formulas::remainders<real>(x)); });
    if (step.formula == tile_formula::recurrence)
      return each_vector(value, slope,
                         [&](real x, std::size_t) { return both_of(gamma_formulas::recurrence<real>(x)); });

    alignas(64) double logs[2][most_tile_rows];
    each_vector(logs[0], logs[1], [](real x, std::size_t) {
      const gamma_formulas::shifted_gamma<real> gamma(x);
      return two{gamma.shifted, gamma.moves.product()};
    });
    for (double* const part : logs) elementary<typename math::ordinary_log>({part, ~std::size_t{0}}, part);
    each_vector(value, slope, [&](real x, std::size_t i) {
      const gamma_formulas::shifted_gamma<real> gamma(x);
      const real log_shifted = math::load(logs[0] + i);
      return two{gamma.value(log_shifted, math::load(logs[1] + i)), gamma.slope(log_shifted)};
    });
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

  using pair = typename vector_of<2, double>::type;
  static pair pair_at(const double* from) {
    pair x;
    __builtin_memcpy(&x, from, sizeof x);
    return x;
  }
  static void put_pair(double* to, pair x) { __builtin_memcpy(to, &x, sizeof x); }
  static void put_pair(float* to, pair x) {
    const auto narrow = __builtin_convertvector(x, typename vector_of<2, float>::type);
    __builtin_memcpy(to, &narrow, sizeof narrow);
  }

  /// Two rows at a time, whose pairs of neighbouring elements are transposed.
  template <int Width>
  void gather_rows(const tile_step* steps, const auto* position) const {
    const double* const array = doubles_of(steps->array) + steps->offset;
    Real* out[Width];
#pragma GCC unroll 8
    for (int k = 0; k < Width; ++k) out[k] = slot(steps[k].result);
    const std::size_t count = count_;
    std::size_t i = 0;
#pragma GCC unroll 2
    for (; i + 2 <= count; i += 2) {
      const double* const a = array + whole(position[i]);
      const double* const b = array + whole(position[i + 1]);
      if (Width % 2 != 0) put_pair(out[Width - 1] + i, pair{a[Width - 1], b[Width - 1]});
#pragma GCC unroll 2
      for (int k = 0; k + 1 < Width; k += 2) {
        const pair upper = pair_at(a + k), lower = pair_at(b + k);
        put_pair(out[k] + i, pair{upper[0], lower[0]});
        put_pair(out[k + 1] + i, pair{upper[1], lower[1]});
      }
    }
    for (; i < count || i % group_rows != 0; ++i) {
#pragma GCC unroll 8
      for (int k = 0; k < Width; ++k) out[k][i] = i < count ? static_cast<Real>(array[whole(position[i]) + k]) : 0;
    }
  }

  template <int Width>
  void scatter_rows(const tile_step* steps, const auto* position) const {
    double* const bins = job_.totals + steps->result + steps->offset;
    source x[Width];
    double factors[Width];
#pragma GCC unroll 8
    for (int k = 0; k < Width; ++k) {
      x[k] = operand(steps[k], 0);
      factors[k] = *slot(steps[k].operands[1]);
    }
    const auto add_row = [&](std::ptrdiff_t at, auto value) {
      if (Width % 2 != 0) bins[at + Width - 1] += factors[Width - 1] * value(Width - 1);
#pragma GCC unroll 2
      for (int k = 0; k + 1 < Width; k += 2)
        put_pair(bins + at + k,
                 pair_at(bins + at + k) + pair{factors[k], factors[k + 1]} * pair{value(k), value(k + 1)});
    };
    std::size_t left = count_;
    for (; left >= group_rows; left -= group_rows, position += group_rows) {
      // In sorted data, each addition to a bin would wait for the one before.
      if (position[0] == position[group_rows - 1] && is_one_bin(position)) {
        add_row(whole(position[0]), [&](int k) {
          real total = x[k].at(0, 0);
#pragma GCC unroll 4
          for (std::size_t v = 1; v < group_vectors; ++v) total += x[k].at(0, v);
          return math::total(total);
        });
      } else {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < group_rows; ++i) add_row(whole(position[i]), [&](int k) { return x[k].values[i]; });
      }
#pragma GCC unroll 8
      for (int k = 0; k < Width; ++k) x[k].next();
    }
    for (std::size_t i = 0; i < left; ++i) add_row(whole(position[i]), [&](int k) { return x[k].values[i]; });
  }

  static bool is_one_bin(const auto* position) {
    bool same = true;
#pragma GCC unroll 8
    for (std::size_t i = 1; i + 1 < group_rows; ++i) same &= position[i] == position[0];
    return same;
  }

  template <int Width>
  [[gnu::flatten, gnu::noinline]] void indexed(const tile_step& step) const {
    if constexpr (Width > 1) {
      if (step.run < Width) return indexed<Width - 1>(step);
    }
    with_elements(job_.arrays[step.positions]->type, job_.arrays[step.positions]->memory, [&](const auto* positions) {
      step.code == op::gather ? gather_rows<Width>(&step, positions + first_)
                              : scatter_rows<Width>(&step, positions + first_);
    });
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

  /// The processor's own prefetcher loses a stream that pauses for all the other steps.
  lookahead next_tile_of(const tile_step& load) const {
    lookahead tile;
    with_array(load, [&](const auto* array) {
      const auto* const next = array + start_of(load) + count_;
      tile = {reinterpret_cast<const char*>(next), reinterpret_cast<const char*>(next + count_)};
    });
    return tile;
  }

  lookahead lookahead_for(const tile_step& step, const auto* matrix) const {
    if (!step.blocked || first_ + 2 * job_.tile_rows > job_.end_row) return ahead_;
    const auto* const next = reinterpret_cast<const char*>(matrix + (first_ + job_.tile_rows) * step.width);
    const auto* const end = next + job_.tile_rows * step.width * sizeof(*matrix);
    return ahead_.end == end ? ahead_ : lookahead{next, end};
  }

  /// So many blocks at a time from row `i` on, for as long as the tile has them. Returns the first row that is left.
  template <std::size_t Blocks>
  std::size_t dot_blocks(const tile_step& step, const auto* matrix, const Real* coefficients, std::size_t i) const {
    Real* const out = slot(step.result);
    const std::size_t apart = block_step(step);
    lookahead ahead = lookahead_for(step, matrix);
    for (; i + (Blocks - 1) * block_rows < count_; i += Blocks * block_rows) {
      const auto* column = matrix + (first_ + i) / block_rows * apart;
      real sums[Blocks * block_vectors] = {};
      for (std::int32_t k = 0; k < step.width; ++k, column += step.step) {
        ahead.template fetch<Blocks * sizeof(*matrix) * block_rows / 2>();
        const real coefficient = math::all(coefficients[k]);
#pragma GCC unroll 16
        for (std::size_t v = 0; v < Blocks * block_vectors; ++v)
          sums[v] += coefficient * math::load(column + v / block_vectors * apart + v % block_vectors * Lanes);
      }
#pragma GCC unroll 16
      for (std::size_t v = 0; v < Blocks * block_vectors; ++v) math::store(out + i + v * Lanes, sums[v]);
    }
    ahead_ = ahead;
    return i;
  }

  void dot(const tile_step& step, const auto* matrix) const {
    const double* const coefficients = doubles_of(step.coefficients) + step.offset;
    if constexpr (in_floats) {
      alignas(64) float narrow[widest_single_product + Lanes];
      for (std::int32_t k = 0; k < step.width; k += Lanes) math::store(narrow + k, math::load(coefficients + k));
      // Eight sums keep the multipliers busy.
      dot_blocks<1>(step, matrix, narrow, dot_blocks<8 / block_vectors>(step, matrix, narrow, 0));
    } else {
      dot_blocks<1>(step, matrix, coefficients, 0);
    }
  }

  /// Adds `Columns` totals, from column `k` on. A matrix in blocks is finite and padded with zeros; any other may hold
  /// NaN in a masked row, so there a zero weight selects, and does not multiply.
  template <int Columns, bool Blocked>
  void weigh_columns(const tile_step& step, const auto* tile, const Real* weights, std::size_t k) const {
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
    Real* const weights = slot(step.operands[0]);
    for (std::size_t i = count_; i % block_rows != 0; ++i) weights[i] = 0;
    const auto* const tile = matrix + first_ / block_rows * block_step(step);
    std::int32_t k = 0;
    for (; k + 4 <= step.width; k += 4) weigh_columns<4, Blocked>(step, tile, weights, k);
    for (; k < step.width; ++k) weigh_columns<1, Blocked>(step, tile, weights, k);
  }

  /// Two vectors at a time, for which a tile of whole blocks has room.
  [[gnu::flatten, gnu::noinline]] void random(const tile_step& step) const {
    const source seed = operand(step, 0), stream = operand(step, 1), counter = operand(step, 2);
    Real* const out = slot(step.result);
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

  /// A stage in floats has none but exp, log and log1p (plan/single_rules.hpp).
  [[gnu::always_inline]] void function(const tile_step& step) const {
    if constexpr (in_floats) {
      if (step.code == op::exp) return each_vector<math::exp>(step);
      step.code == op::log ? each_vector<math::log>(step) : each_vector<math::log1p>(step);
    } else {
      switch (step.code) {
        case op::floor: return each(step, [](real a, real, real) { return math::floor(a); });
        case op::exp: return elementary<typename math::ordinary_exp>(step);
        case op::log: return elementary<typename math::ordinary_log>(step);
        case op::log1p: return elementary<typename math::ordinary_log1p>(step);
        case op::random: return random(step);
        default: return formula(step);
      }
    }
  }

  template <auto Function>
  [[gnu::flatten, gnu::noinline]] void each_vector(const tile_step& step) const {
    each(step, [](real a, real, real) { return Function(a); });
  }

  /// A call for each step would cost more than most steps do on a short tile.
  [[gnu::always_inline]] void run(const tile_step& step) const {
    switch (step.code) {
      case op::add: return each(step, [](real a, real b, real) { return a + b; });
      case op::subtract: return each(step, [](real a, real b, real) { return a - b; });
      case op::multiply: return each(step, [](real a, real b, real) { return a * b; });
      case op::divide: return each(step, [](real a, real b, real) { return a / b; });
      case op::negate: return each(step, [](real a, real, real) { return -a; });
      case op::multiply_add:
        if (step.run > 1) return polynomial(step);
        return each(step, [](real a, real b, real c) { return a * b + c; });
      case op::fabs: return each(step, [](real a, real, real) { return math::fabs(a); });
      case op::sqrt: return each(step, [](real a, real, real) { return math::sqrt(a); });
      case op::floor:
      case op::exp:
      case op::log:
      case op::log1p:
      case op::random: return function(step);
      case op::minimum: return each(step, [](real a, real b, real) { return decided(a, b, a < b ? a : b); });
      case op::maximum: return each(step, [](real a, real b, real) { return decided(a, b, a > b ? a : b); });
      case op::less: return each(step, [](real a, real b, real) { return decided(a, b, truth(a < b)); });
      case op::less_equal: return test(step, [](real a, real b) { return decided(a, b, truth(a <= b)); });
      case op::equal: return test(step, [](real a, real b) { return decided(a, b, truth(a == b)); });
      case op::not_equal: return each(step, [](real a, real b, real) { return decided(a, b, truth(a != b)); });
      case op::both: return test(step, [](real a, real b) { return both(a, b); });
      case op::either: return each(step, [](real a, real b, real) { return either(a, b); });
      case op::select: return each(step, [](real a, real b, real c) { return decided(a, a, a != 0 ? b : c); });
      case op::copy:
        if (step.formula != tile_formula::none) return function(step);
        return each(step, [](real a, real, real) { return a; });
      case op::library: return library(step);
      case op::iota:
        return each_row(step, [first = first_](std::size_t i) { return static_cast<std::ptrdiff_t>(first + i); });
      case op::load: return with_array(step, [&](const auto* array) { load(step, array); });
      case op::gather:
        if (step.positions >= 0) return indexed<widest_run>(step);
        return each_row(step, [array = doubles_of(step.array), position = operand(step, 0)](std::size_t i) {
          return array[whole(position[i])];
        });
      case op::dot: return with_array(step, [&](const auto* matrix) { dot(step, matrix); });
      case op::sum: return sum(step, step.result, [](real a, real b) { return a * b; });
      case op::largest:
        return fold(step, [](double total, double x) { return x > total || __builtin_isnan(x) ? x : total; });
      case op::product: return fold(step, [](double total, double x) { return total * x; });
      case op::store: return store(step);
      case op::scatter: return step.positions >= 0 ? indexed<widest_run>(step) : scatter(step);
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
  job.in_singles ? run_single_tiles<2 * Lanes>(job) : tile_loops<Lanes>::run_all(job);
}

}  // namespace stan_math_like::detail
