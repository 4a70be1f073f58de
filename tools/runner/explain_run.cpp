// Start at `explain_run`, which runs the program; `note_writer` words what the watch has found.
#include "tools/runner/explain_run.hpp"

#include <cmath>
#include <cstdio>

#include "stan_math_like/model/initialize.hpp"
#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "stan_math_like/values/messages.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/runner/assembler.hpp"
#include "tools/runner/line_watch.hpp"
#include "tools/runner/runner.hpp"

namespace stan_math_like::detail::runner {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string with_numbers(std::string text, const run_findings::tally& seen) {
  for (std::size_t k = 0, at = 0; (at = text.find("{}", at)) != std::string::npos; ++k) {
    text.replace(at, 2,
                 seen.least[k] == seen.most[k] ? concat(seen.most[k]) : concat(seen.least[k], " to ", seen.most[k]));
  }
  return text;
}

std::string how_often(std::size_t times) { return times == 1 ? "" : concat(" (", times, " times)"); }

class note_writer {
 public:
  note_writer(const compiler::program& form, const location_table& locations, const line_watch& watch)
      : form_(form), watch_(watch), notes_(form.notes), places_(locations.texts.size()) {
    for (const auto& [place, line] : locations.numbers) places_[line] = {place.first, place.second};
    notes_.forget_forecasts();
  }

  /// Leaves alone the lines that earlier findings reached. `code` is what scalar operations have become.
  void add_findings(const run_findings& found, std::string_view code) {
    for (const auto& [line, own] : found.lines) {
      if (!reached_.contains(line)) add_events(line, own, code);
    }
    for (const auto& [account, plans] : found.plans) add_plans(account, plans, found);
    for (const auto& [line, own] : found.lines) reached_.insert(line);
  }

  void add_guards(const run_findings& found) {
    for (const auto& [line, own] : found.lines) {
      run_findings::of_line guards = {own.events, {}};
      std::erase_if(guards.events, [](const auto& event) { return event.first.first != run_event::guard; });
      add_events(line, guards, "");
    }
  }

  void add_shares(const std::map<int, double>& shares) {
    for (const auto& [account, share] : shares) {
      const std::vector<int> lines = lines_of(account);
      if (share >= 0.01) add(lines.back(), concat("time: ", std::lround(100 * share), '%', together(lines)));
    }
  }

  void add(int line, std::string text) {
    if (line != 0) notes_.add(places_[line], compiler::note_kind::run, std::move(text));
  }

  std::string render() const { return notes_.render(form_.files); }

 private:
  std::vector<int> lines_of(int account) const {
    const std::set<int> own = watch_.lines_of(account);
    std::vector<int> lines(own.begin(), own.end());
    // The program's own file comes last, and its blocks after its functions.
    std::ranges::sort(lines, {}, [&](int line) { return std::pair(-places_[line].file, places_[line].line); });
    return lines;
  }

  std::string name_of(int line, int reader) const {
    const compiler::location at = places_[line];
    return concat(at.line, at.file == places_[reader].file ? "" : " of " + form_.files[at.file].name);
  }

  std::string together(const std::vector<int>& lines) const {
    std::string text;
    for (std::size_t k = 0; k < lines.size() && lines.size() > 1; ++k)
      text += concat(k == 0 ? ", for lines " : k + 1 < lines.size() ? ", " : " and ", name_of(lines[k], lines.back()));
    return text;
  }

  static std::string fate_of_lifted_loop(const std::set<plan_route>& routes, std::string_view code) {
    if (routes.contains(plan_route::swept)) return "fused: {} iterations in one pass";
    if (routes.contains(plan_route::unrolled)) return concat("unrolled: {} iterations, as ", code);
    if (routes.contains(plan_route::constant)) return "constant: {} iterations on data alone, run once when recorded";
    return "no pass: its {} iterations only copy or check, or nothing reads their results";
  }

