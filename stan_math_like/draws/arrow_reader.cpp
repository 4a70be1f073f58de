#include "stan_math_like/draws/arrow_reader.hpp"

#include <rapidjson/document.h>
#include <arrow_generated.hpp>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "stan_math_like/support/other_version.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::string value_in(const flatbuffers::Vector<flatbuffers::Offset<ipc::KeyValue>>* metadata, const char* key) {
  for (std::size_t i = 0; metadata != nullptr && i < metadata->size(); ++i) {
    const ipc::KeyValue& pair = *metadata->Get(i);
    if (flatbuffers::GetString(pair.key()) == key) return flatbuffers::GetString(pair.value());
  }
  return "";
}

bool holds_doubles(const ipc::Field& field) {
  const ipc::FloatingPoint* const type = field.type_as_FloatingPoint();
  return type != nullptr && type->precision() == ipc::Precision::Double && field.dictionary() == nullptr;
}

std::optional<arrow_variable> variable_of_field(const ipc::Field& field) {
  arrow_variable variable{flatbuffers::GetString(field.name()), {}};
  if (holds_doubles(field)) return variable;
  const ipc::FixedSizeList* const list = field.type_as_FixedSizeList();
  if (list == nullptr || VectorLength(field.children()) != 1 || !holds_doubles(*field.children()->Get(0))) return {};
  rapidjson::Document shape;
  shape.Parse<rapidjson::kParseIterativeFlag>(value_in(field.metadata(), arrow_shape_key).c_str());
  if (!shape.IsArray() || shape.Empty()) return {};
  double size = 1;
  for (const rapidjson::Value& dim : shape.GetArray()) {
    size *= static_cast<double>(variable.dims.emplace_back(dim.IsUint() ? dim.GetUint() : 0));
  }
  return size > 0 && size == list->list_size() ? std::optional(variable) : std::nullopt;
}

}  // namespace

bool is_arrow_file(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(padded_arrow_magic.size(), ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == padded_arrow_magic;
}

struct arrow_reader::message {
  arrow_block block;
  std::vector<std::uint8_t> bytes;

  const ipc::Message* operator->() const { return flatbuffers::GetRoot<ipc::Message>(bytes.data()); }
};

arrow_reader::arrow_reader(std::string path) : path_(std::move(path)) {
  file_.rdbuf()->pubsetbuf(nullptr, 0);
  file_.open(path_, std::ios::binary | std::ios::ate);
  if (!file_) throw std::invalid_argument(concat("cannot read '", path_, "': ", std::strerror(errno)));
  size_ = file_.tellg();
  const std::optional<message> first = next_message();
  const ipc::Schema* const schema = first ? (*first)->header_as_Schema() : nullptr;
  if (schema == nullptr || VectorLength(schema->fields()) == 0) refuse_as_damaged(padded_arrow_magic.size());
  const std::string version = value_in(schema->metadata(), arrow_version_key);
  if (version.empty())
    throw std::invalid_argument(concat('\'', path_, "' is an Arrow file that stanfuse did not write"));
  if (version != concat(arrow_draws_version)) {
    throw std::invalid_argument(concat('\'', path_, "' has ", other_version(version, arrow_draws_version)));
  }
  comments_ = value_in(schema->metadata(), arrow_comments_key);
  for (const ipc::Field* field : *schema->fields()) {
    std::optional<arrow_variable> variable = variable_of_field(*field);
    if (!variable) {
      throw std::invalid_argument(concat('\'', path_, "': the field '", flatbuffers::GetString(field->name()),
                                         "' is neither a double nor a list of doubles with a shape"));
    }
    variables_.push_back(std::move(*variable));
  }
}

std::optional<arrow_reader::message> arrow_reader::next_message() {
  std::array<std::uint32_t, 2> prefix{};
  if (size_ < next_ + sizeof prefix) return {};
  read_bytes(next_, prefix.data(), sizeof prefix);
  if (prefix[0] != arrow_continuation || prefix[1] >= FLATBUFFERS_MAX_BUFFER_SIZE) refuse_as_damaged(next_);
  const std::size_t body = next_ + sizeof prefix + prefix[1];
  if (prefix[1] == 0 || size_ < body) return {};
  message found{{next_, body - next_, 0}, std::vector<std::uint8_t>(prefix[1])};
  read_bytes(next_ + sizeof prefix, found.bytes.data(), found.bytes.size());
  constexpr int deepest = 64;
  flatbuffers::Verifier verifier(found.bytes.data(), found.bytes.size(), deepest, prefix[1]);
  if (!verifier.VerifyBuffer<ipc::Message>() || found->body_length() < 0) refuse_as_damaged(next_);
  found.block.body_bytes = found->body_length();
  if (size_ - body < found.block.body_bytes) return {};
  next_ = body + found.block.body_bytes;
  return found;
}

std::optional<arrow_reader::batch> arrow_reader::next_batch() {
  const std::optional<message> found = next_message();
  if (!found) return {};
  const arrow_block& block = found->block;
  const ipc::RecordBatch* const records = (*found)->header_as_RecordBatch();
  if (records == nullptr || records->length() < 0) refuse_as_damaged(block.offset);
  if (records->compression() != nullptr) throw std::invalid_argument(concat('\'', path_, "' has been compressed"));
  batch result{
      block, static_cast<std::size_t>(records->length()), value_in((*found)->metadata(), arrow_comments_key), {}};
  std::size_t buffers = 0;
  for (const arrow_variable& variable : variables_) {
    // The values come after the empty buffers that would mark nulls.
    buffers += variable.dims.empty() ? 2 : 3;
    if (buffers > VectorLength(records->buffers())) refuse_as_damaged(block.offset);
    const auto offset = static_cast<std::size_t>(records->buffers()->Get(buffers - 1)->offset());
    if (offset > block.body_bytes || (block.body_bytes - offset) / sizeof(double) / variable.size() < result.draws) {
      refuse_as_damaged(block.offset);
    }
    result.starts.push_back(block.offset + block.metadata_bytes + offset);
  }
  return result;
}

void arrow_reader::read(const batch& from, std::size_t variable, std::size_t first, std::span<double> values) {
  read_bytes(from.starts[variable] + first * sizeof(double), values.data(), values.size_bytes());
}

void arrow_reader::read_bytes(std::size_t offset, void* into, std::size_t count) {
  file_.seekg(static_cast<std::streamoff>(offset)).read(static_cast<char*>(into), static_cast<std::streamsize>(count));
  if (!file_) throw std::invalid_argument(concat("cannot read '", path_, "' at byte ", offset));
}

void arrow_reader::refuse_as_damaged(std::size_t offset) const {
  throw std::invalid_argument(concat('\'', path_, "' is damaged at byte ", offset));
}

}  // namespace stan_math_like::detail
