#include "core/compiler/codegen/c/kernel.h"

#include "core/base/integer.h"
#include "core/base/text.h"
#include "core/compiler/codegen/c/statements.h"
#include "core/compiler/ir/pseudo_code.h"
#include "core/compiler/ir/walk.h"

#include <algorithm>

namespace ridgeline::codegen::gpu {
namespace {

constexpr std::int64_t max_static_shared_bytes = 48 << 10;

class KernelWriter {
public:
  KernelWriter(Writer& out, const ir::Module& module, const ir::Function& function)
      : out_(out), module_(module), function_(function), written_(buffers_in(function.body, ir::Use::write)) {
    ir::for_each<ir::Loop>(function.body, [&](const ir::Loop& loop) {
      blocks_ *= loop.kind == ir::Loop::Kind::block ? loop.count.high() : 1;
      threads_ *= loop.kind == ir::Loop::Kind::thread ? loop.count.high() : 1;
    });
    std::set<int> used = buffers_in(function.body, ir::Use::read);
    used.insert(written_.begin(), written_.end());
    for (const int position : used) {
      if (const ir::Buffer& buffer = module.buffers[position]; buffer.memory == ir::Memory::shared) {
        shared_.push_back(position);
        const std::int64_t bytes = round_up(buffer.elements * size_of(buffer.type), 128);
        shared_bytes_ = std::max(shared_bytes_, buffer.offset + bytes);
        separate_bytes_ += bytes;
      } else if (buffer.memory != ir::Memory::iota) {
        parameters_.push_back(position);
      }
    }
  }

  Launch write() {
    ir::for_each<ir::gpu::Leaf>(function_.body, [&](const ir::gpu::Leaf& leaf) {
      if (const auto* start = std::get_if<ir::gpu::StartSums>(&leaf)) {
        write_comment(*start->tile);
      }
    });
    out_.block(signature(), [&] {
      declare_shared();
      write_block(out_, module_, function_.body);
    });
    Launch launch{.kernel = function_.name,
                  .grid = {blocks_, 1, 1},
                  .block = {threads_, 1, 1},
                  .shared_bytes = has_dynamic_shared() ? shared_bytes_ : 0};
    for (const int position : parameters_) {
      launch.operands.push_back(
          {.buffer = module_.buffers[position].argument, .type = module_.buffers[position].type});
    }
    return launch;
  }

private:
  [[nodiscard]] bool has_dynamic_shared() const {
    return out_.is_cuda() && shared_bytes_ > max_static_shared_bytes;
  }

  void write_comment(const ir::gpu::RegisterTile& tile) {
    const Nest& nest = tile.block->nest;
    std::vector<std::string> parts;
    for (const Group group : ir::gpu::all_groups) {
      constexpr std::array words{"batches", "rows", "columns", "terms"};
      if (!nest.groups[group].empty()) {
        parts.push_back(fmt::format("{} {} ({})", nest.extent(group), words.at(group),
                                    ir::axis_names(nest.groups[group], nest.axes)));
      }
    }
    out_.line("// {}: {}.", nest.name, parts.empty() ? "one element" : join(parts, ", "));
    out_.line("// {} blocks of {} threads. A block's tile is {} x {}, and a {}'s {} x {}.", blocks_, threads_,
              tile.block->rows, tile.block->columns, tile.warp ? "warp" : "thread", tile.rows, tile.columns);
  }

  // Told that nothing else writes a staged input, NVIDIA's compiler moves its loads past the barrier and down
  // to their use, which undoes the prefetch.
  [[nodiscard]] std::set<int> staged_buffers() const {
    std::set<int> staged;
    ir::for_each<ir::gpu::Leaf>(function_.body, [&](const ir::gpu::Leaf& leaf) {
      if (std::holds_alternative<ir::gpu::StageTiles>(leaf)) {
        for_each_buffer(leaf, [&](int buffer, bool) { staged.insert(buffer); });
      }
    });
    return staged;
  }

  [[nodiscard]] std::string signature() const {
    const std::set<int> staged = staged_buffers();
    std::vector<std::string> parameters;
    for (const int buffer : parameters_) {
      parameters.push_back(fmt::format("{}{}{}* {}{}", out_.is_cuda() ? "" : "__global ",
                                       written_.contains(buffer) ? "" : "const ",
                                       out_.type(module_.buffers[buffer].type),
                                       staged.contains(buffer) ? ""
                                       : out_.is_cuda()        ? "__restrict__ "
                                                               : "restrict ",
                                       module_.buffers[buffer].name));
    }
    const std::string head =
        out_.is_cuda()
            ? fmt::format("extern \"C\" __global__ void __launch_bounds__({}, {})\n", threads_,
                          function_.resident_blocks)
            : fmt::format("__kernel __attribute__((reqd_work_group_size({}, 1, 1))) void\n", threads_);
    return fmt::format("{}{}({})", head, function_.name,
                       join(parameters, ",\n" + std::string(function_.name.size() + 1, ' ')));
  }

  void declare_shared() {
    // Buffers whose bytes overlap are pointers into one array.
    const bool is_pooled = has_dynamic_shared() || separate_bytes_ > shared_bytes_;
    if (has_dynamic_shared()) {
      out_.line("extern __shared__ __align__(128) unsigned char shared[];");
    } else if (is_pooled) {
      declare_array("shared", Type::u8, shared_bytes_);
    }
    for (const int position : shared_) {
      const ir::Buffer& buffer = module_.buffers[position];
      if (is_pooled) {
        out_.line("{0}{1}* const {2} = ({0}{1}*)(shared + {3});", out_.is_cuda() ? "" : "__local ",
                  out_.type(buffer.type), buffer.name, buffer.offset);
      } else {
        declare_array(buffer.name, buffer.type, buffer.elements);
      }
    }
  }

  void declare_array(const std::string& name, Type type, std::int64_t elements) {
    if (out_.is_cuda()) {
      out_.line("__shared__ __align__(128) {} {}[{}];", out_.type(type), name, elements);
    } else {
      out_.line("__local {} {}[{}] __attribute__((aligned(128)));", out_.type(type), name, elements);
    }
  }

  Writer& out_;
  const ir::Module& module_;
  const ir::Function& function_;
  std::set<int> written_;
  std::vector<int> parameters_;
  std::vector<int> shared_;
  std::int64_t shared_bytes_ = 0;
  std::int64_t separate_bytes_ = 0; // What the shared buffers would take if none overlapped.
  std::int64_t blocks_ = 1;
  std::int64_t threads_ = 1;
};

} // namespace

Launch write_kernel(Writer& out, const ir::Module& module, const ir::Function& function) {
  return KernelWriter(out, module, function).write();
}

} // namespace ridgeline::codegen::gpu
