// Holds what a reader found to what a model declares.
#include "stan_math_like/model/data.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <limits>
#include <numeric>
#include <sstream>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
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
    text += ". It looks transposed: write a matrix as a list of its rows";
  }
  return text;
}

bool is_stan_integer(double value) {
  return value >= std::numeric_limits<int>::min() && value <= std::numeric_limits<int>::max() &&
         value == static_cast<int>(value);
}

/// Each piece is freed as it is copied, so the numbers are never held twice.
std::vector<double> join_pieces(std::vector<std::vector<double>>& pieces, std::size_t cells) {
  if (pieces.size() == 1) return std::move(pieces.front());
  std::vector<double> values;
  values.reserve(cells);
  for (std::vector<double>& piece : pieces) {
    values.insert(values.end(), piece.begin(), piece.end());
    piece = std::vector<double>();
  }
  return values;
}

}  // namespace

std::string element_place(extents dims, std::size_t flat) {
  std::vector<std::size_t> place(dims.size());
  for (std::size_t i = dims.size(); i-- > 0; flat /= dims[i]) place[i] = flat % dims[i] + 1;
  return bracketed(place);
}

data_source data_source::from_file(const std::string& path) {
  data_source source;
  source.origin_ = concat('\'', path, '\'');
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw std::invalid_argument(concat("cannot read ", source.origin_, ": it is a folder"));
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::invalid_argument(concat("cannot read ", source.origin_, ": ", std::strerror(errno)));
  if (path.ends_with(".R") || path.ends_with(".rdump")) {
    throw std::invalid_argument(concat(source.origin_, ": R dump files are not supported; save the data as JSON"));
  }
  source.entries_ = read_json(file, source.origin_);
  return source;
}

data_source data_source::from_text(std::string_view json) {
  data_source source;
  if (json.empty()) return source;
  source.origin_ = "the JSON text";
  std::istringstream text{std::string(json)};
  source.entries_ = read_json(text, source.origin_);
  return source;
}

bool data_source::contains(std::string_view name) const {
  if (entries_.contains(name)) return true;
  // A fault ends the reading of a tuple. Its parts count as given, so that taking one reports the fault.
  const auto whole = entries_.find(name.substr(0, name.find('.')));
  return whole != entries_.end() && (!whole->second.fault.empty() || !whole->second.is_tuple);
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
  if (found->second.is_tuple) refuse(name, "holds a JSON object, where numbers were expected");
  return &found->second;
}

std::vector<std::size_t> data_source::dimensions(std::string_view name) const {
  const data_entry* entry = find_sound(name);
  if (entry == nullptr) refuse_missing(name);
  return entry->dims;
}

std::vector<double> data_source::take(std::string_view name, extents dims, bool integer) {
  const std::size_t cells = cells_in(dims);
  if (cells == 0 && find_sound(name) == nullptr) return {};
  if (const auto found = dimensions(name); !extents_agree(found, dims)) refuse(name, extents_complaint(found, dims));

  auto taken = entries_.extract(entries_.find(name));
  std::vector<double> values = join_pieces(taken.mapped().pieces, cells);
  if (values.size() != cells) refuse(name, "is missing from some of the tuples in its array");

  const auto bad = integer ? std::find_if_not(values.begin(), values.end(), is_stan_integer) : values.end();
  if (bad != values.end()) {
    const bool too_big = std::isfinite(*bad) && *bad == std::floor(*bad);
    refuse(name, concat("must hold integers", too_big ? " from -2147483648 to 2147483647" : "", ", but ", name,
                        element_place(dims, bad - values.begin()), " is ", *bad));
  }
  return values;
}

}  // namespace stan_math_like::detail
