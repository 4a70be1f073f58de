// All that a thread keeps while it evaluates. `this_thread` is the library's one thread-local variable.
//
// It is the state itself and not a pointer to it, and has no constructor or destructor, so that an operator reaches the
// tape with no load and no test for first use. Each member belongs to the file that is named above it. What threads
// share, settings included, is in the context (context_state.hpp), to which `at` points.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

namespace stan_math_like::detail {

struct algebra_notes;
struct borrowed_queues;
struct check_list;
struct collected_terms;
struct context_state;
struct data_ranges;
struct device_notes;
struct device_seats;
struct device_usage;
struct edge;
class graph;
struct idle_block;
struct pool_owner;
struct record_shelf;
class recording;
struct replay_shelf;
enum class rounded : std::uint8_t;
struct scalar_programs;
struct section_run;
struct slice_outcome;
struct slice_outcomes;
struct tape_storage;
class thread_cache;
struct thread_record;
struct unrolled_rows;

namespace lang {
class culprit_search;
struct known_factors;
struct loop_refusals;
namespace lanes {
struct loop_state;
}
}  // namespace lang

/// Calls `end(state)` when the calling thread ends, before those that were asked for earlier.
void at_thread_end(void (*end)(void*), void* state);

/// A part that owns memory. It is made at its first use, where `T` must be complete, and ends with the thread.
template <typename T>
class thread_part {
 public:
  T& get() { return part_ != nullptr ? *part_ : make(); }
  T* if_made() const { return part_; }

 private:
  [[gnu::cold, gnu::noinline]] T& make() {
    part_ = new T();
    at_thread_end(end, this);
    return *part_;
  }

  /// The part can still be reached while its destructor runs.
  static void end(void* self) {
    T*& part = static_cast<thread_part*>(self)->part_;
    delete part;
    part = nullptr;
  }

  T* part_ = nullptr;
};

enum class side : std::uint8_t { host, device };

/// Stands for `own_device(0)`, and loads no driver until it is used.
inline constexpr int default_device = -1;

inline context_state& current_context();

/// Where array work runs.
struct placement {
  side where;
  int device;  // An index into `list_devices`, or `default_device`.
  /// What the section knows of the device; null outside sections. On the host's side they make the run a rehearsal,
  /// which lists the kernels that the device would need.
  device_notes* notes;
  /// For the slices of a parallel sum, which must agree whatever threads run them: sections inside choose nothing.
  bool is_final = false;
  context_state* context = &current_context();
};

struct free_lists {
  static constexpr std::size_t class_count = 448;

  std::size_t idle_bytes = 0;
  std::size_t misses = 0;
  bool open = false;  // False before the thread's first allocation, and once it is ending.
  thread_part<pool_owner> owner;
  std::array<idle_block*, class_count> heads{};
  std::array<unsigned char, class_count> requests{};
};

struct thread_state {
  /// Read it through `current_placement`: it has no context until one is needed.
  placement at{side::host, default_device, nullptr, false, nullptr};

  // rev/tape.cpp
  edge* next_edge = nullptr;
  edge* end_of_edges = nullptr;
  std::uint32_t variables = 1;
  thread_part<tape_storage> tape;

  // record/recording.cpp, runtime/recorded_call.cpp and replay/replayer.cpp
  recording* recorder = nullptr;
  /// This run makes or checks a recording. It prints nothing, and counts in no profile.
  bool runs_unseen = false;
  thread_part<unrolled_rows> rows;
  thread_part<replay_shelf> replays;

  // rev/accumulator.cpp
  std::size_t terms_collected = 0;
  thread_part<collected_terms> terms;

  // rev/slices.cpp
  slice_outcome* outcome_being_made = nullptr;
  thread_part<slice_outcomes> outcomes;

  // runtime/checks.cpp
  /// Where the running program is, in its own numbering. A deferred check notes it, and puts it back before it throws.
  int location = 0;
  int speculation_depth = 0;
  std::size_t checks_ever_deferred = 0;
  std::size_t checks_pending = 0;
  thread_part<check_list> checks;

  // runtime/plan_cache.cpp, scalar_call.cpp and cold_data.cpp
  std::size_t plans_made = 0;
  /// Plans usually learn from earlier runs, which changes a result's last bits: that will not do where any thread may
  /// get the work. While this is set, no number is taken for data, and only a gradient's plan derives arrays from data.
  bool wants_repeatable_plans = false;
  bool is_setting_data_aside = false;
  thread_part<thread_cache> plans;
  thread_part<scalar_programs> programs;

  // runtime/stage_runner.cpp
  /// Long sweeps may work on their rows in single precision.
  bool rows_in_singles = false;

  // expr/ir.cpp and sharp_form.cpp
  graph* graph_being_built = nullptr;
  thread_part<data_ranges> ranges;

  // schedule/section.cpp and section_record.cpp
  section_run* innermost_section = nullptr;
  std::size_t open_sections = 0;
  thread_record* last_record = nullptr;
  thread_part<record_shelf> records;

  // schedule/stopwatch.hpp: sums over all passes. What they grow by in one belongs to the sections inside it.
  double own_seconds = 0;
  double work_seconds = 0;
  double start_up_seconds = 0;

  // opencl/
  bool forces_gpu_shape = false;  // For tests: new stages take the GPU shape on any device.
  bool hides_doubles = false;     // For tests: the device passes for one without double precision.
  thread_part<device_usage> usage;
  thread_part<device_seats> seats;
  thread_part<borrowed_queues> queues;
  thread_part<algebra_notes> algebra;

  // One run of a Stan program.
  bool lifting_failed = false;  // The run is starting again, unlifted.
  bool counts_on_lifting = false;
  bool is_in_scalar_loop = false;
  std::size_t lines_printed = 0;
  std::size_t lines_shown = 0;  // Already, by an attempt that was given up.
  lang::lanes::loop_state* lifted_loop = nullptr;
  lang::culprit_search* culprit = nullptr;
  rounded rounding_level{};
  double rounding_share = 0;
  thread_part<lang::loop_refusals> refusals;
  thread_part<lang::known_factors> factors;

  // mpi/ranks.cpp
  bool is_in_step = false;
  double seconds_waited_for_ranks = 0;

  // platform/stack_guard.hpp: the highest address until the stack has been measured.
  std::uintptr_t stack_floor = std::numeric_limits<std::uintptr_t>::max();

  // platform/pool.cpp
  free_lists pool;
};

extern constinit thread_local thread_state this_thread;

/// Puts a thread that is in no context in the process's own. Throws if the environment holds a bad setting.
[[gnu::cold]] void enter_default_context();

inline const placement& current_placement() {
  if (this_thread.at.context == nullptr) enter_default_context();
  return this_thread.at;
}

inline context_state& current_context() { return *current_placement().context; }

/// Gives a member another value for its own lifetime.
template <typename T>
class scoped_value {
 public:
  scoped_value(T& member, T value) : member_(member), outer_(std::exchange(member, value)) {}
  ~scoped_value() { member_ = outer_; }
  scoped_value(const scoped_value&) = delete;
  scoped_value& operator=(const scoped_value&) = delete;

 private:
  T& member_;
  T outer_;
};

/// Puts the thread in a context for its own lifetime, which the context must outlast.
class context_switch {
 public:
  explicit context_switch(context_state& next);

 private:
  scoped_value<placement> at_;
};

}  // namespace stan_math_like::detail
