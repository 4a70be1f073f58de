// Files that are given as data, and are something else.
#include "stan_math_like/data/data.hpp"
#include "stan_math_like/support/text.hpp"
#include "test/infer/files.hpp"

namespace stan_math_like::detail::test {
namespace {

std::string refusal_of_file(const std::string& name, const std::string& content) {
  return failure_of([&] { data_source::from_file(test_folder().write(name, content)); });
}

TEST(ForeignFiles, AreNamedForWhatTheyAre) {
  using namespace std::string_literals;
  const std::string gzip = "\x1f\x8b\x08\0\0\0\0\0"s;
  const std::array<std::string, 3> files[] = {
      {"d.csv", "x,y\n1,2\n", "a CSV file"},
      {"d.csv", "\xEF\xBB\xBF\"\",\"x\"\r\n\"1\",2\r\n", "a CSV file"},
      {"d.CSV", "y\n1\n2\n", "a CSV file"},
      {"d.json", "x;y\n1,5;2\n", "a CSV file"},
      {"d.txt", "1\t2\n3\t4\n", "a CSV file"},
      {"o.csv", "# method = sample\nlp__,x\n1,2\n", "a Stan CSV file"},
      {"d.rds", gzip, "an RDS file"},
      {"d", "X\n\0\0\0\3"s, "an RDS file"},
      {"d.RData", gzip, "an RData file"},
      {"d.json.gz", gzip, "compressed with gzip"},
      {"d.xlsx", "PK\x03\x04\x14\0"s, "a spreadsheet"},
      {"d.parquet", "PAR1\x15\x04", "a Parquet file"},
  };
  for (const auto& [name, content, kind] : files) {
    EXPECT_THAT(refusal_of_file(name, content), testing::HasSubstr(concat(name, "' is ", kind))) << content;
  }
}

TEST(ForeignFiles, SoundAndNearlySoundFilesAreNotTakenForThem) {
  EXPECT_EQ(refusal_of_file("d.csv", R"({"y": [1, 2]})"), "no failure");
  EXPECT_EQ(refusal_of_file("d.rds", "y <- c(1, 2)\n"), "no failure");
  EXPECT_THAT(refusal_of_file("d.json", R"("N": 2, "y": [1, 2]})"), testing::HasSubstr("invalid JSON"));
  EXPECT_THAT(refusal_of_file("d.R", "y <- c(1, 2\n"), testing::Not(testing::HasSubstr("CSV")));
}

}  // namespace
}  // namespace stan_math_like::detail::test
