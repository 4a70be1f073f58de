// The old matrix is the new one with its rows and its columns each moved on by one place. Both bases are orthonormal,
// so the change has no Jacobian, and gradients come back by its inverse.
#include "stan_math_like/samplers/old_basis.hpp"

#include <algorithm>
#include <cmath>

namespace stan_math_like::detail {
namespace {

enum class basis_change { to_new, to_old };

double helmert_weight(std::size_t n) { return 1 / std::sqrt(static_cast<double>(n) * static_cast<double>(n + 1)); }

/// `at(i)` is one of the `count` free values along a row or a column.
void change_line(std::size_t count, basis_change change, const auto& at) {
  std::vector<double> line(count + 1);
  for (std::size_t n = count; n > 0; --n) {
    const double share = at(n - 1) * helmert_weight(n);
    line[n] = line[0] - share * static_cast<double>(n);
    line[0] += share;
  }
  std::rotate(line.begin(), change == basis_change::to_new ? line.end() - 1 : line.begin() + 1, line.end());
  double earlier = 0;
  for (std::size_t n = 1; n <= count; ++n) {
    earlier += line[n - 1];
    at(n - 1) = (earlier - line[n] * static_cast<double>(n)) * helmert_weight(n);
  }
}

class old_basis_model final : public model {
 public:
  explicit old_basis_model(const model& target) : target_(target), blocks_(target.zero_sum_matrices()) {}

  double log_density(std::span<const double> point, std::span<double> gradient, density_terms terms) const override {
    const double density = target_.log_density(in_new_basis(point), gradient, terms);
    if (!gradient.empty()) apply(basis_change::to_old, gradient);
    return density;
  }
  std::string find_infinite_term(std::span<const double> point) const override {
    return target_.find_infinite_term(in_new_basis(point));
  }
  void write_draw(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const override {
    target_.write_draw(in_new_basis(point), draw, parts, random);
  }
  bool unconstrain(data_source values, std::span<double> point, bool require_all) const override {
    apply(basis_change::to_new, point);
    const bool all_given = target_.unconstrain(std::move(values), point, require_all);
    apply(basis_change::to_old, point);
    return all_given;
  }

  std::string name() const override { return target_.name(); }
  std::size_t dimension() const override { return target_.dimension(); }
  std::vector<std::string> unconstrained_names() const override { return target_.unconstrained_names(); }
  std::vector<std::string> column_names(draw_parts parts) const override { return target_.column_names(parts); }

 private:
  void apply(basis_change change, std::span<double> values) const {
    for (const zero_sum_block& block : blocks_) {
      const std::size_t rows = block.free_rows;
      const std::size_t cols = block.places.size() / rows;
      for (std::size_t c = 0; c < cols; ++c) {
        change_line(rows, change, [&](std::size_t r) -> double& { return values[block.places[r + c * rows]]; });
      }
      for (std::size_t r = 0; r < rows; ++r) {
        change_line(cols, change, [&](std::size_t c) -> double& { return values[block.places[r + c * rows]]; });
      }
    }
  }

  std::vector<double> in_new_basis(std::span<const double> point) const {
    std::vector<double> changed(point.begin(), point.end());
    apply(basis_change::to_new, changed);
    return changed;
  }

  const model& target_;
  std::vector<zero_sum_block> blocks_;
};

}  // namespace

std::unique_ptr<model> in_old_basis(const model& target) { return std::make_unique<old_basis_model>(target); }

}  // namespace stan_math_like::detail
