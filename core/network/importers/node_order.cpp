#include "core/network/importers/node_order.h"

#include "core/base/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace ridgeline::importers::models {
namespace {

using Positions = std::vector<std::size_t>;

// The nodes from a start down to the one in hand, each with how many of its sources have been visited.
using Path = std::vector<std::pair<std::size_t, std::size_t>>;

[[noreturn]] void fail_on_cycle(const std::vector<Links>& nodes, const Path& path, std::size_t again) {
  constexpr int max_named = 8;
  std::string names = fmt::format("'{}'", nodes[again].name);
  int count = 0;
  for (auto step = path.rbegin(); step->first != again && count <= max_named; ++step) {
    names += ++count > max_named ? " → …" : fmt::format(" → '{}'", nodes[step->first].name);
  }
  throw InputError(
      fmt::format("the nodes form a cycle: {} → '{}'; export the model again", names, nodes[again].name));
}

// Depth first, with a stack of its own, since a file's chain of nodes can be of any length.
Positions sorted(const std::vector<Links>& nodes, const std::vector<Positions>& sources) {
  enum class State : std::uint8_t { unseen, open, done };
  std::vector<State> states(nodes.size());
  Positions order;
  Path path;
  const auto visit = [&](std::size_t node) {
    if (states[node] == State::open) {
      fail_on_cycle(nodes, path, node);
    }
    if (states[node] == State::unseen) {
      states[node] = State::open;
      path.emplace_back(node, 0);
    }
  };
  for (std::size_t start = 0; start < nodes.size(); ++start) {
    for (visit(start); !path.empty();) {
      auto& [node, visited] = path.back();
      if (visited < sources[node].size()) {
        visit(sources[node][visited++]);
      } else {
        states[node] = State::done;
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

} // namespace

std::vector<std::size_t> node_order(const std::vector<Links>& nodes, const std::set<std::string>& given,
                                    const std::vector<std::string>& outputs) {
  std::map<std::string, std::size_t> writers;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (const std::string& name : nodes[node].writes) {
      if (given.contains(name) || !writers.emplace(name, node).second) {
        throw InputError(
            fmt::format("node '{}' writes '{}', which already has a value; export the model again",
                        nodes[node].name, name));
      }
    }
  }
  std::vector<Positions> sources(nodes.size());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (const std::string& name : nodes[node].reads) {
      if (writers.contains(name)) {
        sources[node].push_back(writers[name]);
      } else if (!given.contains(name)) {
        throw InputError(
            fmt::format("node '{}' reads '{}', which is not an input, a weight or a node's output; "
                        "export the model again, with its weights",
                        nodes[node].name, name));
      }
    }
  }
  if (outputs.empty()) {
    throw InputError("the model has no outputs; export it again");
  }
  std::vector<bool> needed(nodes.size());
  for (const std::string& name : outputs) {
    if (writers.contains(name)) {
      needed[writers[name]] = true;
    } else if (!given.contains(name)) {
      throw InputError(fmt::format("no node writes the output '{}'; export the model again", name));
    }
  }
  Positions order = sorted(nodes, sources);
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    for (const std::size_t source : sources[*node]) {
      needed[source] = needed[source] || needed[*node];
    }
  }
  std::erase_if(order, [&](std::size_t node) { return !needed[node]; });
  return order;
}

} // namespace ridgeline::importers::models
