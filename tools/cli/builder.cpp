#include "tools/cli/builder.hpp"

#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <vector>

#include "stan_math_like/infer/csv_writer.hpp"
#include "stan_math_like/support/environment.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/model_cache.hpp"
#include "tools/cli/process.hpp"

namespace stan_math_like::detail::cli {
namespace {

namespace fs = std::filesystem;

class installation {
 public:
  installation() {
    for (const fs::path& part : {library_, prelude_, compile_words_, link_words_}) {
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

  std::vector<std::string> command(const fs::path& cpp, const fs::path& executable) const {
    std::vector<std::string> words;
    append_words(compile_words_, words);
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

  fs::path root_ = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  fs::path library_ = root_ / "lib/libstanfuse.a";
  fs::path prelude_ = root_ / "lib/stanfuse/prelude.hpp";
  fs::path compile_words_ = root_ / "lib/stanfuse/compile-words";
  fs::path link_words_ = root_ / "lib/stanfuse/link-words";
};

std::string compile_cpp(const installation& kit, const std::string& cpp, const std::string& origin) {
  constexpr std::size_t most_log_bytes = 4000;
  const scratch_folder scratch;
  write_text_file(scratch / "model.cpp", cpp);
  std::string log;
  const process_result result =
      run_process(kit.command(scratch / "model.cpp", scratch / "model"), [&](std::string_view line) {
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
  // Whoever the umask lets read the file may run it.
  const auto readers = static_cast<unsigned>(fs::status(output).permissions()) & 0444U;
  fs::permissions(output, static_cast<fs::perms>(readers >> 2), fs::perm_options::add);
}

}  // namespace

void build_model(const program_source& source, const fs::path& output) {
  std::error_code missing;
  if (fs::equivalent(source.path, output, missing) || output.extension() == ".stan") {
    throw std::runtime_error(concat("the executable would replace the Stan program '", output.string(), "'; use -o"));
  }
  const compiler::translation translated = compiler::translate(source.path, source.options);
  for (const std::string& warning : translated.warnings) std::cerr << warning << '\n';

  const installation kit;
  const model_cache cache(cache_folder("models"));
  const std::string key = kit.identity() + translated.cpp;
  std::optional<std::string> executable = cache.find(key);
  if (!executable) {
    std::cerr << "Compiling " << source.path << '\n';
    executable = compile_cpp(kit, translated.cpp, source.path);
    cache.store(key, *executable);
  }
  install_executable(*executable, output);
}

}  // namespace stan_math_like::detail::cli
