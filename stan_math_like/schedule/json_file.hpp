// What the JSON files of this folder share: a writer, and a reader that names the file and the member in its errors.
#pragma once

#include <rapidjson/document.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <string>
#include <string_view>

namespace stan_math_like::detail {

/// Writes one object.
class json_writer {
 public:
  /// An `indent` of 0 still breaks the lines.
  explicit json_writer(unsigned indent = 2);

  void member(const char* key, std::string_view text);
  void member(const char* key, double number);
  void member(const char* key, std::size_t count);

  /// `fill` writes the object's members. Inside a list the key is null.
  void object(const char* key, const auto& fill) {
    if (key != nullptr) writer_.Key(key);
    writer_.StartObject();
    fill();
    writer_.EndObject();
  }
  void list(const char* key, const auto& fill) {
    writer_.Key(key);
    writer_.StartArray();
    fill();
    writer_.EndArray();
  }
  /// A list with an object for each item, whose members `fill(item)` writes.
  void objects(const char* key, const auto& items, const auto& fill) {
    list(key, [&] {
      for (const auto& item : items) object(nullptr, [&] { fill(item); });
    });
  }

  std::string finish();

 private:
  rapidjson::StringBuffer buffer_;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer_{buffer_};
};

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
