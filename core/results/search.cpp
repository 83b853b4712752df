#include "core/results/search.h"

#include "core/base/text.h"
#include "core/library/importers/values.h"

#include <fmt/format.h>

#include <algorithm>

namespace ridgeline::results {
namespace {

std::string folded(std::string_view text) {
  constexpr std::string_view times = "×";
  std::string plain = importers::plain_word(text);
  for (std::size_t at = plain.find(times); at != std::string::npos; at = plain.find(times, at)) {
    plain.erase(at, times.size() - 1)[at] = 'x';
  }
  return plain;
}

// A setting such as m=64 is found only whole, so that it is not found in m=640 or sum=64.
bool occurs(const std::string& word, const std::string& text) {
  const bool is_setting = word.find('=') < word.size() - 1;
  return text.find(is_setting ? " " + word + " " : word) != std::string::npos;
}

} // namespace

Facets facets_of(const store::Study& study) {
  const std::string& task = study.recorded ? study.workload : study.task;
  Facets facets{.op = task.substr(0, task.find(' ')), .device = study.recorded ? "recorded" : study.device};
  facets.op = study.is_network()                                ? "network"
              : facets.op.starts_with("--")                     ? "expression"
              : facets.op.empty() || !starts_name(facets.op[0]) ? "kernel"
                                                                : facets.op;
  if (const std::size_t at = task.rfind(" dtype="); at != std::string::npos) {
    facets.dtype = split(task.substr(at + 7), ' ').front();
  }
  facets.text = fmt::format(
      " {} ", folded(fmt::format("{} {} {} {} {} {} {} {}", study.title, study.task, study.workload,
                                 facets.device, study.device_model, study.target.isa, origin_of(study),
                                 fmt::join(study.tags, " "))));
  return facets;
}

bool Query::admits(const Facets& facets) const {
  return (op.empty() || op == facets.op) && (dtype.empty() || dtype == facets.dtype) &&
         (device.empty() || device == facets.device) &&
         std::ranges::all_of(words, [&](const std::string& word) { return occurs(word, facets.text); });
}

std::vector<std::string> search_words(std::string_view text) {
  std::vector<std::string> words = split(folded(text), ' ');
  std::erase(words, "");
  return words;
}

std::string origin_of(const store::Study& study) {
  const std::string file = study.origin.substr(study.origin.rfind('/') + 1);
  return study.recorded ? (file.empty() ? "recorded" : file)
         : file.empty() ? "tuned here"
                        : "merged from " + file;
}

std::string age_of(const store::Study& study, double now_unix_s) {
  const double minutes = std::max(0.0, now_unix_s - study.created_unix_s) / 60;
  const double days = minutes / (24 * 60);
  return minutes < 90 ? fmt::format("{:.0f} min", minutes)
         : days < 2   ? fmt::format("{:.0f} h", minutes / 60)
         : days < 365 ? fmt::format("{:.0f} d", days)
                      : fmt::format("{:.1f} y", days / 365.25);
}

} // namespace ridgeline::results
