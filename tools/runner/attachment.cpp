#include "tools/runner/attachment.hpp"

#include <cstdint>
#include <fstream>
#include <sstream>

namespace stan_math_like::detail::runner {
namespace {

constexpr int attachment_version = 1;
constexpr std::string_view closing_word = "stanfuse-program";
constexpr std::size_t closing_bytes = 80;

/// FNV-1a, which is the same in every build.
std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

std::string counted(std::string_view text) { return concat(text.size(), ' ', text, '\n'); }

std::string read_counted(std::istream& in, std::size_t most_bytes) {
  std::size_t size = 0;
  if (!(in >> size) || size > most_bytes) in.setstate(std::ios::failbit);
  std::string text(in ? size : 0, '\0');
  in.ignore().read(text.data(), static_cast<std::streamsize>(text.size()));
  return text;
}

std::optional<attachment> parse_attachment(const std::string& bytes) {
  std::istringstream in(bytes);
  in.imbue(std::locale::classic());
  attachment result;
  std::pair<int, int> device;
  bool has_device = false;
  std::size_t files = 0;
  in >> result.settings.lift >> result.settings.stand_in_data >> has_device >> device.first >> device.second >> files;
  if (has_device) result.device = device;
  const auto next = [&] { return read_counted(in, bytes.size()); };
  result.settings.model_name = next();
  while (in && result.files.size() < files) result.files.push_back({next(), next(), next()});
  return in && files > 0 ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace

std::string attached_bytes(const attachment& program) {
  const auto [platform, device] = program.device.value_or(std::pair(0, 0));
  std::string bytes =
      concat(int{program.settings.lift}, ' ', int{program.settings.stand_in_data}, ' ', int{program.device.has_value()},
             ' ', platform, ' ', device, ' ', program.files.size(), '\n', counted(program.settings.model_name));
  for (const compiler::source_file& file : program.files)
    bytes += counted(file.path) + counted(file.name) + counted(file.text);
  std::string closing = concat(closing_word, ' ', attachment_version, ' ', bytes.size(), ' ', checksum(bytes));
  closing.resize(closing_bytes - 1, ' ');
  return concat(bytes, closing, '\n');
}

std::optional<attachment> read_attachment(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) throw std::runtime_error("the file cannot be read");
  const auto file_bytes = static_cast<std::size_t>(file.tellg());
  const auto read_before = [&](std::size_t end, std::size_t size) {
    std::string bytes(size, '\0');
    file.seekg(static_cast<std::streamoff>(end - size)).read(bytes.data(), static_cast<std::streamsize>(size));
    return bytes;
  };
  if (file_bytes < closing_bytes) return std::nullopt;
  std::istringstream closing(read_before(file_bytes, closing_bytes));
  closing.imbue(std::locale::classic());
  std::string word;
  int version = 0;
  std::size_t size = 0;
  std::uint64_t sum = 0;
  if (!(closing >> word) || word != closing_word) return std::nullopt;
  if (closing >> version && version != attachment_version) {
    throw std::runtime_error(concat("it is in format ", version, ", but this build reads format ", attachment_version));
  }
  const bool fits = closing >> size >> sum && size <= file_bytes - closing_bytes;
  const std::string bytes = fits ? read_before(file_bytes - closing_bytes, size) : "";
  std::optional<attachment> result = fits && checksum(bytes) == sum ? parse_attachment(bytes) : std::nullopt;
  if (!result) throw std::runtime_error("it is damaged");
  return result;
}

}  // namespace stan_math_like::detail::runner
