#include "stan_math_like/plan/known_data.hpp"

#include <algorithm>
#include <atomic>

#include "stan_math_like/platform/pages.hpp"

namespace stan_math_like::detail {
namespace {

std::atomic<std::size_t> derived_bytes{0};

}  // namespace

void known_data::compute(const std::vector<int>& nodes) {
  rooted_graph wanted;
  wanted.value = wanted.failures = wanted.code.constant(0);
  graph_copier copy(code_, wanted.code, false);
  std::vector<int> missing;
  for (const int node : nodes) {
    if (!values_.emplace(node, nullptr).second) continue;
    const instruction& what = code_[node];
    const bool whole_load = what.code == op::load && what.step == 1 && what.extent == code_[what.operands[0]].extent;
    if (const instruction& array = whole_load ? code_[what.operands[0]] : what; array.code == op::input) {
      values_[node] =
          array.derived ? array.derived : shared_buffer(shared_buffer(), &access_.inputs[array.offset]->storage);
      continue;
    }
    int output = copy(node);
    if (!is_array(what.code)) {
      const int store = wanted.code.add({.code = op::store, .operands = {output}, .extent = what.length, .step = 1});
      output = wanted.code.add({.code = op::assemble, .operands = {store}, .extent = std::max(what.length, 1U)});
    }
    wanted.outputs.push_back(output);
    missing.push_back(node);
  }
  if (missing.empty()) return;
  const std::vector<shared_buffer> outputs = access_.run(split_into_stages(std::move(wanted)));
  for (std::size_t k = 0; k < missing.size(); ++k) values_[missing[k]] = outputs[k];
}

const shared_buffer& known_data::values_of(int node) {
  if (!values_.contains(node)) compute({node});
  return values_[node];
}

std::uint64_t known_data::data_id_of(int node) const {
  const instruction& what = code_[node];
  return what.code == op::input && !what.derived ? access_.inputs[what.offset]->data_id : 0;
}

std::shared_ptr<buffer> new_derived(std::size_t size, element_type type) {
  const std::size_t bytes = size * bytes_of(type);
  derived_bytes += bytes;
  std::shared_ptr<buffer> result(new buffer, [bytes](buffer* dead) {
    derived_bytes -= bytes;
    delete dead;
  });
  result->allocate(size, type);
  return result;
}

bool derived_data_fits(std::size_t bytes) {
  static const std::size_t memory = physical_memory_bytes();
  return derived_bytes + bytes <= memory / 4;
}

int add_derived_input(graph& code, shared_buffer values) {
  const std::uint32_t size = values->size;
  return code.add({.code = op::input, .extent = size, .derived = std::move(values), .data = true});
}

sym load_derived(graph& code, shared_buffer values) {
  const std::uint32_t size = values->size;
  const int array = add_derived_input(code, std::move(values));
  return sym::at(code.add({.code = op::load, .operands = {array}, .extent = size, .step = 1}));
}

sym load_derived(graph& code, std::span<const double> values) {
  const std::shared_ptr<buffer> copy = new_derived(values.size());
  std::copy(values.begin(), values.end(), copy->values());
  return load_derived(code, copy);
}

}  // namespace stan_math_like::detail
