// Random programs over matrices, run lazily and on plain scalar `var`, must agree in value and gradient.
#include <functional>
#include <thread>

#include "stan_math_like/runtime/plan_cache.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

/// One matrix in both forms.
struct twin {
  matrix_cl<var> lazy;
  std::vector<var> plain;

  int rows() const { return lazy.rows(); }
  int cols() const { return lazy.cols(); }
  var at(int r, int c) const { return plain[r + c * rows()]; }
};

twin twin_of(const matrix_cl<var>& lazy, const std::function<var(int, int)>& element) {
  twin result{lazy, {}};
  for (int c = 0; c < lazy.cols(); ++c) {
    for (int r = 0; r < lazy.rows(); ++r) result.plain.push_back(element(r, c));
  }
  return result;
}

var fold(int count, const std::function<var(int)>& element,
         const std::function<var(var, var)>& combine = std::plus<>()) {
  var total = element(0);
  for (int i = 1; i < count; ++i) total = combine(total, element(i));
  return total;
}

class random_program {
 public:
  /// With `more_rows` it is much the same program, on other sizes and with no data.
  explicit random_program(int seed, int more_rows = 0) : source_(seed), elements_(~seed), has_data_(more_rows == 0) {
    const int rows = std::array{1, 2, 7, 33, 70, 300}[below(6)];
    const int cols = rows > 100 ? 1 + below(3) : std::array{1, 3, 7, 40}[below(4)];
    for (int k = 0; k < 2; ++k) pool_.push_back(leaf(rows + more_rows, cols));
  }

  void check(int steps) {
    for (int step = 0; step < steps; ++step) {
      const twin next = operation(pool_[below(static_cast<int>(pool_.size()))]);
      // Overwriting an entry is a write after the lazy reads of it.
      (below(4) == 0 ? pool_[below(static_cast<int>(pool_.size()))] : pool_.emplace_back()) = next;
      if (below(6) == 0) pool_[below(static_cast<int>(pool_.size()))].lazy.eval();
    }
    var lazy_total = 0.0;
    var plain_total = 0.0;
    for (const twin& x : {pool_.back(), pool_[pool_.size() / 2]}) {
      const doubles weights = uniforms(elements_, x.plain.size());
      lazy_total += dot_product(x.lazy, weights);
      plain_total += fold(x.lazy.size(), [&](int i) { return x.plain[i] * weights[i]; });
    }
    (lazy_total + plain_total).grad();
    doubles actual{lazy_total.val()};
    doubles expected{plain_total.val()};
    for (const twin& x : leaves_) {
      for (const double g : values_of(x.lazy.adj())) actual.push_back(g);
      for (const var v : x.plain) expected.push_back(v.adj());
    }
    expect_close(actual, expected, 1e-9);
  }

 private:
  int below(int bound) { return static_cast<int>(source_() % bound); }

  template <typename T>
  matrix_cl<T> frozen(const matrix_cl<T>& x) const {
    return has_data_ ? as_data(x) : x;
  }

  twin leaf(int rows, int cols) {
    const doubles values = uniforms(elements_, rows * cols);
    return leaves_.emplace_back(twin{matrix_of(values, rows, cols), {values.begin(), values.end()}});
  }

  twin partner_of(const twin& x) {
    for (int tries = 0; tries < 4; ++tries) {
      const twin& other = pool_[below(static_cast<int>(pool_.size()))];
      if (other.rows() == x.rows() && other.cols() == x.cols()) return other;
    }
    return leaf(x.rows(), x.cols());
  }

  twin operation(const twin& x) {
    const int choice = below(17);
    return choice < 5 ? arithmetic(x, choice) : choice < 11 ? rearranged(x, choice - 5) : reduced(x, choice - 11);
  }

