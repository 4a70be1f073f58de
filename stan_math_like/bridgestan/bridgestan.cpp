// Like `main`, this has an object of its own in the library, which only a shared model asks the linker for.
#include "stan_math_like/bridgestan/bridgestan.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "stan_math_like/bridgestan/guarded_call.hpp"
#include "stan_math_like/cmdstan/run_record.hpp"
#include "stan_math_like/model/column_values.hpp"
#include "stan_math_like/model/hessian.hpp"
#include "stan_math_like/model/model.hpp"
#include "stan_math_like/model/objective.hpp"
#include "stan_math_like/support/text.hpp"
#include "stan_math_like/values/messages.hpp"

namespace stan_math_like::detail {
namespace {

/// The columns of a draw, for one choice of blocks.
struct joined_names {
  std::string text;
  std::size_t count = 0;

  joined_names() = default;
  explicit joined_names(const std::vector<std::string>& names) : count(names.size()) {
    for (const std::string& name : names) text += concat(text.empty() ? "" : ",", name);
  }
};

}  // namespace
}  // namespace stan_math_like::detail

namespace detail = stan_math_like::detail;

struct bs_rng {
  stan_math_like::rng stream;
};

struct bs_model {
  std::unique_ptr<const stan_math_like::model> target;
  std::size_t dimension = target->dimension();
  std::string name = target->name();
  std::string info = detail::concat("BridgeStan version: ", bs_major_version, '.', bs_minor_version, '.',
                                    bs_patch_version, "\nBuilt by stanfuse\n", detail::build_info(), '\n');
  detail::joined_names unconstrained{target->unconstrained_names()};
  std::array<detail::joined_names, 4> constrained{};
  /// Made at its first use, since samplers never need it.
  mutable std::optional<detail::column_values> parameter_reader{};
  mutable std::once_flag has_reader{};

  detail::joined_names& columns(bool tp, bool gq) { return constrained[2 * tp + gq]; }
  const detail::joined_names& columns(bool tp, bool gq) const { return constrained[2 * tp + gq]; }

  double density(const double* point, double* gradient, stan_math_like::density_terms terms) const {
    return target->log_density({point, dimension}, {gradient, gradient == nullptr ? 0 : dimension}, terms);
  }
};

namespace stan_math_like::detail {
namespace {

std::atomic<void (*)(const char*, std::size_t)> print_callback{nullptr};

void print_through_callback(const char* text, std::size_t size) {
  static std::mutex one_at_a_time;
  const std::lock_guard hold(one_at_a_time);
  if (const auto callback = print_callback.load()) callback(text, size);
}

data_source read_argument(const char* data) {
  const std::string_view text = data == nullptr ? "" : data;
  const bool is_path = text.ends_with(".json") || text.ends_with(".R") || text.ends_with(".rdump");
  return is_path ? data_source::from_file(data) : data_source::from_text(text);
}

rng& required_stream(bs_rng* random) {
  if (random == nullptr) throw std::invalid_argument("this call draws random numbers, and needs a bs_rng");
  return random->stream;
}

void find_start(const bs_model& handle, const data_source& given, rng& random, double radius, int attempts,
                bool jacobian, std::span<double> point) {
  if (!(radius >= 0 && std::isfinite(radius)) || attempts < 1) {
    throw std::invalid_argument("the radius must be finite and not negative, and the number of tries positive");
  }
  std::string reason;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    for (double& coordinate : point) coordinate = radius * (2 * random.uniform() - 1) + 0.0;
    bool is_only_choice = radius == 0;
    try {
      is_only_choice |= handle.target->unconstrain(given, point, false);
      const double density = handle.density(point.data(), nullptr, {.propto = false, .jacobian = jacobian});
      if (std::isfinite(density)) return;
      reason = concat("the log density is ", density);
    } catch (const std::domain_error& rejection) {
      reason = rejection.what();
    }
    if (is_only_choice) break;
  }
  throw std::runtime_error("Initialization failed. The last reason: " + reason);
}

}  // namespace
}  // namespace stan_math_like::detail

using detail::guarded_call;

const int bs_major_version = 2;
const int bs_minor_version = 9;
const int bs_patch_version = 0;

bs_model* bs_model_construct(const char* data, unsigned seed, char** error) {
  bs_model* result = nullptr;
  guarded_call(error, [&] {
    stan_math_like::data_source values = detail::read_argument(data);
    std::unique_ptr<bs_model> handle(new bs_model{detail::make_model(values, seed)});
    for (const bool tp : {false, true}) {
      for (const bool gq : {false, true}) {
        handle->columns(tp, gq) = detail::joined_names(handle->target->column_names({tp, gq}));
      }
    }
    result = handle.release();
  });
  return result;
}

