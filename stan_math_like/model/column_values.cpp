#include "stan_math_like/model/column_values.hpp"

#include <cmath>
#include <map>
#include <utility>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

/// The entries of an array or the parts of a tuple, by index; or, with none, one column.
struct column_values::name_tree {
  std::map<std::size_t, name_tree> parts;
  bool is_tuple = false;
  std::size_t column = 0;
};

column_values::column_values(std::span<const std::string> names) {
  std::map<std::string, name_tree> variables;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::string& name = names[column];
    std::size_t mark = name.find_first_of(".:");
    name_tree* place = &variables[name.substr(0, mark)];
    for (; mark != std::string::npos; mark = name.find_first_of(".:", mark + 1)) {
      place->is_tuple = name[mark] == ':';
      place = &place->parts[std::stoul(name.substr(mark + 1))];
    }
    place->column = column;
  }
  ending_ = "{";
  for (const auto& [name, tree] : variables) {
    ending_ += concat(slots_.empty() ? "\"" : ",\"", name, "\":");
    lay_out(tree);
  }
  ending_ += '}';
}

void column_values::lay_out(const name_tree& tree) {
  if (tree.parts.empty()) {
    slots_.push_back({std::exchange(ending_, ""), tree.column});
    return;
  }
  char opening = tree.is_tuple ? '{' : '[';
  for (const auto& [index, part] : tree.parts) {
    ending_ += std::exchange(opening, ',');
    if (tree.is_tuple) ending_ += concat('"', index, "\":");
    lay_out(part);
  }
  ending_ += tree.is_tuple ? '}' : ']';
}

data_source column_values::operator()(std::span<const double> row) const {
  std::string json;
  for (const slot& each : slots_) {
    const double value = row[each.column];
    json += each.before;
    if (std::isfinite(value)) {
      append(json, value);
    } else {
      json += std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    }
  }
  return data_source::from_text(json + ending_);
}

}  // namespace stan_math_like::detail
