#include "tools/cli/warm_up_notes.hpp"

#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>

#include "stan_math_like/cmdstan/job_files.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/samplers/auto_sampler.hpp"
#include "stan_math_like/samplers/local_shape.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/other_version.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::cli {
namespace {

using json_value = rapidjson::Value;

std::span<const json_value> list_at(const json_value& json, const char* place) {
  const json_value* found = rapidjson::Pointer(place).Get(json);
  return found != nullptr && found->IsArray() ? std::span(found->Begin(), found->Size())
                                              : std::span<const json_value>{};
}

std::optional<double> number_at(const json_value& json, const char* place) {
  const json_value* found = rapidjson::Pointer(place).Get(json);
  return found != nullptr && found->IsNumber() ? std::optional(found->GetDouble()) : std::nullopt;
}

std::string chains_in_words(const std::vector<std::string>& numbers) {
  return concat(numbers.size() == 1 ? "chain " : "chains ", listed_in_words(numbers));
}

std::string ratio_text(double log_ratio) {
  if (std::fabs(log_ratio) < 20) return number_text(std::exp(log_ratio), 1);
  return concat("1e", fixed_text(log_ratio / std::log(10), 0));
}

/// The parameter in which a peak lies furthest outside a chain's draws, in words. Nothing if the chain has been there.
std::optional<std::string> outside_of(const chain_draws& chain, const json_value& peak) {
  const json_value* values = rapidjson::Pointer("/values").Get(peak);
  if (values == nullptr || !values->IsObject()) return std::nullopt;
  std::map<std::string_view, double> place;
  for (const auto& entry : values->GetObject()) {
    if (entry.value.IsNumber()) place[entry.name.GetString()] = entry.value.GetDouble();
  }
  std::optional<std::string> words;
  double furthest = 0;
  std::size_t compared = 0;
  for (std::size_t i = 0; i < chain.names.size(); ++i) {
    const auto there = place.find(chain.names[i]);
    if (there == place.end()) continue;
    ++compared;
    const auto [least, greatest] = std::ranges::minmax(chain.columns[i]);
    const double distance = std::max(least - there->second, there->second - greatest) / (greatest - least);
    if (!(distance > furthest)) continue;
    furthest = distance;
    words = concat("There ", stan_spelling(chain.names[i]), " is ", number_text(there->second, 3),
                   ", while the chain's draws lie from ", number_text(least, 3), " to ", number_text(greatest, 3), '.');
  }
  if (!words && compared < place.size()) return "Not all parameters were read, so it cannot be placed.";
  return words;
}

class note_collector {
 public:
  void add(const chain_draws& chain, const std::string& number, const json_value& json) {
    if (!list_at(json, "/restarts").empty()) restarted_.push_back(number);
    if (const std::optional<double> log_ratio = number_at(json, "/abandoned_mode")) {
      moved_.push_back(number);
      abandoned_ = std::max(abandoned_, *log_ratio);
    }
    // A smaller model has no choice to speak of: its correction may span all directions.
    const json_value* form = rapidjson::Pointer("/metric").Get(json);
    if (form != nullptr && form->IsString() && number_at(json, "/dimension") > largest_whole_shape)
      chains_by_metric_[form->GetString()].push_back(number);
    for (const json_value& peak : list_at(json, "/modes")) add_mode(chain, number, peak);
    for (const json_value& entry : list_at(json, "/recentred")) {
      const json_value* name = rapidjson::Pointer("/variable").Get(entry);
      if (name == nullptr || !name->IsString() || std::ranges::count(recentred_, name->GetString()) > 0) continue;
      recentred_.emplace_back(name->GetString());
    }
  }

  void tell(std::vector<std::string>& paragraphs) const {
    if (!rivalled_.empty()) {
      paragraphs.push_back(concat("The posterior has more than one mode: the warm-up of ", chains_in_words(rivalled_),
                                  " found one that its draws leave out.\n  ", rival_,
                                  "\n  Chains do not weigh modes rightly. If labels can switch, order them."));
    }
    if (!moved_.empty()) {
      paragraphs.push_back(concat("The initial values of ", chains_in_words(moved_),
                                  " led to a lesser mode, with about ", ratio_text(abandoned_),
                                  " times the mass. The warm-up left it."));
    }
    if (!restarted_.empty()) {
      paragraphs.push_back(concat("The warm-up of ", chains_in_words(restarted_), " was stuck, and started again."));
    }
    if (!recentred_.empty()) {
      paragraphs.push_back(concat("The warm-up chose the centring of ", listed_in_words(recentred_),
                                  ". The draws are of the program's own variables."));
    }
    std::vector<std::string> metrics;
    metrics.reserve(chains_by_metric_.size());
    for (const auto& [form, chains] : chains_by_metric_)
      metrics.push_back(concat("a ", form, " metric for ", chains_in_words(chains)));
    if (!metrics.empty()) paragraphs.push_back(concat("The warm-up chose ", listed_in_words(metrics), '.'));
  }

 private:
  void add_mode(const chain_draws& chain, const std::string& number, const json_value& peak) {
    const std::optional<std::string> place = outside_of(chain, peak);
    const std::optional<double> log_ratio = number_at(peak, "/log_ratio");
    if (!place || !log_ratio) return;
    if (rivalled_.empty() || *log_ratio > heaviest_) {
      heaviest_ = *log_ratio;
      rival_ =
          concat("One has roughly ", ratio_text(*log_ratio), " times the mass of chain ", number, "'s.\n  ", *place);
    }
    if (rivalled_.empty() || rivalled_.back() != number) rivalled_.push_back(number);
  }

  // The numbers of chains.
  std::vector<std::string> restarted_, moved_, rivalled_;
  std::map<std::string, std::vector<std::string>> chains_by_metric_;
  std::vector<std::string> recentred_;
  double abandoned_ = -HUGE_VAL;
  double heaviest_ = 0;
  std::string rival_;
};

}  // namespace

std::vector<std::string> on_warm_up(const fit& run) {
  std::vector<std::string> paragraphs;
  note_collector notes;
  for (std::size_t k = 0; k < run.chains.size(); ++k) {
    // Another scheme may have run since under the same name.
    const auto scheme = run.chains[k].settings.find("scheme");
    if (scheme == run.chains[k].settings.end() || scheme->second != "auto") continue;
    const std::string path = warm_up_file_beside(run.files[k]);
    const std::optional<std::string> text = read_file(path);
    if (!text) continue;
    rapidjson::Document json;
    json.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag>(text->c_str());
    const std::optional<double> version = number_at(json, "/version");
    if (version == warm_up_file_version) {
      notes.add(run.chains[k], concat(run.chains[k].number("id", static_cast<double>(k + 1))), json);
      continue;
    }
    paragraphs.push_back(concat(
        "The notes of the warm-up in '", path, "' are left out: ",
        version ? concat("they have ", other_version(*version, warm_up_file_version), '.') : "the file is damaged."));
  }
  notes.tell(paragraphs);
  return paragraphs;
}

}  // namespace stan_math_like::detail::cli
