// Puts a file's nodes in an order in which they can run.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace ridgeline::importers::models {

// A node, with the names of what it reads and writes.
struct Links {
  std::string name;
  std::vector<std::string> reads;
  std::vector<std::string> writes;
};

// The positions of the nodes that `outputs` depend on, each after those that it reads from, and in the file's
// order if that is one. `given` are the inputs and weights. Throws InputError on a cycle, and on a value that
// nothing writes or that two do.
[[nodiscard]] std::vector<std::size_t> node_order(const std::vector<Links>& nodes,
                                                  const std::set<std::string>& given,
                                                  const std::vector<std::string>& outputs);

} // namespace ridgeline::importers::models
