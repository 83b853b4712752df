#include "core/network/graph/map_form.h"

#include "core/base/error.h"
#include "core/compiler/tensor/parser.h"
#include "core/network/graph/fuse.h"

namespace ridgeline::graph {
namespace {

class FormReader {
public:
  FormReader(const tensor::Program& program, std::size_t position) : program_(program), position_(position) {}

  [[nodiscard]] std::optional<MapForm> read() const {
    using tensor::Op;
    const tensor::Expr& value = program_.stages.front().value;
    if (is_relu(value)) {
      return MapForm{"relu"};
    }
    if (const tensor::Expr* rest = beside_number(value, Op::min, 6); rest != nullptr && is_relu(*rest)) {
      return MapForm{"relu6"};
    }
    if ((value.op == Op::gelu || value.op == Op::sigmoid || value.op == Op::tanh) &&
        is_x(value.operands[0])) {
      return MapForm{to_string(value.op)};
    }
    MapForm form;
    const tensor::Expr& scaled = take_input(value, Op::add, form.shift);
    return is_x(take_input(scaled, Op::multiply, form.scale)) && (form.scale || form.shift)
               ? std::optional(form)
               : std::nullopt;
  }

private:
  [[nodiscard]] std::optional<std::size_t> input_of(const tensor::Expr& expr) const {
    return expr.op == tensor::Op::read
               ? std::optional<std::size_t>(std::stoul(
                     program_.tensors[program_.stages.front().reads[expr.read].tensor].name.substr(1)))
               : std::nullopt;
  }

  [[nodiscard]] bool is_x(const tensor::Expr& expr) const { return input_of(expr) == position_; }

  // The other operand, if the expression applies `op` to that number.
  static const tensor::Expr* beside_number(const tensor::Expr& expr, tensor::Op op, double number) {
    for (std::size_t i = 0; expr.op == op && i < 2; ++i) {
      if (expr.operands[i].op == tensor::Op::number && expr.operands[i].number == number) {
        return &expr.operands[1 - i];
      }
    }
    return nullptr;
  }

  [[nodiscard]] bool is_relu(const tensor::Expr& expr) const {
    const tensor::Expr* operand =
        expr.op == tensor::Op::relu ? expr.operands.data() : beside_number(expr, tensor::Op::max, 0);
    return operand != nullptr && is_x(*operand);
  }

  // If the expression applies `op` to an input other than x, that goes to `input` and the other operand comes
  // back.
  const tensor::Expr& take_input(const tensor::Expr& expr, tensor::Op op,
                                 std::optional<std::size_t>& input) const {
    for (std::size_t i = 0; expr.op == op && i < 2; ++i) {
      if (input_of(expr.operands[i]) && !is_x(expr.operands[i])) {
        input = input_of(expr.operands[i]);
        return expr.operands[1 - i];
      }
    }
    return expr;
  }

  const tensor::Program& program_;
  std::size_t position_;
};

} // namespace

std::optional<MapForm> form_of(const Node& map, std::size_t position) {
  std::vector<std::string> names;
  names.reserve(map.inputs.size());
  for (std::size_t input = 0; input < map.inputs.size(); ++input) {
    names.push_back("X" + std::to_string(input) + "[i]");
  }
  try {
    const tensor::Program program =
        tensor::parse_program({.text = "Y[i] = " + with_inputs(std::get<Map>(map.operation).formula, names),
                               .extents = {{"i", 2}},
                               .type = Type::f64});
    return FormReader(program, position).read();
  } catch (const InputError&) {
    // It takes whole numbers, as `ipow` does, and so has neither form.
    return std::nullopt;
  }
}

} // namespace ridgeline::graph
