// `diagnose`: the gradient at an initial point, beside central differences of the density.
#include <cmath>
#include <stdexcept>

#include "stan_math_like/cmdstan/methods.hpp"
#include "stan_math_like/model/objective.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

void diagnose_method(const method_context& context) {
  context.refuse_choice_of_variables();
  const double step = context.settings.real("method.diagnose.test.gradient.epsilon");
  const double most_error = context.settings.real("method.diagnose.test.gradient.error");
  const job_files job(context.settings);
  rng random = context.random_for(job);
  objective density(context.target, {}, context.say);
  density_point point = density.at(find_initial_point(context.target, context.init_of(job), random, context.say));

  std::string table = concat("\n Log probability=", number_text(point.log_density, 6),
                             "\n\n param idx           value           model     finite diff           error");
  std::size_t failures = 0;
  for (std::size_t i = 0; i < point.position.size(); ++i) {
    const double value = point.position[i];
    const auto height_at = [&](double coordinate) {
      point.position[i] = coordinate;
      return density.log_density(point.position);
    };
    const double above = height_at(value + step);
    const double slope = (above - height_at(value - step)) / (2 * step);
    point.position[i] = value;
    const double error = point.gradient[i] - slope;
    failures += std::fabs(error) <= most_error ? 0 : 1;
    table += '\n' + right_aligned(concat(i), 10);
    for (const double figure : {value, point.gradient[i], slope, error})
      table += right_aligned(number_text(figure, 6), 16);
  }
  context.say("TEST GRADIENT MODE\n" + table);
  result_file file(context, job);
  file.comment(table);
  file.close();
  if (failures > 0) {
    throw std::runtime_error(concat(failures, " of ", point.position.size(), " derivatives differ by more than ",
                                    most_error, " from the finite differences."));
  }
}

}  // namespace stan_math_like::detail