  twin arithmetic(const twin& x, int choice) {
    const twin y = partner_of(x);
    switch (choice) {
      case 0: return twin_of(x.lazy - 0.5 * y.lazy, [&](int r, int c) { return x.at(r, c) - 0.5 * y.at(r, c); });
      case 1:
        return twin_of(elt_divide(x.lazy, 1 + square(y.lazy)),
                       [&](int r, int c) { return x.at(r, c) / (1 + square(y.at(r, c))); });
      case 2:
        return twin_of(exp(-elt_multiply(x.lazy, x.lazy)), [&](int r, int c) { return exp(-x.at(r, c) * x.at(r, c)); });
      case 3:
        return twin_of(select(x.lazy > 0.137, sqrt(x.lazy), y.lazy),
                       [&](int r, int c) { return x.at(r, c) > 0.137 ? sqrt(x.at(r, c)) : y.at(r, c); });
      default: {
        const int height = 1 + below(x.rows());
        const int width = 1 + below(x.cols());
        const int down = x.rows() - height;
        const int across = x.cols() - width;
        matrix_cl<var> written = x.lazy;
        block_zero_based(written, down, across, height, width) += block_zero_based(written, 0, 0, height, width);
        return twin_of(written, [&](int r, int c) {
          return r >= down && c >= across ? x.at(r, c) + x.at(r - down, c - across) : x.at(r, c);
        });
      }
    }
  }

  twin rearranged(const twin& x, int choice) {
    const int top = below(x.rows());
    const int left = below(x.cols());
    const std::vector<int> index = indices_up_to(elements_, 1 + below(90), x.lazy.size());
    const matrix_cl<int> maybe_data = below(2) == 0 ? frozen(to_matrix_cl(index)) : to_matrix_cl(index);
    switch (choice) {
      case 0: return twin_of(transpose(x.lazy), [&](int r, int c) { return x.at(c, r); });
      case 1:
        return twin_of(block_zero_based(x.lazy, top, left, x.rows() - top, x.cols() - left),
                       [&](int r, int c) { return x.at(top + r, left + c); });
      case 2: return twin_of(gather(x.lazy, maybe_data), [&](int r, int) { return x.plain[index[r] - 1]; });
      case 3:
        return twin_of(append_row(x.lazy, row(x.lazy, top + 1)),
                       [&](int r, int c) { return x.at(r < x.rows() ? r : top, c); });
      case 4:
        return twin_of(reverse(lower_triangle(x.lazy)), [&](int r, int c) {
          return x.rows() - r >= x.cols() - c ? x.at(x.rows() - 1 - r, x.cols() - 1 - c) : var(0.0);
        });
      default: {
        const std::vector<int> bins = indices_up_to(elements_, x.plain.size(), 5);
        return twin_of(scatter_add(x.lazy, frozen(to_matrix_cl(bins)), 5) / x.lazy.size(), [&](int r, int) {
          return fold(x.lazy.size(), [&](int i) { return bins[i] == r + 1 ? x.plain[i] : var(0.0); }) / x.lazy.size();
        });
      }
    }
  }

  twin reduced(const twin& x, int choice) {
    const int size = x.lazy.size();
    switch (choice) {
      case 0: {
        const var average = fold(size, [&](int i) { return x.plain[i]; }) / size;
        return twin_of(x.lazy - 0.5 * mean(x.lazy), [&](int r, int c) { return x.at(r, c) - 0.5 * average; });
      }
      case 1:
        return twin_of(rowwise_log_sum_exp(x.lazy),
                       [&](int r, int) { return log(fold(x.cols(), [&](int c) { return exp(x.at(r, c)); })); });
      case 2:
        return twin_of(colwise_prod(1 + x.lazy / x.rows()), [&](int, int c) {
          return fold(
              x.rows(), [&](int r) { return 1 + x.at(r, c) / x.rows(); }, std::multiplies<>());
        });
      case 3: {
        const twin y = leaf(x.cols(), 1 + below(3));
        return twin_of(x.lazy * y.lazy / x.cols(), [&](int r, int c) {
          return fold(x.cols(), [&](int k) { return x.at(r, k) * y.at(k, c); }) / x.cols();
        });
      }
      case 4: {
        const int rows = 1 + below(80);
        const doubles design = uniforms(elements_, rows * x.rows());
        const matrix_cl<double> plain = matrix_of(design, rows, x.rows());
        return twin_of((below(2) == 0 ? frozen(plain) : plain) * x.lazy / x.rows(), [&](int r, int c) {
          return fold(x.rows(), [&](int k) { return design[r + k * rows] * x.at(k, c); }) / x.rows();
        });
      }
      default: {
        var running = 0.0;
        return twin_of(cumulative_sum(x.lazy) / size, [&](int r, int c) { return (running += x.at(r, c)) / size; });
      }
    }
  }

