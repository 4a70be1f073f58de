// Writes a Stan CSV file so that, whenever the process stops, the file ends with a whole line.
#pragma once

#include "stan_math_like/draws/draw_writer.hpp"
#include "stan_math_like/support/csv_field.hpp"

namespace stan_math_like::detail {

class csv_writer : public draw_writer {
 public:
  /// Numbers get `digits` significant digits.
  csv_writer(const std::string& path, int digits, opening how = opening::empty)
      : draw_writer(path, how), digits_(digits) {}
  ~csv_writer() override;

  /// Writes each line of `text` as a comment.
  void comment(std::string_view text) final;
  /// Writes `text` as it is; it must be whole lines.
  void lines(std::string_view text);
  void header(const std::vector<std::string>& names) final;
  void row(std::initializer_list<std::span<const double>> runs) final;
  /// A file whose name has no extension is then copied to NAME.csv, which is the name that CmdStan gives it.
  void close() final;

 private:
  void write_pending() final;
  char* room_for(std::size_t bytes);

  int digits_;
  std::vector<char> buffer_;
  std::size_t pending_ = 0;
};

}  // namespace stan_math_like::detail
