// CmdStanR edits this C++ as text, with patterns that suit stanc's; so do Rcpp's attributes. The spelling matters.
#include "tools/cli/r_sources.hpp"

#include <cctype>

#include "tools/compiler/cpp/spelling.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/runner/function_calls.hpp"

namespace stan_math_like::detail::cli {
namespace {

using compiler::join;

/// Only letters, digits and spaces stand for themselves, so that no pattern finds a mark or a comment in it.
std::string inert_literal(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char byte : text) {
    const bool is_plain = byte < 128 && (std::isalnum(byte) != 0 || byte == ' ');
    result += is_plain ? std::string(1, byte) : concat('\\', byte >> 6, (byte >> 3) & 7, byte & 7);
  }
  return result + '"';
}

std::string opening_for_r(const compiler::program& form, std::string_view header) {
  std::vector<std::string> texts;
  for (const compiler::source_file& file : form.files.all()) {
    texts.insert(texts.end(), {inert_literal(file.path), inert_literal(file.name), inert_literal(file.text)});
  }
  return concat("// [[Rcpp::depends(RcppEigen)]]\n#include <", header, ">\n\n",
                "static const stanfuse_r::program& own_program__() {\n",
                "  static const stanfuse_r::program made = stanfuse_r::program_of({\n      ", join(texts, ",\n      "),
                "});\n  return made;\n}\n");
}

/// CmdStanR looks for words of its own in a function's whole text, and C++ has keywords that Stan lacks.
std::string name_for_r(const std::string& name) {
  const bool is_taken = compiler::is_one_of(
      name,
      "alignas alignof and and_eq asm bitand bitor bool case catch char class compl const constexpr decltype default "
      "delete do double dynamic_cast enum explicit float friend goto inline long mutable namespace new noexcept not "
      "not_eq nullptr operator or or_eq private protected public register short signed sizeof switch template this "
      "throw try typeid typename union unsigned using virtual volatile xor xor_eq seed base_rng base_rng_ptr");
  return is_taken ? name + '_' : name;
}

std::string function_for_r(const compiler::function& f, std::size_t number) {
  const bool draws = f.has(compiler::trait::draws);
  std::vector<std::string> parameters, values;
  for (const compiler::variable& v : f.arguments) {
    std::string name = name_for_r(v.name);
    // In an `_rng`, CmdStanR puts a statement before each "return".
    if (draws && name.find("return") != std::string::npos) name = concat("x", values.size(), "__");
    parameters.push_back(concat("const ", compiler::stan_math_type(v.of, "double"), "& ", name));
    values.push_back(", " + name);
  }
  if (draws) parameters.emplace_back("stan::rng_t& base_rng__");
  // It takes the word between the last '>' and a '(' for the name, so the body has no such pair.
  const std::string result = compiler::stan_math_type(f.result, "double");
  return concat("// [[stan::function]]\n", result, ' ', name_for_r(f.name), '(', join(parameters),
                ") {\n  return stanfuse_r::call(stanfuse_r::giving<", result, ">{}, own_program__(), ", number, ", ",
                draws ? "stanfuse_r::seed_from(base_rng__, 0)" : "0", ", names__[", number, ']', join(values, ""),
                ");\n}\n");
}

}  // namespace

std::string functions_for_r(const program_source& source) {
  compiler::program checked;
  analyze(checked, compiler::load(source.path, source.options), source.options);
  const auto form = compiler::form_of_functions(checked.files.all());
  std::vector<std::string> names;
  std::string functions;
  for (const compiler::function* f : runner::callable_functions(*form)) {
    functions += function_for_r(*f, names.size());
    std::vector<std::string> arguments;
    arguments.reserve(f->arguments.size());
    for (const compiler::variable& v : f->arguments) arguments.push_back(inert_literal(v.name));
    names.push_back(compiler::braced(arguments));
  }
  return concat(opening_for_r(checked, "stanfuse_r_functions.hpp"),
                "static const std::vector<std::vector<const char*>> names__ = ", compiler::braced(names), ";\n\n",
                functions);
}

std::string with_model_for_r(const program_source& source, std::string_view cpp) {
  using enum compiler::block_kind;
  compiler::program checked;
  analyze(checked, compiler::load(source.path, source.options), source.options);
  std::vector<std::string> names;
  for (const compiler::block_kind block : {parameters, transformed_parameters, generated_quantities}) {
    for (const compiler::statement* s : declarations_in(checked[block])) {
      names.push_back(concat("std::string(", inert_literal(s->name), ')'));
    }
  }
  // Rcpp takes an opening of a comment in one of the program's strings for a real one, so an empty one follows them.
  return concat("#ifndef STANFUSE_FOR_CMDSTANR\n", cpp, "/**/\n#else\n", opening_for_r(checked, "stanfuse_r_model.hpp"),
                "\nstan::model::model_base& new_model(stan::io::var_context& data, unsigned seed, std::ostream*) {\n",
                "  return *new stan::model::model_base(own_program__(), ", compiler::braced(names),
                ", data, seed);\n}\n#endif\n");
}

std::string_view flags_for_r(std::string_view name) {
  // CmdStanR makes these paths absolute. Without -fPIC there, it would rebuild CmdStan.
  return name == "CPPFLAGS"            ? "-Istan/include/r -DSTANFUSE_FOR_CMDSTANR"
         : name == "CXXFLAGS"          ? "-Wno-ignored-attributes"
         : name == "TBB_TARGETS"       ? "stan/embedded.so"
         : name == "CPPFLAGS_SUNDIALS" ? "-fPIC"
                                       : "";
}

}  // namespace stan_math_like::detail::cli
