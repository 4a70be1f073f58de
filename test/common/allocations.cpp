#include "test/common/allocations.hpp"

#include <cstdlib>
#include <new>

thread_local std::size_t stan_math_like::test::allocations = 0;

namespace {

void* counted(void* memory) {
  ++stan_math_like::test::allocations;
  return memory != nullptr ? memory : throw std::bad_alloc();
}

}  // namespace

void* operator new(std::size_t size) { return counted(std::malloc(size)); }
void* operator new(std::size_t size, std::align_val_t to) {
  const auto unit = static_cast<std::size_t>(to);
  return counted(std::aligned_alloc(unit, (size + unit - 1) / unit * unit));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*to*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*to*/) noexcept { std::free(memory); }
