#include "core/compiler/tensor/parser.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compiler/tensor/index_parser.h"
#include "core/compiler/tensor/value_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

namespace ridgeline::tensor {
namespace {

constexpr std::size_t max_stages = 32;

// Gives an access the stage's true number of axes. An axis of extent 1 is always 0, so its factors do not
// matter.
void trim_factors(Access& access, const std::vector<Axis>& axes) {
  for_each_affine(access, [&](Affine& affine) {
    affine.factors.resize(axes.size());
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      affine.factors[axis] *= axes[axis].extent > 1 ? 1 : 0;
    }
  });
}

// Whether an index counts 0, 1, 2… as a number in mixed radix does, in axes that `used` does not have yet.
bool counts_densely(const Index& index, const std::vector<Axis>& axes, std::vector<bool>& used) {
  std::vector<std::pair<std::int64_t, std::size_t>> digits;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (index.uses(axis) && axes[axis].extent > 1) {
      digits.emplace_back(index.affine.factors[axis], axis);
    }
  }
  std::ranges::sort(digits);
  std::int64_t expected = 1;
  for (const auto& [factor, axis] : digits) {
    if (factor != expected || used[axis]) {
      return false;
    }
    used[axis] = true;
    expected *= axes[axis].extent;
  }
  return index.affine.offset == 0 && index.quotients.empty();
}

class Parser {
public:
  explicit Parser(const Source& source) : source_(source), lexer_(source.text) {}

  Program parse() {
    for (const std::string& name : source_.input_order) {
      add_input(name);
    }
    do {
      if (lexer_.peek().text != ";" && (lexer_.peek().kind != Token::Kind::end || program_.stages.empty())) {
        stage();
      }
    } while (lexer_.accept(";"));
    if (lexer_.peek().kind != Token::Kind::end) {
      lexer_.fail_expecting("an operator or ';'");
    }
    check_keys();
    return std::move(program_);
  }

private:
  [[nodiscard]] int find_tensor(const std::string& name) const {
    const auto found = std::ranges::find_if(
        program_.tensors, [&](const Tensor& tensor) { return tensor.name == name && !tensor.is_iota; });
    return found == program_.tensors.end() ? -1 : static_cast<int>(found - program_.tensors.begin());
  }

  void check_reduced(const Token& token) const {
    if (stage_.reduction == Reduction::none && !stage_.axes.empty() && stage_.axes.back().reduced) {
      lexer_.fail(token, fmt::format("index '{}' is not on the left; use += to sum over it, or max=",
                                     stage_.axes.back().name));
    }
  }

  // Its size is left for the access that it stands in.
  Index lookup() {
    const Token& name = lexer_.take();
    if (std::exchange(is_in_lookup_, true)) {
      lexer_.fail(name, "this index is itself read from a tensor; compute it in an earlier stage");
    }
    const Access read = access(name);
    is_in_lookup_ = false;
    const Tensor& tensor = program_.tensors[read.tensor];
    if (is_real(tensor.type)) {
      lexer_.fail(
          name, fmt::format("{0} is {1}, and an index must be a whole number; {2}", name.text,
                            to_string(tensor.type),
                            tensor.role == Role::input ? "add " + name.text + "=i64" : "cast it with i32()"));
    }
    if (!read.is_affine() || is_padded(read, tensor, stage_.axes) ||
        (lexer_.peek().text != "," && lexer_.peek().text != "]")) {
      lexer_.fail(name,
                  "an index that is read from a tensor must stand alone, with no division or padding, as "
                  "in T[I[i],j]; compute it in an earlier stage");
    }
    Index index{.affine = {.factors = std::vector<std::int64_t>(max_axes)}, .lookups = {{read.tensor}}};
    std::ranges::transform(read.indices, std::back_inserter(index.lookups[0].indices), &Index::affine);
    return index;
  }

