#include "stan_math_like/opencl/pass_list.hpp"

#include <algorithm>
#include <set>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t longest_short_pass = 1024;
/// OpenCL promises 128 pointers.
constexpr std::size_t most_arrays_in_a_kernel = 120;

// No pointer is `restrict`, which would let a compiler move loads across the barriers.
constexpr const char* pass_prelude = R"(#pragma OPENCL FP_CONTRACT OFF
#define TEAM 16
#if GROUP == 1
#define SHARE(count) ((count + get_num_groups(0) - 1) / get_num_groups(0))
#define FOR_LONG(count) \
  for (int i = get_group_id(0) * SHARE(count), end = min(count, i + (int)SHARE(count)); i < end; ++i)
#else
#define FOR_LONG(count) for (int i = get_global_id(0); i < count; i += get_global_size(0))
#endif
#define FOR_SHORT(count) for (int i = get_group_id(0) == 0 ? get_local_id(0) : count; i < count; i += GROUP)

void leave_sums(__local double* shared, const double* sum, const int count, __global double* into) {
#if GROUP == 1
  for (int k = 0; k < count; ++k) into[k] = sum[k];
#else
  const int item = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < count; ++k) shared[k * GROUP + item] = sum[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int t = item; t < count * TEAM; t += GROUP) {
    __local double* const column = shared + t / TEAM * GROUP + t % TEAM;
    double total = column[0];
    for (int k = TEAM; k < GROUP; k += TEAM) total += column[k];
    column[0] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < count) {
    double total = 0.0;
    for (int k = 0; k < TEAM; ++k) total += shared[item * GROUP + k];
    into[item] = total;
  }
#endif
}
)";

template <typename T>
device_span span_holding(std::span<const T> values, element_type type) {
  const std::span<const std::byte> bytes = std::as_bytes(values);
  return {std::make_shared<device_array>(device_array{values.size(), type, {bytes.begin(), bytes.end()}}), 0,
          values.size()};
}

enum class relation_of_passes { independent, same_work_item, dependent };

relation_of_passes relate(const device_pass& a, const device_pass& b) {
  using enum device_pass::use;
  const auto is_write = [](const device_pass::operand& x) { return x.how == writes || x.how == writes_own; };
  relation_of_passes found = relation_of_passes::independent;
  for (const device_pass::operand& x : a.operands) {
    for (const device_pass::operand& y : b.operands) {
      if (x.span.array != y.span.array || x.how == points_to || y.how == points_to) continue;
      const bool overlap = x.span.first < y.span.first + y.span.count && y.span.first < x.span.first + x.span.count;
      if (!overlap || !(is_write(x) || is_write(y))) continue;
      const bool are_aligned = x.how <= writes_own && y.how <= writes_own && x.span.first == y.span.first;
      if (a.count != b.count || !(are_aligned || a.count == 1)) return relation_of_passes::dependent;
      found = relation_of_passes::same_work_item;
    }
  }
  return found;
}

relation_of_passes relate(std::span<const device_pass> earlier, const device_pass& next) {
  relation_of_passes closest = relation_of_passes::independent;
  for (const device_pass& other : earlier) closest = std::max(closest, relate(other, next));
  return closest;
}

/// One kernel. Its last array holds all its sizes and offsets.
class pass_kernel {
 public:
  pass_kernel(std::span<const device_pass> short_ones, std::span<const device_pass> long_ones) {
    for (std::size_t k = 0, since = 0; k < short_ones.size(); ++k) {
      if (relate(short_ones.subspan(since, k - since), short_ones[k]) == relation_of_passes::dependent) {
        body_ += "barrier(CLK_GLOBAL_MEM_FENCE);\n";
        since = k;
      }
      add(short_ones[k], "FOR_SHORT");
    }
    for (const device_pass& next : long_ones) add(next, "FOR_LONG");
    arrays.push_back(device_span::holding(sizes_).array);
  }

  std::string source(const std::string& name) const {
    return concat(functions_, "\n__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\nvoid ", name, '(',
                  parameters_, "__global const int* restrict sizes, const double given) {\n",
                  has_sums_ ? concat("__local double shared[", pass_list::most_sums, " * GROUP];\n") : "", body_,
                  "}\n");
  }

  std::vector<std::shared_ptr<device_array>> arrays;

 private:
  std::string size(std::size_t value) {
    sizes_.push_back(static_cast<std::int32_t>(value));
    return concat("sizes[", sizes_.size() - 1, ']');
  }

  std::string pointer(const device_span& span) {
    const auto place = static_cast<std::size_t>(std::ranges::find(arrays, span.array) - arrays.begin());
    if (place == arrays.size()) {
      arrays.push_back(span.array);
      parameters_ += concat("__global ", type_text(span), "* array", place, ", ");
    }
    return concat("array", place, span.first == 0 ? "" : " + " + size(span.first));
  }

