// Reads an Arrow file of draws from its start, so it needs no footer. Only the values that are asked for are read.
#pragma once

#include <cstddef>
#include <fstream>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stan_math_like/draws/arrow_layout.hpp"

namespace stan_math_like::detail {

/// By its first bytes. A pipe never is, and is left unread.
bool is_arrow_file(const std::string& path);

/// Each call throws std::invalid_argument, with the file and the place, if it is damaged or not one of ours.
class arrow_reader {
 public:
  explicit arrow_reader(std::string path);

  const std::vector<arrow_variable>& variables() const { return variables_; }
  /// The lines that open the file.
  const std::string& comments() const { return comments_; }

  struct batch {
    arrow_block block;
    std::size_t draws;
    /// The lines that follow its draws.
    std::string comments;
    /// Where each variable's values start in the file.
    std::vector<std::size_t> starts;
  };
  /// Nothing at the end, or where the last one was cut short.
  std::optional<batch> next_batch();

  /// Fills `values`, from number `first` on among those of a variable in all the batch's draws.
  void read(const batch& from, std::size_t variable, std::size_t first, std::span<double> values);

 private:
  struct message;
  std::optional<message> next_message();
  void read_bytes(std::size_t offset, void* into, std::size_t count);
  [[noreturn]] void refuse_as_damaged(std::size_t offset) const;

  std::string path_;
  std::ifstream file_;
  std::size_t size_ = 0;
  std::size_t next_ = padded_arrow_magic.size();
  std::vector<arrow_variable> variables_;
  std::string comments_;
};

}  // namespace stan_math_like::detail
