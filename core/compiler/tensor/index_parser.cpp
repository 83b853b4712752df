#include "core/compiler/tensor/index_parser.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline::tensor {
namespace {

constexpr std::size_t max_quotients = 16;

Index constant(std::int64_t value) {
  return {.affine = {.factors = std::vector<std::int64_t>(max_axes), .offset = value}};
}

bool is_constant(const Index& index) {
  return index == constant(index.affine.offset);
}

// Every index stays within max_extent in size, so no product of two of them overflows.
Index scaled(Index index, std::int64_t by) {
  index.affine.offset *= by;
  for (std::int64_t& factor : index.affine.factors) {
    factor *= by;
  }
  for (Quotient& quotient : index.quotients) {
    quotient.factor *= by;
  }
  return index;
}

struct IndexParser {
  Lexer& lexer;
  const Source& source;
  std::vector<Axis>& axes;
  bool reduced;

  void check_size(const Index& index, const Token& token) const {
    double size = std::abs(static_cast<double>(index.affine.offset));
    const auto add = [&](std::int64_t factor, std::int64_t maximum) {
      size += std::abs(static_cast<double>(factor)) * static_cast<double>(std::max<std::int64_t>(maximum, 1));
    };
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      add(index.affine.factors[axis], axes[axis].extent - 1);
    }
    for (const Quotient& quotient : index.quotients) {
      add(quotient.factor,
          quotient.remainder ? quotient.divisor : range_of(quotient.of, axes).high / quotient.divisor);
    }
    if (size > static_cast<double>(max_extent)) {
      lexer.fail(token, fmt::format("this index goes past the limit of {}", max_extent));
    }
    if (index.quotients.size() > max_quotients) {
      lexer.fail(token, fmt::format("an index may have at most {} divisions", max_quotients));
    }
  }

  Index axis(const Token& token) {
    const std::size_t position = std::ranges::find(axes, token.text, &Axis::name) - axes.begin();
    if (position == axes.size()) {
      const auto extent = source.extents.find(token.text);
      if (extent == source.extents.end()) {
        lexer.fail(token, fmt::format("index '{0}' has no extent; add one, such as {0}=512", token.text));
      }
      if (axes.size() == max_axes) {
        lexer.fail(token, fmt::format("a stage may have at most {} indices", max_axes));
      }
      axes.push_back({token.text, extent->second, reduced});
    }
    return plain_index(position, max_axes);
  }

  Index atom(int depth) {
    const Token& token = lexer.peek();
    if (depth > max_nesting) {
      lexer.fail(token, fmt::format("this is nested more than {} deep", max_nesting));
    }
    if (lexer.accept("-")) {
      return scaled(atom(depth + 1), -1);
    }
    if (lexer.accept("(")) {
      Index inner = sum(depth + 1);
      lexer.expect(")");
      return inner;
    }
    if (token.kind == Token::Kind::number) {
      const auto value = parse_integer(lexer.take().text);
      if (!value || *value > max_extent) {
        lexer.fail(token, fmt::format("a number in an index must be whole and at most {}", max_extent));
      }
      return constant(*value);
    }
    if (token.kind != Token::Kind::name) {
      lexer.fail_expecting("an index");
    }
    if (lexer.peek(1).text == "[") {
      lexer.fail(token, "an index that is read from a tensor must stand alone, as in T[I[i],j]; compute it "
                        "in an earlier stage");
    }
    if (lexer.peek(1).text == "(") {
      lexer.fail(token, "an index cannot call a function; compute it in an earlier stage, as in I[i] = "
                        "i32(X[i]); Y[i] = T[I[i]]");
    }
    return axis(lexer.take());
  }

  [[nodiscard]] Index divided(const Index& left, const Token& sign, const Index& right) const {
    if (!is_constant(right) || right.affine.offset <= 0) {
      lexer.fail(sign, fmt::format("'{}' in an index needs a positive number on its right", sign.text));
    }
    if (!left.quotients.empty() || range_of(left, axes).low < 0) {
      lexer.fail(sign, fmt::format("the left side of '{}' must be affine and never negative", sign.text));
    }
    Index result = constant(0);
    result.quotients.push_back(
        {.of = left.affine, .divisor = right.affine.offset, .remainder = sign.text == "%"});
    return is_constant(left) ? constant(result.at(std::vector<std::int64_t>(max_axes))) : result;
  }

  Index product(int depth) {
    Index left = atom(depth);
    while (lexer.peek().text == "*" || lexer.peek().text == "/" || lexer.peek().text == "%") {
      const Token& sign = lexer.take();
      const Index right = atom(depth);
      if (sign.text != "*") {
        left = divided(left, sign, right);
      } else if (is_constant(left) || is_constant(right)) {
        left = is_constant(left) ? scaled(right, left.affine.offset) : scaled(left, right.affine.offset);
      } else {
        lexer.fail(sign, "an index must be affine, so one side of '*' must be a number");
      }
      check_size(left, sign);
    }
    return left;
  }

  Index sum(int depth) {
    Index left = product(depth);
    while (lexer.peek().text == "+" || lexer.peek().text == "-") {
      const Token& sign = lexer.take();
      const Index right = scaled(product(depth), sign.text == "+" ? 1 : -1);
      left.affine.offset += right.affine.offset;
      for (std::size_t i = 0; i < max_axes; ++i) {
        left.affine.factors[i] += right.affine.factors[i];
      }
      left.quotients.insert(left.quotients.end(), right.quotients.begin(), right.quotients.end());
      check_size(left, sign);
    }
    return left;
  }
};

} // namespace

Index parse_index(Lexer& lexer, const Source& source, std::vector<Axis>& axes, bool reduced) {
  return IndexParser{lexer, source, axes, reduced}.sum(0);
}

Index axis_index(Lexer& lexer, const Token& name, const Source& source, std::vector<Axis>& axes,
                 bool reduced) {
  return IndexParser{lexer, source, axes, reduced}.axis(name);
}

} // namespace ridgeline::tensor
