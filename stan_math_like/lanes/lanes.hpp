// What a lifted loop runs on. Its body runs once, on lanes: values that each hold all iterations.
//
// Nothing that the body writes or adds takes effect until it has ended, so the attempt can be given up at any point, as
// it is when an inner loop proves long; the scalar loop then runs. A failed check or any other error becomes
// `speculation_failed`, since only the scalar loop knows which error comes first.
//
// The compiler has proven the iterations independent, but for what `write_checked` checks. Start at `run`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "stan_math_like/support/function_ref.hpp"
#include "stan_math_like/values/indexing.hpp"

namespace stan_math_like::detail::lang {
namespace lanes {

/// An int, a real or a short one-dimensional container of them, for each iteration.
struct lane {
  enum class form : std::uint8_t { computed, linear, container, unknown };

  /// The same in every iteration.
  lane(double value = unset_real);
  lane(int value);
  lane(var value);
  lane(const tensor& elements);

  explicit lane(array computed);
  explicit lane(std::vector<lane> elements);
  lane(const lane& other);
  lane(lane&& other) noexcept;
  lane& operator=(lane other) noexcept;
  ~lane();

  int size() const { return how == form::container ? static_cast<int>(parts.size()) : 1; }

  form how;
  /// If `linear`, an integer that moves in even steps, so that indexing by it is a view.
  strides steps{};
  /// If `computed`: one element for each iteration, or a scalar for all.
  array values;
  std::vector<lane> parts;
};

struct bounds {
  int first, last;
};

/// One loop in the source, which is known by this object's address.
struct site {
  /// Whether it lies inside a scalar loop.
  bool repeated = false;
  /// Whether it calls an `_rng`.
  bool draws = false;
};

using statements = function_ref<void()>;

/// Returns false, having changed nothing, if the scalar loop must run instead.
bool run(const site& loop, bounds range, statements body);
/// The same for two nested loops.
bool run(const site& loop, bounds outer, function_ref<bounds()> inner, statements body);
/// Runs a loop that was split in two, unless it is short or an error has to be traced.
bool run_split(bounds range, statements halves);

/// How many loops have ever run lifted on this thread.
std::size_t loops_lifted();

/// Only calls `loop`. As a function of its own it builds faster: g++ is slow on one long function.
void run_unlifted(statements loop);

/// The variable of the loop, 0, or of the inner loop of two, 1.
lane counter(int level);

// Control flow. Checks, writes and sums apply only to the iterations that reach them.
void branch(const lane& condition, statements then);
void branch(const lane& condition, statements then, statements otherwise);
lane choose(const lane& condition, function_ref<lane()> then, function_ref<lane()> otherwise);
lane both(const lane& first, function_ref<lane()> second);
lane either(const lane& first, function_ref<lane()> second);
void unroll(const lane& first, const lane& last, function_ref<void(int)> body);
/// Runs an inner loop with a lane for each of its iterations in each running one. False, with nothing done, if it is
/// better unrolled. In `body`, `counter(0)` is its variable, and a lane from outside must go through `widen`.
bool flatten(const lane& first, const lane& last, statements body);
lane widen(const lane& outer);
/// `body` of each value that the integer takes, for the iterations in which it does.
lane for_each_value(const lane& integer, function_ref<lane(int)> body);
/// `continue`.
void leave();
/// False where every iteration has certainly left.
bool any_left();
void reject();

/// One call of an inlined function.
class call_frame {
 public:
  call_frame();
  ~call_frame();
  /// `return value`.
  void give(const lane& value);
  /// Brings back the iterations that have returned.
  lane result();

 private:
  array mask_;
  int exits_;
  bool given_ = false;
  lane result_;
};

void increment(running_sum& target, const lane& term);

// Indexing. At most one dimension of the result remains.
struct choice {
  choice(lane single_or_list) : index(std::move(single_or_list)) {}
  choice(int single) : index(single) {}
  choice(const tensor& list) : index(list) {}
  choice(subscript slice) : index(0), range(slice) {}

