// Stan's model class, as far as CmdStanR's model_methods.cpp calls it.
#pragma once

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>

#include "stanfuse_r_eigen.hpp"

namespace stan {
namespace io {

struct var_context {
  std::string json;
};
struct empty_var_context : var_context {};

}  // namespace io

namespace json {

struct json_data : io::var_context {
  explicit json_data(std::istream& file) : var_context{{std::istreambuf_iterator<char>(file), {}}} {
    if (!file) throw std::runtime_error("the data file of this fit cannot be read");
  }
};

}  // namespace json

namespace model {

/// Passed for a point, it makes `log_prob` give all three results.
struct second_order {
  const Eigen::VectorXd& point;
  Eigen::VectorXd& gradient;
  Eigen::MatrixXd& hessian;
};

class model_base final {
 public:
  /// `variables` are the names of all that a draw holds, in order.
  model_base(const stanfuse_r::program& program, std::vector<std::string> variables, const io::var_context& data,
             unsigned seed)
      : variables_(std::move(variables)) {
    const stanfuse_values values{nullptr, data.json.c_str(), nullptr, nullptr, 0};
    model_.reset(stanfuse_r::checked(stanfuse_model_make, program.get(), &values, seed));
  }

  std::size_t num_params_r() const { return stanfuse_dimension(model_.get()); }

  double density(const Eigen::VectorXd& point, bool propto, bool jacobian, Eigen::VectorXd* gradient) const {
    check_size(point.size());
    if (gradient != nullptr) gradient->resize(point.size());
    double result = 0;
    stanfuse_r::checked(stanfuse_log_density, model_.get(), point.data(), propto, jacobian, &result,
                        gradient != nullptr ? gradient->data() : nullptr);
    return result;
  }

  template <bool Propto, bool Jacobian>
  double log_prob(const second_order& asked, std::ostream* /*messages*/) const {
    const double result = density(asked.point, Propto, Jacobian, &asked.gradient);
    asked.hessian.resize(asked.point.size(), asked.point.size());
    stanfuse_r::checked(stanfuse_hessian, model_.get(), asked.point.data(), Propto, Jacobian, asked.hessian.data());
    return result;
  }

  void unconstrain_array(const Eigen::VectorXd& draw, Eigen::VectorXd& point, std::ostream* /*messages*/) const {
    point.resize(static_cast<Eigen::Index>(num_params_r()));
    stanfuse_r::checked(stanfuse_unconstrain_draw, model_.get(), draw.data(), draw.size(), point.data());
  }

  void write_array(rng_t& random, const std::vector<double>& point, std::vector<int>& /*integers*/,
                   std::vector<double>& draw, bool transformed, bool generated) const {
    check_size(point.size());
    draw.resize(columns(transformed, generated).size());
    stanfuse_r::checked(stanfuse_constrain, model_.get(), point.data(), transformed, generated, random(), draw.data(),
                        draw.size());
  }

  void constrained_param_names(std::vector<std::string>& names, bool transformed, bool generated) const {
    names = columns(transformed, generated);
  }

  void unconstrained_param_names(std::vector<std::string>& names, bool transformed, bool generated) const {
    names = between_commas(stanfuse_r::checked(stanfuse_unconstrained_names, model_.get()));
    const std::vector<std::string> all = columns(transformed, generated);
    names.insert(names.end(), all.begin() + columns(false, false).size(), all.end());
  }

  void get_param_names(std::vector<std::string>& names) const { names = variables_; }

  /// A variable's last column has its dimensions for indices. One without columns gets a single 0, and `.imag`
  /// stands for 2.
  void get_dims(std::vector<std::vector<std::size_t>>& dims) const {
    dims.assign(variables_.size(), {0});
    for (const std::string& column : columns(true, true)) {
      const std::string name = column.substr(0, column.find_first_of(".:"));
      if (column.find(':') != std::string::npos) {
        throw std::runtime_error("CmdStanR's model methods cannot hold the tuple '" + name + "'");
      }
      std::vector<std::size_t>& found =
          dims[std::find(variables_.begin(), variables_.end(), name) - variables_.begin()];
      found.clear();
      for (std::size_t dot = name.size(); dot < column.size(); dot = column.find('.', dot + 1)) {
        found.push_back(column[dot + 1] > '9' ? 2 : std::stoul(column.substr(dot + 1)));
      }
    }
  }

 private:
  void check_size(std::size_t size) const {
    if (size == num_params_r()) return;
    throw std::invalid_argument("the point has " + std::to_string(size) + " values, but the model needs " +
                                std::to_string(num_params_r()));
  }

  static std::vector<std::string> between_commas(char* text) {
    std::istringstream list(stanfuse_r::taken_text(text));
    std::vector<std::string> names;
    for (std::string name; std::getline(list, name, ',');) names.push_back(name);
    return names;
  }

  std::vector<std::string> columns(bool transformed, bool generated) const {
    return between_commas(stanfuse_r::checked(stanfuse_column_names, model_.get(), transformed, generated));
  }

  std::vector<std::string> variables_;
  std::unique_ptr<stanfuse_model, void (*)(stanfuse_model*)> model_{nullptr, stanfuse_model_free};
};

template <bool Jacobian>
double log_prob_propto(const model_base& model, const Eigen::VectorXd& point, std::ostream* /*messages*/) {
  return model.density(point, true, Jacobian, nullptr);
}

template <bool Propto, bool Jacobian>
double log_prob_grad(const model_base& model, const Eigen::VectorXd& point, Eigen::VectorXd& gradient) {
  return model.density(point, Propto, Jacobian, &gradient);
}

}  // namespace model

namespace math::internal {

template <typename Density>
void finite_diff_hessian_auto(const Density& density, const Eigen::VectorXd& point, double& value,
                              Eigen::VectorXd& gradient, Eigen::MatrixXd& hessian) {
  value = density(model::second_order{point, gradient, hessian});
}

}  // namespace math::internal
}  // namespace stan
