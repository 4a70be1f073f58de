// `laplace`: draws from the normal whose precision is the curvature at a given mode, on the unconstrained scale.
#include <array>
#include <cmath>
#include <stdexcept>

#include "stan_math_like/cmdstan/methods.hpp"
#include "stan_math_like/draws/fitted_points.hpp"
#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/linalg/gemm.hpp"
#include "stan_math_like/linalg/sparse_cholesky.hpp"
#include "stan_math_like/model/hessian.hpp"
#include "stan_math_like/model/objective.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/model/weighed_draws.hpp"
#include "stan_math_like/support/json_writer.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::vector<double> read_mode(const method_context& context) {
  const std::string path = context.settings.text("method.laplace.mode");
  if (path.empty()) throw std::invalid_argument("laplace needs mode=FILE: the CSV file of optimize, or JSON");
  if (!path.ends_with(".csv")) return read_given_point(context.target, path);
  const fitted_points iterates(context.target, path);
  if (iterates.setting("method") != "optimize") {
    throw std::invalid_argument(concat('\'', path, "' is not the output of optimize"));
  }
  const std::string found_with = iterates.setting("jacobian");
  if ((found_with == "true" || found_with == "1") != context.settings.flag("method.laplace.jacobian")) {
    context.say(concat("Warning: The mode was found with jacobian=", found_with,
                       ", so it may not be a mode of the density that is approximated."));
  }
  return iterates[iterates.size() - 1];
}

void save_hessian(const std::string& path, const density_point& mode, const dense& hessian) {
  json_writer json;
  json.member("lp_mode", mode.log_density);
  json.member("gradient", mode.gradient);
  json.matrix("Hessian", hessian);
  write_text_file(path_with_suffix(path, "", ".json"), json.finish());
}

/// Takes standard normals to a draw of the precision `-hessian`.
class curvature_root {
 public:
  explicit curvature_root(const sparse_hessian& hessian) : sparse_(factor_if_sparse(hessian)) {
    if (sparse_) return;
    dense_ = dense(hessian.dimension(), hessian.dimension());
    add_scaled(-1, dense_form(hessian), dense_);
    if (!factor_cholesky(dense_)) {
      throw std::runtime_error("The density does not curve downward in every direction at the mode, so it is not one.");
    }
  }

  void correlate(std::span<double> x) const {
    if (!sparse_) return solve_triangular(dense_.transposed(), triangle::upper, as_column(x));
    for (std::size_t i = 0; i < x.size(); ++i) x[i] /= std::sqrt(sparse_->precisions[i]);
    sparse_->basis.to_plain(x);
  }

 private:
  std::optional<sparse_factor> sparse_;
  dense dense_{0, 0};
};

}  // namespace

void laplace_method(const method_context& context) {
  const arguments& given = context.settings;
  const int refresh = given.integer("output.refresh");
  const auto tell = [&](std::string_view line) {
    if (refresh > 0) context.say(line);
  };
  const job_files job(given);
  draw_maker values = context.draws_of(job);
  objective density(context.target, {.jacobian = given.flag("method.laplace.jacobian")}, context.say);
  const density_point mode = density.at(read_mode(context));
  if (!mode.usable()) throw std::runtime_error("The log density or its gradient is not finite at the mode.");

  tell("Calculating Hessian");
  const sparse_hessian curvature = hessian(context.target, mode.position, density.terms());
  if (const std::string path = job.own("output.diagnostic_file"); !path.empty())
    save_hessian(path, mode, dense_form(curvature));
  tell("Calculating inverse of Cholesky factor");
  const curvature_root root(curvature);

  tell("Generating draws");
  result_file file(context, job);
  file.header(values.header({"log_p__", "log_q__"}));
  const bool wants_density = given.flag("method.laplace.calculate_lp");
  rng random = context.random_for(job);
  int drawn = 0;
  const auto draw = [&](std::vector<double>& point) {
    if (refresh > 0 && drawn++ % refresh == 0) context.say(concat("iteration: ", drawn - 1));
    point.resize(mode.position.size());
    fill_standard_normal(point, random);
    const double approximate = -0.5 * inner_product(point, point);
    root.correlate(point);
    add_multiple(1, mode.position, point);
    return approximate;
  };
  const int count = given.integer("method.laplace.draws");
  for_weighed_draws(wants_density ? &density : nullptr, count, draw, [&](auto points, auto approximate) {
    return values.for_each(
        points.size(), [&](std::size_t k) { return points[k].position; },
        [&](std::size_t k, std::span<const double> made) {
          return file.row({std::array{points[k].log_density, approximate[k]}, made}), true;
        });
  });
  file.close();
}

}  // namespace stan_math_like::detail
