#include "tools/cli/model_cache.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::cli {
namespace {

namespace fs = std::filesystem;

std::string hash_text(std::string_view bytes) { return concat(std::hash<std::string_view>()(bytes)); }

/// The line that opens an entry.
std::string entry_seal(std::string_view key, std::string_view content) {
  return concat("stanfuse model 1 ", key.size(), ' ', hash_text(content), '\n');
}

/// STANFUSE_CACHE_DIR may name a folder in which the user keeps `models` too, so only names of our making
/// are ever removed: a hash, or a hash and the ending of a write that was cut short.
bool is_named_as_entry(const fs::path& path) {
  std::string name = path.filename();
  if (name.ends_with(".part")) name.resize(name.find('.'));
  return name.size() > 8 && name.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

model_cache::model_cache(fs::path folder, std::uintmax_t most_bytes)
    : folder_(std::move(folder)), most_bytes_(most_bytes) {}

fs::path model_cache::entry_path(std::string_view key) const { return folder_ / hash_text(key); }

std::optional<std::string> model_cache::find(std::string_view key) const {
  const std::string entry = file_content(entry_path(key));
  const std::string_view seal = std::string_view(entry).substr(0, entry.find('\n') + 1);
  const std::string_view body = std::string_view(entry).substr(seal.size());
  if (!body.starts_with(key) || seal != entry_seal(key, body.substr(key.size()))) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(entry_path(key), fs::file_time_type::clock::now(), ignored);
  return std::string(body.substr(key.size()));
}

void model_cache::store(std::string_view key, std::string_view content) const {
  write_atomically(entry_path(key), concat(entry_seal(key, content), key, content));
  evict();
}

void model_cache::evict() const {
  std::error_code error;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const auto& entry : fs::directory_iterator(folder_, error)) {
    if (is_named_as_entry(entry.path())) entries.emplace_back(entry.last_write_time(error), entry);
  }
  std::sort(entries.rbegin(), entries.rend());
  std::uintmax_t total = 0;
  for (const auto& [time, path] : entries) {
    const std::uintmax_t size = fs::file_size(path, error);
    if (!error) total += size;
    if (total > most_bytes_) fs::remove(path, error);
  }
}

}  // namespace stan_math_like::detail::cli
