// Sections: named parts of a program, each of which runs on whichever side has measured faster.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "stan_math_like/rev/matrix_cl.hpp"

namespace stan_math_like {

/// Whether the next run of the section should use the OpenCL device. The context's `device` (STANFUSE_DEVICE)
/// overrides the measurements; under `opencl` it throws if there is no usable device.
bool select_device(std::string_view name);
/// The same for a section whose size changes from run to run. Each size class, a factor of two wide, has its own
/// measurements and its own choice.
bool select_device(std::string_view name, std::size_t size);

/// Until the matching end, array expressions run on the given side and are charged to `name`. Sections nest.
void start_profile_section(std::string_view name, bool use_opencl);

/// Runs the sums collected in the section and the pending checks. Throws std::logic_error unless `name` is the
/// innermost open section. If an exception skips this call, the enclosing `tape_scope` closes the section.
void end_profile_section(std::string_view name);

namespace detail {
/// Sections that the compiler placed are left out of a replay unless they hold a plan, or a report is wanted.
enum class section_origin : bool { user, compiler };

/// What a section is in a run that makes or checks a recording.
struct unseen_section {
  bool is_open = false;
  section_origin origin = section_origin::user;
  std::size_t first_term = 0, opening_step = 0, variables_before = 0;
};
}  // namespace detail

/// Times its own lifetime as a section, on the side already in use. It runs nothing when it ends, so lazy work is
/// charged to whoever runs it.
class profile {
 public:
  explicit profile(std::string_view name);
  /// Not for users.
  profile(std::string_view name, detail::section_origin origin);
  ~profile();
  profile(const profile&) = delete;
  profile& operator=(const profile&) = delete;

 private:
  std::size_t depth_;
  detail::unseen_section unseen_;
};

namespace detail {

/// Drops the open sections past the first `depth`, and runs nothing.
void close_down_to(std::size_t depth);

/// A section on the side that the scheduler picks. Without a call of `end`, it is dropped and nothing runs.
class section_scope {
 public:
  explicit section_scope(std::string_view name, section_origin origin = section_origin::user);
  section_scope(std::string_view name, std::size_t size);
  ~section_scope();
  section_scope(const section_scope&) = delete;
  section_scope& operator=(const section_scope&) = delete;

  void end();

 private:
  std::size_t depth_;
  unseen_section unseen_;
};

template <typename T>
T finished(const lazy_scalar<T>& x) {
  return x.eval();
}
template <typename T>
T finished(T x) {
  return x;
}

template <typename Body>
auto run_to_end(section_scope& section, Body& body) {
  if constexpr (std::is_void_v<std::invoke_result_t<Body&>>) {
    body();
    section.end();
  } else {
    auto result = detail::finished(body());
    section.end();
    return result;
  }
}

}  // namespace detail

/// Runs `body` as a section and returns its result. A lazy scalar is computed inside the section; an array stays lazy.
template <typename Body>
auto in_section(std::string_view name, Body&& body) {
  detail::section_scope section(name);
  return detail::run_to_end(section, body);
}

/// The same, with a size as for `select_device`.
template <typename Body>
auto in_section(std::string_view name, std::size_t size, Body&& body) {
  detail::section_scope section(name, size);
  return detail::run_to_end(section, body);
}

}  // namespace stan_math_like
