// What differs between the three kinds of log, and what they share. Each function is given one line's value.
#pragma once

#include "core/library/importers/tvm/log.h"
#include "core/library/importers/values.h"

namespace ridgeline::importers {

struct Dialect {
  bool (*matches)(const Json& record);
  // Equal for the records of one task and target. It is taken of every line, and `task` only of the first.
  std::string (*key)(const Json& record);
  LogTask (*task)(const Json& record);
  // Throws InputError, with the cause alone.
  void (*read)(const Json& record, LogEntry& entry);
};

extern const Dialect autotvm;
extern const Dialect ansor;
extern const Dialect metaschedule;

// Its members may come in any order.
[[nodiscard]] std::uint64_t hash_of(const Json& json);
// A time is the mean of the costs. Throws InputError if they are no list of numbers.
void read_costs(const Json& costs, Trial& trial);
// AutoTVM's and Ansor's [costs, error_no, all_cost, timestamp].
void read_result(const Json& result, LogEntry& entry);
// A knob for each item of a list from `first` on, as NAME.0, NAME.1 and so on.
void add_factors(LogEntry& entry, const std::string& name, const Json& factors, std::size_t first);

[[nodiscard]] std::string short_target(const std::string& target);
[[nodiscard]] std::string fingerprint_of(const std::string& identity);
// "1×64×56×56, 64×64×3×3", from the lists of numbers among the arguments or inside their tensors.
[[nodiscard]] std::string shapes_text(const Json& arguments, std::size_t first = 0);

} // namespace ridgeline::importers
