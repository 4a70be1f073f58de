#include "stan_math_like/data/foreign_files.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view save_as_json =
    "save a list of the model's variables as JSON, with cmdstanr::write_stan_json in R or cmdstanpy.write_stan_json in "
    "Python";

struct file_kind {
  std::string_view name;
  std::string_view first_step;
};

constexpr file_kind rds_file{"an RDS file, R's binary format", "Load it with readRDS, and "};
constexpr file_kind rdata_file{"an RData file, R's binary format", "Open it with load in R, and "};
constexpr file_kind spreadsheet_file{"a spreadsheet", "Read it, and "};
constexpr file_kind table_file{"a CSV file or a like table", "Read it, and "};
constexpr file_kind draws_file{"a Stan CSV file of draws", "Take one draw, and "};
constexpr file_kind loadable(std::string_view name) { return {name, "Load it, and "}; }
constexpr file_kind packed(std::string_view name) { return {name, "Unpack it first, or "}; }

constexpr std::pair<std::string_view, file_kind> file_signatures[] = {
    {"X\n\0\0"sv, rds_file},
    {"A\n2\n", rds_file},
    {"A\n3\n", rds_file},
    {"RDX2\n", rdata_file},
    {"RDX3\n", rdata_file},
    {"RDA2\n", rdata_file},
    {"RDA3\n", rdata_file},
    {"\x1f\x8b", packed("compressed with gzip")},
    {"BZh", packed("compressed with bzip2")},
    {"\xfd\x37zXZ", packed("compressed with xz")},
    {"\x28\xb5\x2f\xfd", packed("compressed with zstd")},
    {"PK\x03\x04", packed("a zip archive")},
    {"\xd0\xcf\x11\xe0", spreadsheet_file},
    {"PAR1", loadable("a Parquet file")},
    {"ARROW1", loadable("a Feather file")},
    {"\x93NUMPY", loadable("a NumPy file")},
    {"\x80\x03", loadable("a Python pickle")},
    {"\x80\x04", loadable("a Python pickle")},
    {"\x80\x05", loadable("a Python pickle")},
    {"\x89HDF", loadable("an HDF5 or NetCDF file")},
    {"MATLAB ", loadable("a MATLAB file")},
    {"<stata_dta>", loadable("a Stata file")},
    {"$FL2", loadable("an SPSS file")},
};

/// These are compressed, so that only their names tell them from other archives.
constexpr std::pair<std::string_view, file_kind> packed_extensions[] = {
    {".rds", rds_file},          {".rdata", rdata_file},      {".rda", rdata_file},
    {".xlsx", spreadsheet_file}, {".xlsm", spreadsheet_file}, {".ods", spreadsheet_file},
};

std::string_view first_line_of_content(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    const std::size_t first = line.find_first_not_of(" \t\r");
    if (first != std::string_view::npos && line[first] != '#') return line.substr(first);
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return text;
}

file_kind kind_of_text(std::string_view extension, std::string_view opening) {
  const std::string_view line = first_line_of_content(opening);
  if (line.starts_with("lp__,")) return draws_file;
  if (line.starts_with('{') || line.starts_with('[') || opening.find("<-") != std::string_view::npos) return {};
  const bool has_columns =
      line.find_first_of(",;\t") != std::string_view::npos && line.find_first_of(":={\0"sv) == std::string_view::npos;
  return has_columns || extension == ".csv" || extension == ".tsv" ? table_file : file_kind{};
}

file_kind kind_of_file(std::string_view extension, std::string_view opening) {
  for (const auto& [signature, kind] : file_signatures) {
    if (!opening.starts_with(signature)) continue;
    for (const auto& [ending, named] : packed_extensions) {
      if (extension == ending) return named;
    }
    return kind;
  }
  return kind_of_text(extension, opening);
}

}  // namespace

std::string describe_foreign_file(const std::string& path, std::string_view opening) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const file_kind kind = kind_of_file(extension, opening);
  if (kind.name.empty()) return "";
  return concat(kind.name, ". A data file is an R dump, or JSON. ", kind.first_step, save_as_json);
}

}  // namespace stan_math_like::detail
