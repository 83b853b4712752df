// Times a sweep's best kernel in turn with a plain vectorised, threaded loop that only reads the same input.
// Usage: read_loop LIBRARY STUDY SECONDS. It prints each round's GiB/s for both, as JSON.
#include "core/device/backend/cpu/loaded_kernel.h"
#include "core/device/service/compiler/host_compiler.h"
#include "core/device/service/runner/check/fill.h"
#include "core/library/store/library.h"
#include "core/task/task.h"
#include "core/task/user_kernel/kernel.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

namespace {

using namespace ridgeline;

// It goes through the same compiler, flags and thread pool as the sweep's kernel. Each thread has one
// stretch.
Unit read_loop(std::int64_t bytes, const Target& target) {
  return {.language = Language::c,
          .source = fmt::format(R"(
typedef float lanes __attribute__((vector_size({2})));
volatile float sink;
static void run(long step, long part, void* const* buffers, void* shared, void* scratch) {{
  const long count = {0} / sizeof(lanes) / {1};
  const lanes* from = (const lanes*)buffers[0] + part * count;
  lanes a = {{0}}, b = {{0}}, c = {{0}}, d = {{0}};
  for (long i = 0; i + 4 <= count; i += 4) {{
    a += from[i], b += from[i + 1], c += from[i + 2], d += from[i + 3];
  }}
  a += b + c + d;
  for (int i = 0; i < {2} / 4; ++i) sink = a[i];
}}
static const long parts[1] = {{{1}}};
__attribute__((visibility("default"))) struct {{ long figures[5]; const long* parts; void* run; }}
ridgeline_kernel = {{{{{1}, 0, 0, 0, 1}}, parts, run}};
)",
                                bytes, target.threads, target.vector_bytes()),
          .flags = {"-ffast-math"}};
}

void compare(const char* path, store::StudyId id, double time_s) {
  store::Library library(path);
  const store::Study study = library.study(id);
  const Task task = parse_task_text(study.task);
  cpu::Arguments arguments;
  for (const Buffer& buffer : task.kernel()->test_data.buffers) {
    measure::fill_buffer(buffer, 1, arguments.add(buffer.name, buffer.bytes()));
  }
  const std::int64_t read_bytes = std::ssize(arguments.data(0));
  const cpu::Pool pool = cpu::make_pool(study.target.threads);
  const auto load = [&](const Unit& unit) {
    return std::make_unique<cpu::LoadedKernel>(measure::compile_for_cpu(unit), *pool, arguments, 1 << 20);
  };
  const auto cell = load(library.artefact(id).value().unit.value());
  const auto loop = load(read_loop(read_bytes, study.target));
  std::vector<double> cell_gib_s;
  std::vector<double> loop_gib_s;
  cell->run();
  for (const double end_s = now_s() + time_s; now_s() < end_s || cell_gib_s.size() < 9;) {
    loop_gib_s.push_back(static_cast<double>(read_bytes) / loop->time_s(1) * 0x1p-30);
    cell_gib_s.push_back(study.gib_s(cell->time_s(1)).value());
  }
  fmt::print("{{\"cell\": {}, \"loop\": {}}}\n", cell_gib_s, loop_gib_s);
}

} // namespace

int main(int count, char** words) {
  if (count != 4) {
    std::fputs("usage: read_loop LIBRARY STUDY SECONDS\n", stderr);
    return 2;
  }
  try {
    compare(words[1], std::stoll(words[2]), std::stod(words[3]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "read_loop: %s\n", error.what());
    return 1;
  }
}
