#include "core/task/user_kernel/t1/t1_file.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {

using Kind = Json::Kind;

T1File::T1File(const std::filesystem::path& path, Root root) : path_(path), root_(std::move(root)) {
  JsonReader reader(path);
  whole_ = reader.value();
  if (!reader.at_end()) {
    reader.fail("more text follows the end of the JSON object");
  }
}

std::filesystem::path T1File::beside(const std::string& name) const {
  // Kernel Tuner's benchmarks name their kernels from the folder above.
  const std::filesystem::path near = locate(root_, path_.parent_path(), name);
  const std::filesystem::path above = locate(root_, path_.parent_path().parent_path(), name);
  std::error_code ignored;
  return (!exists(near, ignored) && exists(above, ignored) ? above : near).lexically_normal();
}

Place T1File::place(const Json& json) const {
  return {fmt::format("{}, line {}{}", path_.string(), json.line,
                      json.key.empty() ? "" : fmt::format(", \"{}\"", json.key)),
          json.text};
}

void T1File::fail(const Json& json, std::string_view cause) const {
  throw InputError(fmt::format("{}, line {}: {}", path_.string(), json.line, cause));
}

const Json& T1File::member(const Json& parent, const char* name, Kind kind) const {
  const Json& found = parent[name];
  if (found.kind == Kind::null) {
    fail(parent, fmt::format("\"{}\" is missing here", name));
  }
  if (found.kind != kind) {
    fail(found, fmt::format("\"{}\" must be {}", name,
                            kind == Kind::object ? "an object"
                            : kind == Kind::list ? "a list"
                                                 : "a text"));
  }
  return found;
}

const std::vector<Json>& T1File::items(const Json& parent, const char* name) const {
  return (parent[name].kind == Kind::null ? parent[name] : member(parent, name, Kind::list)).items;
}

std::string T1File::choice(const Json& parent, const char* name, const std::vector<std::string>& choices,
                           const char* fallback) const {
  if (fallback != nullptr && parent[name].kind == Kind::null) {
    return fallback;
  }
  const Json& found = member(parent, name, Kind::text);
  if (std::ranges::count(choices, found.text) == 0) {
    fail(found,
         fmt::format("Ridgeline takes {} as \"{}\", and not '{}'", join(choices, ", "), name, found.text));
  }
  return found.text;
}

std::string T1File::formula_text(const Json& json) const {
  if (json.kind != Kind::text && json.kind != Kind::boolean && !json.is_number()) {
    fail(json, "expected a number or a formula");
  }
  return json.kind == Kind::text   ? json.text
         : json.kind == Kind::real ? fmt::format("{}", json.real)
                                   : std::to_string(json.integer);
}

Formula T1File::formula(const Json& json, const Scope& scope) const {
  Place where = place(json);
  where.line = formula_text(json);
  return {where.line, where, scope};
}

Formula T1File::formula(const Json& parent, const char* name, const Scope& scope) const {
  if (parent[name].kind == Kind::null) {
    fail(parent, fmt::format("\"{}\" is missing here", name));
  }
  return formula(parent[name], scope);
}

} // namespace ridgeline
