// Writes the expressions of a lifted loop. One that has no form on lanes throws `obstacle`.
//
// `lane` gives C++ that converts to a lane: a part that does not vary is written as scalar code.
#include <algorithm>

#include "tools/compiler/emitter.hpp"
#include "tools/compiler/signatures.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr std::size_t deepest_inlining = 16;
/// Bounds the time spent on attempts, and the size of the C++.
constexpr int most_lane_work = 100000;

/// A lane has no orientation, so these change nothing.
constexpr std::string_view reshaping = "plus transpose to_vector to_row_vector to_array_1d";

/// Functions of stan_math_like/lanes/lanes.hpp that have Stan's name and arguments.
constexpr std::string_view lane_functions =
    "sum prod mean min max log_sum_exp dot_product dot_self softmax log_softmax cumulative_sum reverse modulus "
    "categorical_lpmf categorical_logit_lpmf ordered_logistic_lpmf ordered_probit_lpmf dirichlet_lpdf";

/// Their last argument is the length of the result.
constexpr std::string_view sized_functions = "head tail segment rep_vector rep_row_vector rep_array";

expr whole_range(location at) { return {expr_kind::range, at, {}, {expr{}, expr{}}}; }

std::string deferred(const std::string& code) { return concat("[&] { return lane(", code, "); }"); }

/// For `X[n]`, `X[n, ]`, `row(X, n)` and their transposes: `X` and `n`.
std::optional<std::pair<const expr*, const expr*>> as_row(const expr& e) {
  if (e.calls("transpose")) return as_row(e.args[0]);
  if ((e.kind != expr_kind::index && !e.calls("row")) || e.args[0].of.rank() != 2 || !e.args[1].of.is_int()) return {};
  const bool whole = e.args.size() == 2 ||
                     (e.args[2].kind == expr_kind::range && !e.args[2].args[0].given() && !e.args[2].args[1].given());
  return whole ? std::optional(std::pair(e.args.data(), &e.args[1])) : std::nullopt;
}

}  // namespace

std::vector<std::string> emitter::lanes(const std::vector<expr>& list) {
  std::vector<std::string> result;
  result.reserve(list.size());
  for (const expr& e : list) result.push_back(lane(e));
  return result;
}

std::string emitter::lane_subscripts(const std::vector<const expr*>& indices) {
  std::vector<std::string> items;
  for (const expr* index : indices) {
    if (index->kind == expr_kind::range && varies(*index)) {
      const std::string first = index->args[0].given() ? lane(index->args[0]) : "1";
      items.push_back(call_of("lanes::count_from", {first, lane_length(*index)}));
    } else {
      items.push_back(index->kind == expr_kind::range ? subscript(*index) : lane(*index));
    }
  }
  return braced(items);
}

std::string emitter::lane_index(const expr& container, const std::vector<const expr*>& indices) {
  const std::string picks = lane_subscripts(indices);
  if (!varies(container)) return call_of("lanes::at", {value(container), picks});
  if (container.var && frame_.lanes->use_of(container.var) == outer_use::own_elements) {
    return call_of(lane_name(*container.var) + ".get", {picks});
  }
  return call_of("lanes::pick", {lane(container), picks});
}

std::string emitter::lane_element(const expr& e) {
  std::vector<const expr*> indices = arguments_of(e, 1);
  const bool own = frame_.lanes->use_of(e.args[0].var) == outer_use::own_elements;
  const expr* choosing = own ? frame_.lanes->choosing_index(e) : nullptr;
  if (!choosing) return lane_index(e.args[0], indices);
  const expr whole = whole_range(e.at);
  std::replace(indices.begin(), indices.end(), choosing, &whole);
  return call_of("lanes::pick", {lane_index(e.args[0], indices), braced({lane(*choosing)})});
}

/// A range or a size that makes a container among the operands of `e` differ in length between iterations.
const expr* emitter::varying_extent(const expr& e) const {
  for (const expr& part : e.args) {
    const bool is_size = !e.callee && is_one_of(e.name, sized_functions) && &part == &e.args.back();
    const bool is_range = part.kind == expr_kind::range && part.args[1].given();
    if ((is_size || is_range) && varies(part) && !frame_.lengths.contains(&part)) return &part;
    if (part.of.rank() == 0 || part.kind == expr_kind::conditional) continue;
    if (const expr* found = varying_extent(part)) return found;
  }
  return nullptr;
}

std::string emitter::lane_length(const expr& extent) const {
  const auto found = frame_.lengths.find(&extent);
  if (found == frame_.lengths.end()) throw obstacle{extent.at, "a container's length differs between iterations"};
  return found->second;
}