  void add(const device_pass& next, const char* loop) {
    functions_ += next.functions;
    body_ += concat("{\nconst int count = ", size(next.count), ";\n");
    for (const auto& [name, span, how] : next.operands) {
      if (!name.empty()) body_ += concat("__global ", type_text(span), "* const ", name, " = ", pointer(span), ";\n");
    }
    for (const auto& [name, value] : next.sizes) body_ += concat("const int ", name, " = ", size(value), ";\n");
    const std::size_t sums = next.partial_sums.count;
    if (sums > 0) body_ += concat("double sum[", sums, "] = {0.0};\n");
    body_ += concat(loop, "(count) {\n", next.text, "\n}\n");
    if (sums > 0) {
      body_ += concat("leave_sums(shared, sum, ", sums, ", ", pointer(next.partial_sums), " + get_group_id(0) * ", sums,
                      ");\n");
    }
    has_sums_ = has_sums_ || sums > 0;
    body_ += "}\n";
  }

  std::string functions_, parameters_, body_;
  std::vector<std::int32_t> sizes_;
  bool has_sums_ = false;
};

}  // namespace

device_span device_span::zeros(std::size_t count) {
  return {std::make_shared<device_array>(device_array{count}), 0, count};
}

device_span device_span::holding(std::span<const double> values) { return span_holding(values, element_type::f64); }

device_span device_span::holding(std::span<const std::int32_t> values) {
  return span_holding(values, element_type::i32);
}

device_span device_span::of_data(std::shared_ptr<const buffer> data) {
  device_span made = zeros(data->size);
  made.array->type = data->type;
  made.array->data = std::move(data);
  return made;
}

device_span device_span::stand_in(std::size_t count) {
  device_span made = zeros(count);
  made.array->is_stand_in = true;
  return made;
}

const char* type_text(const device_span& of) { return type_text(of.array->type); }

device_pass copy_pass(const device_span& from, const device_span& to) {
  return {to.count, "to[i] = from[i];", {{"from", from, device_pass::reads_own}, {"to", to, device_pass::writes_own}}};
}

device_pass zero_pass(const device_span& to) {
  return {to.count, "to[i] = 0.0;", {{"to", to, device_pass::writes_own}}};
}

std::size_t written_passes::bytes() const {
  std::set<const device_array*> seen;
  std::size_t total = 0;
  for (const call& next : calls) {
    for (const std::shared_ptr<device_array>& array : next.arrays)
      total += seen.insert(array.get()).second ? array->size * bytes_of(array->type) : 0;
  }
  return total;
}

void pass_list::add(device_pass next) {
  if (next.count == 0) return;
  const bool has_sums = next.partial_sums.count > 0, is_long = has_sums || next.count > longest_short_pass;
  if (has_sums) {
    const device_span rows = next.partial_sums.part(0, shape_.groups * next.partial_sums.count);
    next.operands.push_back({"", rows, device_pass::writes});
  }
  const auto has_room = [&](const launch& in) {
    std::set<const device_array*> arrays;
    for (const std::span<const device_pass> passes : {std::span(in.short_ones), {in.long_ones}, {&next, 1}}) {
      for (const device_pass& other : passes) {
        for (const device_pass::operand& x : other.operands) arrays.insert(x.span.array.get());
      }
    }
    return arrays.size() <= most_arrays_in_a_kernel;
  };
  // The earliest kernel that it can join without passing one that it depends on.
  launch* home = nullptr;
  for (auto in = launches_.rbegin(); in != launches_.rend() && in->sweep.source.empty(); ++in) {
    using enum relation_of_passes;
    const relation_of_passes to_short = relate(in->short_ones, next), to_long = relate(in->long_ones, next);
    const bool may_join = is_long ? to_short == independent && to_long != dependent : to_long == independent;
    if (may_join && has_room(*in)) home = &*in;
    if (to_short != independent || to_long != independent) break;
  }
  if (home == nullptr) home = &launches_.emplace_back();
  (is_long ? home->long_ones : home->short_ones).push_back(std::move(next));
}

void pass_list::add_sweep(kernel_text text, std::size_t groups, const std::vector<device_span>& arguments) {
  written_passes::call call{0, "sweep", groups, text.group_size, {}, false};
  for (const device_span& next : arguments) call.arrays.push_back(next.array);
  launches_.push_back({.sweep = std::move(text), .call = std::move(call)});
}

written_passes pass_list::write() const {
  written_passes written;
  // No group size: that of 1 would mark it as a sweep for a CPU.
  written.sources.push_back(
      {.source = concat(kernel_prelude({}), "#define GROUP ", shape_.group_size, '\n', pass_prelude), .group_size = 0});
  for (const launch& next : launches_) {
    if (!next.sweep.source.empty()) {
      written.calls.emplace_back(next.call).source = written.sources.size();
      written.sources.push_back(next.sweep);
      continue;
    }
    const pass_kernel kernel(next.short_ones, next.long_ones);
    const std::string name = concat("passes", written.calls.size());
    written.sources[0].source += kernel.source(name);
    written.calls.push_back(
        {0, name, next.long_ones.empty() ? 1 : shape_.groups, shape_.group_size, kernel.arrays, true});
  }
  return written;
}

}  // namespace stan_math_like::detail
