// A call is the generated quantities of a model without variables, so its errors, prints and loops act as they do
// there.
#include "tools/runner/function_calls.hpp"

#include <limits>
#include <mutex>

#include "stan_math_like/data/lent_array.hpp"
#include "tools/runner/assembler.hpp"

namespace stan_math_like::detail::runner {
namespace {

std::vector<const expr*> outside_calls(const compiler::program& form) {
  std::vector<const expr*> calls;
  for (const statement& s : form[compiler::block_kind::generated_quantities]) {
    if (s.kind == statement_kind::call) calls.push_back(s.args.data());
  }
  return calls;
}

tensor container_argument(data_source& given, const std::string& name, lang::base base, std::size_t rank) {
  std::vector<std::size_t> dims = given.dimensions(name);
  // An empty list cannot show the dimensions after its first.
  if (dims.size() < rank && !dims.empty() && dims.back() == 0) dims.resize(rank);
  if (dims.size() != rank) {
    throw std::invalid_argument(
        concat("argument '", name, "' has ", dims.size(), " dimensions, but the function takes one with ", rank));
  }
  std::vector<int> sizes;
  sizes.reserve(rank);
  for (const std::size_t size : dims) sizes.push_back(std::min<std::size_t>(size, std::numeric_limits<int>::max()));
  tensor result = tensor::uninitialized({base, sizes});
  given.take_into(name, dims, base == lang::base::integer, base == lang::base::matrix, result.writable_values());
  return result;
}

value argument_from(data_source& given, const std::string& name, const compiler::type& of, int outer_dims = 0) {
  if (of.base == compiler::base_type::tuple) {
    value::tuple parts;
    for (const compiler::type& part : of.parts) {
      parts.push_back(argument_from(given, concat(name, '.', parts.size() + 1), part, outer_dims + of.dims));
      const int shared = outer_dims + of.dims;
      const auto leading = [&](const value& x) { return x.first_leaf().container().type().sizes().first(shared); };
      if (shared > 0 && !std::ranges::equal(leading(parts.front()), leading(parts.back()))) {
        throw std::invalid_argument(concat("the parts of argument '", name, "' differ in their number of tuples"));
      }
    }
    return parts;
  }
  if (of.rank() + outer_dims > 0) {
    return container_argument(given, name, static_cast<lang::base>(static_cast<int>(of.base) - 1),
                              of.rank() + outer_dims);
  }
  return of.is_int() ? value(lang::read_int(given, name.c_str())) : value(lang::read_real(given, name.c_str()));
}

void append_plain(const value& x, std::vector<plain_array>& leaves) {
  if (x.of() == kind::tuple) {
    for (const value& part : x.parts()) append_plain(part, leaves);
    return;
  }
  if (x.of() != kind::tensor) return leaves.push_back({{}, {x.scalar().val()}});
  const lang::shape& type = x.container().type();
  plain_array leaf{{type.sizes().begin(), type.sizes().end()}, std::vector<double>(type.size())};
  if (!leaf.values.empty()) {
    lent_array stored{"f8", x.container().values(), leaf.dims, {}};
    for (int d = 0; d < type.rank; ++d) stored.strides.push_back(type.stride(d) * sizeof(double));
    copy_elements(stored, packed_strides(leaf.dims, 1, false), leaf.values.data());
  }
  leaves.push_back(std::move(leaf));
}

}  // namespace

std::vector<const compiler::function*> callable_functions(const compiler::program& form) {
  std::vector<const compiler::function*> functions;
  for (const expr* call : outside_calls(form)) functions.push_back(call->callee);
  return functions;
}

class function_calls::caller final : private location_table, public lang::program {
 public:
  explicit caller(std::shared_ptr<const compiler::program> form)
      : location_table(*form), program("functions", texts), form_(std::move(form)), tree_(*form_, *this) {
    for (const expr* call : outside_calls(*form_)) bodies_.push_back(tree_.scoped([&] { add_call(*call); }));
    tree_.finish();
  }

  std::vector<plain_array> call(std::size_t function, data_source arguments, rng& random) {
    const std::lock_guard hold(one_at_a_time_);
    chosen_ = &bodies_.at(function);
    arguments_ = std::move(arguments);
    write_draw({}, {}, {}, random);
    return std::move(results_);
  }

 private:
  void add_call(const expr& call) {
    std::vector<std::pair<const compiler::variable*, code>> places;
    places.reserve(call.args.size());
    for (const expr& argument : call.args) places.emplace_back(argument.var, tree_.bind(*argument.var));
    // A lifted loop that fails makes this run again.
    tree_.emit([this, places = std::move(places)](frame& f) {
      data_source unread = arguments_;
      for (const auto& [argument, to] : places) put(f, to, argument_from(unread, argument->name, argument->of));
    });
    tree_.emit([this, result = tree_.erased(tree_.expression(call)), is_void = call.of.is_void()](frame& f) {
      results_.clear();
      const value found = result->run(f);
      if (!is_void) append_plain(found, results_);
    });
  }

  void read_data(data_source& /*data*/) override {}
  void transform_data(context& /*c*/) override {}
  void declare_variables() override {}
  void run(context& c) const override { tree_.run(*chosen_, c); }

  std::shared_ptr<const compiler::program> form_;
  assembler tree_;
  std::vector<block> bodies_;
  std::mutex one_at_a_time_;
  // Of the call that is running.
  const block* chosen_ = nullptr;
  data_source arguments_;
  std::vector<plain_array> results_;
};

function_calls::function_calls(std::shared_ptr<const compiler::program> form)
    : caller_(std::make_unique<caller>(std::move(form))) {}
function_calls::~function_calls() = default;

std::vector<plain_array> function_calls::call(std::size_t function, data_source arguments, rng& random) {
  return caller_->call(function, std::move(arguments), random);
}

}  // namespace stan_math_like::detail::runner
