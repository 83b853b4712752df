// Ties a network's study to its model's file. A model is known by its content, so its file may move.
#pragma once

#include "core/library/store/library.h"
#include "core/network/importers/models.h"
#include "core/network/lower/net.h"

namespace ridgeline::network {

// Points the studies of the model with this fingerprint to `path`, where their own file is gone or has
// changed. Gives them. A library that cannot be written stays as it is.
std::vector<store::StudyId> relocate(store::Library& library, const std::filesystem::path& path,
                                     const std::string& fingerprint);

// Both throw InputError if the study's file is gone or has changed.
[[nodiscard]] importers::FileWeights weights_of(const store::Study& study);
[[nodiscard]] Network load_again(const store::Study& study);

} // namespace ridgeline::network
