#include "core/export/code/family.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/export/code/fields.h"
#include "core/export/code/linker.h"
#include "core/export/code/sources.h"
#include "core/export/embedded.h"
#include "core/export/folder.h"
#include "core/export/names.h"
#include "core/task/task.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::exporting {
namespace {

struct Member {
  ExportedKernel kernel;
  Task task;
  Fields fields;
  std::vector<std::string> shape; // Its value of each key that tells the members apart.
};

// The keys whose values differ, in the order of the tasks' texts.
std::vector<std::string> shape_keys(const std::vector<Member>& members) {
  const Member& first = members.front();
  std::vector<std::string> keys;
  for (const Member& member : members) {
    const auto refuse = [&](const std::string& what) {
      throw InputError(fmt::format("studies {} and {} differ in {}, so they cannot share a library",
                                   first.kernel.study.id, member.kernel.study.id, what));
    };
    if (member.task.op != first.task.op ||
        (first.task.op.empty() && member.task.expression != first.task.expression) ||
        member.task.keys.size() != first.task.keys.size()) {
      refuse("what they compute");
    }
    for (const auto& [key, value] : first.task.keys) {
      const std::string other = member.task.keys.contains(key) ? member.task.keys.at(key) : "";
      if (other != value && !(parse_integer(other) && parse_integer(value))) {
        refuse(key + ", which is not a whole number");
      }
      if (other != value && std::ranges::count(keys, key) == 0) {
        keys.push_back(key);
      }
    }
    if (!member.fields.at("C_PATTERNS").empty()) {
      throw InputError(fmt::format("study {} has a sparse pattern, so it needs a library of its own",
                                   member.kernel.study.id));
    }
    if (member.fields.at("RUN_POINTERS") != first.fields.at("RUN_POINTERS") ||
        member.fields.at("CREATE_POINTERS") != first.fields.at("CREATE_POINTERS")) {
      refuse("their tensors");
    }
  }
  std::ranges::sort(keys, {}, [&](const std::string& key) {
    std::size_t place = std::string::npos;
    for (const Member& member : members) {
      const std::vector<std::string> words = shell_split(member.task.text);
      const auto word =
          std::ranges::find_if(words, [&](const std::string& each) { return each.starts_with(key + "="); });
      place = std::min<std::size_t>(place, word == words.end() ? place : word - words.begin());
    }
    return std::pair(place, key);
  });
  return keys;
}

std::string keys_text(const std::vector<std::string>& keys, const Member& member) {
  std::vector<std::string> words;
  for (std::size_t key = 0; key < keys.size(); ++key) {
    words.push_back(keys[key] + "=" + member.shape[key]);
  }
  return words.empty() ? "" : join(words, " ") + "; ";
}

// The names in "const float *tensor_0, float *tensor_2".
std::vector<std::string> names_in(const std::string& parameters) {
  std::vector<std::string> names;
  for (const std::string& parameter : split(parameters, ',')) {
    if (const std::size_t star = parameter.rfind('*'); star != std::string::npos) {
      names.push_back(parameter.substr(star + 1));
    }
  }
  return names;
}

Fields family_fields(const std::vector<Member>& members, const std::vector<std::string>& keys) {
  Fields fields = members.front().fields;
  const std::vector<std::string> tensors = names_in(fields["CREATE_MORE_PARAMETERS"]);
  std::string parameters, pointers;
  for (std::size_t key = 0; key < keys.size(); ++key) {
    std::string name = parameter_name(keys[key]);
    name += std::ranges::count(tensors, name) > 0 || name == fields["NAME"] || name == "tensor"
                ? std::to_string(key) + "_"
                : "";
    parameters += ", int64_t " + name;
    pointers += fmt::format(", int64_t key_{}", key);
  }
  const auto list = [](const std::string& text) { return text.empty() ? "void" : text.substr(2); };
  fields["FAMILY_PARAMETERS"] = list(parameters + fields["CREATE_MORE_PARAMETERS"]);
  fields["FAMILY_POINTERS"] = list(pointers + fields["CREATE_MORE_POINTERS"]);
  fields["RUN_NAMES"] = join(names_in(fields["RUN_POINTERS"]), ", ");
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Member& member = members[i];
    const store::Study& study = member.kernel.study;
    fields["MEMBERS"] +=
        fmt::format("{} *   {}{}; {} thread{}\n *     Error: {}", i == 0 ? "" : "\n", keys_text(keys, member),
                    member.kernel.artefact.isa, study.target.threads, study.target.threads == 1 ? "" : "s",
                    member.fields.at("ACCURACY"));
    fields["DECLARATIONS"] += fmt::format("void* rl_member{0}_create({1});\nint "
                                          "rl_member{0}_run(void*{2});\nvoid rl_member{0}_destroy(void*);\n",
                                          i, fields["CREATE_POINTERS"], fields["RUN_POINTERS"]);
    std::string tests;
    for (std::size_t key = 0; key < keys.size(); ++key) {
      tests += fmt::format("key_{} == {} && ", key, member.shape[key]);
    }
    fields["CHOICES"] +=
        fmt::format("  if ({1}(kernel = rl_member{0}_create({2})) != NULL) {{\n"
                    "    return wrap((handle){{kernel, rl_member{0}_run, rl_member{0}_destroy}});\n  }}\n",
                    i, tests, join(names_in(fields["CREATE_POINTERS"]), ", "));
  }
  return fields;
}

} // namespace

std::vector<std::filesystem::path> write_family(store::Library& library, const Order& order) {
  const std::string name = kernel_name(library, order);
  std::vector<Member> members;
  for (const store::StudyId id : order.studies()) {
    const ExportedKernel kernel =
        find_kernel(library, {.study = id, .format = order.format, .target = order.target});
    members.push_back({kernel, parse_task_text(kernel.study.task), interface_fields(kernel, name)});
  }
  const std::vector<std::string> keys = shape_keys(members);
  for (Member& member : members) {
    for (const std::string& key : keys) {
      member.shape.push_back(member.task.keys.at(key));
    }
  }
  // The first that fits the shape and the CPU is used.
  std::ranges::stable_sort(members, {}, [](const Member& member) {
    return std::pair(-member.kernel.study.target.vector_bytes(), member.kernel.study.best->time_s);
  });

  Fields fields = family_fields(members, keys);
  std::vector<std::pair<std::string, std::string>> files;
  std::vector<Part> parts;
  std::vector<std::vector<std::string>> shapes;
  for (const Member& member : members) {
    const Sources sources = make_sources(member.kernel, name, member.shape);
    parts.push_back({member.kernel.artefact.object, sources.wrapper, member.kernel.artefact.isa});
    if (std::ranges::count(shapes, member.shape) == 0) {
      files.emplace_back(fmt::format("_{}_{}.py", name, shapes.size()), sources.python);
      shapes.push_back(member.shape);
    }
  }
  fields["SHAPE_COUNT"] = std::to_string(shapes.size());
  fields["KEY_NAMES"] = keys.empty() ? "" : '"' + join(keys, "\", \"") + "\",";
  const Binaries binaries = link_family(parts, fill(embedded::family_source_template, fields), name);
  files.insert(files.begin(), {{name + ".h", fill(embedded::family_header_template, fields)},
                               {"lib" + name + ".so", binaries.shared},
                               {"lib" + name + ".a", binaries.archive},
                               {name + "Config.cmake", fill(embedded::cmake_template, fields)},
                               {name + ".py", fill(embedded::family_python_template, fields)}});
  return write_files(order, files);
}

} // namespace ridgeline::exporting
