// Writes random Stan loops: some independent, some not, some that fail.
#pragma once

#include <string>
#include <vector>

#include "stan_math_like/support/rng.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {

/// Expands templates. In one, `$R` is a real, `$C` a condition, `$S` a statement, and `$#` a number that is new for
/// each statement, to make its names unique.
class loop_generator {
 public:
  explicit loop_generator(std::uint64_t seed) : random_(seed) {}

  std::string loop() {
    const std::string range = one_of({"1:N", "1:N", "1:N", "1:N", "2:N", "2:N", "3:(N - 2)", "N:none"});
    return expand(concat("for (n in ", range, ") { $S $S }"), 0);
  }

 private:
  using choices = std::initializer_list<const char*>;

  std::string one_of(choices list) { return list.begin()[random_() % list.size()]; }
  bool one_in(unsigned n) { return random_() % n == 0; }

  std::string real(int depth) {
    if (one_in(40))
      return one_of({"c[h[n]]", "x[n - 1]", "log1p(x[n] * a * 3)", "(k[n] %/% h[n])", "checked(x[n] * b)"});
    if (depth > 2 || one_in(2)) {
      return one_of({"a",
                     "b",
                     "0.5",
                     "x[n]",
                     "z[n]",
                     "z[g[n]]",
                     "c[k[n] + 1]",
                     "k[n]",
                     "n * 0.1",
                     "atan2(-k[n], -1)",
                     "X[n, 2]",
                     "v[n]",
                     "z[N + 1 - n]",
                     "(X[n] * c[1:3])",
                     "dot_self(X[g[n]] - a)",
                     "sum(c[1:k[n]])",
                     "(k[n] % 3)",
                     "sum(segment(z, k[n] + 1, h[n]))",
                     "log_sum_exp(X[n] * b)",
                     "M[n, 1]",
                     "A[n][k[n] % 3 + 1]"});
    }
    return one_of({"($R + $R)", "($R * $R)", "($R - $R)", "($R / (1 + square($R)))", "inv_logit($R)", "($C ? $R : $R)",
                   "(h[n] > 0 ? c[h[n]] : $R)", "(x[n] > 0 ? sqrt(x[n] * exp(a)) : $R)", "early($R, k[n], c)",
                   "softmax([$R, $R, a]')[k[n] % 3 + 1]"});
  }

  std::string condition() {
    return one_of({"(k[n] > 1)", "(x[n] < a)", "(n == 7)", "(h[n] > 0 && c[h[n]] > 0)", "(h[n] == 0 || n %/% h[n] > 4)",
                   "(none == 0)", "!k[n]", "(k[n] > 9)"});
  }

  std::string statement(int depth) {
    if (one_in(9)) {
      return one_of({"if (n > 1) v[n] = v[n - 1] * 0.5 + $R;", "v[g[n]] = $R;", "if ($C) break;", "s = s * 0.5 + $R;",
                     "if (x[n] > 0.95) reject(\"row \", n);", "count += 1; target += count * a;"});
    }
    if (depth > 1 || !one_in(3)) {
      return one_of({"target += $R;", "x[n] ~ normal($R, exp(b));", "target += poisson_log_lpmf(k[n] | sin($R));",
                     "v[n] = $R;", "v[n] += $R;", "s += $R;", "totals[k[n] + 1] -= $R;", "count += k[n];",
                     "M[n] = [$R, a, $R];", "A[n, 2] *= $R;", "(k[n] + 1) ~ categorical_logit(c * $R);",
                     "add_lp($R, h[n]);", "A[n] = c[2:4] * $R;",
                     "(k[n] + 1) ~ ordered_logistic($R, [-1, 0, 1, 2 + a]');"});
    }
    return one_of({"if ($C) { $S }", "if ($C) { $S } else { $S }", "if ($C) continue;",
                   "real t$# = $R; if ($C) t$# = $R; target += sin(t$#);",
                   "if ($C) temporary = $R; else temporary = a; target += temporary * b;",
                   "for (j$# in 1:3) { M[n, j$#] = $R * j$#; $S }", "for (j$# in 1:k[n]) target += c[j$#] * $R;",
                   "int j$# = k[n] + 1; while (j$# <= h[n]) { target += c[j$#] * $R; j$# += 1; }",
                   "for (j$# in 1:3) row[j$#] = $R + j$#; target += log_sum_exp(row);",
                   "vector[5] u$# = c; u$#[k[n] + 1] = $R; target += cumulative_sum(u$#);"});
  }

  std::string expand(const std::string& text, int depth) {
    const int number = ++names_;
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] != '$') {
        result += text[i];
        continue;
      }
      const char kind = text[++i];
      if (kind == '#') result += std::to_string(number);
      if (kind == 'C') result += condition();
      if (kind == 'R') result += expand(real(depth), depth + 1);
      if (kind == 'S') result += expand(statement(depth), depth + 1);
    }
    return result;
  }

  rng random_;
  int names_ = 0;
};

inline constexpr int written_loops = 18, all_loops = written_loops + 30;

/// loops.stan, with generated loops for the values of `which` that it leaves.
inline std::string loops_program() {
  loop_generator generator(0);
  std::string text = read_source("test/library/loops.stan");
  for (int which = written_loops + 1; which <= all_loops; ++which) {
    text.insert(text.find("// GENERATED"), concat("if (which == ", which, ") ", generator.loop(), "\n  "));
  }
  return text;
}

}  // namespace stan_math_like::detail::compiler
