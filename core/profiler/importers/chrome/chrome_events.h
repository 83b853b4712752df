// Gives the events of a Chrome trace their meaning, in the dialects of Chrome, PyTorch and Ridgeline.
#pragma once

#include "core/profiler/trace/builder.h"

#include <unordered_map>

namespace ridgeline::importers {

// Each member is its value as it is written, or empty.
struct ChromeEvent {
  std::string_view ph, name, cat, pid, tid, ts, dur, args, id, id2, scope;
};

class ChromeEvents {
public:
  explicit ChromeEvents(trace::Builder& builder) : builder_(builder) {}

  void add(const ChromeEvent& event);
  // A member of the file's outer object.
  void add_member(std::string_view key, std::string_view value);
  // Pairs what came in two halves.
  void finish();

private:
  // Half of a span, or a point of a flow. Those with one key belong together.
  struct Half {
    trace::TextId key;
    std::uint32_t track;
    char phase;
    trace::Event event;
  };
  struct Category {
    trace::Kind kind;
    trace::Role role;
    std::uint16_t group;
  };

  std::int64_t number_of(std::string_view id);
  std::uint32_t process_of(const ChromeEvent& event);
  std::uint32_t track_of(const ChromeEvent& event, trace::Role role);
  const Category& category_of(std::string_view cat);
  trace::TextId key_of(const ChromeEvent& event, char family);
  void add_metadata(const ChromeEvent& event);
  void add_counters(const ChromeEvent& event, std::int64_t time_ns);
  void pair_spans(std::span<const Half> halves);

  trace::Builder& builder_;
  trace::Texts keys_;
  std::unordered_map<trace::TextId, std::uint32_t> tracks_;
  std::unordered_map<trace::TextId, Category> categories_;
  std::vector<Half> halves_;
  std::map<std::uint32_t, std::string> labels_; // Of processes.
  std::string key_;
  std::string room_;
};

} // namespace ridgeline::importers
