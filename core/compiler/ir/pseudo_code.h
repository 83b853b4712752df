// The parts that the text of the IR is made of.
#pragma once

#include "core/compiler/tensor/program.h"

#include <functional>

namespace ridgeline::ir {

// Indented lines, with their comments in one column.
class PseudoCode {
public:
  void line(const std::string& code, const std::string& comment = {});
  // What follows is inside it, until `close_to` gives an earlier depth.
  void open(const std::string& code, const std::string& comment = {});
  // A loop of one turn is left out. `knobs` are those that shape it.
  void loop(std::int64_t turns, const std::string& over, const std::string& knobs = {});
  [[nodiscard]] std::size_t depth() const { return depth_; }
  void close_to(std::size_t depth) { depth_ = depth; }
  // Starts a stage, at the left edge.
  void heading(const std::string& words);

  [[nodiscard]] std::string text() const;

private:
  std::vector<std::pair<std::string, std::string>> lines_;
  std::size_t depth_ = 0;
};

// `read` gives the text of each of the expression's reads.
[[nodiscard]] std::string formula_text(const tensor::Expr& expr, const std::function<std::string(int)>& read);
// "X[ic,2*oh+kh,2*ow+kw]", from each axis's stride.
[[nodiscard]] std::string element_text(const std::string& name, const std::vector<std::int64_t>& strides,
                                       const std::vector<tensor::Axis>& axes);
// "i" or "2*i+j": the value of an index, which a program reads from a tensor that counts up from 0.
[[nodiscard]] std::string index_text(const tensor::Affine& index, const std::vector<tensor::Axis>& axes);
// What a guard does, in one line, when it finds something in those tensors.
void write_guard(PseudoCode& out, tensor::Flag flag, const std::vector<std::string>& tested);
// "n,oh,ow"
[[nodiscard]] std::string axis_names(const std::vector<int>& chosen, const std::vector<tensor::Axis>& axes);
// "acc += TERM"
[[nodiscard]] std::string accumulation(tensor::Reduction reduction, const std::string& term);

} // namespace ridgeline::ir
