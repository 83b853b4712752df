// Finds results by words, operator, type and device. An outline of each study will do.
#pragma once

#include "core/library/store/records.h"

namespace ridgeline::results {

// What a study can be found by.
struct Facets {
  std::string op;     // "matmul", "expression", or "kernel" for a user's or a recorded one.
  std::string dtype;  // Empty if it is unknown.
  std::string device; // "cpu", "cuda:0" or "recorded".
  std::string text;   // In lower case: its name, task, device, origin and tags.
};

[[nodiscard]] Facets facets_of(const store::Study& study);

// An empty member admits any.
struct Query {
  std::string op;
  std::string dtype;
  std::string device;
  std::vector<std::string> words; // From `search_words`. Each must occur.

  [[nodiscard]] bool admits(const Facets& facets) const;
};

// 512x512 and 512×512 are one word.
[[nodiscard]] std::vector<std::string> search_words(std::string_view text);

// "tuned here", "gemm.log" or "merged from lab.db"
[[nodiscard]] std::string origin_of(const store::Study& study);
// "5 min", "3 h", "12 d" or "2.5 y"
[[nodiscard]] std::string age_of(const store::Study& study, double now_unix_s);

} // namespace ridgeline::results