  std::vector<Index> indices(bool on_the_left) {
    std::vector<Index> result;
    if (!lexer_.accept("[") || lexer_.accept("]")) {
      return result;
    }
    std::vector<bool> used(max_axes);
    do {
      const Token& first = lexer_.peek();
      const bool is_read = !on_the_left && first.kind == Token::Kind::name && lexer_.peek(1).text == "[";
      result.push_back(is_read ? lookup() : parse_index(lexer_, source_, stage_.axes, !on_the_left));
      if (result.size() > max_axes) {
        lexer_.fail(first, fmt::format("a tensor may have at most {} dimensions", max_axes));
      }
      if (on_the_left && !counts_densely(result.back(), stage_.axes, used)) {
        lexer_.fail(first, "the left side must write each element once, as C[i,j] or C[4*i+r] with r=4 does");
      }
      if (!on_the_left) {
        check_reduced(first);
      }
    } while (lexer_.accept(","));
    if (!lexer_.accept("]")) {
      lexer_.fail_expecting("',' or ']'");
    }
    for (std::size_t axis = 0; on_the_left && axis < stage_.axes.size(); ++axis) {
      if (!used[axis] && stage_.axes[axis].extent > 1) {
        lexer_.fail(target_, fmt::format("index '{}' cancels out on the left side", stage_.axes[axis].name));
      }
    }
    return result;
  }

  void grow_to_hold(Tensor& tensor, Access& access, const Token& name) const {
    const bool fixed = source_.shapes.contains(tensor.name) || tensor.role == Role::temporary;
    double elements = 1;
    for (std::size_t dim = 0; dim < tensor.shape.size(); ++dim) {
      for (Lookup& lookup : access.indices[dim].lookups) {
        if (!fixed) {
          lexer_.fail(
              name,
              fmt::format("an index of {0} is read from a tensor, so give its shape, such as {0}=1000{1}",
                          name.text, tensor.shape.size() > 1 ? "x64" : ""));
        }
        lookup.size = tensor.shape[dim];
      }
      if (!fixed) {
        tensor.shape[dim] = std::max(tensor.shape[dim], range_of(access.indices[dim], stage_.axes).high + 1);
      }
      elements *= static_cast<double>(tensor.shape[dim]);
    }
    if (elements > max_elements) {
      lexer_.fail(name, fmt::format("{} would have {:.3g} elements; the limit is {:.0e}", name.text, elements,
                                    max_elements));
    }
  }

  void add_input(const std::string& name) {
    program_.tensors.push_back(
        {.name = name,
         .shape = source_.shapes.contains(name) ? source_.shapes.at(name) : std::vector<std::int64_t>(),
         .type = source_.types.contains(name) ? source_.types.at(name) : source_.type,
         .padding = source_.paddings.contains(name) ? source_.paddings.at(name) : 0,
         .pattern = source_.patterns.contains(name) ? source_.patterns.at(name) : nullptr});
  }

  Access access(const Token& name) {
    if (name.text == target_.text) {
      lexer_.fail(name,
                  fmt::format("{} cannot be read by the stage that writes it; give one of them another name",
                              name.text));
    }
    Access access{.tensor = find_tensor(name.text)};
    const bool is_new = access.tensor < 0;
    // It comes before any tensor in its indices, since arguments are in order of first use.
    if (is_new) {
      access.tensor = static_cast<int>(program_.tensors.size());
      add_input(name.text);
    }
    access.indices = indices(false);
    Tensor& tensor = program_.tensors[access.tensor];
    if (is_new && !source_.shapes.contains(name.text)) {
      tensor.shape.assign(access.indices.size(), 1);
    }
    if (tensor.shape.size() != access.indices.size()) {
      lexer_.fail(name, fmt::format("{} has {} dimensions, but is read here with {}", name.text,
                                    tensor.shape.size(), access.indices.size()));
    }
    tensor.role = tensor.role == Role::input ? Role::input : Role::temporary;
    tensor.is_decoded = std::ranges::count(source_.decoded, tensor.name) > 0;
    tensor.type = tensor.role == Role::input ? tensor.type : computed_.at(name.text);
    grow_to_hold(tensor, access, name);
    return access;
  }