  rng source_;
  rng elements_;
  bool has_data_;
  std::vector<twin> leaves_;
  std::vector<twin> pool_;
};

void check_random_programs(int first_seed, int count, int steps) {
  for (int seed = first_seed; seed < first_seed + count; ++seed) {
    SCOPED_TRACE(seed);
    const tape_scope tape;
    random_program(seed).check(steps);
  }
}

/// Runs each program on so many sizes that its plans become general, and returns how many of the programs then met
/// two more sizes, in `last`, with no new plan.
int check_growing_programs(int first_seed, int count, int steps,
                           const std::function<void(std::function<void()>)>& last) {
  int general = 0;
  for (int seed = first_seed; seed < first_seed + count; ++seed) {
    SCOPED_TRACE(seed);
    const auto run = [&](int more_rows) {
      const tape_scope tape;
      random_program(seed, more_rows).check(steps);
    };
    std::jthread([&] {
      for (int more_rows = 11; more_rows < 40; ++more_rows) run(more_rows);
      const std::size_t before = detail::plans_made();
      last([&] { run(9), run(77); });
      general += detail::plans_made() == before ? 1 : 0;
    }).join();
  }
  return general;
}

TEST(RandomTrees, GeneralPlansMatchScalarVar) {
  EXPECT_GE(check_growing_programs(3000, 60, 5, [](auto run) { run(); }), 10);
}

TEST(RandomTrees, GeneralPlansMatchScalarVarOnTheDevice) {
  for (const bool gpu_shape : {false, true}) {
    const auto on_the_device = [&](auto run) {
      const on_device device(gpu_shape);
      run();
    };
    EXPECT_GE(check_growing_programs(4000, 3, 3, on_the_device), 1);
  }
}

TEST(RandomTrees, MatchScalarVarOnTheHost) { check_random_programs(0, 400, 12); }

TEST(RandomTrees, MatchScalarVarOnTheDevice) {
  const on_device device;
  check_random_programs(1000, 4, 6);
}

TEST(RandomTrees, MatchScalarVarInTheGpuShape) {
  const on_device device(true);
  check_random_programs(2000, 3, 6);
}

TEST(RandomTrees, ThreadsDoNotDisturbOneAnother) {
  std::jthread other([] { check_random_programs(3000, 30, 8); });
  check_random_programs(3000, 30, 8);
}

TEST(LongGraphs, EveryWeightOfAnUnrolledCellGetsItsGradient) {
  const tape_scope tape;
  constexpr int width = 5;
  rng source(1);
  const doubles start = uniforms(source, width * width, -0.6, 0.6);
  const twin weights{matrix_of(start, width, width), {start.begin(), start.end()}};
  twin state{matrix_cl<var>(width, 1), std::vector<var>(width)};
  const auto squash = [](const auto& x) { return 1 / sqrt(1 + square(x - 0.3)); };
  for (int step = 0; step < 200; ++step) {
    const doubles input = uniforms(source, width);
    state = twin_of(squash(weights.lazy * state.lazy + input), [&](int r, int) {
      return squash(fold(width, [&](int k) { return weights.at(r, k) * state.plain[k]; }) + input[r]);
    });
  }
  (sum(state.lazy) + fold(width, [&](int r) { return state.plain[r]; })).grad();
  doubles expected;
  for (const var w : weights.plain) expected.push_back(w.adj());
  EXPECT_THAT(expected, testing::Each(testing::Ne(0.0)));
  expect_close(values_of(weights.lazy.adj()), expected);
}

TEST(LongGraphs, TenThousandOperationsNeedOnlyAFewKernels) {
  const tape_scope tape;
  const on_device device;
  const std::size_t builds = detail::device_usage_so_far().builds;
  const matrix_cl<var> x = to_matrix_cl(doubles{1, 2, 3});
  matrix_cl<var> y = x;
  for (int step = 0; step < 5000; ++step) y = y * 1.0001 + 1;
  sum(y).grad();
  expect_close(values_of(x.adj()), doubles(3, std::pow(1.0001, 5000)));
  EXPECT_LE(detail::device_usage_so_far().builds - builds, 4U);
}

}  // namespace
}  // namespace stan_math_like::test
