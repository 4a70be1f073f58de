// Holds what a reader found to what a model declares.
#include "stan_math_like/data/data.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "stan_math_like/data/data_readers.hpp"
#include "stan_math_like/data/foreign_files.hpp"
#include "stan_math_like/data/lent_array.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {
namespace detail {
namespace {

using extents = std::span<const std::size_t>;

std::size_t cells_in(extents dims) {
  return std::accumulate(dims.begin(), dims.end(), std::size_t{1}, std::multiplies<>());
}

std::string bracketed(extents numbers) {
  std::string text;
  for (const std::size_t number : numbers) text += concat(text.empty() ? "[" : ", ", number);
  return text.empty() ? text : text + ']';
}

std::string extents_in_words(extents dims) { return dims.empty() ? "a scalar" : "dimensions " + bracketed(dims); }

/// JSON cannot spell the dimensions after a zero, and R does not tell a scalar from an array of one.
bool extents_agree(extents found, extents declared) {
  if (std::equal(found.begin(), found.end(), declared.begin(), declared.end())) return true;
  const std::size_t cells = cells_in(declared);
  return cells <= 1 && cells_in(found) == cells;
}

std::string extents_complaint(extents found, extents declared) {
  std::string text =
      concat("has the wrong shape: expected ", extents_in_words(declared), ", found ", extents_in_words(found));
  if (found.size() > 1 && std::equal(found.rbegin(), found.rend(), declared.begin(), declared.end())) {
    text += ". It looks transposed: a matrix's first dimension counts its rows, and in JSON it is a list of rows";
  }
  return text;
}

bool is_stan_integer(double value) {
  return value >= std::numeric_limits<int>::min() && value <= std::numeric_limits<int>::max() &&
         value == static_cast<int>(value);
}

bool opens_as_json(data_text& text) {
  while (std::string_view(" \t\r\n").find(text.Peek()) != std::string_view::npos) text.Take();
  return text.Peek() == '{' || text.Peek() == '[';
}

data_entries read_entries(data_text& text, const std::string& path, std::string_view origin) {
  if (path.ends_with(".npz")) return read_npz(path, origin);
  const std::string opening(text.ahead());
  try {
    return path.ends_with(".json") || opens_as_json(text) ? read_json(text, origin) : read_dump(text, origin);
  } catch (const std::invalid_argument&) {
    const std::string kind = describe_foreign_file(path, opening);
    if (kind.empty()) throw;
    throw std::invalid_argument(concat(origin, " is ", kind));
  }
}

}  // namespace

std::string element_place(extents dims, std::size_t flat) {
  std::vector<std::size_t> place(dims.size());
  for (std::size_t i = dims.size(); i-- > 0; flat /= dims[i]) place[i] = flat % dims[i] + 1;
  return bracketed(place);
}

}  // namespace detail

using namespace detail;

data_source data_source::from_file(const std::string& path) {
  data_source source;
  source.origin_ = concat('\'', path, '\'');
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw std::invalid_argument(concat("cannot read ", source.origin_, ": it is a folder"));
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::invalid_argument(concat("cannot read ", source.origin_, ": ", std::strerror(errno)));
  file.exceptions(std::ios::badbit);
  try {
    data_text text(file);
    source.entries_ = read_entries(text, path, source.origin_);
  } catch (const std::system_error& failure) {
    throw std::invalid_argument(concat("cannot read ", source.origin_, ": ", failure.code().message()));
  }
  return source;
}

data_source data_source::from_text(std::string_view json) {
  data_source source;
  if (json.empty()) return source;
  source.origin_ = "the JSON text";
  // The stream reads the caller's text in place, since that may be a whole large file.
  struct borrowed_text : std::streambuf {
    borrowed_text(char* first, std::size_t size) { setg(first, first, first + size); }
  } buffer(const_cast<char*>(json.data()), json.size());
  std::istream stream(&buffer);
  data_text text(stream);
  source.entries_ = read_json(text, source.origin_);
  return source;
}

void data_source::set(const std::string& name, std::vector<std::size_t> dims, std::vector<double> values) {
  if (origin_.empty()) origin_ = "the given values";
  if (values.size() != cells_in(dims))
    refuse(name, concat("has ", values.size(), " values for ", extents_in_words(dims)));
  data_entry& entry = entries_[name] = {};
  entry.dims = std::move(dims);
  entry.pieces.push_back(std::move(values));
}

