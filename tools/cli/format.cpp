#include "tools/cli/format.hpp"

#include <filesystem>
#include <iostream>
#include <random>

#include "stan_math_like/platform/output_file.hpp"

namespace stan_math_like::detail::cli {
namespace {

/// Returns false if a check finds a change.
bool format_program(const std::string& path, const format_request& request) {
  const compiler::source_file source{path, path, compiler::read_source(path)};
  const std::string text = compiler::formatted(source, request.include_paths, request.style);
  if (!request.checks && !request.in_place) {
    std::cout << text;
  } else if (text != source.text) {
    if (request.in_place) replace_source(path, text);
    std::cout << path << (request.checks ? ": would be reformatted\n" : ": reformatted\n");
    return !request.checks;
  }
  return true;
}

}  // namespace

void replace_source(const std::string& path, std::string_view text) {
  namespace fs = std::filesystem;
  if (!fs::is_regular_file(path)) refuse_write(path, "it is not a regular file");
  // Renaming would replace even a file that is read-only.
  output_file(path, false).close();
  const fs::path file = fs::canonical(path);
  const fs::path draft_path = file.parent_path() / concat(".stanfuse-", std::random_device()(), ".part");
  try {
    output_file draft(draft_path, true);
    fs::permissions(draft_path, fs::status(file).permissions());
    draft.write(text);
    draft.commit();
    draft.close();
    fs::rename(draft_path, file);
  } catch (const std::runtime_error& failure) {
    std::error_code ignored;
    fs::remove(draft_path, ignored);
    throw std::runtime_error(concat('\'', path, "' is left as it was: ", failure.what()));
  }
}

int format_programs(const format_request& request) {
  if (request.in_place) finish_writes_before_stopping();
  bool succeeded = true;
  for (const std::string& path : request.programs) {
    try {
      succeeded &= format_program(path, request);
    } catch (const std::runtime_error& failure) {
      std::cerr << (dynamic_cast<const compiler::error*>(&failure) ? "" : "Error: ") << failure.what() << '\n';
      succeeded = false;
    }
  }
  return succeeded ? 0 : 1;
}

}  // namespace stan_math_like::detail::cli
