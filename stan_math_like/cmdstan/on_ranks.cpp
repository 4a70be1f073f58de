#include "stan_math_like/cmdstan/on_ranks.hpp"

#include <bit>
#include <cstdlib>
#include <stdexcept>

#include "stan_math_like/cmdstan/arguments.hpp"
#include "stan_math_like/model/forwarding_model.hpp"
#include "stan_math_like/mpi/ranks.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/runtime/cold_data.hpp"
#include "stan_math_like/support/text.hpp"
#include "stan_math_like/values/messages.hpp"

namespace stan_math_like::detail {
namespace {

model_factory make_own_model = nullptr;
std::span<const std::string> own_words;

std::string own_data_file() { return arguments(own_words).text("data.file"); }

/// A hash of the content that a double holds exactly. A pipe cannot be read again, and gives 0.
double fingerprint(const std::string& path) { return static_cast<double>(hash_of_file(path).value_or(0) >> 11); }

std::unique_ptr<model> load_on_this_rank(data_source& data, std::uint64_t seed) {
  const setting_data_aside big_arrays;
  std::unique_ptr<model> loaded = make_own_model(data, seed);
  data = {};
  release_data_pages();
  return loaded;
}

/// Planning reads pages of data that later runs do not, and so does the search for a failing row.
double density_in_step(const model& own, std::span<const double> point, std::span<double> gradient,
                       density_terms terms) {
  static std::size_t calls = 0;
  if (std::has_single_bit(calls) || calls % 256 == 255) release_data_pages();
  ++calls;
  const in_step_scope with_the_others(true);
  return own.log_density(point, gradient, terms);
}

/// The model as rank 0 sees it.
class leading_model final : public forwarding_model {
 public:
  explicit leading_model(std::unique_ptr<model> own) : forwarding_model(*own), own_(std::move(own)) {}

  double log_density(std::span<const double> point, std::span<double> gradient, density_terms terms) const override {
    packet order{1.0 * terms.propto, 1.0 * terms.jacobian, static_cast<double>(gradient.size())};
    pack(order, point);
    double density = 0;
    give_order(order, [&] { density = density_in_step(*own_, point, gradient, terms); });
    return density;
  }

  /// The other ranks take no part in second derivatives.
  bool differentiate_twice(hessian_query& /*asked*/, density_terms /*terms*/) const override { return false; }

 private:
  std::unique_ptr<model> own_;
};

std::unique_ptr<model> lead_ranks(data_source& data, std::uint64_t seed) {
  core_claim::take_turns();
  std::unique_ptr<model> own;
  give_order({std::bit_cast<double>(seed), fingerprint(own_executable), fingerprint(own_data_file())},
             [&] { own = load_on_this_rank(data, seed); });
  return std::make_unique<leading_model>(std::move(own));
}

/// A stale copy on one machine would otherwise put its rows into the sums unnoticed.
std::unique_ptr<model> load_as_ordered(data_source& data, unpacker order) {
  const auto seed = std::bit_cast<std::uint64_t>(order.number());
  if (order.number() != fingerprint(own_executable)) throw std::runtime_error("the executable differs from rank 0's");
  if (const std::string path = own_data_file(); order.number() != fingerprint(path))
    throw std::runtime_error(concat("the data file '", path, "' differs from rank 0's"));
  return load_on_this_rank(data, seed);
}

/// Nothing that the process would write at its end is wanted from this rank.
[[noreturn]] void stop_following() {
  leave_ranks();
  std::_Exit(0);
}

void take_density(const model& own, unpacker order) {
  static std::vector<double> gradient;
  const density_terms terms{.propto = order.number() != 0, .jacobian = order.number() != 0};
  gradient.resize(order.count());
  density_in_step(own, order.numbers(), gradient, terms);
}

/// The first order is to load the model, with rank 0's seed.
[[noreturn]] std::unique_ptr<model> follow_rank_0(data_source& data, std::uint64_t /*own_seed*/) {
  std::unique_ptr<model> own;
  for (std::exception_ptr failure;;) {
    const std::span<const double> order = next_order(std::exchange(failure, nullptr));
    if (order.empty()) stop_following();
    try {
      if (own) {
        take_density(*own, unpacker(order));
      } else {
        own = load_as_ordered(data, unpacker(order));
      }
    } catch (...) {
      failure = std::current_exception();
    }
  }
}

}  // namespace

void run_model_command_on_ranks(std::string_view program, std::span<const std::string> words, model_factory make,
                                const message_sink& say) {
  if (!launched_as_a_rank()) return run_model_command(program, words, make, say);
  join_ranks();
  make_own_model = make;
  own_words = words;
  const bool leads = this_rank() == 0;
  if (!leads) lang::redirect_prints([](const char*, std::size_t) {});

  std::exception_ptr failure;
  try {
    run_model_command(
        program, words, leads ? lead_ranks : follow_rank_0, leads ? say : [](std::string_view) {});
  } catch (...) {
    failure = std::current_exception();
  }
  if (!leads) {
    // It never came to load a model, so whatever rank 0 asks has this answer.
    if (!failure) failure = std::make_exception_ptr(std::runtime_error("the ranks were given different arguments"));
    while (!next_order(failure).empty()) continue;
    stop_following();
  }
  leave_ranks();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace stan_math_like::detail
