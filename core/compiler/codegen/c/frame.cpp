#include "core/compiler/codegen/c/frame.h"

#include "core/compiler/codegen/c/address.h"
#include "core/compiler/codegen/c/formula.h"
#include "core/compiler/codegen/c/operand.h"

namespace ridgeline::codegen::gpu {

Array Frame::array(int buffer, double padding) const {
  const ir::Buffer& own = buffers[buffer];
  return {own.name, own.type, own.memory == ir::Memory::shared, padding, own.memory == ir::Memory::iota};
}

std::string Frame::name(const char* what, std::size_t read) const {
  const std::string& buffer = buffers[nest.reads[read].buffer].name;
  const std::size_t prefix = buffer.find('_');
  return what + std::to_string(read) + (prefix == std::string::npos ? "" : buffer.substr(prefix));
}

void Frame::finish(const Register& result, const Point& at) const {
  const auto width_of = [&](std::size_t read) { return nest.reads[read].uses[columns] ? result.width : 1; };
  for (std::size_t read = nest.value_reads; read < nest.reads.size(); ++read) {
    out.line("{} {};", out.type(type_of(nest.reads[read]), width_of(read)), name("r", read));
    load_operand(*this, {name("r", read), type_of(nest.reads[read]), width_of(read)}, nest.reads[read], at,
                 columns);
  }
  for (const tensor::Expr& step : nest.epilogue) {
    out.across_lanes(result.width, [&](const std::string& lane) {
      const std::string value = Formula(out, result.type, result.width).text(step, [&](int read) {
        return read == tensor::result_read ? result.name + lane
               : width_of(read) > 1        ? name("r", read) + lane
                                    : out.spread(name("r", read), type_of(nest.reads[read]), result.width);
      });
      out.line("{}{} = {};", result.name, lane, value);
    });
  }
  store(out, result, array(nest.write), locator(*this, nest.write, at, columns));
}

} // namespace ridgeline::codegen::gpu
