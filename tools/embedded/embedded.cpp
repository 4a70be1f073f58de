#include "tools/embedded/embedded.hpp"

#include <cstdlib>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "stan_math_like/bridgestan/guarded_call.hpp"
#include "stan_math_like/data/lent_array.hpp"
#include "stan_math_like/model/column_values.hpp"
#include "stan_math_like/model/hessian.hpp"
#include "stan_math_like/model/rounding.hpp"
#include "stan_math_like/values/messages.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/embedded/description.hpp"
#include "tools/runner/function_calls.hpp"
#include "tools/runner/runner.hpp"

using namespace stan_math_like;
using namespace stan_math_like::detail;

struct stanfuse_program {
  explicit stanfuse_program(std::shared_ptr<const compiler::program> whole)
      : form(std::move(whole)), functions(compiler::form_of_functions(form->files.all())) {}

  std::shared_ptr<const compiler::program> form, functions;
  std::optional<runner::function_calls> calls;
  std::once_flag has_calls;
};

struct stanfuse_model {
  std::unique_ptr<const model> target;
  std::size_t dimension = target->dimension();
  mutable std::optional<column_values> parameter_reader{};
  mutable std::size_t parameter_count = 0;
  mutable std::once_flag has_reader{};
};

namespace {

class kept_prints {
 public:
  kept_prints() { lang::redirect_prints(add); }

  char* take() {
    if (!has_any_) return nullptr;
    const std::lock_guard hold(guard_);
    has_any_ = false;
    return ::strdup(std::exchange(text_, {}).c_str());
  }

 private:
  static void add(const char* text, std::size_t size);

  std::mutex guard_;
  std::string text_;
  std::atomic<bool> has_any_{false};
} prints;

void kept_prints::add(const char* text, std::size_t size) {
  const std::lock_guard hold(prints.guard_);
  prints.text_.append(text, size);
  prints.has_any_ = true;
}

data_source source_of(const stanfuse_values& given) {
  if (given.file != nullptr) return data_source::from_file(given.file);
  if (given.json != nullptr) return data_source::from_text(given.json);
  data_source source(given.origin);
  for (const stanfuse_array& x : std::span(given.arrays, given.count)) {
    const std::string_view type = known_element_type(x.type);
    if (type.empty()) throw std::invalid_argument(concat("variable '", x.name, "' has the unknown type ", x.type));
    source.lend(x.name, {type, x.first, {x.dims, x.dims + x.rank}, {x.strides, x.strides + x.rank}});
  }
  return source;
}

/// Null if `make` throws.
auto made_or_null(char** error, const auto& make) {
  decltype(make()) result = nullptr;
  guarded_call(error, [&] { result = make(); });
  return result;
}

char* text_or_null(char** error, const auto& make) {
  return made_or_null(error, [&] {
    char* const copy = ::strdup(make().c_str());
    return copy != nullptr ? copy : throw std::bad_alloc();
  });
}

}  // namespace

void stanfuse_free(char* text) { std::free(text); }
char* stanfuse_take_prints() { return prints.take(); }

stanfuse_program* stanfuse_program_read(const char* const* paths, std::size_t count, char** error) {
  return made_or_null(error, [&] {
    compiler::options settings;
    settings.include_paths.assign(paths + 1, paths + count);
    return new stanfuse_program(compiler::form_of({compiler::load(paths[0], settings)}, settings));
  });
}

stanfuse_program* stanfuse_program_make(const char* const* texts, std::size_t count, char** error) {
  return made_or_null(error, [&] {
    std::vector<compiler::source_file> files;
    for (std::size_t i = 0; i + 2 < count; i += 3) files.push_back({texts[i], texts[i + 1], texts[i + 2]});
    return new stanfuse_program(compiler::form_of(files, {}));
  });
}

void stanfuse_program_free(stanfuse_program* program) { delete program; }

char* stanfuse_program_describe(const stanfuse_program* program, char** error) {
  return text_or_null(error, [&] { return embedded::description(*program->form, *program->functions); });
}

int stanfuse_program_call(stanfuse_program* program, std::size_t function, const stanfuse_values* arguments,
                          std::uint64_t seed, stanfuse_receiver receive, void* state, char** error) {
  return guarded_call(error, [&] {
    std::call_once(program->has_calls, [&] { program->calls.emplace(program->functions); });
    rng random(seed);
    for (const runner::plain_array& x : program->calls->call(function, source_of(*arguments), random)) {
      receive(state, x.dims.size(), x.dims.data(), x.values.data());
    }
  });
}

stanfuse_model* stanfuse_model_make(const stanfuse_program* program, const stanfuse_values* data, std::uint64_t seed,
                                    char** error) {
  return made_or_null(error, [&] {
    data_source values = source_of(*data);
    return new stanfuse_model{runner::start_model(program->form, {}, values, seed)};
  });
}

void stanfuse_model_free(stanfuse_model* model) { delete model; }
std::size_t stanfuse_dimension(const stanfuse_model* model) { return model->dimension; }

char* stanfuse_unconstrained_names(const stanfuse_model* model, char** error) {
  return text_or_null(error, [&] { return compiler::join(model->target->unconstrained_names(), ","); });
}

char* stanfuse_column_names(const stanfuse_model* model, bool transformed, bool generated, char** error) {
  return text_or_null(error, [&] {
    return compiler::join(model->target->column_names({transformed, generated}), ",");
  });
}

int stanfuse_log_density(const stanfuse_model* model, const double* point, bool propto, bool jacobian, double* density,
                         double* gradient, char** error) {
  return guarded_call(error, [&] {
    const std::size_t size = model->dimension;
    *density =
        model->target->log_density({point, size}, {gradient, gradient == nullptr ? 0 : size}, {propto, jacobian});
  });
}

int stanfuse_hessian(const stanfuse_model* model, const double* point, bool propto, bool jacobian, double* hessian,
                     char** error) {
  return guarded_call(error, [&] {
    const std::size_t size = model->dimension;
    const dense found = dense_form(stan_math_like::hessian(*model->target, {point, size}, {propto, jacobian}));
    for (std::size_t i = 0; i < size * size; ++i) hessian[i] = found(i % size, i / size);
  });
}

int stanfuse_constrain(const stanfuse_model* model, const double* point, bool transformed, bool generated,
                       std::uint64_t seed, double* draw, std::size_t size, char** error) {
  return guarded_call(error, [&] {
    rng random(seed);
    model->target->write_draw({point, model->dimension}, {draw, size}, {transformed, generated}, random);
  });
}

int stanfuse_unconstrain(const stanfuse_model* model, const stanfuse_values* values, double* point, char** error) {
  return guarded_call(error, [&] {
    const rounding_allowance allowance(rounded::breaches);
    model->target->unconstrain(source_of(*values), {point, model->dimension}, true);
  });
}

int stanfuse_unconstrain_draw(const stanfuse_model* model, const double* draw, std::size_t size, double* point,
                              char** error) {
  return guarded_call(error, [&] {
    std::call_once(model->has_reader, [&] {
      const std::vector<std::string> names = model->target->column_names({false, false});
      model->parameter_count = names.size();
      model->parameter_reader.emplace(names);
    });
    if (size != model->parameter_count) {
      throw std::invalid_argument(concat(size, " values were given, but the parameters have ", model->parameter_count));
    }
    const rounding_allowance allowance(rounded::draws, 6);
    model->target->unconstrain((*model->parameter_reader)({draw, size}), {point, model->dimension}, true);
  });
}