  void add_events(int line, const run_findings::of_line& own, std::string_view code) {
    const auto has = [&](run_event what) {
      return std::ranges::any_of(own.events, [&](const auto& event) { return event.first.first == what; });
    };
    for (const auto& [event, seen] : own.events) {
      const std::string text = with_numbers(event.second, seen), often = how_often(seen.times);
      switch (event.first) {
        using enum run_event;
        case split: add(line, "split: the end of its body is a loop of its own"); break;
        case lifted: add(line, concat(with_numbers(fate_of_lifted_loop(own.routes, code), seen), text, often)); break;
        case not_lifted: add(line, "not fused: " + text); break;
        case not_folded: add(line, "not folded: " + text); break;
        case folded: add(line, concat("folded: ", text, often)); break;
        case iteration:
          if (!has(folded) && !has(iteration_in_lane))
            add(line, concat("unrolled: ", counted(seen.times, "iteration"), " in all, as ", code));
          break;
        case iteration_in_lane:
          if (!has(folded)) add(line, "unrolled: within the lanes of a folded loop");
          break;
        case both_sides: add(line, "both sides: a branch on parameters runs both, and selects"); break;
        case guard:
          add(line, "guard: " + (text.empty()
                                     ? "a replay holds only where a test on parameters here comes out the same" + often
                                     : "only one side is recorded, as " + text));
          break;
        case taped: add(line, concat("tape: '", text, "' is a step that runs on the tape", often)); break;
        case one_call: add(line, "one call: " + text); break;
        case slices: add(line, "slices: " + text); break;
      }
    }
    if (own.routes.contains(plan_route::unrolled) && !has(run_event::lifted))
      add(line, concat("unrolled: its array work, as ", code));
  }

  void add_plans(int account, const std::map<std::vector<std::string>, std::size_t>& plans, const run_findings& found) {
    constexpr std::size_t most_shown = 3;
    const std::vector<int> lines = lines_of(account);
    const int last = lines.back();
    if (reached_.contains(last)) return;
    for (const int line : lines) {
      const auto own = found.lines.find(line);
      const bool has_work = own != found.lines.end() && own->second.routes.contains(plan_route::swept);
      if (line != last && has_work && !reached_.contains(line) && pointers_.emplace(line, last).second)
        add(line, concat("fused: into the plan under line ", name_of(last, line)));
    }
    std::size_t shown = 0;
    for (const auto& [summary, times] : plans) {
      if (shown++ == most_shown) return add(last, concat("plan: ", plans.size() - most_shown, " more"));
      add(last, concat("plan: ", summary[0], together(lines), how_often(times)));
      for (const std::string& part : std::span(summary).subspan(1)) add(last, "  " + part);
    }
  }

  const compiler::program& form_;
  const line_watch& watch_;
  compiler::explanation notes_;
  std::vector<compiler::location> places_;
  std::set<int> reached_;
  std::set<std::pair<int, int>> pointers_;
};

/// A program may print in each of the thousands of gradients that are timed.
struct silenced_prints {
  silenced_prints() {
    lang::redirect_prints([](const char* /*text*/, std::size_t /*size*/) {});
  }
  ~silenced_prints() { lang::redirect_prints(nullptr); }
};

std::vector<double> point_to_explain(const model& target, rng& random) {
  std::string last_rejection;
  try {
    return find_initial_point(target, {}, random, [&](std::string_view text) { last_rejection = text; });
  } catch (const std::runtime_error& failure) {
    if (last_rejection.empty()) throw;
    throw std::runtime_error(concat("the model did not run: it rejects every initial point.\n", last_rejection));
  }
}

replay_report report_on(const model& target) { return dynamic_cast<const lang::program&>(target).how_it_runs(); }

const char* code_of(const replay_report& report) { return report.is_machine_code ? "machine code" : "byte code"; }

/// Of the fastest batch.
std::string time_of(function_ref<void()> run) {
  double least = HUGE_VAL;
  const double end = seconds_now() + 0.1;
  for (long count = 1; least == HUGE_VAL || seconds_now() < end;) {
    const double start = seconds_now();
    for (long k = 0; k < count; ++k) run();
    const double elapsed = seconds_now() - start;
    least = std::min(least, elapsed / static_cast<double>(count));
    if (elapsed < 5e-4) count *= 2;
  }
  const double amount = least * (least < 1e-3 ? 1e6 : 1e3);
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.*f", amount < 1 ? 2 : amount < 100 ? 1 : 0, amount);
  return concat(std::string_view(digits), least < 1e-3 ? " µs" : " ms");
}

/// Says how the guards fare away from the point of the recording, as in a warm-up. The replayer may then give up.
std::string try_other_points(const model& target, rng& random) {
  std::vector<double> point(target.dimension()), gradient(point.size());
  std::size_t tried = 0, missed = 0;
  const double end = seconds_now() + 5;
  for (int k = 0; k < 200 && seconds_now() < end && report_on(target).refusal.empty(); ++k) {
    for (double& x : point) x = 4 * random.uniform() - 2;
    const std::size_t tape_runs = report_on(target).tape_runs;
    try {
      if (!std::isfinite(target.log_density(point, gradient, {}))) continue;
    } catch (const std::exception&) {
      continue;
    }
    ++tried;
    missed += report_on(target).tape_runs - tape_runs;
  }
  return concat("Of ", counted(tried, "other random point"), ", ", missed, " failed a guard and ran on the tape.\n");
}

bool has_guards(const run_findings& found) {
  return std::ranges::any_of(found.lines, [](const auto& line) {
    return std::ranges::any_of(line.second.events,
                               [](const auto& event) { return event.first.first == run_event::guard; });
  });
}

}  // namespace

