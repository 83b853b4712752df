// The text of a stage's arithmetic.
#pragma once

#include "core/compiler/codegen/c/writer.h"

namespace ridgeline::codegen::gpu {

class Formula {
public:
  // In OpenCL its values have this many lanes. `type` is that of the numbers and reductions below; an
  // expression has its own.
  Formula(Writer& out, Type type, std::int64_t width) : out_(out), type_(type), width_(width) {}

  // `read` gives the text of a read. As on the CPU, a product is rounded before anything is added to it,
  // unless it is the whole term of a sum.
  [[nodiscard]] std::string text(const tensor::Expr& expr, const std::function<std::string(int)>& read,
                                 bool is_summed = false) const;
  // The value that a reduction starts from.
  [[nodiscard]] std::string identity(tensor::Reduction reduction) const;
  // The statement that takes `term` into `total`.
  [[nodiscard]] std::string absorb(tensor::Reduction reduction, const std::string& total,
                                   const std::string& term) const;

  // A whole number is kept to the type's range.
  [[nodiscard]] std::string number(long double value) const;

private:
  [[nodiscard]] Formula in(Type type) const { return {out_, arithmetic_type(type), width_}; }
  [[nodiscard]] std::string type_name(Type type) const {
    return out_.type(type, out_.is_cuda() ? 1 : width_);
  }
  // All of these take operands of the formula's type.
  [[nodiscard]] std::string call(const std::string& function, const std::string& arguments) const;
  // Defines a function of `x`, and of `y` if it uses one, and gives its name. `lines` come before its return.
  [[nodiscard]] std::string helper(const std::string& name, Type result, const std::string& body,
                                   const std::string& lines = "") const;
  // Calls a function of scalars on each lane. `b` is empty if it takes one argument.
  [[nodiscard]] std::string by_lane(const std::string& name, const std::string& function,
                                    const std::string& a, const std::string& b) const;
  [[nodiscard]] std::string rounded_product(const std::string& a, const std::string& b) const;
  [[nodiscard]] std::string whole_power(const std::string& a, const std::string& b) const;
  [[nodiscard]] std::string f16_from_bytes(const std::string& low, const std::string& high) const;
  [[nodiscard]] std::string extreme(tensor::Op op, const std::string& a, const std::string& b) const;
  [[nodiscard]] std::string wrapping(tensor::Op op, const std::string& a, const std::string& b) const;
  [[nodiscard]] std::string converted(const std::string& value, Type to) const;
  [[nodiscard]] std::string cast(const std::string& value, Type to) const;
  [[nodiscard]] std::string function(tensor::Op op, const std::string& a, const std::string& b) const;

  Writer& out_;
  Type type_;
  std::int64_t width_;
};

} // namespace ridgeline::codegen::gpu
