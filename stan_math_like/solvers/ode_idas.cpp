// DAEs, F(t, y, y') = 0, by SUNDIALS' IDAS. As CVODES does, it sees the state and its sensitivities as one vector.
//
// The sensitivities start as the caller's inputs have them, which need not satisfy the differentiated constraints, and
// a kink in a constraint makes them jump later too. Such jumps lie in the null space of M = dF/dy'. So the error test
// looks at M times a sensitivity's error, and the constraints carry that accuracy over to the rest.
#include <idas/idas.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "stan_math_like/solvers/ode_sundials.hpp"

namespace stan_math_like::detail::lang {
namespace {

class idas_run : sundials_run {
 public:
  /// Without `tests_sensitivities`, the state alone chooses the steps, as it does in Stan.
  idas_run(ode_system& given, bool tests_sensitivities);

  /// Writes the joint states at all times. False if only the test of the sensitivities may have stopped it.
  bool integrate(double* states);

 private:
  /// IDAS hands a norm nothing but vectors, so those that it makes know their run.
  struct run_vector : _N_VectorContent_Serial {
    idas_run* run;
    pooled_vector<double> elements;
  };

  static void free_memory(void* memory) { IDAFree(&memory); }
  static idas_run& run_of(N_Vector x) { return *static_cast<run_vector*>(NV_CONTENT_S(x))->run; }

  N_Vector new_vector();
  const double* side_by_side(N_Vector y, N_Vector slope);
  double norm_of_squares() const;
  double newton_norm(const double* x, const double* weights);
  double error_norm(const double* x, const double* weights);
  bool has_stalled();

