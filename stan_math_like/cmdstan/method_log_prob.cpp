// `log_prob`: the log density and its gradient at given points.
#include <stdexcept>

#include "stan_math_like/cmdstan/methods.hpp"
#include "stan_math_like/draws/fitted_points.hpp"

namespace stan_math_like::detail {
namespace {

struct point_list {
  std::size_t count;
  std::vector<double> coordinates;
};

point_list read_points(const model& target, const arguments& settings) {
  const std::string unconstrained = settings.text("method.log_prob.unconstrained_params");
  const std::string constrained = settings.text("method.log_prob.constrained_params");
  if (unconstrained.empty() == constrained.empty()) {
    throw std::invalid_argument("log_prob needs exactly one of unconstrained_params=FILE and constrained_params=FILE");
  }
  if (is_table_name(constrained)) {
    const fitted_points draws(target, constrained);
    point_list points{draws.size(), {}};
    for (std::size_t i = 0; i < draws.size(); ++i) {
      const std::vector<double> point = draws[i];
      points.coordinates.insert(points.coordinates.end(), point.begin(), point.end());
    }
    return points;
  }
  if (!constrained.empty()) return {1, read_given_point(target, constrained)};
  data_source file = data_source::from_file(unconstrained);
  const std::vector<std::size_t> found = file.dimensions("params_r");
  std::vector<std::size_t> wanted{target.dimension()};
  if (found.size() > 1) wanted.insert(wanted.begin(), found.front());
  return {found.size() > 1 ? found.front() : 1, file.take("params_r", wanted, false)};
}

}  // namespace

void log_prob_method(const method_context& context) {
  const model& target = context.target;
  context.refuse_choice_of_variables();
  const point_list points = read_points(target, context.settings);

  result_file file(context, job_files(context.settings));
  std::vector<std::string> names{"lp__"};
  for (const std::string& name : target.unconstrained_names()) names.push_back("g_" + name);
  file.header(names);

  const density_terms terms{.propto = true, .jacobian = context.settings.flag("method.log_prob.jacobian")};
  std::vector<double> gradient(target.dimension());
  for (std::size_t i = 0; i < points.count; ++i) {
    const auto point = std::span(points.coordinates).subspan(i * gradient.size(), gradient.size());
    const double density = target.log_density(point, gradient, terms);
    file.row({{&density, 1}, gradient});
  }
  file.close();
}

}  // namespace stan_math_like::detail
