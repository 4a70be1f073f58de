#include "tools/embedded/description.hpp"

#include "stan_math_like/support/complex_names.hpp"
#include "stan_math_like/support/json_writer.hpp"
#include "tools/compiler/form/lowering.hpp"
#include "tools/runner/function_calls.hpp"

namespace stan_math_like::detail::embedded {
namespace {

void describe_type(json_writer& json, const compiler::type& of) {
  json.member("spelling", of.name());
  json.member("rank", of.rank());
  json.member("integer", of.base == compiler::base_type::integer);
  json.member("complex", of.has_complex_base());
  json.objects("parts", of.parts, [&](const compiler::type& part) { describe_type(json, part); });
}

void describe_variable(json_writer& json, const compiler::variable& v) {
  json.object(v.name, [&] { describe_type(json, v.of); });
}

void describe_function(json_writer& json, const compiler::function& f) {
  json.member("name", f.name);
  json.object("result", [&] { describe_type(json, f.result); });
  json.object("arguments", [&] {
    for (const compiler::variable& v : f.arguments) describe_variable(json, v);
  });
}

}  // namespace

std::string description(const compiler::program& form, const compiler::program& callable) {
  using enum compiler::block_kind;
  json_writer json(0);
  json.list("warnings", [&] {
    for (const std::string& warning : form.files.warnings()) json.member("", warning);
  });
  json.list("files", [&] {
    for (int file = 0; file < form.files.size(); ++file) json.member("", form.files[file].path);
  });
  json.object("variables", [&] {
    for (const compiler::block_kind block : {data, parameters, transformed_parameters, generated_quantities}) {
      json.object(compiler::block_names[static_cast<int>(block)], [&] {
        for (const compiler::statement* s : declarations_in(form[block])) {
          if (complex_part_in(s->name) != 1) describe_variable(json, s->var->written ? *s->var->written : *s->var);
        }
      });
    }
  });
  json.objects("functions", runner::callable_functions(callable),
               [&](const compiler::function* f) { describe_function(json, *f); });
  return json.finish();
}

}  // namespace stan_math_like::detail::embedded
