#include "tools/cli/parameter_lines.hpp"

#include <set>
#include <utility>

#include "tools/compiler/front_end.hpp"

namespace stan_math_like::detail::cli {

parameter_lines lines_of_parameters(const program_source& source) {
  using enum compiler::block_kind;
  compiler::program checked;
  compiler::analyze(checked, compiler::load(source.path, source.options), source.options);

  std::map<const compiler::variable*, std::set<std::pair<int, int>>> uses;
  for (const compiler::block_kind block : {parameters, transformed_parameters, model}) {
    for (compiler::statement& each : checked[block]) {
      for_each_expression(each, [&](const compiler::expr& part) {
        if (part.var != nullptr) uses[part.var].emplace(part.at.file, part.at.line);
      });
    }
  }
  const auto spelt = [&](int file, int line) {
    return file == 0 ? concat(line) : concat(line, " of '", checked.files[file].name, '\'');
  };
  parameter_lines lines;
  for (const compiler::statement& declaration : checked[parameters]) {
    if (declaration.kind != compiler::statement_kind::declare) continue;
    std::vector<std::string>& own = lines[declaration.name] = {spelt(declaration.at.file, declaration.at.line)};
    for (const auto& [file, line] : uses[declaration.var]) own.push_back(spelt(file, line));
  }
  return lines;
}

}  // namespace stan_math_like::detail::cli
