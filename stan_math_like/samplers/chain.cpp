// The layout of the comments and the progress lines is what CmdStan's clients parse. No other comment may follow the
// header: CmdStanPy would take it for the end of the draws.
#include "stan_math_like/samplers/chain.hpp"

#include <cmath>
#include <cstdint>
#include <optional>

#include "stan_math_like/platform/stopwatch.hpp"
#include "stan_math_like/samplers/chain_pulse.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

class chain_run {
 public:
  chain_run(sampler& moves, const chain_settings& settings, rng& random, const chain_output& output)
      : sampler_(moves),
        settings_(settings),
        random_(random),
        output_(output),
        warmup_(settings.warmup),
        pulse_(moves) {}

  void run(std::optional<state_archive> saved) {
    if (saved) {
      resume(*saved);
    } else {
      begin();
    }
    pulse_.start(seconds(), done_);
    for (const std::int64_t total = std::int64_t{warmup_} + settings_.draws; done_ < total;) {
      if (cancelled()) return;
      iterate();
      if (settings_.checkpoint_seconds > 0 && seconds() - saved_at_ >= settings_.checkpoint_seconds) save();
    }

    const double total_seconds = seconds();
    const std::string times =
        concat("\n Elapsed Time: ", fixed_text(warmup_seconds_, 6), " seconds (Warm-up)\n", "               ",
               fixed_text(total_seconds - warmup_seconds_, 6), " seconds (Sampling)\n", "               ",
               fixed_text(total_seconds, 6), " seconds (Total)\n");
    comment(times + '\n');
    if (output_.diagnostics != nullptr) output_.diagnostics->flush();
    output_.draws.flush();
    output_.say(times);
  }

 private:
  bool cancelled() const { return output_.cancelled != nullptr && *output_.cancelled; }
  double seconds() const { return earlier_seconds_ + clock_.seconds(); }

  void begin() {
    write_headers();
    sampler_.begin();
    if (warmup_ == 0) end_warm_up();
  }

  void iterate() {
    const bool warming = done_ < warmup_;
    const auto index = static_cast<int>(warming ? done_ : done_ - warmup_);
    sampler_.transition();
    if ((!warming || settings_.save_warmup) && index % settings_.thin == 0) write_draw();
    show_progress(index, warming);
    if (warming) sampler_.learn(index);
    if (++done_ == warmup_) end_warm_up();
  }

  void end_warm_up() {
    warmup_seconds_ = seconds();
    if (const std::string learnt = sampler_.end_warm_up(); !learnt.empty()) comment(learnt);
  }

  /// What a checkpoint holds besides the members.
  struct snapshot {
    std::size_t draws_length = 0;
    std::size_t diagnostics_length = 0;
    double log_density = 0;
    std::vector<double> position;
  };

  void exchange(state_archive& archive, snapshot& place) {
    archive(done_, saved_at_, warmup_seconds_, place.draws_length, place.diagnostics_length, place.log_density,
            place.position, random_, output_.values.random());
    if (archive.restoring() && done_ >= warmup_) sampler_.end_warm_up();
    archive(sampler_);
  }

  void save() {
    const std::span<const double> position = sampler_.position();
    snapshot place{output_.draws.commit(),
                   output_.diagnostics != nullptr ? output_.diagnostics->commit() : 0,
                   sampler_.log_density(),
                   {position.begin(), position.end()}};
    saved_at_ = seconds();
    state_archive archive;
    exchange(archive, place);
    output_.checkpoint.save(archive);
    saved_at_ = seconds();
  }

  void resume(state_archive& archive) {
    snapshot place;
    exchange(archive, place);
    earlier_seconds_ = saved_at_;
    sampler_.move_to(place.position);
    // The host and a device round differently.
    if (!(std::fabs(sampler_.log_density() - place.log_density) <= 1e-9 * (1 + std::fabs(place.log_density)))) {
      output_.checkpoint.refuse("the log density at its point has changed, so the program or the data has too");
    }
    if (output_.diagnostics != nullptr) output_.diagnostics->cut_to(place.diagnostics_length);
    output_.draws.cut_to(place.draws_length);
    output_.say(concat(output_.label, "Resuming after iteration ", done_, '.'));
  }

  void comment(std::string_view text) {
    output_.draws.comment(text);
    if (output_.diagnostics != nullptr) output_.diagnostics->comment(text);
  }

  void write_headers() {
    std::vector<std::string> leading = sampler_.statistic_names();
    leading.insert(leading.begin(), "lp__");
    output_.draws.header(output_.values.header(leading));
    if (output_.diagnostics == nullptr) return;
    for (const std::string& name : sampler_.diagnostic_names()) leading.push_back(name);
    output_.diagnostics->header(leading);
  }

  void show_progress(int index, bool warming) {
    const std::int64_t total = std::int64_t{warmup_} + settings_.draws;
    const std::int64_t iteration = (warming ? 0 : warmup_) + std::int64_t{index} + 1;
    if (settings_.refresh == 0) return;
    const bool has_pulse = settings_.pulse_seconds > 0;
    if (has_pulse) pulse_.count(!warming && index == 0);
    const bool is_late = has_pulse && seconds() - pulse_.seconds_at_last_line() >= settings_.pulse_seconds;
    if (!is_late && index > 0 && iteration < total && (index + 1) % settings_.refresh != 0) return;
    const std::string pulse = has_pulse ? pulse_.line(seconds(), iteration, total) : "";
    output_.say(concat(output_.label, "Iteration: ", right_aligned(concat(iteration), concat(total).size()), " / ",
                       total, " [", right_aligned(concat(100 * iteration / total), 3), "%]  ",
                       warming ? "(Warmup)" : "(Sampling)", pulse.empty() ? "" : " ", pulse));
  }

  void write_draw() {
    const double density = sampler_.log_density();
    output_.draws.row({{&density, 1}, sampler_.statistics(), output_.values(sampler_.position())});
    if (output_.diagnostics == nullptr) return;
    output_.diagnostics->row({{&density, 1}, sampler_.statistics(), sampler_.diagnostics()});
  }

  sampler& sampler_;
  const chain_settings& settings_;
  rng& random_;
  const chain_output& output_;
  int warmup_;
  chain_pulse pulse_;
  std::int64_t done_ = 0;  // Iterations, the warm-up's too.
  stopwatch clock_;
  double earlier_seconds_ = 0;  // Before the run was resumed.
  double warmup_seconds_ = 0;
  double saved_at_ = 0;
};

}  // namespace

void run_chain(sampler& moves, const chain_settings& settings, rng& random, const chain_output& output,
               std::optional<state_archive> saved) {
  chain_run(moves, settings, random, output).run(std::move(saved));
}

}  // namespace stan_math_like::detail
