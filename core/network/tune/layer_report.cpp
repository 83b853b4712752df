#include "core/network/tune/layer_report.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace ridgeline::network {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;
constexpr std::size_t max_names = 20;

// One list of fields serves both directions.
template <typename Visit>
void for_fields(Row& row, Visit visit) {
  visit("batch", row.batch);
  visit("name", row.name);
  visit("op", row.op);
  visit("title", row.title);
  visit("layout", row.layout);
  visit("task", row.task);
  visit("flops", row.flops);
  visit("study", row.study);
  visit("config", row.config);
  visit("by", row.by);
  visit("time_s", row.time_s);
  visit("untuned_s", row.untuned_s);
  visit("vendor_s", row.vendor_s);
  visit("spent_s", row.spent_s);
  visit("trials", row.trials);
}

template <typename Visit>
void for_fields(LayerReport& layer_report, Visit visit) {
  visit("allows_vendor", layer_report.settings.allows_vendor);
  visit("shares_equally", layer_report.settings.shares_equally);
  visit("layout", layer_report.settings.layout);

  visit("is_estimated", layer_report.is_estimated);
  visit("unsupported", layer_report.unsupported);
  visit("arena_bytes", layer_report.arena_bytes);
  visit("layer_trials", layer_report.layer_trials);
  visit("current", layer_report.current);
  visit("alternatives_s", layer_report.alternatives_s);
}

template <typename Record>
Json written(Record record) {
  Json json;
  for_fields(record, [&](const char* name, const auto& value) {
    if constexpr (requires { value.has_value(); }) {
      json[name] = value ? Json(*value) : Json();
    } else {
      json[name] = value;
    }
  });
  return json;
}

template <typename Record>
Record read(const Json& json) {
  Record record;
  for_fields(record, [&](const char* name, auto& value) {
    if constexpr (requires { value.has_value(); }) {
      if (!json.at(name).is_null()) {
        json.at(name).get_to(value.emplace());
      }
    } else {
      json.at(name).get_to(value);
    }
  });
  return record;
}

Json list_of(const std::vector<Row>& rows) {
  Json list = Json::array();
  std::ranges::transform(rows, std::back_inserter(list), written<Row>);
  return list;
}

// A model's names need not be UTF-8.
std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace

Artefact to_artefact(const LayerReport& layer_report) {
  Json json = written(layer_report);
  json["version"] = format_version;
  json["rows"] = list_of(layer_report.rows);
  return {.isa = "network", .source = text_of(json)};
}

LayerReport layer_report_of(store::Library& library, store::StudyId id) {
  const std::optional<Artefact> artefact = library.artefact(id);
  if (!artefact) {
    return {};
  }
  try {
    const Json json = Json::parse(artefact->source);
    if (json.at("version").get<int>() > format_version) {
      throw InputError(fmt::format("study {} is a network from a newer release of Ridgeline", id));
    }
    auto layer_report = read<LayerReport>(json);
    std::ranges::transform(json.at("rows"), std::back_inserter(layer_report.rows), read<Row>);
    return layer_report;
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("the table of network {} is damaged: {}", id, error.what()));
  }
}

std::string rows_json(const std::vector<Row>& rows) {
  return text_of(list_of(rows));
}

void share_out(double whole_s, std::vector<Row>& rows) {
  double sum_s = 0;
  for (const Row& row : rows) {
    sum_s += row.time_s.value_or(0);
  }
  for (Row& row : rows) {
    for (std::optional<double>* time_s : {&row.time_s, &row.untuned_s, &row.vendor_s}) {
      *time_s = *time_s && sum_s > 0 ? std::optional(**time_s * whole_s / sum_s) : std::nullopt;
    }
  }
}

std::string untuned_note(const std::vector<Row>& rows) {
  std::vector<std::string> names;
  for (const Row& row : rows) {
    if (row.by == "untuned") {
      names.push_back(rows.front().batch == rows.back().batch
                          ? row.name
                          : fmt::format("{} (batch {})", row.name, row.batch));
    }
  }
  if (names.empty()) {
    return "";
  }
  const std::size_t count = names.size();
  if (count + std::ranges::count(rows, "built-in", &Row::by) == rows.size()) {
    return "every layer runs with an untuned config";
  }
  if (count > max_names) {
    names.resize(max_names);
    names.push_back(fmt::format("and {} more, which the table of layers marks", count - max_names));
  }
  return fmt::format("{} of {} layers {} with an untuned config: {}", count, rows.size(),
                     count == 1 ? "runs" : "run", join(names, ", "));
}

} // namespace ridgeline::network
