#include "tools/cli/cpp_builder.hpp"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <vector>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/platform/output_file.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/model_cache.hpp"

namespace stan_math_like::detail::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> words_in(const fs::path& path) {
  std::ifstream file(path);
  return {std::istream_iterator<std::string>(file), {}};
}

class cpp_kit {
 public:
  /// Changes whenever the library or a flag does. A header of generated code changes with the library.
  std::string identity() const {
    return concat(file_content(compile_words_), file_content(link_words_), fs::file_size(library_), ' ',
                  fs::last_write_time(library_).time_since_epoch().count(), '\n');
  }

  std::vector<std::string> command(const fs::path& cpp, const fs::path& executable, bool shared,
                                   const std::string& header) const {
    std::vector<std::string> words = words_in(compile_words_);
    if (words.empty() || (words[0].find('/') == std::string::npos && !is_on_path(words[0]))) {
      throw std::runtime_error(concat("the C++ back end needs the compiler '", words.empty() ? "" : words[0],
                                      "', which is not on the PATH. The default back end needs none."));
    }
    if (shared) {
      std::ranges::copy(words_in(installed("lib/stanfuse/shared-words")), std::back_inserter(words));
      words.insert(words.end(), {"-Xlinker", "--version-script=" + installed("lib/stanfuse/exports.map").string()});
    }
    if (!header.empty()) {
      std::ranges::copy(words_in(installed("lib/stanfuse/header-words")), std::back_inserter(words));
      words.insert(words.end(),
                   {"-I", installed("lib/stanfuse/include/cpp"), "-include",
                    installed("include/stan_math_like/user_header.hpp"), "-include", fs::absolute(header)});
    }
    words.insert(words.end(), {"-I", installed("include"), cpp, library_, "-o", executable});
    if (is_on_path("mold")) words.emplace_back("-fuse-ld=mold");
    std::ranges::copy(words_in(link_words_), std::back_inserter(words));
    return words;
  }

 private:
  fs::path library_ = installed("lib/libstanfuse.a");
  fs::path compile_words_ = installed("lib/stanfuse/compile-words");
  fs::path link_words_ = installed("lib/stanfuse/link-words");
};

std::string compile_cpp(const cpp_kit& kit, const std::string& cpp, bool shared, const program_source& source) {
  constexpr std::size_t most_log_bytes = 4000;
  const scratch_folder scratch;
  // The scratch path differs in each build and is soon gone, so neither messages nor the executable should hold it.
  write_text_file(scratch / "model.cpp", concat("#line 1 \"<generated>\"\n", cpp));
  std::string log;
  const process_result result =
      run_process(kit.command(scratch / "model.cpp", scratch / "model", shared, source.options.user_header),
                  [&](std::string_view line) {
                    if (log.size() < most_log_bytes) log += concat('\n', line);
                  });
  stop_if_interrupted();
  std::string executable = file_content(scratch / "model");
  if (result.succeeded() && !executable.empty()) return executable;
  throw std::runtime_error(concat("the C++ compiler failed on the code generated for '", source.path,
                                  source.options.user_header.empty() ? "" : "', or on '" + source.options.user_header,
                                  "'. 'stanfuse explain --emit cpp' prints that code.", log));
}

std::string choice_of_device(const build_settings& settings) {
  if (!settings.device) return "";
  return concat("\n#include \"stan_math_like/runtime/opencl_context.hpp\"\n",
                "static const bool device_is_chosen = (stan_math_like::opencl_context.select_device(",
                settings.device->first, ", ", settings.device->second, "), true);\n");
}

}  // namespace

std::string built_through_cpp(const program_source& source, const build_settings& settings) {
  const compiler::translation translated = compiler::translate(source.path, source.options);
  for (const std::string& warning : translated.warnings) std::cerr << warning << '\n';

  const std::string& header = source.options.user_header;
  if (!header.empty() && !fs::is_regular_file(header)) {
    throw std::invalid_argument(concat("the user header '", header, "' is not a file"));
  }
  if (!fs::exists(command_path().parent_path() / "../lib/libstanfuse.a")) {
    throw std::runtime_error(
        "stanfuse is not fully installed: --cpp and a user header need lib/libstanfuse.a, which a wheel lacks. Use "
        "'make install', or the Debian package.");
  }
  const cpp_kit kit;
  const model_cache cache(cache_folder("models"));
  const std::string cpp = translated.cpp + choice_of_device(settings);
  const std::string key = concat(kit.identity(), settings.shared ? "shared\n" : "", cpp);
  // No key covers all that a header may include.
  std::optional<std::string> executable = header.empty() ? cache.find(key) : std::nullopt;
  if (!executable) {
    std::cerr << "Compiling " << source.path << '\n';
    executable = compile_cpp(kit, cpp, settings.shared, source);
    if (header.empty()) cache.store(key, *executable);
  }
  return std::move(*executable);
}

}  // namespace stan_math_like::detail::cli