  Access index_value(const Token& name) {
    const Index index = axis_index(lexer_, name, source_, stage_.axes, true);
    check_reduced(name);
    program_.tensors.push_back(iota(source_.extents.at(name.text)));
    return {static_cast<int>(program_.tensors.size()) - 1, {index}};
  }

  Value read(const Token& name) {
    const bool is_index = source_.extents.contains(name.text) && lexer_.peek().text != "[";
    if (is_index && !index_values_.contains(name.text)) {
      index_values_[name.text] = index_value(name);
    }
    const Access found = is_index ? index_values_[name.text] : access(name);
    const auto position = std::ranges::find(stage_.reads, found) - stage_.reads.begin();
    if (position == std::ssize(stage_.reads)) {
      stage_.reads.push_back(found);
    }
    const Expr element = read_of(static_cast<int>(position), program_.tensors[found.tensor].type);
    if (is_index) {
      return {.expr = source_.type == Type::i64 ? cast(element, Type::i64) : element,
              .magnitude = {.largest = source_.extents.at(name.text) - 1, .has_index = true}};
    }
    const auto written = magnitudes_.find(name.text);
    return {.expr = element,
            .magnitude = written != magnitudes_.end() ? written->second : magnitude_of(element.type)};
  }

  Reduction assignment() {
    if (lexer_.peek().text == "+=" || lexer_.peek().text == "*=") {
      return lexer_.take().text == "+=" ? Reduction::sum : Reduction::product;
    }
    const Reduction reduction = lexer_.accept("max")   ? Reduction::max
                                : lexer_.accept("min") ? Reduction::min
                                                       : Reduction::none;
    if (!lexer_.accept("=")) {
      lexer_.fail_expecting("'=', '+=', '*=', 'max=' or 'min='");
    }
    return reduction;
  }

  // For a tensor that no later stage reads. docs/types.md states the rule.
  [[nodiscard]] Type output_type(const Value& value) const {
    const Type own = value.cast.value_or(value.expr.type);
    const bool accumulates = stage_.reduction == Reduction::sum || stage_.reduction == Reduction::product;
    const Type type = accumulates ? arithmetic_type(own) : own;
    const bool takes_dtype =
        type == Type::f32 && !value.cast && (is_real(source_.type) || is_byte(source_.type));
    return takes_dtype ? source_.type : type;
  }

  void stage() {
    if (lexer_.peek().kind != Token::Kind::name) {
      lexer_.fail_expecting("a stage such as C[i,j] += A[i,k] * B[k,j]");
    }
    target_ = lexer_.take();
    if (find_tensor(target_.text) >= 0) {
      lexer_.fail(target_, fmt::format("{} is already in use; each stage writes a new tensor", target_.text));
    }
    if (program_.stages.size() == max_stages) {
      lexer_.fail(target_, fmt::format("an expression may have at most {} stages", max_stages));
    }
    if (source_.shapes.contains(target_.text)) {
      lexer_.fail(target_,
                  fmt::format("the shape of {} follows from its indices, and cannot be given", target_.text));
    }
    if (source_.types.contains(target_.text) && source_.declares_types) {
      lexer_.fail(target_, fmt::format("the type of {} follows from its value; cast that, as in {}(…)",
                                       target_.text, to_string(source_.types.at(target_.text))));
    }
    stage_ = {};
    index_values_.clear();
    stage_.write.indices = indices(true);
    stage_.reduction = assignment();
    Value value = parse_value(lexer_, source_, [this](const Token& name) { return read(name); });
    long double terms = 1;
    for (const Axis& axis : stage_.axes) {
      terms *= axis.reduced ? axis.extent : 1;
    }
    value = for_reduction(lexer_, std::move(value), stage_.reduction, terms);
    magnitudes_[target_.text] = value.magnitude;
    stage_.value = value.expr;
    const Type type = output_type(value);
    computed_[target_.text] = type == Type::boolean ? type : arithmetic_type(value.expr.type);
    Tensor output{.name = target_.text,
                  .shape = std::vector<std::int64_t>(stage_.write.indices.size(), 1),
                  .type = type,
                  .role = Role::output};
    grow_to_hold(output, stage_.write, target_);
    if (stage_.points() > 1e18) {
      lexer_.fail(target_, fmt::format("this stage has {:.3g} points; the limit is 1e+18", stage_.points()));
    }
    stage_.write.tensor = static_cast<int>(program_.tensors.size());
    program_.tensors.push_back(std::move(output));
    trim_factors(stage_.write, stage_.axes);
    for (Access& access : stage_.reads) {
      trim_factors(access, stage_.axes);
    }
    program_.stages.push_back(std::move(stage_));
  }

