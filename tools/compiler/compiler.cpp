// Takes a program through the front end, the passes and the printer.
#include "tools/compiler/compiler.hpp"

#include <set>

#include "stan_math_like/support/json_writer.hpp"
#include "tools/compiler/cpp/printer.hpp"
#include "tools/compiler/form/listing.hpp"
#include "tools/compiler/form/verify.hpp"
#include "tools/compiler/front/checker.hpp"
#include "tools/compiler/front/parser.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/compiler/passes/passes.hpp"

namespace stan_math_like::detail::compiler {
namespace {

void write_type(json_writer& json, const type& of) {
  if (of.base == base_type::tuple) {
    json.objects("type", of.parts, [&](const type& part) { write_type(json, part); });
  } else {
    json.member("type", of.holds_ints() ? "int" : of.has_complex_base() ? "complex" : "real");
  }
  json.member("dimensions", of.rank());
}

void write_names(json_writer& json, const char* key, const std::set<std::string>& names) {
  json.list(key, [&] {
    for (const std::string& name : names) json.member("", name);
  });
}

bool reaches_cpp(const function& first) {
  std::set<const function*> seen{&first};
  for (std::vector open{&first}; !open.empty();) {
    const function& f = *open.back();
    open.pop_back();
    if (!f.defined) return true;
    any_expression(f.body, [&](const expr& e) {
      if (e.callee && seen.insert(e.callee).second) open.push_back(e.callee);
      return false;
    });
  }
  return false;
}

void write_calls(json_writer& json, const program& checked) {
  std::set<std::string> functions, distributions;
  const auto note_call = [&](const expr& e) {
    if (e.kind == expr_kind::call && !e.callee && e.symbol.empty()) {
      (e.has(trait::takes_bar) ? distributions : functions).insert(e.name);
    }
    return false;
  };
  for (const function& f : checked.functions) any_expression(f.body, note_call);
  for (const std::vector<statement>& block : checked.blocks) {
    for (const statement& s : block) any_expression(s, note_call);
  }
  write_names(json, "functions", functions);
  write_names(json, "distributions", distributions);
}

}  // namespace

source_file load(const std::string& path, const options& settings) {
  return {path, settings.name_in_messages.empty() ? path : settings.name_in_messages, read_source(path)};
}

void analyze(program& result, source_file main, const options& settings, const std::vector<source_file>& included) {
  result.files.add(std::move(main));
  parser(result, tokenize(result.files, settings.include_paths, included)).parse_program();
  checker(result, settings.allow_undefined || !settings.user_header.empty()).check_program();
  warn_of_refusals(result);
}

std::shared_ptr<const program> form_of(const std::vector<source_file>& files, const options& settings) {
  const auto form = std::make_shared<program>();
  // The runner cannot call C++.
  options plain;
  plain.include_paths = settings.include_paths;
  analyze(*form, files[0], plain, {files.begin() + 1, files.end()});
  run_passes(*form, settings.lift);
  return form;
}

std::shared_ptr<const program> form_of_functions(const std::vector<source_file>& files) {
  const auto form = std::make_shared<program>();
  options settings;
  settings.allow_undefined = true;
  analyze(*form, files[0], settings, {files.begin() + 1, files.end()});
  form->blocks = {};
  for (const function& f : form->functions) {
    if (reaches_cpp(f) || f.has(trait::adds_to_target | trait::adds_to_jacobian) || f.passes_complex()) continue;
    expr call{.kind = expr_kind::call, .at = f.at, .name = f.name, .of = f.result, .callee = &f};
    for (variable given : f.arguments) {
      given.block = block_kind::generated_quantities;
      given.role = variable_role::local;
      call.args.push_back(read_of(&form->variables.emplace_back(std::move(given)), f.at));
    }
    (*form)[block_kind::generated_quantities].push_back({statement_kind::call, f.at, {}, {std::move(call)}});
  }
  run_passes(*form, true);
  return form;
}

void run_verified_passes(program& form) {
  verify(form);
  for (const pass& next : all_passes()) {
    next.run(form);
    verify(form);
  }
}

translation translate(source_file main, const options& settings) {
  program checked;
  analyze(checked, std::move(main), settings);
  run_passes(checked, settings.lift);
  return {print_cpp(checked, settings.model_name, settings.stand_in_data), checked.files.warnings(),
          checked.notes.render(checked.files), std::move(checked.sections)};
}

std::string list_form(const std::string& path, const options& settings) {
  program checked;
  analyze(checked, load(path, settings), settings);
  run_passes(checked, settings.lift);
  return listing(checked);
}

translation translate(const std::string& path, const options& settings) {
  return translate(load(path, settings), settings);
}

std::vector<std::string> check(const std::string& path, const options& settings) {
  program checked;
  analyze(checked, load(path, settings), settings);
  return checked.files.warnings();
}

std::string describe(const std::string& path, const options& settings) {
  program checked;
  analyze(checked, load(path, settings), settings);

  json_writer json(4);
  for (const block_kind block : {block_kind::data, block_kind::parameters, block_kind::transformed_parameters,
                                 block_kind::generated_quantities}) {
    json.object(block == block_kind::data ? "inputs" : block_names[static_cast<int>(block)], [&] {
      for (const statement& s : checked[block]) {
        if (s.kind == statement_kind::declare) json.object(s.name, [&] { write_type(json, s.var->of); });
      }
    });
  }
  write_calls(json, checked);
  std::set<std::string> included;
  for (int file = 1; file < checked.files.size(); ++file) included.insert(checked.files[file].path);
  write_names(json, "included_files", included);
  return json.finish();
}

}  // namespace stan_math_like::detail::compiler
