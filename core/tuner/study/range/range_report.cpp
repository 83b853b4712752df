#include "core/tuner/study/range/range_report.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/library/store/unit_encoding.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace ridgeline::study {
namespace {

using Json = nlohmann::json;

constexpr int report_version = 1;

Json stored_time(const std::optional<double>& time_s) {
  return time_s ? Json(*time_s) : Json();
}

std::optional<double> read_time(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<double>());
}

// `code` is an object file, or the source of a unit.
RangeKernel read_kernel(const Json& json, std::string code) {
  RangeKernel kernel{json.at("config"), json.at("isa")};
  if (json.contains("unit") && !(kernel.unit = store::decode_unit(json["unit"]))) {
    throw std::out_of_range("the launches of a kernel cannot be read");
  }
  (kernel.unit ? kernel.unit->source : kernel.object) = std::move(code);
  return kernel;
}

RangeReport read_report(const Json& json, std::string_view objects) {
  RangeReport report{
      .tuned = json.at("tuned"), .size_trials = json.at("size_trials"), .rejected = json.at("rejected")};
  for (const Json& size : json.at("sizes")) {
    report.sizes.push_back({size.at("name"), size.at("low"), size.at("high")});
  }
  for (const Json& kernel : json.at("kernels")) {
    const std::size_t bytes = kernel.at("bytes");
    if (bytes > objects.size()) {
      throw std::out_of_range("the code of a kernel is cut short");
    }
    report.kernels.push_back(read_kernel(kernel, std::string(objects.substr(0, bytes))));
    objects.remove_prefix(bytes);
  }
  const auto values = [&](const Json& list) {
    if (list.size() != report.sizes.size()) {
      throw std::out_of_range("a list of sizes has the wrong length");
    }
    return list.get<SizeValues>();
  };
  for (const Json& piece : json.at("pieces")) {
    report.pieces.push_back({values(piece.at("low")), values(piece.at("high")), piece.at("kernel")});
    if (report.pieces.back().kernel >= report.kernels.size()) {
      throw std::out_of_range("a piece has no kernel");
    }
  }
  for (const Json& point : json.at("points")) {
    report.points.push_back({values(point.at("sizes")), point.at("flops"), point.at("bytes"),
                             point.at("tuned"), read_time(point.at("time_s")),
                             read_time(point.at("single_s")), point.at("vendor"),
                             read_time(point.at("vendor_s"))});
  }
  return report;
}

} // namespace

bool Piece::holds(const SizeValues& sizes) const {
  return std::ranges::equal(low, sizes, std::less_equal()) &&
         std::ranges::equal(sizes, high, std::less_equal());
}

double SizePoint::speed(const store::Study& study, double call_s) const {
  return (study.flops ? flops * 1e-9 : bytes * 0x1p-30) / call_s;
}

std::optional<double> SizePoint::loss() const {
  return time_s && single_s ? std::optional(1 - *single_s / *time_s) : std::nullopt;
}

const SizePoint* RangeReport::worst_untuned() const {
  const SizePoint* worst = nullptr;
  for (const SizePoint& point : points) {
    if (!point.is_tuned && point.loss() && (worst == nullptr || point.loss() > worst->loss())) {
      worst = &point;
    }
  }
  return worst;
}

std::string RangeReport::text_of(const Piece& piece) const {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    words.push_back(piece.low[i] == piece.high[i] ? sizes_text({sizes[i]}, {piece.low[i]})
                                                  : range_text({sizes[i].name, piece.low[i], piece.high[i]}));
  }
  return join(words, " ");
}

const Piece& piece_at(const std::vector<Piece>& pieces, const SizeValues& sizes) {
  const auto found = std::ranges::find_if(pieces, [&](const Piece& piece) { return piece.holds(sizes); });
  if (found == pieces.end()) {
    throw InternalError("the pieces of a range leave a gap");
  }
  return *found;
}

Artefact to_artefact(const RangeReport& report) {
  Artefact artefact{.isa = "range"};
  Json json{{"version", report_version},
            {"tuned", report.tuned},
            {"size_trials", report.size_trials},
            {"rejected", report.rejected}};
  json["sizes"] = json["kernels"] = json["pieces"] = json["points"] = Json::array();
  for (const tensor::Size& size : report.sizes) {
    json["sizes"].push_back({{"name", size.name}, {"low", size.low}, {"high", size.high}});
  }
  for (const RangeKernel& kernel : report.kernels) {
    const std::string& code = kernel.unit ? kernel.unit->source : kernel.object;
    json["kernels"].push_back({{"config", kernel.config}, {"isa", kernel.isa}, {"bytes", code.size()}});
    if (kernel.unit) {
      json["kernels"].back()["unit"] = store::encode_unit(*kernel.unit);
    }
    artefact.object += code;
  }
  for (const Piece& piece : report.pieces) {
    json["pieces"].push_back({{"low", piece.low}, {"high", piece.high}, {"kernel", piece.kernel}});
  }
  for (const SizePoint& point : report.points) {
    json["points"].push_back({{"sizes", point.sizes},
                              {"flops", point.flops},
                              {"bytes", point.bytes},
                              {"tuned", point.is_tuned},
                              {"time_s", stored_time(point.time_s)},
                              {"single_s", stored_time(point.single_s)},
                              {"vendor", point.vendor},
                              {"vendor_s", stored_time(point.vendor_s)}});
  }
  artefact.source = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  return artefact;
}

RangeReport range_report_of(store::Library& library, store::StudyId id) {
  const std::optional<Artefact> artefact = library.artefact(id);
  if (!artefact) {
    return {};
  }
  const auto damaged = [id](const std::exception& error) {
    return InputError(fmt::format("the pieces of study {} are damaged: {}", id, error.what()));
  };
  try {
    const Json json = Json::parse(artefact->source);
    if (json.at("version").get<int>() > report_version) {
      throw InputError(fmt::format("study {} is a range from a newer release of Ridgeline", id));
    }
    return read_report(json, artefact->object);
  } catch (const Json::exception& error) {
    throw damaged(error);
  } catch (const std::out_of_range& error) {
    throw damaged(error);
  }
}

std::optional<store::Study> study_of_size(store::Library& library, const store::Study& range,
                                          const SizeValues& sizes) {
  const std::vector<store::Study> studies =
      library.studies_of(task_at(parse_task_text(range.task), sizes).text);
  const auto found = std::ranges::find(studies, std::optional(range.id), &store::Study::parent);
  return found == studies.end() ? std::nullopt : std::optional(*found);
}

} // namespace ridgeline::study
