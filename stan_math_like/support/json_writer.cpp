#include "stan_math_like/support/json_writer.hpp"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <cmath>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

struct json_writer::output {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer{buffer};

  output& key(std::string_view name) {
    if (!name.empty()) writer.Key(name.data(), name.size());
    return *this;
  }
  void literal(std::string_view value) { writer.RawValue(value.data(), value.size(), rapidjson::kNumberType); }
  void number(double value) {
    if (!std::isfinite(value)) return literal(std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    writer.Double(value);
  }
  void list_in_one_line(std::size_t count, const auto& write_entry) {
    writer.SetFormatOptions(rapidjson::kFormatSingleLineArray).StartArray();
    for (std::size_t i = 0; i < count; ++i) write_entry(i);
    writer.EndArray();
  }
};

json_writer::json_writer(unsigned indent) : out_(std::make_unique<output>()) {
  out_->writer.SetIndent(' ', indent).StartObject();
}

json_writer::~json_writer() = default;

void json_writer::member(std::string_view key, std::string_view text) {
  out_->key(key).writer.String(text.empty() ? "" : text.data(), text.size());
}

void json_writer::member(std::string_view key, double number) { out_->key(key).number(number); }
void json_writer::literal(std::string_view key, std::string_view value) { out_->key(key).literal(value); }

void json_writer::member(std::string_view key, std::span<const double> numbers) {
  out_->key(key).list_in_one_line(numbers.size(), [&](std::size_t i) { out_->number(numbers[i]); });
}

void json_writer::matrix(std::string_view key, strided<double*> values) {
  out_->key(key).list_in_one_line(values.rows, [&](std::size_t i) {
    out_->list_in_one_line(values.cols, [&](std::size_t j) { out_->number(values(i, j)); });
  });
}

void json_writer::open(std::string_view key, bool is_list) {
  out_->key(key).writer.SetFormatOptions(rapidjson::kFormatDefault);
  is_list ? out_->writer.StartArray() : out_->writer.StartObject();
}

void json_writer::close(bool is_list) {
  out_->writer.SetFormatOptions(rapidjson::kFormatDefault);
  is_list ? out_->writer.EndArray() : out_->writer.EndObject();
}

std::string json_writer::finish() {
  close(false);
  return concat(std::string_view(out_->buffer.GetString(), out_->buffer.GetSize()), '\n');
}

}  // namespace stan_math_like::detail
