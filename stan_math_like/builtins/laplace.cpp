// The mode is theta = K a, and the search is for a, so the covariance K is never inverted. The gradient is that of the
// adjoint method (Margossian, Vehtari, Simpson and Agrawal, arXiv 2004.12550): one adjoint for all of K, and two passes
// over the likelihood for all of its arguments.
#include "stan_math_like/builtins/laplace.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/linalg/gaussian_update.hpp"
#include "stan_math_like/linalg/gemm.hpp"
#include "stan_math_like/linalg/taped.hpp"
#include "stan_math_like/model/latent_density.hpp"
#include "stan_math_like/model/latent_mode.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/record/cannot_record.hpp"
#include "stan_math_like/replay/hessian_paths.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr std::string_view laplace_name = "Laplace approximation";

/// Its point is the latent vector, and then the elements of each argument that holds a variable.
class likelihood_model final : public model {
 public:
  likelihood_model(const user_call& call, std::size_t size) : point(size), call_(call), size_(size) {
    for (const arg& leaf : call.leaves) {
      const reader from(leaf);
      varies_.push_back(from.has_variables());
      for (std::size_t i = 0; varies_.back() && i < leaf.size(); ++i) {
        point.push_back(from.value(i));
        ids.push_back(from.id(i));
      }
    }
    settle_checks();
    binder_ = call.keep();
  }

  std::string name() const override { return "likelihood"; }
  std::size_t dimension() const override { return size_ + ids.size(); }

  double log_density(std::span<const double> at, std::span<double> gradient, density_terms /*terms*/) const override {
    const tape_scope inner;
    const tape_id first = new_variables(at.size());
    try {
      const real result = call_with([&](std::size_t i) { return var(at[i], first + static_cast<tape_id>(i)); });
      result.grad();
      std::copy_n(adjoints() + first, gradient.size(), gradient.begin());
      return result.val();
    } catch (...) {
      discard_checks();
      throw;
    }
  }

  bool differentiate_twice(hessian_query& asked, density_terms terms) const override {
    const auto traced = [&](std::vector<var>& results) {
      results = {call_with([](std::size_t i) { return var(unset_real, first_traced + static_cast<tape_id>(i)); })};
    };
    const auto ordinary = [&](std::span<double> gradient) { return log_density(asked.point, gradient, terms); };
    return paths_.answer(asked, {traced, ordinary, current_context()});
  }

  std::vector<double> point;
  /// The caller's variables, for the rest of the point.
  std::vector<tape_id> ids;

 private:
  real call_with(function_ref<var(std::size_t)> coordinate) const {
    std::size_t next = 0;
    const auto take = [&](std::size_t /*position*/) { return coordinate(next++); };
    const tensor theta = generate(line_of(base::vector, size_), take);
    std::vector<tensor> containers(varies_.size());
    std::vector<arg> leaves(call_.leaves.begin(), call_.leaves.end());
    for (std::size_t k = 0; k < leaves.size(); ++k) {
      if (!varies_[k]) continue;
      leaves[k] = leaves[k].is_scalar() ? arg(take(0)) : containers[k] = generate(leaves[k].container().type(), take);
    }
    return binder_(leaves.data())(0, 0, theta)[0];
  }

  const user_call& call_;
  std::size_t size_;
  std::vector<bool> varies_;  // By leaf.
  function_binder binder_;
  mutable hessian_paths paths_;
};

void check_covariance(matrix_ref covariance) {
  for (std::size_t j = 0; j < covariance.cols; ++j) {
    for (std::size_t i = j; i < covariance.rows; ++i) {
      const double scale = std::max(1.0, std::fabs(covariance(i, i)));
      if (std::fabs(covariance(i, j) - covariance(j, i)) <= symmetry_tolerance * scale) continue;
      fail<std::domain_error>(laplace_name, "the covariance must be finite and symmetric, but [", i + 1, ", ", j + 1,
                              "] is ", covariance(i, j), " and [", j + 1, ", ", i + 1, "] is ", covariance(j, i));
    }
  }
}

