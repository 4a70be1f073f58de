// Writes the model's class, block by block, and the functions that it calls.
#include <algorithm>
#include <cctype>

#include "tools/compiler/dependence.hpp"
#include "tools/compiler/emitter.hpp"
#include "tools/compiler/stand_ins.hpp"

namespace stan_math_like::detail::compiler {
namespace {

std::string default_model_name(std::string_view path) {
  std::string stem(path.substr(path.rfind('/') + 1));
  stem = stem.substr(0, stem.rfind('.'));
  std::replace_if(
      stem.begin(), stem.end(), [](unsigned char c) { return !std::isalnum(c); }, '_');
  return stem + "_model";
}

std::string constraint_of(const declared_type& declared) {
  std::string_view name = declared.keyword;
  if (declared.lower.given() || declared.upper.given()) {
    name = "bounded";
  } else if (declared.offset.given() || declared.multiplier.given()) {
    name = "scaled";
  } else if (!declared.constrained()) {
    name = "free";
  } else if (name.starts_with("sum_to_zero") || name.ends_with("stochastic_matrix")) {
    name = name.substr(0, name.rfind('_'));
  }
  return concat("constraint::", name);
}

/// A function that takes no `context` can be called where there is none, as in the size of a data variable.
bool needs_context(const function& f) {
  return f.drops_constants || f.name.ends_with("_rng") || f.name.ends_with("_lp") || f.name.ends_with("_jacobian");
}

/// Each cycle of calls has one to a function that is defined no earlier than its caller.
bool may_recurse(const function& f) {
  return any_expression(f.body, [&](const expr& e) {
    return e.callee && std::tie(e.callee->at.file, e.callee->at.offset) >= std::tie(f.at.file, f.at.offset);
  });
}

std::vector<const statement*> declarations_in(const std::vector<statement>& block) {
  std::vector<const statement*> result;
  for (const statement& s : block) {
    if (s.kind == statement_kind::declare) result.push_back(&s);
  }
  return result;
}

}  // namespace

std::vector<emitter::leaf> emitter::leaves(const statement& declaration) const {
  std::vector<leaf> result;
  const auto descend = [&](leaf part, const auto& self) -> void {
    for (const expr& size : part.declared.array_sizes) part.sizes.push_back(&size);
    for (const expr& size : part.declared.sizes) part.sizes.push_back(&size);
    if (part.declared.parts.empty()) return result.push_back(std::move(part));
    part.tuple_ranks.push_back(std::to_string(part.declared.array_sizes.size()));
    for (std::size_t i = 0; i < part.declared.parts.size(); ++i) {
      self({concat(part.name, '.', i + 1), concat("std::get<", i, ">(", part.code, ')'), part.declared.parts[i],
            part.sizes, part.tuple_ranks},
           self);
    }
  };
  descend({declaration.name, cpp_name(*declaration.var), declaration.declared[0], {}, {}}, descend);
  return result;
}

std::string emitter::shape(const leaf& part) {
  std::vector<std::string> sizes;
  sizes.reserve(part.sizes.size());
  for (const expr* size : part.sizes) sizes.push_back(value(*size));
  const type base = part.declared.unsized().with_dims(0);
  return braced({"base::" + (base.is_int() ? "integer" : base.name()), braced(sizes)});
}

std::vector<std::string> emitter::constraint_arguments(const leaf& part) {
  const declared_type& declared = part.declared;
  const bool scaled = declared.offset.given() || declared.multiplier.given();
  const expr &first = scaled ? declared.offset : declared.lower,
             &second = scaled ? declared.multiplier : declared.upper;
  if (!first.given() && !second.given()) return {};
  return {first.given() ? number(first) : "none", second.given() ? number(second) : "none"};
}

void emitter::validate(const leaf& part) {
  if (!part.declared.constrained() || part.declared.offset.given() || part.declared.multiplier.given()) return;
  std::vector<std::string> arguments = constraint_arguments(part);
  arguments.insert(arguments.begin(), {quoted(part.name), part.code, constraint_of(part.declared)});
  line(call_of("validate", arguments) + ';');
}

std::string emitter::stand_in(const leaf& part, int size) {
  std::vector<std::string> arguments = constraint_arguments(part);
  if (part.sizes.empty() && part.declared.keyword == "int") {
    arguments.insert(arguments.begin(), std::to_string(size));
    return call_of("stand_in_int", arguments);
  }
  const std::string type = part.sizes.empty() ? "{base::real, {1}}" : shape(part);
  arguments.insert(arguments.begin(), {quoted(part.name), type, constraint_of(part.declared)});
  return call_of("stand_in", arguments) + (part.sizes.empty() ? "[0]" : "");
}

void emitter::read_data() {
  std::map<const variable*, int> sizes = stand_in_sizes(program_);
  for (const statement& s : program_[block_kind::data]) {
    locate(s.at);
    for (const leaf& part : leaves(s)) {
      const std::string reader = part.sizes.empty()
                                     ? call_of("read_" + part.declared.keyword, {"data", quoted(part.name)})
                                     : call_of("lang::read", {"data", quoted(part.name), shape(part)});
      line(concat(part.code, " = ", settings_.stand_in_data ? stand_in(part, sizes[s.var]) : reader, ';'));
      validate(part);
    }
  }
}

void emitter::finish_block(block_kind block) {
  for (const statement* s : declarations_in(program_[block])) {
    if (s->declared[0].constrained()) locate(s->at);
    for (const leaf& part : leaves(*s)) {
      validate(part);
      line(call_of(block == block_kind::transformed_data ? "lang::freeze" : "c.output", {part.code}) + ';');
    }
  }
}

void emitter::transform_data() {
  frame_.may_lift = false;
  emit(program_[block_kind::transformed_data]);
  finish_block(block_kind::transformed_data);
}

void emitter::declare_variables() {
  for (const block_kind block :
       {block_kind::parameters, block_kind::transformed_parameters, block_kind::generated_quantities}) {
    std::string name(block_names[static_cast<int>(block)]);
    std::replace(name.begin(), name.end(), ' ', '_');
    for (const statement* s : declarations_in(program_[block])) {
      locate(s->at);
      for (const leaf& part : leaves(*s)) {
        std::vector<std::string> fields{"program_block::" + name, quoted(part.name), shape(part),
                                        constraint_of(part.declared)};
        if (!part.tuple_ranks.empty()) fields.push_back(braced(part.tuple_ranks));
        line(call_of("declare_variable", {braced(fields)}) + ';');
      }
    }
  }
}

void emitter::declare_sections() {
  if (!has_placed_sections_) return;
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

void emitter::read_parameter(const statement& s) {
  locate(s.at);
  const std::string declarator = concat(cpp_type(s.var->of), ' ', cpp_name(*s.var));
  const bool tuple = s.var->of.base == base_type::tuple;
  if (tuple) line(declarator + ';');
  for (const leaf& part : leaves(s)) {
    const std::string reader = part.sizes.empty() ? "c.real_parameter" : "c.parameter";
    line(concat(tuple ? part.code : "const " + declarator, " = ", call_of(reader, constraint_arguments(part)), ';'));
  }
}

void emitter::run() {
  for (const statement& s : program_[block_kind::parameters]) read_parameter(s);
  line("if (!c.wants_transformed_parameters) return;");
  line("placed_section section(c);");
  for (const block_kind block :
       {block_kind::transformed_parameters, block_kind::model, block_kind::generated_quantities}) {
    if (program_[block].empty()) continue;
    frame_.text += '\n';
    frame_.statements = &program_[block];
    if (block == block_kind::model) open("if (c.wants_model)");
    if (block == block_kind::generated_quantities) open("if (c.wants_generated_quantities)");
    if (block == block_kind::generated_quantities) {
      emit(program_[block]);
    } else {
      emit_steps(program_[block]);
    }
    if (block != block_kind::model) finish_block(block);
    if (block != block_kind::transformed_parameters) close();
  }
  insert_sections();
}

void emitter::method(std::string_view head, block_kind block, const std::function<void()>& body) {
  frame_ = {.text = frame_.text + '\n', .statements = &program_[block]};
  open(head);
  body();
  close();
}

std::string emitter::call_function(const expr& callee, std::vector<std::string> code, bool on_lanes) {
  if (needs_context(*callee.callee)) code.insert(code.begin(), "c");
  return call_of(function_for(callee, on_lanes), code);
}

std::string emitter::function_for(const expr& call, bool on_lanes) {
  const function& callee = *call.callee;
  instance wanted{&callee, {}};
  if (on_lanes) {
    wanted.lanes.emplace();
    for (const expr& argument : call.args) wanted.lanes->push_back(varies(argument));
  }
  if (const auto refused = refused_.find(wanted); refused != refused_.end()) throw obstacle(refused->second);
  if (const auto known = instances_.find(wanted); known != instances_.end()) return known->second;
  if (instances_.size() == max_instances) {
    program_.files.fail(call.at, concat("functions are called in more than ", max_instances, " different ways"));
  }

  const int count = ++instance_counts_[callee.name];
  std::string name = concat(callee.name, "_fn", count > 1 ? std::to_string(count) : "");
  const instance& added = instances_.emplace(wanted, name).first->first;
  if (!on_lanes) {
    unwritten_.push_back(&added);
    return name;
  }
  // Written at once, since the loop that calls it can be lifted only if it can.
  frame caller = std::move(frame_);
  inlining_.push_back(&callee);
  try {
    emit_function(added, name);
  } catch (const obstacle& cause) {
    refused_.emplace(wanted, cause);
  }
  inlining_.pop_back();
  frame_ = std::move(caller);
  if (refused_.contains(wanted)) throw obstacle(refused_.at(wanted));
  return name;
}

void emitter::emit_function(const instance& called_as, const std::string& name) {
  const function& f = *called_as.callee;
  std::vector<std::string> parameters;
  if (needs_context(f)) parameters.emplace_back("[[maybe_unused]] context& c");
  for (std::size_t i = 0; i < f.arguments.size(); ++i) {
    const variable& v = f.arguments[i];
    if (called_as.lanes && (*called_as.lanes)[i]) {
      parameters.push_back("const lane& " + lane_name(v));
    } else {
      parameters.push_back(concat("const ", cpp_type(v.of), v.of.is_scalar() ? " " : "& ", cpp_name(v)));
    }
  }
  const std::string result = called_as.lanes ? "lane" : cpp_type(f.result);
  const std::string head = call_of(concat(result, ' ', name), parameters);

  frame_ = {.text = "\n", .indent = 0, .called_as = &called_as, .statements = &f.body.body};
  frame_.may_lift = !f.name.ends_with("_rng");
  open(head);
  if (called_as.lanes) {
    const lane_scope scope(f, *called_as.lanes);
    frame_.lanes = &scope;
    line("lanes::call_frame call_frame;");
    emit_lanes(scope.body());
    line("return call_frame.result();");
    frame_.lanes = nullptr;
  } else {
    if (may_recurse(f)) line(concat("const stack_guard guard(", quoted(f.name), ");"));
    emit(f.body.body);
  }
  close();
  prototypes_ += head + ";\n";
  definitions_ += frame_.text;
}

translation emitter::emit_program() {
  for (const block_kind block : {block_kind::data, block_kind::transformed_data}) {
    for (const statement* s : declarations_in(program_[block])) {
      line(concat(cpp_type(s->var->of), ' ', cpp_name(*s->var), "{};"));
    }
  }
  method("[[gnu::cold]] void read_data([[maybe_unused]] data_source& data) override", block_kind::data,
         [&] { read_data(); });
  method("[[gnu::cold]] void transform_data([[maybe_unused]] context& c) override", block_kind::transformed_data,
         [&] { transform_data(); });
  method("void run(context& c) const override", block_kind::model, [&] { run(); });
  method("[[gnu::cold]] void declare_variables() override", block_kind::parameters, [&] {
    declare_variables();
    declare_sections();
  });
  const std::string members = std::move(frame_.text);
  for (; !unwritten_.empty(); unwritten_.pop_front())
    emit_function(*unwritten_.front(), instances_.at(*unwritten_.front()));
  declare_slicings();

  std::vector<std::string> locations;
  locations.reserve(locations_.size());
  for (const std::string& each : locations_) locations.push_back(quoted(each));
  const std::string name =
      settings_.model_name.empty() ? default_model_name(program_.files[0].path) : settings_.model_name;
  std::string cpp = concat(
      "// Generated by stanfuse from a Stan program.\n#include \"stan_math_like/generated.hpp\"\n\n",
      "namespace stan_math_like::detail::lang {\nnamespace {\n\n",                           //
      "constexpr const char* stan_lines[] = {\n    ", join(locations, ",\n    "), "};\n\n",  //
      prototypes_, definitions_, definitions_.empty() ? "" : "\n",                           //
      "class stan_model final : public program {\n public:\n",                               //
      "  stan_model() : program(", quoted(name), ", stan_lines) {}\n\n private:\n", members, "};\n\n",
      "}  // namespace\n}  // namespace stan_math_like::detail::lang\n\n",  //
      "std::unique_ptr<stan_math_like::detail::model> stan_math_like::detail::make_model(data_source& data,\n",
      "                                                                                  std::uint64_t seed) {\n",
      "  return lang::program::start(std::make_unique<lang::stan_model>(), data, seed);\n}\n");
  return {std::move(cpp), {}, notes_.render(program_.files), std::move(sections_)};
}

}  // namespace stan_math_like::detail::compiler
