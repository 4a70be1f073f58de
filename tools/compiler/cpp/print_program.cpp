// Prints the model's class, block by block, and the functions that it calls.
#include <algorithm>

#include "tools/compiler/cpp/printer.hpp"
#include "tools/compiler/form/stand_ins.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// A function that takes no `context` can be called where there is none, as in the size of a data variable.
bool needs_context(const function& f) { return f.drops_constants || f.has(trait::needs_context); }

std::string constraint_for(const declared_type& declared) { return concat("constraint::", constraint_of(declared)); }

}  // namespace

std::vector<printer::leaf> printer::leaves(const statement& declaration) const {
  std::vector<leaf> result;
  for (const compiler::leaf& part : leaves_of(declaration)) {
    std::string code = cpp_name(*declaration.var);
    for (const int i : part.path) code = concat("std::get<", i, ">(", code, ')');
    result.push_back({part, code});
  }
  return result;
}

std::string printer::shape(const leaf& part) {
  std::vector<std::string> sizes;
  sizes.reserve(part.sizes.size());
  for (const expr* size : part.sizes) sizes.push_back(value(*size));
  const type base = part.declared.unsized().with_dims(0);
  return braced({"base::" + (base.is_int() ? "integer" : base.name()), braced(sizes)});
}

std::vector<std::string> printer::constraint_arguments(const leaf& part) {
  const auto [first, second] = limits_of(part.declared);
  if (!first->given() && !second->given()) return {};
  return {first->given() ? number(*first) : "none", second->given() ? number(*second) : "none"};
}

void printer::validate(const leaf& part) {
  if (!needs_validation(part.declared)) return;
  std::vector<std::string> arguments = constraint_arguments(part);
  arguments.insert(arguments.begin(), {quoted(part.name), part.code, constraint_for(part.declared)});
  line(call_of("validate", arguments) + ';');
}

std::string printer::stand_in(const leaf& part, int size) {
  std::vector<std::string> arguments = constraint_arguments(part);
  if (part.sizes.empty() && part.declared.keyword == "int") {
    arguments.insert(arguments.begin(), std::to_string(size));
    return call_of("stand_in_int", arguments);
  }
  const std::string type = part.sizes.empty() ? "{base::real, {1}}" : shape(part);
  arguments.insert(arguments.begin(), {quoted(part.name), type, constraint_for(part.declared)});
  return call_of("stand_in", arguments) + (part.sizes.empty() ? "[0]" : "");
}

void printer::read_data() {
  std::map<const variable*, int> sizes = stand_in_sizes(program_);
  for (const statement& s : program_[block_kind::data]) {
    locate(s.at);
    for (const leaf& part : leaves(s)) {
      const std::string reader = part.sizes.empty()
                                     ? call_of("read_" + part.declared.keyword, {"data", quoted(part.name)})
                                     : call_of("lang::read", {"data", quoted(part.name), shape(part)});
      line(concat(part.code, " = ", stand_in_data_ ? stand_in(part, sizes[s.var]) : reader, ';'));
      validate(part);
    }
  }
}

void printer::finish_block(block_kind block) {
  for (const statement* s : declarations_in(program_[block])) {
    if (s->declared[0].constrained()) locate(s->at);
    for (const leaf& part : leaves(*s)) {
      validate(part);
      line(call_of(block == block_kind::transformed_data ? "lang::freeze" : "c.output", {part.code}) + ';');
    }
  }
}

void printer::declare_variables() {
  for (const block_kind block :
       {block_kind::parameters, block_kind::transformed_parameters, block_kind::generated_quantities}) {
    std::string name(block_names[static_cast<int>(block)]);
    std::replace(name.begin(), name.end(), ' ', '_');
    for (const statement* s : declarations_in(program_[block])) {
      locate(s->at);
      for (const leaf& part : leaves(*s)) {
        std::vector<std::string> fields{"program_block::" + name, quoted(part.name), shape(part),
                                        constraint_for(part.declared)};
        std::vector<std::string> ranks(part.tuple_ranks.size());
        std::ranges::transform(part.tuple_ranks, ranks.begin(), [](int rank) { return std::to_string(rank); });
        if (!ranks.empty()) fields.push_back(braced(ranks));
        line(call_of("declare_variable", {braced(fields)}) + ';');
      }
    }
  }
}

void printer::declare_sections() {
  if (!has_placed_sections(program_)) return;
  std::vector<std::string> arrays;
  for (const block_kind block : {block_kind::data, block_kind::transformed_data}) {
    for (const statement* s : declarations_in(program_[block])) {
      for (const leaf& part : leaves(*s)) {
        if (!part.sizes.empty()) arrays.push_back('&' + part.code);
      }
    }
  }
  line(call_of("declare_sections", {braced(arrays)}) + ';');
}

void printer::read_parameter(const statement& s) {
  locate(s.at);
  const std::string declarator = concat(cpp_type(s.var->of), ' ', cpp_name(*s.var));
  const bool tuple = s.var->of.base == base_type::tuple;
  if (tuple) line(declarator + ';');
  for (const leaf& part : leaves(s)) {
    const std::string reader = part.sizes.empty() ? "c.real_parameter" : "c.parameter";
    line(concat(tuple ? part.code : "const " + declarator, " = ", call_of(reader, constraint_arguments(part)), ';'));
  }
}

