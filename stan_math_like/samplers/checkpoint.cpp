#include "stan_math_like/samplers/checkpoint.hpp"

#include <boost/crc.hpp>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <stdexcept>

#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/support/other_version.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {
namespace detail {
namespace {

constexpr std::string_view checkpoint_mark = "stanfuse checkpoint ";
constexpr std::string_view checkpoint_version = "1";
/// It is listed, but does not shape the chain, and `stanfuse sample` has not always set it.
constexpr std::string_view harmless_setting = "save_metric = ";

std::string checksum_of(std::string_view bytes) {
  boost::crc_32_type sum;
  sum.process_bytes(bytes.data(), bytes.size());
  return concat(sum.checksum());
}

std::string_view take_line_of(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

[[noreturn]] void refuse_short_state() {
  throw std::runtime_error("the checkpoint ends before the chain's state does");
}

}  // namespace

bool checkpoint_lacks(const std::string& path, std::string_view line) {
  std::ifstream file(path, std::ios::binary);
  for (std::string found; std::getline(file, found) && !found.empty();) {
    if (found == line) return false;
  }
  return file.is_open();
}

checkpoint_file::checkpoint_file(std::string path, std::string settings)
    : path_(std::move(path)), settings_(std::move(settings)) {}

void checkpoint_file::refuse(std::string_view reason) const {
  throw std::runtime_error(concat("cannot resume from '", path_, "': ", reason));
}

std::optional<state_archive> checkpoint_file::load() const {
  const std::optional<std::string> content = read_file(path_);
  if (!content && errno == ENOENT) return std::nullopt;
  if (!content) refuse(std::strerror(errno));
  std::string_view rest = *content;

  const std::string_view first = take_line_of(rest);
  const bool is_marked = first.starts_with(checkpoint_mark);
  if (is_marked && first.substr(checkpoint_mark.size()) != checkpoint_version) {
    refuse(concat("its format has ", other_version(first.substr(checkpoint_mark.size(), 10), checkpoint_version)));
  }
  const std::string_view checksum = take_line_of(rest);
  if (!is_marked || checksum != checksum_of(rest)) refuse("it is damaged. Delete it to run that chain from its start.");

  for (std::string_view wanted = settings_;;) {
    const std::string_view before = take_line_of(rest);
    const std::string_view now = take_line_of(wanted);
    const bool may_differ = before.starts_with(harmless_setting) && now.starts_with(harmless_setting);
    if (before != now && !may_differ) refuse(concat("the run had '", before, "' where this one has '", now, '\''));
    if (before.empty()) return state_archive(std::string(rest));
  }
}

void checkpoint_file::save(const state_archive& state) const {
  const std::string body = concat(settings_, '\n', state.bytes());
  if (write_atomically(path_, concat(checkpoint_mark, checkpoint_version, '\n', checksum_of(body), '\n', body))) return;
  throw std::runtime_error(concat("cannot write '", path_, "': the disk is full, or the folder is read-only"));
}

void checkpoint_file::remove() const { std::remove(path_.c_str()); }

}  // namespace detail

std::size_t state_archive::exchange_length(std::uint64_t length, std::size_t element_bytes) {
  exchange(length);
  if (restoring_ && length > (bytes_.size() - next_) / element_bytes) detail::refuse_short_state();
  return length;
}

void state_archive::exchange_bytes(void* value, std::size_t size) {
  auto* const place = static_cast<char*>(value);
  if (!restoring_) {
    bytes_.append(place, place + size);
    return;
  }
  if (size > bytes_.size() - next_) detail::refuse_short_state();
  next_ += bytes_.copy(place, size, next_);
}

}  // namespace stan_math_like
