#include "core/export/folder.h"

#include "core/base/files/outputs.h"

namespace ridgeline::exporting {
namespace {

namespace fs = std::filesystem;

// Whether libNAME.so or libNAME.a has NAME's entry points, and a text of the runtime's that `strip` leaves.
bool is_exported_binary(const fs::path& file) {
  const std::string stem = file.stem();
  if (!stem.starts_with("lib") || (file.extension() != ".so" && file.extension() != ".a")) {
    return false;
  }
  const std::string bytes = read_file(file);
  return bytes.find(stem.substr(3) + "_destroy") != std::string::npos &&
         bytes.find("Part of %s %d") != std::string::npos;
}

// Python takes its cached bytecode for current if the source has the same size and the same time, in whole
// seconds. It would then call the new library with the old shapes.
void outdate_bytecode(const fs::path& old, const fs::path& draft) {
  using namespace std::chrono_literals;
  std::error_code error;
  const fs::file_time_type next_second =
      std::chrono::floor<std::chrono::seconds>(fs::last_write_time(old, error)) + 1s;
  if (!error && fs::last_write_time(draft, error) < next_second) {
    fs::last_write_time(draft, next_second, error);
  }
}

} // namespace

std::string kernel_name(store::Library& library, const Order& order) {
  return order.name.empty() ? default_name(library.study(order.study)) : order.name;
}

std::vector<fs::path> write_files(const Order& order,
                                  const std::vector<std::pair<std::string, std::string>>& files) {
  Outputs outputs({.force = order.force, .is_own = is_exported_binary});
  outputs.make_folder(order.path);
  for (const auto& [name, content] : files) {
    DraftFile& file = outputs.add(order.path / name);
    file.write(content);
    if (name.ends_with(".py")) {
      outdate_bytecode(order.path / name, file.draft_path());
    }
  }
  return outputs.commit();
}

} // namespace ridgeline::exporting
