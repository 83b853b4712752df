#include "app/cli/tune/sweep_report.h"

#include "app/cli/output.h"
#include "core/base/units.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace ridgeline::cli {
namespace {

using Json = nlohmann::ordered_json;
using study::Cell;
using Other = std::optional<SweepResult>;

std::optional<double> ratio(const Cell* cell, const Cell* other) {
  return cell != nullptr && other != nullptr && cell->ok() && other->ok()
             ? std::optional(cell->gib_s() / other->gib_s())
             : std::nullopt;
}

std::optional<double> ratio(const Cell& cell, const Other& other) {
  return ratio(&cell, other ? other->cells.find(cell.point) : nullptr);
}

std::string cell_text(const SweepResult& result, const Cell& cell, const Other& other) {
  const auto times = ratio(cell, other);
  return (cell.trial == 0 ? "-"
          : !cell.ok()    ? to_string(cell.status)
                          : (&cell == result.cells.best() ? "*" : "") + format_number(cell.gib_s())) +
         (times ? fmt::format(" ({:.2f}×)", *times) : "");
}

void print_grids(const SweepResult& result, const Other& other) {
  const Sweep& sweep = result.cells.sweep();
  for (const std::int64_t vec : sweep.vec) {
    print(fmt::format("\nGiB/s with vec={}\n", vec));
    std::vector<std::string> headings{">bx \\ tx"};
    for (const std::int64_t tx : sweep.tx) {
      headings.push_back(fmt::format(">{:6}", tx));
    }
    Table table(headings);
    for (const std::int64_t bx : sweep.bx) {
      std::vector<std::string> row{std::to_string(bx)};
      for (const std::int64_t tx : sweep.tx) {
        row.push_back(cell_text(result, *result.cells.find({bx, tx, vec}), other));
      }
      table.add(row);
    }
    table.print();
  }
}

void print_curves(const SweepResult& result, const Other& other) {
  const Sweep& sweep = result.cells.sweep();
  const std::vector<Cell>& cells = result.cells.all();
  std::vector<std::string> headings{">size"};
  for (std::size_t at = 0; at < cells.size(); at += sweep.kib.size()) {
    headings.push_back(">" + study::curve_name(sweep, cells[at].point));
  }
  Table table(headings);
  for (std::size_t size = 0; size < sweep.kib.size(); ++size) {
    std::vector<std::string> row{study::size_name(sweep.kib[size])};
    for (std::size_t at = size; at < cells.size(); at += sweep.kib.size()) {
      row.push_back(cell_text(result, cells[at], other));
    }
    table.add(row);
  }
  print("\nGiB/s\n");
  table.print();
}

std::string heading(const store::Study& study) {
  return printable(fmt::format("{} on {} ({})", study.title, study.device, study.device_model));
}

std::string best_text(const SweepResult& result) {
  const Cell* best = result.cells.best();
  if (best == nullptr) {
    return "no cell was ok";
  }
  const auto rated = study::rated_gib_s(result.study, result.cells.sweep());
  return fmt::format("{} GiB/s at {}{}", format_number(best->gib_s()),
                     study::describe(result.cells.sweep(), best->point),
                     rated ? fmt::format(", {:.0f}% of the rated {} GiB/s", 100 * best->gib_s() / *rated,
                                         format_number(*rated))
                           : "");
}

Json or_null(const std::optional<double>& value) {
  return value ? Json(*value) : Json();
}

Json cell_json(const Sweep& sweep, const Cell& cell, const Other& other) {
  const auto count = [](std::int64_t value) { return value > 0 ? Json(value) : Json(); };
  Json json{{"bx", count(cell.point.bx)},
            {"tx", count(cell.point.tx)},
            {"vec", count(cell.point.vec)},
            {"blocks", count(cell.blocks)},
            {"status", to_string(cell.status)},
            {"time_s", cell.ok() ? Json(cell.time_s) : Json()},
            {"gib_s", cell.ok() ? Json(cell.gib_s()) : Json()},
            {"trial", cell.trial}};
  if (!sweep.is_grid()) {
    json["size_bytes"] = cell.point.kib << 10;
    json["bytes"] = cell.bytes;
  }
  if (sweep.pattern == Pattern::transfer) {
    json["direction"] = cell.point.to_device ? "to_device" : "to_host";
    json["memory"] = cell.point.pinned ? "pinned" : "pageable";
  }
  if (other) {
    json["ratio"] = or_null(ratio(cell, other));
  }
  return json;
}

Json whole_json(const SweepResult& result, const Other& other) {
  const Sweep& sweep = result.cells.sweep();
  Json cells = Json::array();
  for (const Cell& cell : result.cells.all()) {
    if (cell.trial > 0) {
      cells.push_back(cell_json(sweep, cell, other));
    }
  }
  const Cell* best = result.cells.best();
  return {{"study", result.study.id},
          {"task", result.study.task},
          {"device", result.study.device},
          {"pattern", patterns()[static_cast<std::size_t>(sweep.pattern)].name},
          {"bytes", sweep.is_grid() ? Json(bytes_of(sweep, {})) : Json()},
          {"rated_gib_s", or_null(study::rated_gib_s(result.study, sweep))},
          {"wall_s", result.study.wall_s},
          {"cells", cells},
          {"best", best != nullptr ? cell_json(sweep, *best, other) : Json()}};
}

} // namespace

void print_sweep(const SweepResult& result, const Other& other) {
  const Sweep& sweep = result.cells.sweep();
  print(fmt::format(
      "Study {}: {}\n{}{}\n", result.study.id, heading(result.study),
      patterns()[static_cast<std::size_t>(sweep.pattern)].summary,
      sweep.is_grid() ? "; " + format_bytes(static_cast<double>(bytes_of(sweep, {}))) + " a call" : ""));
  sweep.is_grid() ? print_grids(result, other) : print_curves(result, other);
  print("\nBest: " + best_text(result) + "\n");
  if (other) {
    const auto times = ratio(result.cells.best(), other->cells.best());
    print(fmt::format("Against study {}: {}\n  whose best is {}{}\n", other->study.id, heading(other->study),
                      best_text(*other), times ? fmt::format("; this best is {:.2f}× that", *times) : ""));
  }
}

std::string sweep_json(const SweepResult& result, const Other& other) {
  Json json = whole_json(result, other);
  if (other) {
    json["against"] = whole_json(*other, std::nullopt);
    json["best_ratio"] = or_null(ratio(result.cells.best(), other->cells.best()));
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace ridgeline::cli
