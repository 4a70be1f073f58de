#include "stan_math_like/model/draw_maker.hpp"

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "stan_math_like/model/column_values.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

void check_choice(const variable_choice& choice, std::span<const std::string> columns) {
  if (!choice.keep.empty() && !choice.drop.empty()) throw std::invalid_argument("give keep or drop, but not both");
  std::vector<std::string> variables;
  for (const std::string& column : columns) {
    if (variables.empty() || variables.back() != variable_of(column)) variables.push_back(variable_of(column));
  }
  for (const std::string& name : choice.keep.empty() ? choice.drop : choice.keep) {
    if (std::find(variables.begin(), variables.end(), name) != variables.end()) continue;
    if (name == "lp__" && choice.drop.empty()) continue;
    std::string known;
    for (const std::string_view variable : variables) known += concat(known.empty() ? "" : ", ", variable);
    throw std::invalid_argument(
        concat("cannot ", choice.drop.empty() ? "keep" : "drop", " '", name, "': the variables written are ", known));
  }
}

bool is_chosen(const variable_choice& choice, std::string_view column) {
  const std::vector<std::string>& listed = choice.keep.empty() ? choice.drop : choice.keep;
  const bool is_listed = std::find(listed.begin(), listed.end(), variable_of(column)) != listed.end();
  return is_listed != choice.keep.empty();
}

}  // namespace

draw_maker::draw_maker(const model& target, const variable_choice& choice, rng random, message_sink say)
    : target_(target), random_(random), say_(std::move(say)) {
  const std::vector<std::string> all = target.column_names({});
  const std::size_t transformed_start = target.column_names({false, false}).size();
  const std::size_t generated_start = target.column_names({true, false}).size();
  const std::size_t first = choice.generated_only ? generated_start : 0;
  check_choice(choice, std::span(all).subspan(first));
  for (std::size_t i = first; i < all.size(); ++i) {
    if (!is_chosen(choice, all[i])) continue;
    names_.push_back(all[i]);
    columns_.push_back(i);
  }
  // A block with no columns may still print.
  const std::size_t end = names_.size() == all.size() ? all.size() + 1 : columns_.empty() ? 0 : columns_.back() + 1;
  parts_ = {end > transformed_start, end > generated_start};
  values_.resize(parts_.generated_quantities     ? all.size()
                 : parts_.transformed_parameters ? generated_start
                                                 : transformed_start);
}

std::vector<std::string> draw_maker::header(std::vector<std::string> leading) const {
  leading.insert(leading.end(), names_.begin(), names_.end());
  return leading;
}

std::span<const double> draw_maker::operator()(std::span<const double> point) {
  try {
    target_.write_draw(point, values_, parts_, random_);
  } catch (const std::domain_error& rejection) {
    say_(concat("Exception: ", rejection.what()));
  }
  return chosen(values_);
}

bool draw_maker::for_each(std::size_t count, function_ref<std::vector<double>(std::size_t)> point_at,
                          function_ref<bool(std::size_t, std::span<const double>)> take,
                          const std::function<rng(std::size_t)>& stream_of) {
  constexpr std::size_t longest_batched_draw = std::size_t{1} << 18;
  const std::size_t size = values_.size(), at_once = size <= longest_batched_draw ? batch_size : 1;
  batch_.resize((at_once - 1) * size);
  std::vector<std::vector<double>> points(at_once);
  std::vector<rng> streams(at_once, random_);
  std::vector<draw_query> queries;
  for (std::size_t first = 0; first < count; first += at_once) {
    queries.clear();
    for (std::size_t k = 0; k < std::min(at_once, count - first); ++k) {
      points[k] = point_at(first + k);
      if (stream_of) streams[k] = stream_of(first + k);
      const std::span<double> draw = k == 0 ? values_ : std::span(batch_).subspan((k - 1) * size, size);
      queries.push_back({points[k], draw, stream_of ? &streams[k] : &random_});
    }
    target_.write_draws(queries, parts_);
    for (std::size_t k = 0; k < queries.size(); ++k) {
      try {
        if (queries[k].error) std::rethrow_exception(queries[k].error);
      } catch (const std::domain_error& rejection) {
        say_(concat("Exception: ", rejection.what()));
      }
      if (!take(first + k, chosen(queries[k].draw))) return false;
    }
  }
  return true;
}

std::span<const double> draw_maker::chosen(std::span<double> all) const {
  if (!columns_.empty() && columns_.back() - columns_.front() + 1 == columns_.size())
    return all.subspan(columns_.front(), columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) all[i] = all[columns_[i]];
  return all.first(columns_.size());
}

}  // namespace stan_math_like::detail
