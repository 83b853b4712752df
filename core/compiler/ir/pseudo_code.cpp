#include "core/compiler/ir/pseudo_code.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::ir {
namespace {

using tensor::Op;

// A longer line keeps its comment beside it, and does not push the others' out of sight.
constexpr std::size_t widest_aligned = 46;

constexpr int function_precedence = 6;

int precedence(Op op) {
  return op >= Op::less && op <= Op::logical_or                          ? 1
         : op == Op::bit_and                                             ? 2
         : op == Op::shift_right                                         ? 3
         : op == Op::add || op == Op::subtract || op == Op::multiply_add ? 4
         : op == Op::multiply || op == Op::divide                        ? 5
                                                                         : function_precedence;
}

} // namespace

void PseudoCode::line(const std::string& code, const std::string& comment) {
  lines_.emplace_back(std::string(2 * depth_, ' ') + code, comment);
}

void PseudoCode::open(const std::string& code, const std::string& comment) {
  line(code + ":", comment);
  ++depth_;
}

void PseudoCode::loop(std::int64_t turns, const std::string& over, const std::string& knobs) {
  if (turns > 1) {
    open("for " + over, format_count(turns) + "×" + (knobs.empty() ? "" : ", " + knobs));
  }
}

void PseudoCode::heading(const std::string& words) {
  depth_ = 0;
  if (!lines_.empty()) {
    line("");
  }
  line("// " + words);
}

std::string PseudoCode::text() const {
  std::size_t width = 0;
  for (const auto& [code, comment] : lines_) {
    width = comment.empty() || code.size() > widest_aligned ? width : std::max(width, code.size());
  }
  std::string whole;
  for (const auto& [code, comment] : lines_) {
    whole += comment.empty() ? code + "\n" : fmt::format("{:<{}}  // {}\n", code, width, comment);
  }
  return whole;
}

std::string formula_text(const tensor::Expr& expr, const std::function<std::string(int)>& read) {
  if (expr.operands.empty()) {
    return expr.op == Op::read  ? read(expr.read)
           : is_real(expr.type) ? fmt::format("{:g}", expr.number)
                                : fmt::format("{:.0f}", expr.number);
  }
  // A chain of these reads better as the sum that it is.
  if (expr.op == Op::multiply_add || expr.op == Op::dot_nibbles) {
    const tensor::Expr product{.op = expr.op == Op::multiply_add ? Op::multiply : Op::dot_bytes,
                               .operands = {expr.operands[0], expr.operands[1]}};
    const bool is_first = expr.operands[2].op == Op::number && expr.operands[2].number == 0;
    return (is_first ? "" : formula_text(expr.operands[2], read) + " + ") + formula_text(product, read);
  }
  const int own = precedence(expr.op);
  std::vector<std::string> parts;
  for (const tensor::Expr& operand : expr.operands) {
    const bool is_looser =
        own < function_precedence && precedence(operand.op) < own + (parts.empty() && own > 1 ? 0 : 1);
    parts.push_back(is_looser ? "(" + formula_text(operand, read) + ")" : formula_text(operand, read));
  }
  return own < function_precedence
             ? join(parts, fmt::format(" {} ", to_string(expr.op)))
             : fmt::format("{}({})", expr.op == Op::cast ? to_string(expr.type) : to_string(expr.op),
                           join(parts, ", "));
}

std::string element_text(const std::string& name, const std::vector<std::int64_t>& strides,
                         const std::vector<tensor::Axis>& axes) {
  std::vector<std::size_t> used;
  for (std::size_t axis = 0; axis < std::min(axes.size(), strides.size()); ++axis) {
    if (strides[axis] != 0 && axes[axis].extent > 1) {
      used.push_back(axis);
    }
  }
  std::ranges::stable_sort(
      used, {}, [&](std::size_t axis) { return std::pair(std::abs(strides[axis]), !axes[axis].reduced); });
  // Two axes whose ranges overlap, as a window's do, share one index.
  std::vector<std::string> indices;
  std::int64_t unit = 1;
  std::int64_t span = 0;
  bool shares = false;
  for (const std::size_t axis : used) {
    const std::int64_t stride = std::abs(strides[axis]);
    shares = !shares && stride <= span && stride % unit == 0;
    unit = shares ? unit : stride;
    span = (shares ? span : 0) + stride * (axes[axis].extent - 1);
    const std::string term = (strides[axis] < 0 ? "-" : "") +
                             (stride == unit ? "" : fmt::format("{}*", stride / unit)) + axes[axis].name;
    if (shares) {
      indices.front().insert(0, term + (indices.front().starts_with('-') ? "" : "+"));
    } else {
      indices.insert(indices.begin(), term);
    }
  }
  return indices.empty() ? name : fmt::format("{}[{}]", name, join(indices, ","));
}

std::string index_text(const tensor::Affine& index, const std::vector<tensor::Axis>& axes) {
  std::string text;
  for (std::size_t axis = 0; axis < std::min(axes.size(), index.factors.size()); ++axis) {
    if (const std::int64_t factor = index.factors[axis]; factor != 0 && axes[axis].extent > 1) {
      text += (factor < 0 ? "-" : "+") + (std::abs(factor) == 1 ? "" : fmt::format("{}*", std::abs(factor))) +
              axes[axis].name;
    }
  }
  text += index.offset != 0 || text.empty() ? fmt::format("{:+}", index.offset) : "";
  text.erase(0, text.starts_with('+') ? 1 : 0);
  return text.find_first_of("+-*") == std::string::npos ? text : "(" + text + ")";
}

void write_guard(PseudoCode& out, tensor::Flag flag, const std::vector<std::string>& tested) {
  if (flag == tensor::Flag::skips_nothing) {
    out.line(fmt::format("has_huge_{0} = is_unsafe({0})", join(tested, ", ")), "if so, no column is skipped");
    return;
  }
  const bool falls_back = flag == tensor::Flag::falls_back;
  out.line(falls_back ? fmt::format("if is_unsafe({}): goto fallback", join(tested, ", "))
                      : fmt::format("if has_bad_index({}): fail", join(tested, ", ")),
           falls_back ? "NaN, huge or uneven values" : "outside its dimension");
}

std::string axis_names(const std::vector<int>& chosen, const std::vector<tensor::Axis>& axes) {
  std::vector<std::string> names;
  for (const int axis : chosen) {
    if (axes[axis].extent > 1) {
      names.push_back(axes[axis].name);
    }
  }
  return join(names, ",");
}

std::string accumulation(tensor::Reduction reduction, const std::string& term) {
  const Op op = combining_op(reduction);
  return reduction == tensor::Reduction::none ? "acc = " + term
         : op == Op::min || op == Op::max     ? fmt::format("acc = {}(acc, {})", to_string(op), term)
                                              : fmt::format("acc {}= {}", to_string(op), term);
}

} // namespace ridgeline::ir
