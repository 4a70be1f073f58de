// The rules of Stan's unsized types.
#include "tools/compiler/form/types.hpp"

#include <algorithm>

#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr int to_complex_base = static_cast<int>(base_type::complex) - static_cast<int>(base_type::real);

}  // namespace

bool type::operator==(const type& other) const {
  return base == other.base && dims == other.dims && parts == other.parts;
}

int type::rank() const {
  const type inner = type{base}.real_part();
  return dims + (inner.is_matrix() ? 2 : inner.is_vector() ? 1 : 0);
}

bool type::holds_reals() const {
  if (base == base_type::tuple) return std::any_of(parts.begin(), parts.end(), [](auto& p) { return p.holds_reals(); });
  return base != base_type::integer && base != base_type::none && base != base_type::function;
}

bool type::holds_ints() const {
  return base == base_type::integer || std::any_of(parts.begin(), parts.end(), [](auto& p) { return p.holds_ints(); });
}

bool type::holds_complex() const {
  return has_complex_base() || std::any_of(parts.begin(), parts.end(), [](auto& p) { return p.holds_complex(); });
}

type type::element() const {
  if (dims > 0) return with_dims(dims - 1);
  if (has_complex_base()) return real_part().element().as_complex();
  return is_matrix() ? row_vector_type : real_type;
}

type type::as_real() const {
  type result{base == base_type::integer ? base_type::real : base, dims};
  for (const type& part : parts) result.parts.push_back(part.as_real());
  return result;
}

type type::as_complex() const {
  if (base < base_type::integer || base > base_type::matrix) return *this;
  return {static_cast<base_type>(static_cast<int>(as_real().base) + to_complex_base), dims};
}

type type::real_part() const {
  return has_complex_base() ? type{static_cast<base_type>(static_cast<int>(base) - to_complex_base), dims} : *this;
}

std::string type::name() const {
  constexpr const char* names[] = {
      "void",  "int",      "real",    "vector",         "row_vector",         "matrix",
      "tuple", "function", "complex", "complex_vector", "complex_row_vector", "complex_matrix"};
  return concat(dims > 0 ? concat("array[", std::string(dims - 1, ','), "] ") : "", names[static_cast<int>(base)],
                parts.empty() ? "" : list_of_types(parts));
}

std::optional<int> promotions(const type& from, const type& to) {
  if (from.dims != to.dims || from.parts.size() != to.parts.size()) return std::nullopt;
  if (from.base == base_type::integer && to.base == base_type::real) return 1;
  if (to.has_complex_base() && !from.has_complex_base()) {
    const std::optional<int> to_reals = promotions(from, to.real_part());
    return to_reals ? std::optional(*to_reals + 1) : std::nullopt;
  }
  if (from.base != to.base) return std::nullopt;
  int total = 0;
  for (std::size_t i = 0; i < from.parts.size(); ++i) {
    const std::optional<int> count = promotions(from.parts[i], to.parts[i]);
    if (!count) return std::nullopt;
    total += *count;
  }
  return total;
}

std::optional<type> common_type(const type& a, const type& b) {
  if (promotions(a, b)) return b;
  if (promotions(b, a)) return a;
  if (a.parts.empty() || a.parts.size() != b.parts.size() || a.dims != b.dims) return std::nullopt;
  type result{base_type::tuple, a.dims};
  for (std::size_t i = 0; i < a.parts.size(); ++i) {
    const std::optional<type> part = common_type(a.parts[i], b.parts[i]);
    if (!part) return std::nullopt;
    result.parts.push_back(*part);
  }
  return result;
}

std::string list_of_types(const std::vector<type>& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const type& each : types) names.push_back(each.name());
  return concat('(', join(names), ')');
}

}  // namespace stan_math_like::detail::compiler
