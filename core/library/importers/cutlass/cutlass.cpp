#include "core/library/importers/cutlass/cutlass.h"

#include <algorithm>
#include <array>
#include <map>

namespace ridgeline::importers {
namespace {

using Role = Columns::Role;

// The arguments that say how a kernel works. All others describe the problem, so one that a later release
// adds can at worst divide a task in two.
bool is_kernel_argument(const std::string& name) {
  constexpr std::array starts{"provider",
                              "operation",
                              "opclass",
                              "cta",
                              "cluster",
                              "stages",
                              "warps",
                              "instm",
                              "instn",
                              "instk",
                              "mincc",
                              "maxcc",
                              "splitk",
                              "rasterorder",
                              "swizzlesize",
                              "usepdl",
                              "iteratoralgorithm",
                              "eqgemmprovider",
                              "enablesm90"};
  return name != "operationkind" &&
         std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
}

} // namespace

std::optional<Columns> cutlass_columns(const std::vector<std::string>& headings) {
  std::vector<std::string> names(headings.size());
  std::ranges::transform(headings, names.begin(), heading_key);
  for (const char* needed : {"provider", "operationkind", "operation", "disposition", "status", "runtime"}) {
    if (std::ranges::count(names, needed) == 0) {
      return std::nullopt;
    }
  }
  // "Problem" counts from 1 in each run of the profiler, and --append puts many runs in one file.
  static const std::map<std::string, Role> outcomes{{"", Role::none},
                                                    {"problem", Role::none},
                                                    {"disposition", Role::status},
                                                    {"status", Role::cause},
                                                    {"bytes", Role::metric},
                                                    {"flops", Role::metric},
                                                    {"flopsbyte", Role::metric},
                                                    {"runtime", Role::time},
                                                    {"gbs", Role::metric},
                                                    {"gflops", Role::gflops}};
  Columns columns{.names = headings, .unit_s = 1e-3, .kind = Columns::Kind::cutlass};
  for (std::size_t column = 0; column < names.size(); ++column) {
    const auto outcome = outcomes.find(names[column]);
    columns.roles.push_back(outcome != outcomes.end()          ? outcome->second
                            : is_remark_heading(names[column]) ? Role::none
                                                               : Role::knob);
    if (columns.roles.back() == Role::knob && !is_kernel_argument(names[column])) {
      columns.task_keys.push_back(headings[column]);
    }
  }
  return columns;
}

} // namespace ridgeline::importers
