#include "stan_math_like/platform/fiber.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <boost/context/fiber.hpp>
#include <new>
#include <utility>

#include "stan_math_like/platform/stack_guard.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace stan_math_like::detail {
namespace {

/// `__cxa_eh_globals` of the Itanium C++ ABI.
struct exceptions_in_flight {
  void* caught = nullptr;
  unsigned int uncaught = 0;
};

std::size_t stack_bytes_of_a_thread() {
  pthread_attr_t attributes;
  std::size_t bytes = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

/// Its lowest page is a guard.
class mapped_stack {
 public:
  mapped_stack() {
    void* const pages =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    lowest = static_cast<char*>(pages);
    madvise(lowest, bytes, MADV_NOHUGEPAGE);
    mprotect(lowest, getpagesize(), PROT_NONE);
  }
  ~mapped_stack() { munmap(lowest, bytes); }
  mapped_stack(const mapped_stack&) = delete;
  mapped_stack& operator=(const mapped_stack&) = delete;

  const std::size_t bytes = stack_bytes_of_a_thread();
  char* lowest = nullptr;
};

/// Hands Boost a stack that we own. The tops are staggered, or hundreds of them would share a few sets of the cache.
struct lent_stack {
  const mapped_stack* stack;

  boost::context::stack_context allocate() const {
    static std::atomic<std::size_t> made{0};
    boost::context::stack_context whole;
    whole.size = stack->bytes - made++ % 32 * 768;
    whole.sp = stack->lowest + whole.size;
    return whole;
  }
  void deallocate(boost::context::stack_context& /*whole*/) const noexcept {}
};

/// Tells the sanitizers of each change of stack.
struct sanitizer_notes {
#if defined(__SANITIZE_ADDRESS__)
  void* outer_frames = nullptr;
  void* own_frames = nullptr;
  const void* outer_lowest = nullptr;
  std::size_t outer_bytes = 0;

  void enter(const mapped_stack& to) { __sanitizer_start_switch_fiber(&outer_frames, to.lowest, to.bytes); }
  void entered() { __sanitizer_finish_switch_fiber(own_frames, &outer_lowest, &outer_bytes); }
  void leave() { __sanitizer_start_switch_fiber(&own_frames, outer_lowest, outer_bytes); }
  void left() const { __sanitizer_finish_switch_fiber(outer_frames, nullptr, nullptr); }
#elif defined(__SANITIZE_THREAD__)
  void* outer = nullptr;
  void* own = __tsan_create_fiber(0);

  ~sanitizer_notes() { __tsan_destroy_fiber(own); }
  void enter(const mapped_stack& /*to*/) {
    outer = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(own, 0);
  }
  void entered() {}
  void leave() {}
  void left() const { __tsan_switch_to_fiber(outer, 0); }
#else
  void enter(const mapped_stack& /*to*/) {}
  void entered() {}
  void leave() {}
  void left() {}
#endif
};

}  // namespace

struct fiber::state {
  mapped_stack stack;
  sanitizer_notes sanitizers;
  exceptions_in_flight exceptions;
  /// The body while it is suspended, and else whoever resumed it.
  boost::context::fiber other;
};

fiber::fiber(std::function<void()> body) : state_(std::make_unique<state>()) {
  const auto run = [&self = *state_, body = std::move(body)](boost::context::fiber&& caller) {
    self.other = std::move(caller);
    self.sanitizers.entered();
    body();
    self.sanitizers.leave();
    return std::move(self.other);
  };
  state_->other = boost::context::fiber(std::allocator_arg, lent_stack{&state_->stack}, run);
}

fiber::~fiber() = default;

void fiber::resume() {
  state& self = *state_;
  const scoped_value floor(this_thread.stack_floor, stack_guard::floor_of(self.stack.lowest, self.stack.bytes));
  auto& threads = *reinterpret_cast<exceptions_in_flight*>(abi::__cxa_get_globals());
  std::swap(threads, self.exceptions);
  self.sanitizers.enter(self.stack);
  self.other = boost::context::fiber(std::move(self.other)).resume();
  self.sanitizers.left();
  std::swap(threads, self.exceptions);
}

void fiber::suspend() {
  state& self = *state_;
  self.sanitizers.leave();
  self.other = boost::context::fiber(std::move(self.other)).resume();
  self.sanitizers.entered();
}

bool fiber::has_ended() const { return !state_->other; }

}  // namespace stan_math_like::detail