  const std::size_t size_, width_;
  const bool tests_sensitivities_;
  pooled_vector<double> both_, squares_, sums_, bounds_;  // The last three have an element for each column.
  double last_time_ = 0;
  int idle_steps_ = 0;
  _generic_N_Vector_Ops operations_;
  std::deque<run_vector> contents_;
  owned_vector state_, slope_;
  linear_solver linear_;
  owned<void*, free_memory> memory_;
};

idas_run::idas_run(ode_system& given, bool tests_sensitivities)
    : sundials_run(given),
      size_(given.size),
      width_(given.width),
      tests_sensitivities_(tests_sensitivities),
      both_(2 * given.joint_size()),
      squares_(width_),
      sums_(width_),
      bounds_(width_),
      operations_(*plain_vector_over(both_)->ops),
      linear_(size_, width_, context()),
      memory_(made(IDACreate(context()))) {
  operations_.nvclone = [](N_Vector x) {
    N_Vector added = nullptr;
    run_of(x).guarded([&] { return added = run_of(x).new_vector(), 0; });
    return added;
  };
  operations_.nvdestroy = N_VFreeEmpty;
  operations_.nvwrmsnorm = [](N_Vector x, N_Vector w) { return run_of(x).newton_norm(NV_DATA_S(x), NV_DATA_S(w)); };
  // IDAS uses this one for its error test, if it is told that there is a mask.
  operations_.nvwrmsnormmask = [](N_Vector x, N_Vector w, N_Vector /*mask*/) {
    return run_of(x).error_norm(NV_DATA_S(x), NV_DATA_S(w));
  };
  state_.reset(new_vector());
  slope_.reset(new_vector());
  given.joint_start(NV_DATA_S(state_.get()));
  for (std::size_t i = 0; i < size_; ++i) NV_DATA_S(slope_.get())[i * width_] = given.start_slope[i];

  const auto residual = [](double t, N_Vector y, N_Vector slope, N_Vector out, void* /*run*/) {
    idas_run& self = run_of(y);
    return self.guarded([&] { return self.system->joint_slope(t, self.side_by_side(y, slope), NV_DATA_S(out)), 0; });
  };
  const auto weights = [](N_Vector y, N_Vector out, void* /*run*/) {
    const double* const state = NV_DATA_S(y);
    const tolerances limits = run_of(y).system->limits;
    for_each_element(out, [=](std::size_t i) { return 1 / (limits.relative * std::fabs(state[i]) + limits.absolute); });
    return run_of(y).has_stalled() ? -1 : 0;
  };
  const auto prepare = [](double t, double scale, N_Vector y, N_Vector slope, N_Vector, SUNMatrix, void* /*run*/,
                          N_Vector, N_Vector, N_Vector) {
    idas_run& self = run_of(y);
    return self.guarded([&] {
      self.system->local.find(outputs::jacobian, {self.side_by_side(y, slope), self.width_, t});
      self.linear_.factors.take(self.system->local, false);
      return self.linear_.factors.factor(-1, scale) ? 0 : 1;
    });
  };
  void* const memory = memory_.get();
#if SUNDIALS_VERSION_MAJOR < 7
  succeed(IDASetErrFile(memory, nullptr));
#endif
  succeed(IDAInit(memory, residual, given.start_time(), state_.get(), slope_.get()));
  succeed(IDAWFtolerances(memory, weights));
  succeed(IDASetId(memory, state_.get()));
  succeed(IDASetSuppressAlg(memory, SUNTRUE));
  succeed(IDASetMaxNumSteps(memory, most_steps()));
  // The first step knows no derivative of a sensitivity, so it may have to shrink by 4 this often.
  succeed(IDASetMaxErrTestFails(memory, 30));
  succeed(IDASetLinearSolver(memory, linear_.solver.get(), linear_.matrix.get()));
  succeed(IDASetJacFn(memory, prepare));
}

N_Vector idas_run::new_vector() {
  run_vector& content = contents_.emplace_back();
  content.run = this;
  content.elements.resize(size_ * width_);
  content.length = static_cast<sunindextype>(content.elements.size());
  content.data = content.elements.data();
  N_Vector result = made(N_VNewEmpty(context()));
  *result->ops = operations_;
  result->content = static_cast<N_VectorContent_Serial>(&content);
  return result;
}

const double* idas_run::side_by_side(N_Vector y, N_Vector slope) {
  std::copy_n(NV_DATA_S(slope), size_ * width_, std::copy_n(NV_DATA_S(y), size_ * width_, both_.data()));
  return both_.data();
}

/// The greatest root mean square of a column, or NaN.
double idas_run::norm_of_squares() const {
  double greatest = 0;
  for (const double total : squares_) greatest = total > greatest || std::isnan(total) ? total : greatest;
  return std::sqrt(greatest / static_cast<double>(size_));
}

double idas_run::newton_norm(const double* x, const double* weights) {
  double* __restrict const squares = squares_.data();
  std::fill_n(squares, width_, 0.0);
  for (std::size_t i = 0; i < size_; ++i, x += width_, weights += width_) {
    for (std::size_t c = 0; c < width_; ++c) squares[c] += x[c] * weights[c] * (x[c] * weights[c]);
  }
  return norm_of_squares();
}

/// Each element of M times a sensitivity counts against the most that errors within the tolerances could make of it.
double idas_run::error_norm(const double* x, const double* weights) {
  double *__restrict const squares = squares_.data(), *__restrict const sums = sums_.data(), *__restrict const bounds = bounds_.data();
  std::fill_n(squares, width_, 0.0);
  for (std::size_t k = 0; k < size_ * width_; k += width_) squares[0] += x[k] * weights[k] * (x[k] * weights[k]);
  const std::span<const newton_factors::term> mass = linear_.factors.mass();
  for (std::size_t first = 0, end = 0; tests_sensitivities_ && first < mass.size(); first = end) {
    while (end < mass.size() && mass[end].at.row == mass[first].at.row) ++end;
    if (end == first + 1) {  // The usual row, whose one entry cancels.
      const double *const own = x + mass[first].at.column * width_, *const each = weights + (own - x);
      if (mass[first].value == 0) continue;
      for (std::size_t c = 1; c < width_; ++c) squares[c] += own[c] * each[c] * (own[c] * each[c]);
      continue;
    }
    std::fill_n(sums, width_, 0.0);
    std::fill_n(bounds, width_, std::numeric_limits<double>::min());
    for (const auto& [at, value] : mass.subspan(first, end - first)) {
      for (std::size_t c = 1, k = at.column * width_; c < width_; ++c) {
        sums[c] += value * x[k + c];
        bounds[c] += std::fabs(value) / weights[k + c];
      }
    }
    for (std::size_t c = 1; c < width_; ++c) squares[c] += sums[c] / bounds[c] * (sums[c] / bounds[c]);
  }
  return norm_of_squares();
}

/// Before a jump of the state, IDAS would take all its steps at a length too short to change the time.
bool idas_run::has_stalled() {
  constexpr int most_idle_steps = 1000;
  double now = 0;
  IDAGetCurrentTime(memory_.get(), &now);
  idle_steps_ = now == std::exchange(last_time_, now) ? idle_steps_ + 1 : 0;
  return idle_steps_ > most_idle_steps;
}

bool idas_run::integrate(double* states) {
  for (const double t : system->times) {
    double reached = 0;
    const int status = IDASolve(memory_.get(), t, &reached, state_.get(), slope_.get(), IDA_NORMAL);
    if (status < 0 && tests_sensitivities_ && !has_exception()) return false;
    check(status, t);
    states = std::copy_n(NV_DATA_S(state_.get()), size_ * width_, states);
  }
  return true;
}

}  // namespace

// The stricter test may fail where Stan's passes: at a higher index, or for lack of steps.
void integrate_dae(ode_system& system, double* states) {
  if (system.width == 1 || !idas_run(system, true).integrate(states)) idas_run(system, false).integrate(states);
}

}  // namespace stan_math_like::detail::lang
