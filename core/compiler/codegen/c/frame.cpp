#include "core/compiler/codegen/c/frame.h"

#include "core/compiler/codegen/c/formula.h"

namespace ridgeline::codegen::gpu {

using namespace schedule::gpu;

Frame::Frame(Writer& writer, const GpuPlan& plan, const GpuKernel& kernel, const Gpu& device)
    : out(writer), buffers(plan.buffers), nest(kernel.nest), tiling(kernel.tiling), gpu(device),
      traits(nest, buffers), geometry(traits, tiling), thread(variable("thread", tiling.threads())) {}

Array Frame::array(const schedule::gpu::Access& operand) const {
  return {buffers[operand.buffer].name, buffers[operand.buffer].type, false, operand.padding,
          buffers[operand.buffer].is_iota};
}

std::string Frame::name(const char* what, std::size_t read) const {
  const std::string& buffer = buffers[nest.reads[read].buffer].name;
  const std::size_t prefix = buffer.find('_');
  return what + std::to_string(read) + (prefix == std::string::npos ? "" : buffer.substr(prefix));
}

Point Frame::point(const Sum& row, const Sum& column, const Sum& term) const {
  return {origin[batch], origin[rows] + row, origin[columns] + column, origin[reduced] + term};
}

bool Frame::has_dynamic_shared() const {
  return out.is_cuda() && geometry.shared_bytes > 48 << 10;
}

Array Frame::share(const std::string& name, Type type, std::int64_t elements) {
  if (!out.is_cuda()) {
    out.line("__local {} {}[{}] __attribute__((aligned(128)));", out.type(type), name, elements);
  } else if (!has_dynamic_shared()) {
    out.line("__shared__ __align__(128) {} {}[{}];", out.type(type), name, elements);
  } else {
    if (shared_bytes == 0) {
      out.line("extern __shared__ __align__(128) unsigned char shared[];");
    }
    out.line("{0}* const {1} = ({0}*)(shared + {2});", out.type(type), name, shared_bytes);
  }
  shared_bytes += round_up(elements * size_of(type), 128);
  return {name, type, true};
}

void Frame::place_block(const Sum& tile) {
  const std::int64_t band = tiling.swizzle * geometry.column_blocks;
  const std::int64_t plane = geometry.row_blocks * geometry.column_blocks;
  const Sum in_plane = tile % plane;
  origin[rows] =
      out.declare("block_m", in_plane / band * tiling.swizzle + tile % tiling.swizzle) * tiling.block(rows);
  origin[columns] =
      out.declare("block_n", tile / tiling.swizzle % geometry.column_blocks) * tiling.block(columns);
  origin[batch] = out.declare("batch", tile / plane % traits.extents[batch]);
  piece = out.declare("piece", tile / (plane * traits.extents[batch]));
  origin[reduced] = piece * (geometry.steps * geometry.step);
}

void Frame::finish(const Register& result, const Point& at) const {
  const auto width_of = [&](std::size_t read) { return nest.reads[read].uses[columns] ? result.width : 1; };
  const auto type_of = [&](std::size_t read) {
    return arithmetic_type(buffers[nest.reads[read].buffer].type);
  };
  for (std::size_t read = nest.value_reads; read < nest.reads.size(); ++read) {
    out.line("{} {};", out.type(type_of(read), width_of(read)), name("r", read));
    load(out, {name("r", read), type_of(read), width_of(read)}, array(nest.reads[read]),
         locator(nest, nest.reads[read], at, columns));
  }
  for (const tensor::Expr& step : nest.epilogue) {
    out.across_lanes(result.width, [&](const std::string& lane) {
      const std::string value = Formula(out, result.type, result.width).text(step, [&](int read) {
        return read == tensor::result_read ? result.name + lane
               : width_of(read) > 1        ? name("r", read) + lane
                                           : out.spread(name("r", read), type_of(read), result.width);
      });
      out.line("{}{} = {};", result.name, lane, value);
    });
  }
  const Locator whole = locator(nest, nest.write, at, columns);
  store(out, result, array(nest.write), [&](const Sum& lane, bool clamp) {
    Location location = whole(lane, clamp);
    location.offset = location.offset + piece * (buffers[nest.write.buffer].elements / tiling.split);
    return location;
  });
}

} // namespace ridgeline::codegen::gpu
