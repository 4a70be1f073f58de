// Rows of a sum that read equal data have equal terms, so one of them, times their count, stands for all.
//
// All sums of one length are tried together, since they share most of their work. Failing that, each is tried alone:
// a term such as lgamma(y + phi) then runs once for each distinct y.
#include "stan_math_like/plan/passes.hpp"
#include "stan_math_like/plan/row_classes.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

bool try_merging(rooted_graph& program, known_data& known, const std::vector<int>& sums, std::size_t most_rows,
                 std::map<int, int>& replacements) {
  graph& code = program.code;
  std::vector<int> values;
  values.reserve(sums.size());
  for (const int sum : sums) values.push_back(code[sum].operands[0]);
  const std::optional<row_data> read = data_read_by(code, values);
  if (!read) return false;
  const std::optional<row_classes> classes = classify_rows(code, known, *read, code[sums[0]].extent, most_rows);
  if (!classes) return false;

  std::vector<double> counts(classes->first_rows.size());
  for (const std::uint32_t which : classes->class_of) ++counts[which];
  program.notes.push_back(concat("repeated rows merged: ", code[sums[0]].extent, " to ", counts.size(), ", in ",
                                 sums.size(), sums.size() == 1 ? " sum" : " sums"));
  const sym weight = load_derived(code, counts);
  graph_copier distinct = over_rows(code, known, classes->first_rows);
  for (std::size_t k = 0; k < sums.size(); ++k) {
    const sym term = weight * sym::at(distinct(values[k]));
    replacements[sums[k]] =
        code.add({.code = op::sum, .operands = {term.node()}, .extent = static_cast<std::uint32_t>(counts.size())});
  }
  return true;
}

}  // namespace

rooted_graph merge_rows(rooted_graph program, const data_access& access) {
  std::map<int, int> replacements;
  {
    const building merged(program.code);
    known_data known(program.code, access);
    for (const auto& [length, sums] : long_sums(program)) {
      if (try_merging(program, known, sums, length - length / 4, replacements)) continue;
      // A prior on a vector of the same length by chance must not stand in the way of the rest.
      std::vector<int> of_data;
      for (const int sum : sums) {
        if (data_read_by(program.code, {program.code[sum].operands[0]})) of_data.push_back(sum);
      }
      if (!of_data.empty() && of_data.size() < sums.size() &&
          try_merging(program, known, of_data, length / 2, replacements))
        continue;
      for (const int sum : of_data) try_merging(program, known, {sum}, length / 8, replacements);
    }
  }
  return substituted(std::move(program), replacements);
}

}  // namespace stan_math_like::detail
