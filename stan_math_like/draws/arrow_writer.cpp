#include "stan_math_like/draws/arrow_writer.hpp"

#include <arrow_generated.hpp>

#include <bit>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "stan_math_like/draws/arrow_reader.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

/// A reader of one variable seeks once for each batch, so they are long.
constexpr std::size_t batch_bytes = std::size_t{1} << 23;

using flat_builder = flatbuffers::FlatBufferBuilder;
using flat_metadata = std::vector<flatbuffers::Offset<ipc::KeyValue>>;
using flat_fields = std::vector<flatbuffers::Offset<ipc::Field>>;

void append_word(std::string& bytes, std::uint32_t word) { bytes.append(reinterpret_cast<char*>(&word), sizeof word); }

std::string_view finished_bytes(flat_builder& builder, auto root) {
  builder.Finish(root);
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

/// Its length is padded to a multiple of 8.
void append_message(std::string& bytes, std::string_view metadata) {
  const std::size_t padding = -metadata.size() % 8;
  append_word(bytes, arrow_continuation);
  append_word(bytes, metadata.size() + padding);
  bytes.append(metadata).append(padding, '\0');
}

flatbuffers::Offset<ipc::Field> field_of_doubles(flat_builder& builder, const char* name) {
  const auto type = ipc::CreateFloatingPoint(builder, ipc::Precision::Double);
  const flat_fields none;
  return ipc::CreateFieldDirect(builder, name, true, ipc::Type::FloatingPoint, type.Union(), 0, &none);
}

flatbuffers::Offset<ipc::Field> field_of_variable(flat_builder& builder, const arrow_variable& variable) {
  if (variable.dims.empty()) return field_of_doubles(builder, variable.name.c_str());
  std::string shape;
  for (const std::size_t dim : variable.dims) shape += concat(shape.empty() ? "" : ",", dim);
  // R cannot read Arrow's own type for tensors.
  const flat_metadata metadata{ipc::CreateKeyValueDirect(builder, arrow_shape_key, concat('[', shape, ']').c_str())};
  const flat_fields children{field_of_doubles(builder, "item")};
  const auto type = ipc::CreateFixedSizeList(builder, static_cast<int>(variable.size()));
  return ipc::CreateFieldDirect(builder, variable.name.c_str(), true, ipc::Type::FixedSizeList, type.Union(), 0,
                                &children, &metadata);
}

flatbuffers::Offset<ipc::Schema> schema_of(flat_builder& builder, const std::vector<arrow_variable>& variables,
                                           const std::string& comments) {
  flat_fields fields;
  for (const arrow_variable& variable : variables) fields.push_back(field_of_variable(builder, variable));
  const flat_metadata metadata{
      ipc::CreateKeyValueDirect(builder, arrow_version_key, concat(arrow_draws_version).c_str()),
      ipc::CreateKeyValueDirect(builder, arrow_comments_key, comments.c_str())};
  return ipc::CreateSchemaDirect(builder, 0, &fields, &metadata);
}

/// The body must follow: each variable's values in all the draws, one variable after another.
void append_batch_metadata(std::string& bytes, const std::vector<arrow_variable>& variables, std::int64_t draws,
                           const std::string& comments) {
  std::vector<ipc::FieldNode> nodes;
  std::vector<ipc::Buffer> buffers;
  std::int64_t body = 0;
  for (const arrow_variable& variable : variables) {
    const std::int64_t values = draws * variable.size();
    if (!variable.dims.empty()) nodes.emplace_back(draws, 0);
    nodes.emplace_back(values, 0);
    buffers.insert(buffers.end(), variable.dims.empty() ? 1 : 2, {body, 0});
    body += buffers.emplace_back(body, values * sizeof(double)).length();
  }
  flat_builder builder;
  flat_metadata metadata;
  if (!comments.empty()) metadata.push_back(ipc::CreateKeyValueDirect(builder, arrow_comments_key, comments.c_str()));
  const auto batch = ipc::CreateRecordBatchDirect(builder, draws, &nodes, &buffers);
  append_message(bytes,
                 finished_bytes(builder, ipc::CreateMessageDirect(builder, ipc::Version::V5, ipc::Header::RecordBatch,
                                                                  batch.Union(), body, &metadata)));
}

}  // namespace