  lane index;
  subscript range{0};
};
using choices = std::initializer_list<choice>;

lane at(const tensor& x, choices indices);
lane pick(const lane& container, choices indices);
/// `x[row] * v`.
lane row_times(const tensor& x, const lane& row, const tensor& v);
/// `sum(x[first:last])`.
lane sum_between(const tensor& x, int first, const lane& last);

// Running sums.
/// Whether the ranges `first:last` are long, and overlap so much that they should share their terms.
bool shares_terms(const lane& first, const lane& last);
/// The sum of `term` over each iteration's range. `term` runs once, as a loop whose `counter` takes every position that
/// is in some range. It is an error if `margin` is negative.
lane running_total(const lane& first, const lane& last, const lane& margin, function_ref<lane()> term);
lane running_product(const lane& first, const lane& last, const lane& margin, function_ref<lane()> term);
lane running_log_sum_exp(const lane& first, const lane& last, const lane& margin, function_ref<lane()> term);
/// For slices that have no other form on lanes.
lane give_up();

void assign(lane& variable, const lane& value);
void assign(lane& container, choices indices, const lane& value);

/// A variable from outside the loop, of which each iteration has elements of its own.
class output {
 public:
  virtual ~output() = default;
  virtual lane get(choices indices) = 0;
  virtual void set(choices indices, const lane& value) = 0;
  /// Adds the values that it has been given.
  virtual void list_values(std::vector<array>& all) const = 0;
  virtual void commit() = 0;
};
/// Where the compiler has proven that.
output& write_to(tensor& variable);
/// Where the indices decide. The loop is given up if one iteration writes an element that another reads or writes.
output& write_checked(tensor& variable);

/// Stands for a container from outside the loop that each iteration writes before reading.
lane& scratch(tensor& variable);

// `+=` on a variable from outside the loop that the loop never reads.
void accumulate(real& total, const lane& term);
void accumulate(int& total, const lane& term);
void accumulate(tensor& totals, choices indices, const lane& term);

// Element by element, with scalars standing for every element of a container.
lane apply(const primitive& row, std::initializer_list<lane> operands, kept_terms kept = all_terms);
lane operator+(const lane& a, const lane& b);
lane operator-(const lane& a, const lane& b);
lane operator*(const lane& a, const lane& b);
lane operator/(const lane& a, const lane& b);
lane operator-(const lane& x);
lane operator<(const lane& a, const lane& b);
lane operator<=(const lane& a, const lane& b);
lane operator>(const lane& a, const lane& b);
lane operator>=(const lane& a, const lane& b);
lane operator==(const lane& a, const lane& b);
lane operator!=(const lane& a, const lane& b);
/// Integers as reals. Computed in doubles, an integer can be a negative zero, which it must not stay.
lane promote(const lane& x);
lane quotient(const lane& a, const lane& b);
lane modulus(const lane& a, const lane& b);

// Containers.
lane sized(lane container, int size);
lane repeat(const lane& value, int size);
/// The scalars, and the elements of the containers, one after another.
lane join(std::initializer_list<lane> items);
/// The indices of a range, and their number.
lane count_from(const lane& first, int size);
lane length(const lane& first, const lane& last);
lane segment(const lane& x, const lane& first, int size);
lane segment(const tensor& x, const lane& first, int size);
lane head(const lane& x, int size);
lane tail(const lane& x, int size);
lane reverse(const lane& x);
lane matrix_times(const tensor& matrix, const lane& x);
lane times_matrix(const tensor& matrix, const lane& x);

// Stan's functions of these names.
lane sum(const lane& x);
lane prod(const lane& x);
lane mean(const lane& x);
lane min(const lane& x);
lane max(const lane& x);
lane min(const lane& a, const lane& b);
lane max(const lane& a, const lane& b);
lane dot_product(const lane& a, const lane& b);
lane dot_self(const lane& x);
lane cumulative_sum(const lane& x);
lane log_sum_exp(const lane& x);
lane softmax(const lane& x);
lane log_softmax(const lane& x);
lane categorical_lpmf(kept_terms kept, const lane& y, const lane& theta);
lane categorical_logit_lpmf(kept_terms kept, const lane& y, const lane& beta);
lane ordered_logistic_lpmf(kept_terms kept, const lane& y, const lane& eta, const lane& cuts);
lane ordered_probit_lpmf(kept_terms kept, const lane& y, const lane& eta, const lane& cuts);
lane multinomial_lpmf(kept_terms kept, const lane& counts, const lane& theta);
lane multinomial_logit_lpmf(kept_terms kept, const lane& counts, const lane& beta);
lane dirichlet_lpdf(kept_terms kept, const lane& theta, const lane& alpha);
lane multi_normal_cholesky_lpdf(kept_terms kept, const lane& y, const lane& mu, const tensor& factor);

}  // namespace lanes

using lanes::lane;

}  // namespace stan_math_like::detail::lang