void data_source::lend(const std::string& name, lent_array values) {
  data_entry& entry = entries_[name] = {};
  entry.dims = values.dims;
  entry.lent = std::make_shared<const lent_array>(std::move(values));
}

bool data_source::contains(std::string_view name) const {
  if (entries_.contains(name)) return true;
  // A fault ends the reading of a tuple. Its parts count as given, so that taking one reports the fault.
  const auto whole = entries_.find(name.substr(0, name.find('.')));
  return whole != entries_.end() && (!whole->second.fault.empty() || !whole->second.is_tuple);
}

std::vector<std::string> data_source::names() const {
  std::vector<std::string> found;
  for (const auto& [name, entry] : entries_) {
    if (!entry.fault.empty() || (!entry.is_tuple && cells_in(entry.dims) > 0)) found.push_back(name);
  }
  return found;
}

void data_source::refuse(std::string_view name, std::string_view reason) const {
  throw std::invalid_argument(concat("variable '", name, "' in ", origin_, ' ', reason));
}

void data_source::refuse_missing(std::string_view name) const {
  if (origin_.empty()) throw std::invalid_argument(concat("variable '", name, "' is missing: no data file was given"));
  const std::string_view owner = name.substr(0, name.rfind('.'));
  if (const auto whole = entries_.find(owner); whole != entries_.end() && !whole->second.is_tuple) {
    refuse(owner, R"(must hold tuples, written as {"1": ..., "2": ...})");
  }
  throw std::invalid_argument(concat("variable '", name, "' is missing from ", origin_));
}

const data_entry* data_source::find_sound(std::string_view name) const {
  const auto whole = entries_.find(name.substr(0, name.find('.')));
  if (whole != entries_.end() && !whole->second.fault.empty()) refuse(whole->first, whole->second.fault);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return nullptr;
  if (!found->second.fault.empty()) refuse(name, found->second.fault);
  if (found->second.is_tuple) refuse(name, concat("holds a JSON object, where numbers were expected. ", pandas_advice));
  return &found->second;
}

std::vector<std::size_t> data_source::dimensions(std::string_view name) const {
  const data_entry* entry = find_sound(name);
  if (entry == nullptr) refuse_missing(name);
  return entry->dims;
}

void data_source::check_dimensions(std::string_view name, extents dims) const {
  if (cells_in(dims) == 0 && find_sound(name) == nullptr) return;
  if (const auto found = dimensions(name); !extents_agree(found, dims)) refuse(name, extents_complaint(found, dims));
}

std::vector<double> data_source::take(std::string_view name, extents dims, bool integer) {
  check_dimensions(name, dims);
  std::vector<double> values(cells_in(dims));
  take_into(name, dims, integer, false, values.data());
  return values;
}

void data_source::take_into(std::string_view name, extents dims, bool integer, bool as_matrices, double* into) {
  check_dimensions(name, dims);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return;
  data_entry entry = std::move(entries_.extract(found).mapped());
  const std::span values(into, cells_in(dims));
  const std::vector<double> joined = join_pieces(entry);
  if (!entry.lent && joined.size() != values.size()) refuse(name, "is missing from some of the tuples in its array");

  lent_array from{"f8", joined.data(), {dims.begin(), dims.end()}, packed_strides(dims, sizeof(double), false)};
  if (entry.lent) {
    from.type = entry.lent->type;
    from.first = entry.lent->first;
    // A single element may have come with another number of dimensions.
    if (values.size() > 1) from.strides = entry.lent->strides;
  }
  std::vector<std::ptrdiff_t> strides = packed_strides(dims, 1, false);
  if (as_matrices) {
    strides.back() = static_cast<std::ptrdiff_t>(dims[dims.size() - 2]);
    strides[dims.size() - 2] = 1;
  }
  if (!values.empty()) copy_elements(from, strides, into);

  const auto bad = integer ? std::find_if_not(values.begin(), values.end(), is_stan_integer) : values.end();
  if (bad != values.end()) {
    const bool too_big = std::isfinite(*bad) && *bad == std::floor(*bad);
    refuse(name, concat("must hold integers", too_big ? " from -2147483648 to 2147483647" : "", ", but ", name,
                        element_place(dims, bad - values.begin()), " is ", *bad));
  }
}

}  // namespace stan_math_like
