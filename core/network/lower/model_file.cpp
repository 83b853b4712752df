#include "core/network/lower/model_file.h"

#include "core/base/error.h"

#include <fmt/format.h>

namespace ridgeline::network {
namespace {

template <typename Read, typename Fingerprint>
auto read_same(const store::Study& study, Read read, Fingerprint fingerprint_of) {
  const Model model = parse_model(study.task);
  const std::string remedy = fmt::format(
      "If you have the model that study {} tuned elsewhere: ridgeline library locate FILE", study.id);
  if (std::error_code ignored; !std::filesystem::exists(model.path, ignored)) {
    throw InputError(fmt::format("{} is gone. {}", model.path.string(), remedy));
  }
  auto result = read(model);
  if (std::invoke(fingerprint_of, result) != study.fingerprint) {
    throw InputError(fmt::format(
        "{} has changed since study {} tuned it. Its layers' results still count, so this is quick: "
        "ridgeline tune {}\n{}",
        model.path.string(), study.id, study.task, remedy));
  }
  return result;
}

bool has_its_file(const store::Study& study) {
  try {
    static_cast<void>(weights_of(study));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

} // namespace

importers::FileWeights weights_of(const store::Study& study) {
  return read_same(
      study, [](const Model& model) { return importers::read_weights(model.path); },
      &importers::FileWeights::fingerprint);
}

Network load_again(const store::Study& study) {
  return read_same(
      study, [&](const Model& model) { return load(model, study.target); }, &Network::fingerprint);
}

std::vector<store::StudyId> relocate(store::Library& library, const std::filesystem::path& path,
                                     const std::string& fingerprint) {
  std::vector<store::StudyId> moved;
  for (const store::Study& study : library.is_snapshot() ? std::vector<store::Study>() : library.outlines()) {
    if (!study.is_network() || study.fingerprint != fingerprint) {
      continue;
    }
    if (Model model = parse_model(study.task); model.path != path && !has_its_file(study)) {
      model.path = path;
      library.set_task(moved.emplace_back(study.id), model.text());
    }
  }
  return moved;
}

} // namespace ridgeline::network
