// What the commands that take a whole network share.
#pragma once

#include "app/cli/command.h"
#include "core/network/tune/tuning.h"

namespace ridgeline::cli {

// --shape, --batches and --no-fuse.
[[nodiscard]] std::vector<Option> model_options();
// Those, and the others that only a network's `tune` takes.
[[nodiscard]] std::vector<Option> network_options();

// Whether the only word is a network's file.
[[nodiscard]] bool names_network(const Arguments& arguments);
// Throws InputError unless it is.
[[nodiscard]] network::Model read_model(const Arguments& arguments);
// Throws InputError if one of the network's options is given.
void refuse_network_options(const Arguments& arguments);

// Runs a study with its bars, and reports it. Gives the exit status.
int follow_network(const Arguments& arguments, store::Library& library,
                   const std::function<store::Study(const network::Hooks&)>& run);

// Where the time goes. With `budgets`, also what each layer was given.
void print_layers(const std::vector<network::Row>& rows, bool budgets);
// The table and the headline figures of a network's study, or its JSON.
void show_network(const Arguments& arguments, store::Library& library, const store::Study& study);

} // namespace ridgeline::cli