/// A call that gives a scalar, computed once for each length that its containers take.
std::string emitter::lane_for_each_length(const expr& e) {
  if (auto sum = lane_prefix_sum(e)) return *sum;
  const expr* extent = varying_extent(e);
  if (!extent) return lane_call(e);
  if (any_part(*extent, has_effect)) throw obstacle{extent->at, "the bound of a slice has an effect"};
  const bool is_range = extent->kind == expr_kind::range;
  const std::string length =
      is_range
          ? call_of("lanes::length", {extent->args[0].given() ? lane(extent->args[0]) : "1", lane(extent->args[1])})
          : lane(*extent);
  const std::string name = concat("length", ++temporaries_);
  frame_.lengths[extent] = name;
  const std::string body = lane_for_each_length(e);
  frame_.lengths.erase(extent);
  frame_.inlined.emplace_back(extent->at, "computed once for each length of the slice, if they are few and short");
  return concat("lanes::for_each_value(", length, ", [&](const int ", name, ") { return lane(", body, "); })");
}

/// `sum(x[first:last])`, where only `last` varies.
std::optional<std::string> emitter::lane_prefix_sum(const expr& e) {
  if (!e.calls("sum") || e.args[0].kind != expr_kind::index || e.args[0].args[0].of.rank() != 1) return std::nullopt;
  const expr &container = e.args[0].args[0], &slice = e.args[0].args[1];
  if (varies(container) || slice.kind != expr_kind::range || varies(slice.args[0])) return std::nullopt;
  const std::string first = slice.args[0].given() ? value(slice.args[0]) : "1";
  return call_of("lanes::sum_between", {value(container), first, lane(slice.args[1])});
}

std::optional<std::string> emitter::lane_multi_normal(const expr& e) {
  if (!is_one_of(e.name, "multi_normal_lpdf multi_normal_cholesky_lpdf") || varies(e.args[2])) return std::nullopt;
  const std::string matrix = value(e.args[2]);
  const std::string factor = e.name == "multi_normal_lpdf" ? call_of("lang::cholesky_decompose", {matrix}) : matrix;
  return call_of("lanes::multi_normal_cholesky_lpdf", {kept(e), lane(e.args[0]), lane(e.args[1]), factor});
}

std::string emitter::lane_measure(const expr& e) {
  const expr& measured = e.args[0];
  if (measured.var && frame_.lanes->use_of(measured.var)) {
    return call_of("lang::" + e.name, {cpp_name(*measured.var)});
  }
  const bool across = e.name == (measured.of == vector_type ? "cols" : "rows");
  if (across && !measured.var) throw obstacle{e.at, concat('\'', e.name, "' measures a computed vector across")};
  return across ? "1" : concat("lane(", lane(measured), ").size()");
}

/// Products in which one side is the same for all iterations.
std::optional<std::string> emitter::lane_product(const expr& e) {
  if (!e.calls("multiply") && !e.calls("dot_product")) return std::nullopt;
  for (const int side : {0, 1}) {
    const expr &fixed = e.args[side], &other = e.args[1 - side];
    if (varies(fixed) || other.of.rank() != 1) continue;
    if (fixed.of.is_matrix())
      return call_of(side == 0 ? "lanes::matrix_times" : "lanes::times_matrix", {value(fixed), lane(other)});
    const auto row = as_row(other);
    if (e.of.is_real() && row && !varies(*row->first) && row->first->of.holds_reals()) {
      return call_of("lanes::row_times", {value(*row->first), lane(*row->second), value(fixed)});
    }
  }
  if (e.of.is_real() && !e.args[0].of.is_scalar()) return call_of("lanes::dot_product", lanes(e.args));
  return std::nullopt;
}

/// Functions that stand for indexing or repetition.
std::optional<std::string> emitter::lane_selection(const expr& e) {
  const expr whole = whole_range(e.at);
  if (e.calls("row")) return lane_index(e.args[0], {&e.args[1]});
  if (e.calls("col")) return lane_index(e.args[0], {&whole, &e.args[1]});
  if (!is_one_of(e.name, sized_functions)) return std::nullopt;
  const expr &source = e.args[0], &extent = e.args.back();
  const std::string length = varies(extent) ? lane_length(extent) : value(extent);
  if (e.name.starts_with("rep_")) return call_of("lanes::repeat", {lane(source), length});
  return call_of("lanes::" + e.name, e.name == "segment" ? std::vector{lane(source), lane(e.args[1]), length}
                                                         : std::vector{lane(source), length});
}

