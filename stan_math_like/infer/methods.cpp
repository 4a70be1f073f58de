#include "stan_math_like/infer/methods.hpp"

#include <algorithm>
#include <filesystem>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

std::uint64_t method_context::seed() const { return static_cast<std::uint64_t>(settings.real("random.seed")); }

int method_context::digits() const {
  constexpr int usual_digits = 8;
  const int asked = settings.integer("output.sig_figs");
  return asked < 0 ? usual_digits : std::max(1, asked);
}

void method_context::begin_results(csv_writer& file, const std::string& path, const arguments& as_run) const {
  file.comment(record.preamble(as_run));
  if (!settings.flag("output.save_cmdstan_config")) return;
  write_text_file(path_with_suffix(path, "_config", ".json"), record.config_json(as_run));
}

std::string path_with_suffix(const std::string& path, std::string_view suffix, std::string_view extension) {
  const std::string own = std::filesystem::path(path).extension();
  return concat(path.substr(0, path.size() - own.size()), suffix, extension.empty() ? own : extension);
}

}  // namespace stan_math_like::detail
