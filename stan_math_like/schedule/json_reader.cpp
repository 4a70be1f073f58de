#include "stan_math_like/schedule/json_reader.hpp"

#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

json_reader::json_reader(std::string path, std::string kind, std::size_t newest_version)
    : path_(std::move(path)), kind_(std::move(kind)) {
  const std::optional<std::string> content = read_file(path_);
  if (!content) refuse(std::strerror(errno));
  const std::string& all = *content;
  // This form of `Parse` skips a byte-order mark.
  if (document_.Parse<rapidjson::kParseIterativeFlag>(all.data(), all.size()).HasParseError()) {
    const auto line = 1 + std::count(all.begin(), all.begin() + document_.GetErrorOffset(), '\n');
    refuse(concat("it is not JSON (line ", line, ": ", rapidjson::GetParseError_En(document_.GetParseError()), ')'));
  }
  if (const std::string format = text(root(), "format"); format != "stanfuse-" + kind_)
    refuse(concat("its format is '", format, "', not 'stanfuse-", kind_, '\''));
  if (const std::size_t version = count(root(), "version"); version == 0 || version > newest_version)
    refuse(concat("its version is ", version, ", and this release reads up to ", newest_version));
}

void json_reader::refuse(std::string_view cause) const {
  throw std::invalid_argument(concat("cannot read the ", kind_, " '", path_, "': ", cause));
}

const json_reader::value& json_reader::member(const value& object, const char* key, bool (value::*is_right)() const,
                                              const char* wanted) const {
  if (!object.IsObject() || !object.HasMember(key)) refuse(concat('"', key, "\" is missing"));
  const value& found = object.FindMember(key)->value;
  if (!(found.*is_right)()) refuse(concat('"', key, "\" must be ", wanted));
  return found;
}

std::string json_reader::text(const value& object, const char* key) const {
  const value& found = member(object, key, &value::IsString, "text");
  return {found.GetString(), found.GetStringLength()};
}

double json_reader::number(const value& object, const char* key) const {
  return member(object, key, &value::IsNumber, "a number").GetDouble();
}

std::size_t json_reader::count(const value& object, const char* key) const {
  return member(object, key, &value::IsUint64, "a whole number, 0 or more").GetUint64();
}

json_reader::value::ConstArray json_reader::list(const value& object, const char* key) const {
  return member(object, key, &value::IsArray, "a list").GetArray();
}

}  // namespace stan_math_like::detail