/// The covariance's values, once all options have passed.
taped_matrix checked_prior(const laplace_setup& setup) {
  if (this_thread.recorder != nullptr) throw cannot_record{"it calls a Laplace approximation"};
  const auto require = [](bool holds, const auto&... otherwise) {
    if (!holds) fail<std::domain_error>(laplace_name, otherwise...);
  };
  check_square({laplace_name, "covariance"}, setup.covariance.elements());
  taped_matrix prior(setup.covariance.elements());
  settle_checks();
  const auto size = static_cast<int>(prior.rows);
  require(setup.block_size > 0 && setup.block_size <= size && size % setup.block_size == 0, "hessian_block_size is ",
          setup.block_size, ", but must divide the ", size, " rows of the covariance");
  require(setup.tolerance.val() >= 0, "the tolerance is ", setup.tolerance.val(), ", but must be nonnegative");
  require(setup.most_steps > 0, "max_num_steps is ", setup.most_steps, ", but must be positive");
  require(setup.solver >= 1 && setup.solver <= 3, "the solver is ", setup.solver, ", but must be 1, 2 or 3");
  if (setup.start.given()) {
    require(setup.start.size() == prior.rows, "the initial guess has ", setup.start.size(),
            " elements, but the covariance has ", size, " rows");
    require(all_finite({setup.start.container().values(), prior.rows}), "the initial guess must be finite");
  }
  check_covariance(prior);
  return prior;
}

std::vector<std::uint32_t> first_places(std::size_t count) {
  std::vector<std::uint32_t> places(count);
  std::iota(places.begin(), places.end(), 0U);
  return places;
}

/// The approximation at its mode.
class embedded_laplace final : public latent_problem {
 public:
  embedded_laplace(const user_call& call, const laplace_setup& setup)
      : prior_(checked_prior(setup)),
        likelihood_(call, prior_.rows),
        density_(likelihood_, {}, first_places(prior_.rows)),
        update_(prior_),
        weights_(prior_.rows) {
    if (setup.start.given()) start_from({setup.start.container().values(), prior_.rows});
    const int caller = this_thread.location;
    const double start = evaluate();
    this_thread.location = caller;
    if (!std::isfinite(start))
      fail<std::domain_error>(laplace_name, "the likelihood or its gradient is not finite at the initial guess");
    try {
      // A factor of a small matrix costs no more than a step.
      at_mode_ = climb_to_mode(*this, start, {setup.most_steps, setup.tolerance.val(), prior_.rows < 64 ? 1e-3 : 0.1});
    } catch (const std::domain_error& why) {
      this_thread.location = caller;
      fail<std::domain_error>(laplace_name, "no mode was found, since ", why.what());
    }
    this_thread.location = caller;
  }

  real log_density() {
    const double value = at_mode_ - 0.5 * update_.log_determinant();
    if (!prior_.is_differentiable() && likelihood_.ids.empty()) return value;
    const std::size_t size = prior_.rows;
    const scoped_value caller(this_thread.location, this_thread.location);
    gaussian_update::moments found = update_.find_moments();
    std::vector<double> total = density_.pull_back(1, found.covariance, {});
    // How the result answers a change of the likelihood's gradient, as weights.
    const std::vector<double> shift = update_.solve(difference_of({total.data(), size}, weights_));
    if (!likelihood_.ids.empty()) add_multiple(1, density_.pull_back(0, {}, matrix_times(prior_, shift)), total);

    dense by_prior = std::move(found.precision);
    for (std::size_t j = 0; prior_.is_differentiable() && j < size; ++j) {
      for (std::size_t i = 0; i < size; ++i)
        by_prior(i, j) = 0.5 * ((weights_[i] + shift[i]) * weights_[j] + weights_[i] * shift[j] - by_prior(i, j));
    }
    scalar_node result;
    result.add(taped_scalar(
        value, prior_.is_differentiable(),
        [prior = prior_, by_prior = std::move(by_prior)](double adjoint) { prior.add_adjoint(adjoint, by_prior); }));
    for (std::size_t k = 0; k < likelihood_.ids.size(); ++k) result.depend_on(likelihood_.ids[k], total[size + k]);
    return result.result();
  }