void printer::run() {
  for (const statement& s : program_[block_kind::parameters]) read_parameter(s);
  line("if (!c.wants_transformed_parameters) return;");
  line("placed_section section(c);");
  for (const block_kind block :
       {block_kind::transformed_parameters, block_kind::model, block_kind::generated_quantities}) {
    if (program_[block].empty()) continue;
    frame_.text += '\n';
    if (block == block_kind::model) open("if (c.wants_model)");
    if (block == block_kind::generated_quantities) open("if (c.wants_generated_quantities)");
    frame_.on_numbers = block == block_kind::generated_quantities;
    print(program_[block]);
    if (block != block_kind::model) finish_block(block);
    if (block != block_kind::transformed_parameters) close();
  }
}

void printer::method(std::string_view head, const std::function<void()>& body) {
  frame_ = {.text = frame_.text + '\n'};
  open(head);
  body();
  close();
}

std::string printer::call_function(const function& callee, std::vector<std::string> arguments) const {
  if (!callee.defined) return call_user(callee, std::move(arguments), nullptr);
  if (needs_context(callee)) arguments.insert(arguments.begin(), "c");
  return call_of(function_names_.at(&callee), arguments);
}

std::string printer::head_of(const function& f) const {
  std::vector<std::string> parameters;
  if (needs_context(f)) parameters.emplace_back("[[maybe_unused]] context& c");
  for (const variable& v : f.arguments) {
    const std::string type = v.kept_as == storage::lane ? "lane&" : cpp_type(v.of) + (v.of.is_scalar() ? "" : "&");
    parameters.push_back(concat("const ", type, ' ', cpp_name(v)));
  }
  return call_of(concat(f.lanes ? "lane" : cpp_type(f.result), ' ', function_names_.at(&f)), parameters);
}

std::string printer::print_function(const function& f) {
  frame_ = {.text = "\n", .indent = 0, .owner = &f, .on_lanes = f.lanes};
  open(head_of(f));
  if (f.lanes) line("lanes::call_frame call_frame;");
  print(f.body.body);
  if (f.lanes) line("return call_frame.result();");
  close();
  return std::move(frame_.text);
}

printer::printer(const program& form, bool stand_in_data) : program_(form), stand_in_data_(stand_in_data) {
  std::map<std::string, int> counts;
  for (const function* f : form.called) {
    const int count = ++counts[f->name];
    function_names_[f] = concat(f->name, "_fn", count > 1 ? std::to_string(count) : "");
  }
}

std::string print_cpp(const program& form, std::string model_name, bool stand_in_data) {
  if (model_name.empty()) model_name = default_model_name(form);
  return printer(form, stand_in_data).print_program(model_name);
}

std::string printer::print_program(const std::string& model_name) {
  for (const block_kind block : {block_kind::data, block_kind::transformed_data}) {
    for (const statement* s : declarations_in(program_[block])) {
      line(concat(cpp_type(s->var->of), ' ', cpp_name(*s->var), "{};"));
    }
  }
  method("[[gnu::cold]] void read_data([[maybe_unused]] data_source& data) override", [&] { read_data(); });
  method("[[gnu::cold]] void transform_data([[maybe_unused]] context& c) override", [&] {
    frame_.on_numbers = true;
    print(program_[block_kind::transformed_data]);
    finish_block(block_kind::transformed_data);
  });
  method("void run(context& c) const override", [&] { run(); });
  method("[[gnu::cold]] void declare_variables() override", [&] {
    declare_variables();
    declare_sections();
  });
  const std::string members = std::move(frame_.text);
  std::string prototypes, definitions;
  for (const function* f : program_.called) {
    if (!f->defined) continue;
    prototypes += head_of(*f) + ";\n";
    definitions += print_function(*f);
  }

  std::string names;
  for (const auto& [name, meaning] : row_names_) names += concat("constexpr auto ", name, " = ", meaning, ";\n");

  std::vector<std::string> locations;
  locations.reserve(locations_.size());
  for (const std::string& each : locations_) locations.push_back(quoted(each));
  return concat(
      "// Generated by stanfuse from a Stan program.\n#include \"stan_math_like/generated.hpp\"\n",
      user_calls(model_name), "\n",                                                          //
      "namespace stan_math_like::detail::lang {\nnamespace {\n\n",                           //
      "constexpr const char* stan_lines[] = {\n    ", join(locations, ",\n    "), "};\n\n",  //
      names, names.empty() ? "" : "\n",                                                      //
      prototypes, definitions, definitions.empty() ? "" : "\n",                              //
      "class stan_model final : public program {\n public:\n",                               //
      "  stan_model() : program(", quoted(model_name), ", stan_lines) {}\n\n private:\n", members, "};\n\n",
      "}  // namespace\n}  // namespace stan_math_like::detail::lang\n\n",  //
      "std::unique_ptr<stan_math_like::detail::model> stan_math_like::detail::make_model(data_source& data,\n",
      "                                                                                  std::uint64_t seed) {\n",
      "  return lang::program::start(std::make_unique<lang::stan_model>(), data, seed);\n}\n");
}

}  // namespace stan_math_like::detail::compiler
