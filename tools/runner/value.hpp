// A Stan value of any type, for the calls whose argument types only the program form knows.
#pragma once

#include <span>
#include <tuple>
#include <variant>

#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/values/tensor.hpp"
#include "tools/compiler/form/types.hpp"

namespace stan_math_like::detail::runner {

using lang::arg;
using lang::real;
using lang::summands;
using lang::tensor;

/// An array of tuples is a tuple of arrays. Only a lazy term of the target is a `sum`.
enum class kind : std::uint8_t { integer, real, tensor, tuple, sum };

/// Of a value that lies in arrays of tuples with `outer_dims` dimensions in all. Void counts as an integer.
kind kind_of(const compiler::type& of, int outer_dims = 0);

class value {
 public:
  using tuple = pooled_vector<value>;

  value(int x = 0) : held_(std::in_place_type<int>, x) {}
  value(var x) : held_(std::in_place_type<var>, x) {}
  value(tensor x) : held_(std::in_place_type<tensor>, std::move(x)) {}
  value(summands x) : held_(std::in_place_type<summands>, std::move(x)) {}
  value(tuple parts) : held_(std::in_place_type<tuple>, std::move(parts)) {}
  template <typename... T>
  value(const std::tuple<T...>& parts) : value(std::apply([](const T&... part) { return tuple{part...}; }, parts)) {}

  /// Must not outlive `x`, but a copy of it may.
  static value view_of(const tensor& x) { return value(&x); }

  value(const value& other);
  value(value&& other) noexcept;
  value& operator=(value other) noexcept;
  ~value();

  kind of() const { return viewed() ? kind::tensor : static_cast<kind>(held_.index()); }

  int integer() const { return std::get<int>(held_); }
  /// Of an int too.
  real scalar() const { return of() == kind::integer ? real(integer()) : real(std::get<var>(held_)); }
  const tensor& container() const { return viewed() ? **viewed() : std::get<tensor>(held_); }
  const summands& sum() const { return std::get<summands>(held_); }
  const tuple& parts() const { return std::get<tuple>(held_); }
  tuple& parts() { return std::get<tuple>(held_); }
  tensor take_container() { return viewed() ? tensor(**viewed()) : std::move(std::get<tensor>(held_)); }
  /// Of no tuple.
  arg as_arg() const {
    return of() == kind::tensor ? arg(container()) : of() == kind::real ? arg(scalar()) : arg(integer());
  }

  /// Its leading sizes are those of an array of tuples.
  const value& first_leaf() const { return of() == kind::tuple ? parts()[0].first_leaf() : *this; }

 private:
  explicit value(const tensor* x) : held_(std::in_place_type<const tensor*>, x) {}
  const tensor* const* viewed() const { return std::get_if<const tensor*>(&held_); }

  std::variant<int, var, tensor, tuple, summands, const tensor*> held_;
};

using value_span = std::span<const value>;

/// Values that a higher-order function hands on.
struct passed_values {
  value_span all;

  pooled_vector<arg> leaves() const;
};

/// A few values that never move, filled from the last to the first.
class value_list {
 public:
  explicit value_list(std::size_t capacity)
      : capacity_(capacity),
        end_((capacity > few ? pool_allocator<value>{}.allocate(capacity) : reinterpret_cast<value*>(room_)) +
             capacity) {}
  ~value_list() {
    std::destroy(first_, end_);
    if (capacity_ > few) pool_allocator<value>{}.deallocate(end_ - capacity_, capacity_);
  }
  value_list(const value_list&) = delete;
  value_list& operator=(const value_list&) = delete;

  const value& prepend(const auto& make) { return *(first_ = new (first_ - 1) value(make())); }
  value_span all() const { return {first_, end_}; }

 private:
  static constexpr std::size_t few = 4;

  alignas(value) std::byte room_[few * sizeof(value)];
  std::size_t capacity_;
  value* end_;
  value* first_ = end_;
};

}  // namespace stan_math_like::detail::runner
