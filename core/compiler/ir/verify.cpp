#include "core/compiler/ir/verify.h"

#include "core/base/error.h"
#include "core/compiler/ir/walk.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::ir {
namespace {

void verify_scopes(const Block& block, std::vector<const Atom*> defined, const std::string& function) {
  for (const Statement& statement : block) {
    for (const Index& index : indices_of(statement)) {
      if (index.contains([&](const Atom& atom) {
            return atom.kind == Atom::Kind::variable && std::ranges::count(defined, &atom) == 0;
          })) {
        throw InternalError(fmt::format("in {}, a variable of '{}' is used where it is not defined", function,
                                        to_string(index)));
      }
    }
    if (const Let* let = statement.as<Let>()) {
      defined.push_back(let->variable.atom());
    }
    const Loop* loop = statement.as<Loop>();
    defined.push_back(loop != nullptr ? loop->variable.atom() : nullptr);
    for (const Block* inner : blocks_of(statement)) {
      verify_scopes(*inner, defined, function);
    }
    defined.pop_back();
  }
}

} // namespace

void verify(const Module& module) {
  std::set<int> written;
  for (const Function& function : module.functions) {
    verify_scopes(function.body, {}, function.name);
    int parallel_loops = 0;
    for_each<Loop>(function.body,
                   [&](const Loop& loop) { parallel_loops += loop.kind == Loop::Kind::parallel ? 1 : 0; });
    if (parallel_loops > 1) {
      throw InternalError(fmt::format("{} has {} parallel loops", function.name, parallel_loops));
    }
    written.merge(buffers_in(function.body, Use::write));
    for (const int buffer : buffers_in(function.body, Use::read)) {
      if (module.buffers.at(buffer).memory >= Memory::kept && !written.contains(buffer)) {
        throw InternalError(
            fmt::format("{} reads {} before anything writes it", function.name, module.buffers[buffer].name));
      }
    }
  }
}

} // namespace ridgeline::ir
