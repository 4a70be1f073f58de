// Reads a schedule or a profile, and names the file and the member in its errors.
#pragma once

#include <rapidjson/document.h>

#include <string>
#include <string_view>

namespace stan_math_like::detail {

/// A file that holds `"format": "stanfuse-KIND"` and a version. Each fault is a std::invalid_argument.
class json_reader {
 public:
  using value = rapidjson::Value;

  json_reader(std::string path, std::string kind, std::size_t newest_version);

  const value& root() const { return document_; }

  std::string text(const value& object, const char* key) const;
  double number(const value& object, const char* key) const;
  std::size_t count(const value& object, const char* key) const;
  value::ConstArray list(const value& object, const char* key) const;

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  const value& member(const value& object, const char* key, bool (value::*is_right)() const, const char* wanted) const;

  std::string path_;
  std::string kind_;
  rapidjson::Document document_;
};

}  // namespace stan_math_like::detail
