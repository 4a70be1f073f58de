// Work for a device that never waits for the host: sweeps of plans, and between them *passes*, which are a few lines of
// OpenCL C for each index below a count.
//
// A launch costs more than most passes, so they share kernels. One work-group runs the short passes of a kernel in
// turn, and all groups share its long ones; what each pass says of its operands decides where a new kernel must start.
// Nothing here touches a device: pass_runner.hpp does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "stan_math_like/opencl/kernel_source.hpp"

namespace stan_math_like::detail {

/// It gets its memory at its first use, and keeps its values from one run to the next.
struct device_array {
  std::size_t size = 0;
  element_type type = element_type::f64;
  std::vector<std::byte> first_values{};  // Zeros, if there are none.
  /// If set, the array is the device's copy of this, which all threads share.
  std::shared_ptr<const buffer> data{};
  /// A stand-in has no memory, and is pointed at another array before each run.
  bool is_stand_in = false;
  device_array* stands_for = nullptr;
  std::unique_ptr<device_copy> memory{};
};

struct device_span {
  static device_span zeros(std::size_t count);
  static device_span holding(std::span<const double> values);
  static device_span holding(std::span<const std::int32_t> values);
  static device_span of_data(std::shared_ptr<const buffer> data);
  static device_span stand_in(std::size_t count);

  device_span part(std::size_t offset, std::size_t length = 1) const { return {array, first + offset, length}; }

  std::shared_ptr<device_array> array;
  std::size_t first = 0, count = 0;
};

/// The type of the array's elements in OpenCL C.
const char* type_text(const device_span& of);

struct device_pass {
  /// Index `i` touches only element `i` of what it uses as its `own`.
  enum use : std::uint8_t { reads_own, writes_own, reads, writes, points_to };

  /// A pointer for the text. One with no name only says what the pass touches through one that it `points_to`.
  struct operand {
    std::string name;
    device_span span;
    use how;
  };

  std::size_t count;
  /// It sees `i`, the operands, the sizes, and the double `given` of the run.
  std::string text;
  std::vector<operand> operands{};
  /// Of type int. They are no part of the source, so passes that differ only in them share their machine code.
  std::vector<std::pair<std::string, std::size_t>> sizes{};
  std::string functions{};
  /// Where each work-group leaves what the text has added to `sum[0]`, `sum[1]` and so on.
  device_span partial_sums{};
};

device_pass copy_pass(const device_span& from, const device_span& to);
device_pass zero_pass(const device_span& to);

struct pass_shape {
  kernel_shape of_sweeps;
  std::size_t compute_units;
  std::size_t group_size;
  std::size_t groups;
};

struct written_passes {
  struct call {
    std::size_t source;
    std::string name;
    std::size_t groups, group_size;
    std::vector<std::shared_ptr<device_array>> arrays;
    bool takes_given;
  };

  std::size_t bytes() const;

  std::vector<kernel_text> sources;
  std::vector<call> calls;
  std::unique_ptr<device_copy> kernels;
};

class pass_list {
 public:
  static constexpr std::size_t most_sums = 8;

  explicit pass_list(const pass_shape& shape) : shape_(shape) {}

  const pass_shape& shape() const { return shape_; }

  /// The passes act as if each ended before the next began.
  void add(device_pass next);
  /// `arguments` are whole arrays.
  void add_sweep(kernel_text text, std::size_t groups, const std::vector<device_span>& arguments);

  written_passes write() const;

 private:
  /// Passes, if it has no sweep.
  struct launch {
    std::vector<device_pass> short_ones{}, long_ones{};
    kernel_text sweep{};
    written_passes::call call{};
  };

  pass_shape shape_;
  std::vector<launch> launches_;
};

}  // namespace stan_math_like::detail
