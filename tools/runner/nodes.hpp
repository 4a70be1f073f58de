// The tree that a program runs as: typed nodes, and the frames that hold their variables.
//
// A node never changes, so threads share the tree. Each run of a block and each call has a frame of its own.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "stan_math_like/lanes/lanes.hpp"
#include "stan_math_like/program/program.hpp"
#include "tools/compiler/form/lowering.hpp"
#include "tools/runner/value.hpp"

namespace stan_math_like::detail::runner {

using compiler::expr;
using compiler::expr_kind;
using compiler::op;
using compiler::statement;
using compiler::statement_kind;
using lang::context;
using lang::lane;
namespace lanes = lang::lanes;
namespace trait = compiler::trait;

/// Data and constants lie in the area that all frames share.
enum area : std::uint32_t { local_area, shared_area };

struct slot {
  area in = local_area;
  std::uint32_t offset = 0;
};

/// Nodes and slots hold a real as its base. g++ passes the derived class through the stack in parts, which stalls.
template <typename T>
using held = std::conditional_t<std::same_as<T, real>, var, T>;

struct frame {
  template <typename T>
  held<T>& at(slot place) const {
    return *reinterpret_cast<held<T>*>(areas[place.in] + place.offset);
  }

  std::byte* areas[2];
  context* c;
  /// The thread's own, which a shared library would otherwise look up for each statement.
  int* location = &this_thread.location;
  lang::placed_section* section = nullptr;
  lanes::call_frame* inlined_call = nullptr;
};

/// Calls `use` with a frame like `outer`, but with `bytes` of locals of its own.
auto in_new_frame(const frame& outer, std::size_t bytes, const auto& use) {
  constexpr std::size_t most_on_stack = 16 << 10;
  const std::unique_ptr<std::byte[]> large(bytes > most_on_stack ? new std::byte[bytes] : nullptr);
  frame inner = outer;
  inner.areas[local_area] = large ? large.get() : static_cast<std::byte*>(__builtin_alloca(bytes));
  return use(inner);
}

struct any_node {
  virtual ~any_node() = default;
};

template <typename T>
struct node : any_node {
  virtual held<T> run(frame& f) const = 0;
};

/// A variable or a constant is read in place, with no call.
template <typename T>
struct operand {
  [[gnu::always_inline]] held<T> get(frame& f) const { return computed ? computed->run(f) : f.at<T>(at); }
  /// With no copy of a variable.
  const T& refer(frame& f, std::optional<T>& keep) const {
    return computed ? keep.emplace(computed->run(f)) : f.at<T>(at);
  }

  const node<T>* computed = nullptr;
  slot at = {};
};

/// An expression of any type but a lane. Unless it is `computed` it is stored: a tuple in `parts`, all else `at` a
/// slot.
struct code {
  template <typename T>
  operand<T> as() const {
    return {static_cast<const node<T>*>(computed), at};
  }

  kind of = kind::integer;
  const any_node* computed = nullptr;
  slot at = {};
  std::vector<code> parts = {};
};

template <typename T>
inline constexpr kind kind_for = std::same_as<T, int>      ? kind::integer
                                 : std::same_as<T, real>   ? kind::real
                                 : std::same_as<T, tensor> ? kind::tensor
                                                           : kind::tuple;

/// Calls `use.operator()<T>()` with the type that nodes of this kind give.
auto with_type(kind of, const auto& use) {
  if (of == kind::integer) return use.template operator()<int>();
  if (of == kind::real) return use.template operator()<real>();
  if (of == kind::tensor) return use.template operator()<tensor>();
  return use.template operator()<value>();
}

template <typename T>
T unwrapped(value&& x) {
  if constexpr (std::same_as<T, int>) return x.integer();
  if constexpr (std::same_as<T, real>) return x.scalar();
  if constexpr (std::same_as<T, tensor>) return x.take_container();
  if constexpr (std::same_as<T, value>) return std::move(x);
}

/// A copy of what is stored.
value load(const frame& f, const code& stored);
/// With no check of sizes.
void put(const frame& f, const code& stored, value x);

/// The slot of a lane, which may stand for one elsewhere.
struct lane_cell {
  lane* at = nullptr;
  std::optional<lane> own;
};

/// The slots that need a constructor and a destructor.
struct scope {
  bool empty() const { return tensors.empty() && lanes.empty(); }
  void open(const frame& f) const {
    for (const slot each : tensors) std::construct_at(&f.at<tensor>(each));
    for (const slot each : lanes) std::construct_at(&f.at<lane_cell>(each));
  }
  void close(const frame& f) const {
    for (const slot each : tensors) std::destroy_at(&f.at<tensor>(each));
    for (const slot each : lanes) std::destroy_at(&f.at<lane_cell>(each));
  }

  std::vector<slot> tensors, lanes;
};

class open_scope {
 public:
  open_scope(const scope& owned, const frame& f) : owned_(owned), frame_(f) { owned.open(f); }
  ~open_scope() { owned_.close(frame_); }
  open_scope(const open_scope&) = delete;
  open_scope& operator=(const open_scope&) = delete;

 private:
  const scope& owned_;
  const frame& frame_;
};

enum class flow : std::uint8_t { next, continued, broken, returned };

struct block {
  struct step {
    const node<flow>* action;
    /// 0 leaves it as it is.
    int location;
  };

  [[gnu::always_inline]] flow run(frame& f) const { return owns_slots ? run_in_scope(f) : run_steps(f); }
  [[gnu::always_inline]] flow run_steps(frame& f) const {
    for (const step& each : steps) {
      if (each.location != 0) *f.location = each.location;
      if (const flow how = each.action->run(f); how != flow::next) return how;
    }
    return flow::next;
  }
  flow run_in_scope(frame& f) const;

  std::vector<step> steps;
  bool owns_slots = false;
  scope owned;
};

/// A function of the program. Its containers are lent to it, so their slots are in no scope.
struct user_function {
  /// Not for a function on lanes. Its arguments are `leading`, then `rest`.
  value operator()(context& c, value_span leading, value_span rest = {}) const;

  const compiler::function* source = nullptr;
  std::vector<std::byte>* shared = nullptr;
  std::vector<code> arguments = {};
  code result = {};
  /// Holds the result, and the arguments that are lanes.
  scope owned = {};
  block body = {};
  std::uint32_t bytes = 0;
};

/// Calls `use` with the items `make(0)` to `make(count - 1)`, which are at most eight, as a braced list.
template <typename T, std::size_t Count = 0>
void with_list(std::size_t count, function_ref<T(std::size_t)> make, function_ref<void(std::initializer_list<T>)> use) {
  if (count == Count) {
    [&]<std::size_t... I>(std::index_sequence<I...>) { use({make(I)...}); }
    (std::make_index_sequence<Count>{});
  } else if constexpr (Count < most_arguments) {
    with_list<T, Count + 1>(count, make, use);
  } else {
    throw std::logic_error("a list has too many items");
  }
}

}  // namespace stan_math_like::detail::runner