std::string emitter::lane_user_call(const expr& e) {
  if (e.name.ends_with("_rng")) throw obstacle{e.at, "it draws random numbers"};
  if (inlining_.size() == deepest_inlining ||
      std::find(inlining_.begin(), inlining_.end(), e.callee) != inlining_.end()) {
    throw obstacle{e.at, concat('\'', e.name, "' is recursive, or its calls nest too deeply")};
  }
  std::vector<std::string> arguments;
  arguments.reserve(e.args.size());
  for (const expr& argument : e.args) arguments.push_back(varies(argument) ? lane(argument) : exact(argument));
  frame_.inlined.emplace_back(e.at, concat('\'', e.name, "' is inlined"));
  return call_function(e, arguments, true);
}

std::string emitter::lane_call(const expr& e) {
  if (e.callee || e.name.ends_with("_rng")) return lane_user_call(e);
  if (auto product = lane_product(e)) return *product;
  if (auto selection = lane_selection(e)) return *selection;
  if (auto density = lane_multi_normal(e)) return *density;
  const auto refuse = [&] { return obstacle{e.at, concat('\'', e.name, "' has no fused form for these arguments")}; };
  if (std::any_of(e.args.begin(), e.args.end(),
                  [](const expr& a) { return a.of.rank() > 1 || a.kind == expr_kind::function_name; })) {
    throw refuse();
  }

  std::vector<std::string> arguments = lanes(e.args);
  if (is_one_of(e.name, reshaping)) return arguments[0];
  if (const cpp_operator* op = find_cpp_operator(e)) return operation(*op, e, arguments);
  if (const auto family = as_family_call(e)) {
    const std::string row = concat("primitive_of<", family->form, "_row<", family->family, ">>");
    const std::string each = call_of("lanes::apply", {row, braced(arguments), kept(e)});
    const bool scalars = std::all_of(e.args.begin(), e.args.end(), [](const expr& a) { return a.of.is_scalar(); });
    return scalars ? each : call_of(family->form == "cdf" ? "lanes::prod" : "lanes::sum", {each});
  }
  if (is_one_of(e.name, "divide elt_divide int_divide")) return call_of("lanes::quotient", arguments);
  if (e.name == "logical_negation") return concat("(lane(", arguments[0], ") == 0)");
  if (e.name.starts_with("append_")) return call_of("lanes::join", {braced(arguments)});
  if (is_elementwise(e.name, e.args.size())) {
    return call_of("lanes::apply", {concat("primitive_of<", e.name, "_row>"), braced(arguments)});
  }
  if (!is_one_of(e.name, lane_functions) || (e.name.ends_with("_lpmf") && !e.args[0].of.is_int())) throw refuse();
  if (is_density(e.name)) arguments.insert(arguments.begin(), kept(e));
  return call_of("lanes::" + e.name, arguments);
}

std::string emitter::lane(const expr& e) {
  if (++lane_work_ > most_lane_work) throw obstacle{e.at, "the program has too much code in loops"};
  if (e.of.rank() > 1 || e.of.base == base_type::tuple) {
    throw obstacle{e.at, concat("each iteration works on a whole ", e.of.name())};
  }
  if (!varies(e)) return number(e);
  switch (e.kind) {
    case expr_kind::variable: return lane_name(*e.var);
    case expr_kind::promote:
      return e.args[0].kind != expr_kind::index ? call_of("lanes::promote", {lane(e.args[0])}) : lane(e.args[0]);
    case expr_kind::call: return e.of.is_scalar() ? lane_for_each_length(e) : lane_call(e);
    case expr_kind::index: return lane_element(e);
    case expr_kind::logical_and: return call_of("lanes::both", {lane(e.args[0]), deferred(lane(e.args[1]))});
    case expr_kind::logical_or: return call_of("lanes::either", {lane(e.args[0]), deferred(lane(e.args[1]))});
    case expr_kind::conditional:
      if (!varies(e.args[0])) {
        return concat('(', test(e.args[0]), " ? lane(", lane(e.args[1]), ") : lane(", lane(e.args[2]), "))");
      }
      return call_of("lanes::choose", {lane(e.args[0]), deferred(lane(e.args[1])), deferred(lane(e.args[2]))});
    case expr_kind::array_literal:
    case expr_kind::row_literal: return call_of("lanes::join", {braced(lanes(e.args))});
    case expr_kind::target: throw obstacle{e.at, "it reads the target"};
    default: throw obstacle{e.at, "it indexes an array of tuples"};
  }
}

}  // namespace stan_math_like::detail::compiler
