#include "tools/cli/stored_run.hpp"

#include <filesystem>
#include <stdexcept>

#include "stan_math_like/platform/output_file.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/fit.hpp"
#include "tools/cli/run_file.hpp"
#include "tools/compiler/front_end.hpp"

namespace stan_math_like::detail::cli {
namespace {

constexpr const char* stored_program_name = "program.stanfuse";

runner::attachment program_with_includes(const program_source& source) {
  compiler::program checked;
  compiler::analyze(checked, compiler::load(source.path, source.options), source.options);
  runner::attachment program{{}, source.options, {}};
  for (int file = 0; file < checked.files.size(); ++file) program.files.push_back(checked.files[file]);
  return program;
}

runner::attachment program_stored_in(const std::filesystem::path& folder, const std::string& run) {
  const std::string path = folder / stored_program_name;
  const auto refusal = [&](const auto&... why) { return std::runtime_error(concat(why..., ": give --program FILE")); };
  if (!std::filesystem::exists(path)) throw refusal('\'', run, "' does not hold its program");
  try {
    if (std::optional<runner::attachment> program = runner::read_attachment(path)) return std::move(*program);
  } catch (const std::runtime_error& cause) {
    throw refusal("cannot read '", path, "', as ", cause.what());
  }
  throw refusal("cannot read '", path, "', as it is cut short");
}

}  // namespace

void store_program(const program_source& source, const run_folder& folder) {
  write_text_file(folder / stored_program_name, attached_bytes(program_with_includes(source)));
}

stored_run::stored_run(const std::string& path, const other_inputs& given)
    : name(run_folder::latest(path).path()), files(chain_files_in({name})), data(given.data) {
  const chain_draws first = read_settings(files[0]);
  seed = static_cast<std::uint64_t>(std::max(0.0, first.number("seed", 0)));
  const std::filesystem::path folder = std::filesystem::path(files[0]).parent_path();
  program = given.source.path.empty() ? program_stored_in(folder, name) : program_with_includes(given.source);
  if (data.empty() && std::filesystem::exists(folder / "run.json")) data = unchanged_data_file(folder / "run.json");
}

}  // namespace stan_math_like::detail::cli
