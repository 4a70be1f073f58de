// Reads what `numpy.savez` writes: a zip archive without compression, with one .npy file for each variable. The
// numbers stay in the file until they are taken.
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "stan_math_like/data/data_readers.hpp"
#include "stan_math_like/data/lent_array.hpp"
#include "stan_math_like/platform/file_view.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// Bytes that are taken from the front.
class archive_bytes {
 public:
  archive_bytes(std::string_view bytes, std::string_view origin) : rest(bytes), origin_(origin) {}

  void require(bool holds) const {
    if (!holds) throw std::invalid_argument(concat(origin_, " is damaged, or was not written by numpy.savez"));
  }
  std::string_view take(std::uint64_t count) {
    require(count <= rest.size());
    return std::exchange(rest, rest.substr(count)).substr(0, count);
  }
  archive_bytes part(std::uint64_t count) { return {take(count), origin_}; }
  std::uint64_t number(int bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(bytes).data(), bytes);
    return value;
  }
  /// What stands between the two in the rest.
  std::string_view between(std::string_view opening, char closing) const {
    const std::size_t start = rest.find(opening);
    require(start != std::string_view::npos);
    const std::string_view after = rest.substr(start + opening.size());
    return after.substr(0, after.find(closing));
  }

  std::string_view rest;

 private:
  std::string_view origin_;
};

std::vector<std::size_t> npy_shape(const archive_bytes& header) {
  std::vector<std::size_t> dims;
  for (std::string_view list = header.between("'shape': (", ')'); !list.empty();) {
    const auto [end, error] = std::from_chars(list.begin(), list.end(), dims.emplace_back());
    header.require(error == std::errc());
    list.remove_prefix(std::min(list.size(), list.find_first_not_of(", ", end - list.begin())));
  }
  return dims;
}

data_entry npy_entry(archive_bytes file, const std::shared_ptr<const file_view>& owner) {
  file.require(file.take(6) == "\x93NUMPY");
  const bool is_first_version = file.number(2) == 1;
  const archive_bytes header = file.part(file.number(is_first_version ? 2 : 4));
  const std::string_view code = header.between("'descr': ", ',');
  const bool is_native = code.starts_with("'<") || code.starts_with("'|");
  const std::string_view type = is_native ? known_element_type(code.substr(2, code.size() - 3)) : "";
  data_entry entry;
  if (type.empty()) {
    entry.fault = concat("has NumPy's type ", code, ", where little-endian integers or reals were expected");
    return entry;
  }
  entry.dims = npy_shape(header);
  const std::size_t size = type[1] - '0';
  std::size_t bytes = size;
  for (const std::size_t each : entry.dims) file.require(!__builtin_mul_overflow(bytes, each, &bytes));
  const bool by_columns = header.between("'fortran_order': ", ',') == "True";
  entry.lent = std::make_shared<const lent_array>(
      lent_array{type, file.take(bytes).data(), entry.dims, packed_strides(entry.dims, size, by_columns), owner});
  return entry;
}

/// A size of 4 GB or more stands in a field of its own, and NumPy always writes that.
std::uint64_t long_size_in(archive_bytes fields) {
  while (fields.number(2) != 1) fields.take(fields.number(2));
  fields.take(2);
  return fields.number(8);
}

}  // namespace

data_entries read_npz(const std::string& path, std::string_view origin) {
  const auto file = std::make_shared<const file_view>(path);
  archive_bytes archive(file->bytes(), origin);
  data_entries entries;
  while (archive.rest.starts_with("PK\x03\x04")) {
    archive.take(8);
    if (archive.number(2) != 0) {
      throw std::invalid_argument(concat(origin, " is compressed. Save it with numpy.savez, not savez_compressed"));
    }
    archive.take(12);
    std::uint64_t size = archive.number(4);
    const std::uint64_t name_length = archive.number(2), fields_length = archive.number(2);
    const std::string_view name = archive.take(name_length);
    const archive_bytes fields = archive.part(fields_length);
    if (size == 0xffffffff) size = long_size_in(fields);
    archive.require(name.ends_with(".npy"));
    const auto [entry, is_new] = entries.emplace(name.substr(0, name.size() - 4), npy_entry(archive.part(size), file));
    if (!is_new) entry->second.fault = "is given twice";
  }
  // The list of contents follows the last member.
  archive.require(archive.rest.starts_with("PK\x01\x02") || archive.rest.starts_with("PK\x05\x06"));
  return entries;
}

}  // namespace stan_math_like::detail
