// Writes draws as an Arrow IPC file, with a field for each variable.
#pragma once

#include "stan_math_like/draws/arrow_layout.hpp"
#include "stan_math_like/draws/draw_writer.hpp"

namespace stan_math_like::detail {

class arrow_writer final : public draw_writer {
 public:
  arrow_writer(const std::string& path, opening how) : draw_writer(path, how) {}
  ~arrow_writer() override;

  void comment(std::string_view text) override;
  void header(const std::vector<std::string>& names) override;
  void row(std::initializer_list<std::span<const double>> runs) override;
  /// Learns the header and the batches from what is left.
  void cut_to(std::size_t length) override;
  void close() override;

 private:
  void write_pending() override;
  void lay_out(std::vector<arrow_variable> variables);
  /// All of it, or nothing.
  void append(std::string_view bytes);

  std::vector<arrow_variable> variables_;
  std::vector<std::size_t> places_;  // Of each column's value in a pending row.
  std::string opening_comments_;
  std::vector<arrow_block> blocks_;
  std::size_t length_ = 0;

  std::vector<double> pending_rows_;
  std::string pending_comments_;
  std::string message_;  // Kept for its memory.
};

}  // namespace stan_math_like::detail