std::string explain_run(const compiler::source_file& source, const compiler::options& settings,
                        const data_source& data) {
  const std::shared_ptr<const compiler::program> form = compiler::form_of({source}, settings);
  const location_table locations(*form);
  const silenced_prints silence;
  const auto start = [&] {
    data_source own = data;
    return start_model(form, settings, own, 1);
  };
  const evaluation_settings on_one_core{.device = device_setting::host, .threads = 1};
  evaluation_settings on_tape = on_one_core;
  on_tape.replay = false;
  const evaluation_context replaying(on_one_core), taping(on_tape);

  // Watching slows a run on the tape, so the time of a gradient is that of a second model.
  const context_scope unwatched(taping);
  const std::unique_ptr<model> plain = start();
  rng random(1);
  const std::vector<double> point = point_to_explain(*plain, random);
  std::vector<double> gradient(point.size());

  const context_scope entered{evaluation_context(on_one_core)};
  line_watch watch(static_cast<int>(locations.texts.size()));
  note_writer notes(*form, locations, watch);
  const std::unique_ptr<model> watched = start();
  const auto take_gradient = [&] { watched->log_density(point, gradient, {}); };

  std::string head = "The program has no parameters, and so no gradient.\n";
  if (!point.empty()) {
    const run_findings recorded = watch.watch_recording(take_gradient);
    const replay_report report = report_on(*watched);
    const std::string elsewhere = report.replays > 0 && has_guards(recorded) ? try_other_points(*watched, random) : "";
    const std::string refusal = report_on(*watched).refusal;
    const bool is_replayed = refusal.empty() && report.replays > 0;
    {
      const context_scope timed(is_replayed ? replaying : taping);
      for (int k = 0; k < 2; ++k) plain->log_density(point, gradient, {});
      head = concat("One gradient takes ", time_of([&] { plain->log_density(point, gradient, {}); }),
                    " on one core of the host, at a random initial point.\n");
    }
    if (is_replayed) {
      const char* const code = code_of(report);
      head += concat("It is recorded once, and replayed as ", counted(report.scalar_operations, "operation"), " of ",
                     code, report.steps == 0 ? "" : " and " + counted(report.steps, "step"), ".\n");
      notes.add_findings(recorded, code);
    } else {
      const std::string reason = refusal.empty() ? "a check fails where it was recorded" : refusal;
      const int line = watch.line_of_refusal(reason);
      head += concat("It is not replayed, and runs on the tape each time: ", reason,
                     line == 0 ? "" : concat(" (", locations.texts[line], ')'), ".\n");
      notes.add(line, "not replayed: " + reason);
      if (!elsewhere.empty()) notes.add_guards(recorded);
      take_gradient();  // Plans learn from their first runs.
      notes.add_findings(watch.watch_tape(take_gradient), "");
    }
    head += elsewhere;
    notes.add_shares(watch.shares_of_time(is_replayed, take_gradient));
  }

  std::vector<double> draw(watched->column_names({}).size());
  std::string failure;
  const auto take_draw = [&] {
    try {
      watched->write_draw(point, draw, {}, random);
    } catch (const std::exception& cause) {
      failure = concat("Generated quantities stop early at that point: ", cause.what(), '\n');
    }
  };
  const run_findings recorded = watch.watch_recording(take_draw);
  const replay_report report = dynamic_cast<const lang::program&>(*watched).how_it_draws({});
  notes.add_findings(report.replays > 0 ? recorded : watch.watch_tape(take_draw), code_of(report));
  head += failure;
  return concat(head, '\n', notes.render());
}

}  // namespace stan_math_like::detail::runner
