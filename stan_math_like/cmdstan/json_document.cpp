#include "stan_math_like/cmdstan/json_document.hpp"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <cmath>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

struct json_document::output {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer{buffer};

  output& key(std::string_view name) {
    writer.Key(name.data(), name.size());
    return *this;
  }
  void literal(std::string_view value) { writer.RawValue(value.data(), value.size(), rapidjson::kNumberType); }
  void number(double value) {
    if (!std::isfinite(value)) return literal(std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    writer.Double(value);
  }
};

json_document::json_document() : out_(std::make_unique<output>()) {
  out_->writer.SetIndent(' ', 2);
  out_->writer.SetFormatOptions(rapidjson::kFormatSingleLineArray);
  out_->writer.StartObject();
}

json_document::~json_document() = default;

void json_document::text(std::string_view name, std::string_view value) {
  out_->key(name).writer.String(value.data(), value.size());
}

void json_document::literal(std::string_view name, std::string_view value) { out_->key(name).literal(value); }
void json_document::number(std::string_view name, double value) { out_->key(name).number(value); }

void json_document::numbers(std::string_view name, std::span<const double> values) {
  out_->key(name).writer.StartArray();
  for (const double value : values) out_->number(value);
  out_->writer.EndArray();
}

void json_document::matrix(std::string_view name, matrix_ref values) {
  out_->key(name).writer.StartArray();
  for (std::size_t i = 0; i < values.rows; ++i) {
    out_->writer.StartArray();
    for (std::size_t j = 0; j < values.cols; ++j) out_->number(values(i, j));
    out_->writer.EndArray();
  }
  out_->writer.EndArray();
}

void json_document::open(std::string_view name) { out_->key(name).writer.StartObject(); }
void json_document::close() { out_->writer.EndObject(); }

std::string json_document::finish() {
  close();
  return concat(std::string_view(out_->buffer.GetString(), out_->buffer.GetSize()), '\n');
}

}  // namespace stan_math_like::detail