  std::span<double> mode() { return {likelihood_.point.data(), prior_.rows}; }
  dense covariance_root() { return update_.covariance_root(); }

 private:
  /// A singular covariance may not reach the guess, and the search then starts from 0.
  void start_from(std::span<const double> guess) {
    if (std::ranges::all_of(guess, [](double x) { return x == 0; })) return;
    if (auto weights = update_.solve_prior(guess); weights && all_finite(*weights)) weights_ = std::move(*weights);
  }

  double evaluate() {
    std::ranges::copy(matrix_times(prior_, weights_), mode().begin());
    return density_.move_to(likelihood_.point) - 0.5 * inner_product(weights_, mode());
  }

  bool factor() override {
    const sparse_hessian& hessian = density_.hessian();
    if (!all_finite(hessian.values)) throw std::domain_error("a second derivative of the likelihood is not finite");
    return update_.factor(hessian);
  }

  newton_step find_step() override {
    from_ = weights_;
    const std::vector<double> gradient = difference_of(density_.gradient(), weights_);
    step_ = update_.solve(gradient);
    const std::vector<double> moves = matrix_times(prior_, step_);
    return {inner_product(gradient, moves), reach_of_step(moves, mode())};
  }

  double move_by(double length) override {
    weights_ = from_;
    add_multiple(length, step_, weights_);
    return evaluate();
  }

  taped_matrix prior_;
  likelihood_model likelihood_;
  latent_density density_;
  gaussian_update update_;
  std::vector<double> weights_;  // a.
  std::vector<double> from_, step_;
  double at_mode_ = 0;
};

tensor vector_of(std::span<const double> values) {
  return generate(line_of(base::vector, values.size()), [&](std::size_t i) { return values[i]; });
}

}  // namespace

std::tuple<tensor, real, int, int, int, int> generate_laplace_options(const tensor& start) {
  const laplace_setup usual{1, start};
  return {start, usual.tolerance, usual.most_steps, usual.solver, usual.most_line_steps, usual.allows_fallthrough};
}

std::tuple<tensor, real, int, int, int, int> generate_laplace_options(int size) {
  if (size < 0) fail<std::domain_error>("generate_laplace_options", "the size is ", size, ", but must be nonnegative");
  return generate_laplace_options(filled(line_of(base::vector, size), 0));
}

real laplace_log_density(const user_call& likelihood, const laplace_setup& setup) {
  return embedded_laplace(likelihood, setup).log_density();
}

tensor laplace_draw(rng& random, const user_call& likelihood, const laplace_setup& setup) {
  embedded_laplace found(likelihood, setup);
  std::vector<double> normals(found.mode().size());
  fill_standard_normal(normals, random);
  add_multiple(1, matrix_times(found.covariance_root().transposed(), normals), found.mode());
  return vector_of(found.mode());
}

std::tuple<tensor, tensor> laplace_moments(const user_call& likelihood, const laplace_setup& setup) {
  embedded_laplace found(likelihood, setup);
  const dense root = found.covariance_root();
  dense factor(root.rows, root.rows);
  add_product(1, root.transposed(), root, factor, triangle::lower);
  if (!factor_cholesky(factor))
    fail<std::domain_error>(laplace_name, "its covariance is singular, and so has no Cholesky factor");
  return {vector_of(found.mode()), tensor(setup.covariance.type(), std::move(factor).release())};
}

}  // namespace stan_math_like::detail::lang