void bs_model_destruct(bs_model* handle) { delete handle; }
void bs_free_error_msg(char* error) { std::free(error); }

bs_rng* bs_rng_construct(unsigned seed, char** error) {
  bs_rng* result = nullptr;
  guarded_call(error, [&] { result = new bs_rng{stan_math_like::rng(seed)}; });
  return result;
}

void bs_rng_destruct(bs_rng* random) { delete random; }

int bs_set_print_callback(void (*callback)(const char*, std::size_t), char** /*error*/) {
  detail::print_callback = callback;
  detail::lang::redirect_prints(callback == nullptr ? nullptr : detail::print_through_callback);
  return 0;
}

const char* bs_name(const bs_model* handle) { return handle->name.c_str(); }
const char* bs_model_info(const bs_model* handle) { return handle->info.c_str(); }
const char* bs_param_unc_names(const bs_model* handle) { return handle->unconstrained.text.c_str(); }
int bs_param_unc_num(const bs_model* handle) { return static_cast<int>(handle->dimension); }

const char* bs_param_names(const bs_model* handle, bool include_tp, bool include_gq) {
  return handle->columns(include_tp, include_gq).text.c_str();
}

int bs_param_num(const bs_model* handle, bool include_tp, bool include_gq) {
  return static_cast<int>(handle->columns(include_tp, include_gq).count);
}

int bs_param_constrain(const bs_model* handle, bool include_tp, bool include_gq, const double* point, double* draw,
                       bs_rng* random, char** error) {
  return guarded_call(error, [&] {
    stan_math_like::rng unused(0);
    handle->target->write_draw({point, handle->dimension}, {draw, handle->columns(include_tp, include_gq).count},
                               {include_tp, include_gq}, include_gq ? detail::required_stream(random) : unused);
  });
}

int bs_param_unconstrain(const bs_model* handle, const double* draw, double* point, char** error) {
  return guarded_call(error, [&] {
    std::call_once(handle->has_reader, [&] {
      handle->parameter_reader.emplace(handle->target->column_names({false, false}));
    });
    handle->target->unconstrain((*handle->parameter_reader)({draw, handle->columns(false, false).count}),
                                {point, handle->dimension}, true);
  });
}

int bs_param_unconstrain_json(const bs_model* handle, const char* json, double* point, char** error) {
  return guarded_call(error, [&] {
    handle->target->unconstrain(detail::read_argument(json), {point, handle->dimension}, true);
  });
}

int bs_param_initialize(const bs_model* handle, const char* json, bs_rng* random, double radius, int attempts,
                        bool jacobian, double* point, char** error) {
  return guarded_call(error, [&] {
    detail::find_start(*handle, detail::read_argument(json), detail::required_stream(random), radius, attempts,
                       jacobian, {point, handle->dimension});
  });
}

int bs_log_density(const bs_model* handle, bool propto, bool jacobian, const double* point, double* density,
                   char** error) {
  return guarded_call(error, [&] { *density = handle->density(point, nullptr, {propto, jacobian}); });
}

int bs_log_density_gradient(const bs_model* handle, bool propto, bool jacobian, const double* point, double* density,
                            double* gradient, char** error) {
  return guarded_call(error, [&] { *density = handle->density(point, gradient, {propto, jacobian}); });
}

int bs_log_density_hessian(const bs_model* handle, bool propto, bool jacobian, const double* point, double* density,
                           double* gradient, double* hessian, char** error) {
  return guarded_call(error, [&] {
    *density = handle->density(point, gradient, {propto, jacobian});
    const std::size_t size = handle->dimension;
    const detail::dense found =
        detail::dense_form(stan_math_like::hessian(*handle->target, {point, size}, {propto, jacobian}));
    for (std::size_t i = 0; i < size * size; ++i) hessian[i] = found(i % size, i / size);
  });
}

int bs_log_density_hessian_vector_product(const bs_model* handle, bool propto, bool jacobian, const double* point,
                                          const double* vector, double* density, double* product, char** error) {
  return guarded_call(error, [&] {
    const std::size_t size = handle->dimension;
    *density = stan_math_like::hessian_times(*handle->target, {point, size}, {vector, size}, {product, size},
                                             {propto, jacobian})
                   .log_density;
  });
}
