#include "tools/cli/builder.hpp"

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

class installation {
 public:
  installation() {
    for (const fs::path& part : {library_, prelude_, compile_words_, link_words_, exports_}) {
      if (!fs::exists(part)) throw std::runtime_error(concat("stanfuse is not fully installed: no ", part.string()));
    }
  }

  /// Changes whenever the library, a header of generated code or a flag does.
  std::string identity() const {
    std::string text = file_content(compile_words_) + file_content(link_words_);
    for (const fs::path& part : {library_, fs::path(prelude_) += ".gch"}) {
      std::error_code missing;
      text += concat(fs::file_size(part, missing), ' ', fs::last_write_time(part, missing).time_since_epoch().count(),
                     '\n');
    }
    return text;
  }

  std::vector<std::string> command(const fs::path& cpp, const fs::path& executable, bool shared) const {
    std::vector<std::string> words;
    append_words(compile_words_, words);
    if (shared) {
      // Only the ABI is exported, so that libraries in one process share nothing. None is ever unloaded, since threads
      // that it started may still run its code.
      words.insert(words.end(), {"-shared", "-Wl,-u,bs_model_construct,-u,bs_version_R", "-Wl,-z,nodelete", "-Xlinker",
                                 "--version-script=" + exports_.string()});
    }
    words.insert(words.end(), {"-I", root_ / "include", "-include", prelude_, cpp, library_, "-o", executable});
    if (is_on_path("mold")) words.emplace_back("-fuse-ld=mold");
    append_words(link_words_, words);
    return words;
  }

 private:
  static void append_words(const fs::path& path, std::vector<std::string>& words) {
    std::ifstream file(path);
    words.insert(words.end(), std::istream_iterator<std::string>(file), {});
  }

  fs::path root_ = command_path().parent_path().parent_path();
  fs::path library_ = root_ / "lib/libstanfuse.a";
  fs::path prelude_ = root_ / "lib/stanfuse/prelude.hpp";
  fs::path compile_words_ = root_ / "lib/stanfuse/compile-words";
  fs::path link_words_ = root_ / "lib/stanfuse/link-words";
  fs::path exports_ = root_ / "lib/stanfuse/exports.map";
};

std::string compile_cpp(const installation& kit, const std::string& cpp, bool shared, const std::string& origin) {
  constexpr std::size_t most_log_bytes = 4000;
  const scratch_folder scratch;
  // The scratch path differs in each build and is soon gone, so neither messages nor the executable should hold it.
  write_text_file(scratch / "model.cpp", concat("#line 1 \"<generated>\"\n", cpp));
  std::string log;
  const process_result result =
      run_process(kit.command(scratch / "model.cpp", scratch / "model", shared), [&](std::string_view line) {
        if (log.size() < most_log_bytes) log += concat('\n', line);
      });
  stop_if_interrupted();
  std::string executable = file_content(scratch / "model");
  if (result.succeeded() && !executable.empty()) return executable;
  throw std::runtime_error(concat("the C++ compiler failed on the code generated for '", origin,
                                  "'. 'stanfuse explain --emit cpp' prints that code.", log));
}

/// Replaces the file whole, which also works while an older build is running.
void install_executable(std::string_view executable, const fs::path& output) {
  if (fs::exists(output) && !fs::is_regular_file(output)) {
    throw std::runtime_error(concat("cannot write '", output.string(), "': it is not a regular file"));
  }
  if (!write_atomically(output, executable)) {
    std::error_code ignored;
    const bool has_folder = fs::is_directory(fs::absolute(output).parent_path(), ignored);
    throw std::runtime_error(concat("cannot write '", output.string(), "': ",
                                    has_folder ? "the folder is read-only or the disk is full" : "no such folder"));
  }
  let_readers_run(output);
}

std::string choice_of_device(const build_settings& settings) {
  if (!settings.device) return "";
  return concat("\n#include \"stan_math_like/runtime/opencl_context.hpp\"\n",
                "static const bool device_is_chosen = (stan_math_like::opencl_context.select_device(",
                settings.device->first, ", ", settings.device->second, "), true);\n");
}

}  // namespace

void let_readers_run(const fs::path& file) {
  const auto readers = static_cast<unsigned>(fs::status(file).permissions()) & 0444U;
  fs::permissions(file, static_cast<fs::perms>(readers >> 2), fs::perm_options::add);
}

fs::path command_path() { return fs::read_symlink(own_executable); }

void build_model(const program_source& source, const fs::path& output, const build_settings& settings) {
  std::error_code missing;
  if (fs::equivalent(source.path, output, missing) || output.extension() == ".stan") {
    throw std::runtime_error(concat("the executable would replace the Stan program '", output.string(), "'; use -o"));
  }
  const compiler::translation translated = compiler::translate(source.path, source.options);
  for (const std::string& warning : translated.warnings) std::cerr << warning << '\n';

  const installation kit;
  const model_cache cache(cache_folder("models"));
  const std::string cpp = translated.cpp + choice_of_device(settings);
  const std::string key = concat(kit.identity(), settings.shared ? "shared\n" : "", cpp);
  std::optional<std::string> executable = cache.find(key);
  if (!executable) {
    std::cerr << "Compiling " << source.path << '\n';
    executable = compile_cpp(kit, cpp, settings.shared, source.path);
    cache.store(key, *executable);
  }
  install_executable(*executable, output);
}

}  // namespace stan_math_like::detail::cli
