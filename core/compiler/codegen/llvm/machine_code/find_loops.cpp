#include "core/compiler/codegen/llvm/machine_code/find_loops.h"

#include <algorithm>
#include <map>

namespace ridgeline::codegen {
namespace {

using Positions = std::vector<std::size_t>;

// Each instruction is a node.
struct Flow {
  explicit Flow(const Code& code) : after(code.size()), before(code.size()) {
    for (std::size_t i = 0; i < code.size(); ++i) {
      if (code[i].falls_through && i + 1 < code.size()) {
        after[i].push_back(i + 1);
      }
      if (code[i].branches && code[i].target) {
        const auto target = std::ranges::lower_bound(code, *code[i].target, {}, &Instruction::address);
        if (target != code.end() && target->address == *code[i].target) {
          after[i].push_back(target - code.begin());
        }
      }
    }
    walk();
  }

  std::vector<Positions> after;
  std::vector<Positions> before;
  std::map<std::size_t, Positions> latches; // For each loop's head, the nodes that lead back to it.
  Positions order;                          // Each node comes after all that it leads forward to.

private:
  // Depth first, with a stack of its own, since a function can have a hundred thousand instructions.
  void walk() {
    enum State : std::uint8_t { unseen, open, closed };
    std::vector<State> states(after.size(), unseen);
    std::vector<std::pair<std::size_t, std::size_t>> stack{{0, 0}};
    while (!stack.empty()) {
      const auto [node, edge] = stack.back();
      if (edge == after[node].size()) {
        states[node] = closed;
        order.push_back(node);
        stack.pop_back();
        continue;
      }
      states[node] = open;
      ++stack.back().second;
      const std::size_t next = after[node][edge];
      before[next].push_back(node);
      if (states[next] == open) {
        latches[next].push_back(node);
      } else if (states[next] == unseen) {
        stack.emplace_back(next, 0);
      }
    }
  }
};

// For each node, whether it is in the loop.
std::vector<bool> members_of(const Flow& flow, std::size_t head) {
  std::vector<bool> members(flow.after.size());
  members[head] = true;
  for (Positions pending = flow.latches.at(head); !pending.empty();) {
    const std::size_t node = pending.back();
    pending.pop_back();
    if (!members[node]) {
      members[node] = true;
      pending.insert(pending.end(), flow.before[node].begin(), flow.before[node].end());
    }
  }
  return members;
}

Code longest_path(const Code& code, const Flow& flow, std::size_t head, const std::vector<bool>& members) {
  struct Rest {
    std::size_t length = 0; // Of the way back to the head.
    std::size_t next = 0;
    bool is_usual = true; // That way has no cold call.
  };
  std::map<std::size_t, Rest> rests;
  for (const std::size_t node : flow.order) {
    if (!members[node]) {
      continue;
    }
    Rest best{1, head, std::ranges::count(flow.after[node], head) > 0};
    for (const std::size_t next : flow.after[node]) {
      if (next != head && rests.contains(next) &&
          std::pair(rests[next].is_usual, rests[next].length) >= std::pair(best.is_usual, best.length)) {
        best = {rests[next].length + 1, next, rests[next].is_usual};
      }
    }
    best.is_usual = best.is_usual && !code[node].calls_cold;
    rests[node] = best;
  }
  Code path{code[head]};
  for (std::size_t node = rests[head].next; node != head; node = rests[node].next) {
    path.push_back(code[node]);
  }
  return path;
}

} // namespace

std::vector<InnermostLoop> innermost_loops(const Code& code) {
  const Flow flow(code);
  std::map<std::size_t, int> depths;
  std::map<std::size_t, Code> bodies;
  for (const auto& [head, latches] : flow.latches) {
    const std::vector<bool> members = members_of(flow, head);
    bool is_innermost = true;
    for (const auto& [other, its_latches] : flow.latches) {
      if (other != head && members[other]) {
        ++depths[other];
        is_innermost = false;
      }
    }
    if (is_innermost) {
      bodies[head] = longest_path(code, flow, head, members);
    }
  }
  std::vector<InnermostLoop> loops;
  loops.reserve(bodies.size());
  for (auto& [head, body] : bodies) {
    loops.push_back({std::move(body), depths[head]});
  }
  return loops;
}

} // namespace ridgeline::codegen
