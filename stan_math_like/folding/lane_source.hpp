// One pass of one class of lanes, as functions in OpenCL C.
//
// The code is cut into short functions, since compilers take more than linear time over a long one. What crosses a cut
// goes through a private array, and a solver's loop is written once however often it is called.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "stan_math_like/record/scalar_graph.hpp"

namespace stan_math_like::detail {

class lane_source {
 public:
  /// `parameters` are what `cell` may name, and `arguments` passes them on.
  lane_source(std::string parameters, std::string arguments)
      : parameters_(std::move(parameters)), arguments_(std::move(arguments)) {}

  /// Appends `int name(parameters)`, which is 0 if a requirement fails. `cell` spells a cell as an lvalue.
  void write(const std::string& name, const scalar_graph& graph, const std::function<std::string(std::uint32_t)>& cell);

  std::string text;

 private:
  friend class pass_writer;

  std::string name_of(const loop_code& loop, std::size_t operands);

  std::string parameters_, arguments_;
  std::map<const loop_code*, std::string> loops_;
};

}  // namespace stan_math_like::detail