  // A key that names nothing is probably misspelt.
  void check_keys() const {
    std::vector<std::string> known;
    const auto add = [&](const std::string& name) {
      if (std::ranges::find(known, name) == known.end()) {
        known.push_back(name);
      }
    };
    for (const Stage& stage : program_.stages) {
      for (const Axis& axis : stage.axes) {
        add(axis.name);
      }
    }
    for (const auto& [name, extent] : source_.extents) {
      if (std::ranges::find(known, name) == known.end()) {
        throw InputError(unknown_name("index", name, known));
      }
    }
    for (const auto& [name, shape] : source_.shapes) {
      if (find_tensor(name) < 0) {
        throw InputError(
            fmt::format("{} is given a shape, but the expression reads no tensor of that name", name));
      }
    }
    for (const auto& [name, type] : source_.types) {
      if (source_.declares_types && find_tensor(name) < 0) {
        throw InputError(
            fmt::format("{} is given a type, but the expression reads no tensor of that name", name));
      }
    }
  }

  const Source& source_;
  Lexer lexer_;
  Program program_;
  std::map<std::string, Type> computed_; // The type of each stage's arithmetic, by the name that it writes.
  std::map<std::string, Magnitude> magnitudes_; // Likewise.
  Stage stage_;                                 // The one being read.
  Token target_;
  std::map<std::string, Access> index_values_; // Of that stage, by the index's name.
  bool is_in_lookup_ = false;
};

} // namespace

Program parse_program(const Source& source) {
  return Parser(source).parse();
}

bool names_tensor(const std::string& text, const std::string& name) {
  for (Lexer lexer(text); lexer.peek().kind != Token::Kind::end; lexer.take()) {
    if (lexer.peek().text == name && lexer.peek(1).text == "[") {
      return true;
    }
  }
  return false;
}

std::string tidy(const std::string& text) {
  std::string result;
  std::string last = ";";
  int brackets = 0;
  bool operand_before = false;
  for (Lexer lexer(text); lexer.peek().kind != Token::Kind::end;) {
    const Token& token = lexer.take();
    const std::string& word = token.text;
    brackets += word == "[" ? 1 : word == "]" ? -1 : 0;
    if ((word == "max" || word == "min") && operand_before && lexer.accept("=")) {
      result += " " + word + "= ";
      operand_before = false;
      continue;
    }
    const bool infix = operand_before && brackets == 0 && word.find_first_of("+-*/=<>!&|") == 0;
    if (word != ";") {
      result += last == ";" && !result.empty() ? "; " : "";
      result += infix ? " " + word + " " : word == "," && brackets == 0 ? ", " : word;
    }
    operand_before = token.kind != Token::Kind::symbol || word == "]" || word == ")";
    last = word;
  }
  return result;
}

} // namespace ridgeline::tensor
