#include "tools/cli/model_cache.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <utility>
#include <vector>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::cli {
namespace {

namespace fs = std::filesystem;

std::string hash_text(std::string_view bytes) { return concat(std::hash<std::string_view>()(bytes)); }

/// The line that opens an entry.
std::string entry_seal(std::string_view key, std::string_view content) {
  return concat("stanfuse model 1 ", key.size(), ' ', hash_text(content), '\n');
}

/// STANFUSE_CACHE_DIR may name a folder in which the user keeps `models` or `scratch` too, so only names of our making
/// are ever removed: here a hash, or a hash and the ending of a write that was cut short.
bool is_named_as_entry(const fs::path& path) {
  std::string name = path.filename();
  if (name.ends_with(".part")) name.resize(name.find('.'));
  return name.size() > 8 && name.find_first_not_of("0123456789") == std::string::npos;
}

constexpr std::string_view scratch_prefix = "stanfuse-";

}  // namespace

std::string file_content(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(content).str();
}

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

scratch_folder::scratch_folder() {
  const fs::path parent = cache_folder("scratch");
  // A program that is running does not need its file, so no folder this old is of use to anyone.
  const auto stale = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    const bool is_ours = entry.path().filename().string().starts_with(scratch_prefix);
    if (is_ours && entry.last_write_time(ignored) < stale) fs::remove_all(entry, ignored);
  }
  std::string name = parent / concat(scratch_prefix, "XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) {
    throw std::runtime_error(concat("cannot make a folder in '", parent.string(), "': ", std::strerror(errno)));
  }
  path_ = name;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace stan_math_like::detail::cli