arrow_writer::~arrow_writer() {
  try {
    write_pending();
  } catch (const std::exception&) {
    // Only `close` reports a failure.
  }
}

void arrow_writer::comment(std::string_view text) {
  pending_comments_ += text;
  if (!text.ends_with('\n')) pending_comments_ += '\n';
  flush();
}

void arrow_writer::lay_out(std::vector<arrow_variable> variables) {
  variables_ = std::move(variables);
  places_.clear();
  for (const arrow_variable& variable : variables_) {
    const std::size_t first = places_.size();
    for (const std::size_t place : variable.places()) places_.push_back(first + place);
  }
}

void arrow_writer::header(const std::vector<std::string>& names) {
  lay_out(variables_of_columns(names));
  opening_comments_ = std::exchange(pending_comments_, {});
  flat_builder builder;
  const auto schema = schema_of(builder, variables_, opening_comments_);
  std::string bytes(padded_arrow_magic);
  append_message(bytes, finished_bytes(builder, ipc::CreateMessage(builder, ipc::Version::V5, ipc::Header::Schema,
                                                                   schema.Union())));
  append(bytes);
}

void arrow_writer::row(std::initializer_list<std::span<const double>> runs) {
  pending_rows_.resize(pending_rows_.size() + places_.size());
  double* const values = &pending_rows_[pending_rows_.size() - places_.size()];
  const std::size_t* place = places_.data();
  for (const std::span<const double> run : runs) {
    for (const double value : run) values[*place++] = value;
  }
  if (pending_rows_.size() * sizeof(double) >= batch_bytes || is_flush_due()) flush();
}

void arrow_writer::write_pending() {
  if (variables_.empty() || (pending_rows_.empty() && pending_comments_.empty())) return;
  const std::size_t draws = pending_rows_.size() / places_.size();
  message_.clear();
  append_batch_metadata(message_, variables_, draws, std::exchange(pending_comments_, {}));
  const arrow_block block{length_, message_.size(), pending_rows_.size() * sizeof(double)};
  std::size_t first = 0;
  for (const arrow_variable& variable : variables_) {
    const std::size_t size = variable.size();
    for (std::size_t draw = 0; draw < draws; ++draw) {
      message_.append(reinterpret_cast<const char*>(&pending_rows_[draw * places_.size() + first]),
                      size * sizeof(double));
    }
    first += size;
  }
  pending_rows_.clear();
  append(message_);
  blocks_.push_back(block);
}

void arrow_writer::append(std::string_view bytes) {
  try {
    file_.write(bytes);
  } catch (const std::runtime_error&) {
    std::ignore = file_.cut_to(length_);
    throw;
  }
  length_ += bytes.size();
}

void arrow_writer::cut_to(std::size_t length) {
  draw_writer::cut_to(length);
  length_ = length;
  blocks_.clear();
  if (length == 0) return;
  arrow_reader written(file_.path());
  lay_out(written.variables());
  opening_comments_ = written.comments();
  while (const std::optional<arrow_reader::batch> batch = written.next_batch()) blocks_.push_back(batch->block);
}

void arrow_writer::close() {
  flush();
  std::vector<ipc::Block> none, batches;
  batches.reserve(blocks_.size());
  for (const arrow_block& block : blocks_) batches.emplace_back(block.offset, block.metadata_bytes, block.body_bytes);
  flat_builder builder;
  const auto schema = schema_of(builder, variables_, opening_comments_);
  const std::string_view footer =
      finished_bytes(builder, ipc::CreateFooterDirect(builder, ipc::Version::V5, schema, &none, &batches));
  std::string bytes;
  append_message(bytes, "");
  append_word(bytes.append(footer), footer.size());
  append(bytes.append(arrow_magic));
  file_.close();
}

}  // namespace stan_math_like::detail
