// The rules of Stan's unsized types.
#include "tools/compiler/form/types.hpp"

#include <algorithm>

#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {

bool type::operator==(const type& other) const {
  return base == other.base && dims == other.dims && parts == other.parts;
}

int type::rank() const {
  const type inner{base};
  return dims + (inner.is_matrix() ? 2 : inner.is_vector() ? 1 : 0);
}

bool type::holds_reals() const {
  if (base == base_type::tuple) return std::any_of(parts.begin(), parts.end(), [](auto& p) { return p.holds_reals(); });
  return base != base_type::integer && base != base_type::none && base != base_type::function;
}

bool type::holds_ints() const {
  return base == base_type::integer || std::any_of(parts.begin(), parts.end(), [](auto& p) { return p.holds_ints(); });
}

type type::element() const {
  if (dims > 0) return with_dims(dims - 1);
  return is_matrix() ? row_vector_type : real_type;
}

type type::as_real() const {
  type result{base == base_type::integer ? base_type::real : base, dims};
  for (const type& part : parts) result.parts.push_back(part.as_real());
  return result;
}

std::string type::name() const {
  constexpr const char* names[] = {"void", "int", "real", "vector", "row_vector", "matrix", "tuple", "function"};
  return concat(dims > 0 ? concat("array[", std::string(dims - 1, ','), "] ") : "", names[static_cast<int>(base)],
                parts.empty() ? "" : list_of_types(parts));
}

std::optional<int> promotions(const type& from, const type& to) {
  if (from.dims != to.dims || from.parts.size() != to.parts.size()) return std::nullopt;
  if (from.base == base_type::integer && to.base == base_type::real) return 1;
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
  if (!promotions(a, b.as_real())) return std::nullopt;
  type result{a.base == b.base ? a.base : base_type::real, a.dims};
  for (std::size_t i = 0; i < a.parts.size(); ++i) result.parts.push_back(*common_type(a.parts[i], b.parts[i]));
  return result;
}

std::string list_of_types(const std::vector<type>& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const type& each : types) names.push_back(each.name());
  return concat('(', join(names), ')');
}

}  // namespace stan_math_like::detail::compiler
