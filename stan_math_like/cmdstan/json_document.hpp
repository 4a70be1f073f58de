// Builds the text of one JSON object.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "stan_math_like/linalg/dense.hpp"

namespace stan_math_like::detail {

/// Numbers read back exactly. Those that JSON lacks are spelt `NaN` and `Infinity`, as in CmdStan's files.
class json_document {
 public:
  json_document();
  ~json_document();

  void text(std::string_view name, std::string_view value);
  /// `value` is JSON already.
  void literal(std::string_view name, std::string_view value);
  void number(std::string_view name, double value);
  void numbers(std::string_view name, std::span<const double> values);
  /// As a list of rows.
  void matrix(std::string_view name, matrix_ref values);

  /// Members go into an inner object until it is closed.
  void open(std::string_view name);
  void close();

  std::string finish();

 private:
  struct output;
  std::unique_ptr<output> out_;
};

}  // namespace stan_math_like::detail
