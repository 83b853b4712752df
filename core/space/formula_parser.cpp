// Reads a formula by recursive descent, with Python's precedence.
#include "core/base/text.h"
#include "core/space/formula_node.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace ridgeline {
namespace {

using Kind = FormulaNode::Kind;
using Pointer = FormulaNode::Pointer;

constexpr int max_depth = 200;

// From the loosest to the tightest. A sign comes before any that it begins with.
const std::vector<std::vector<std::string_view>> precedence_levels{
    {"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"//", "*", "/", "%"}};
const std::vector<std::string_view> comparisons{"==", "!=", "<=", ">=", "<", ">", "in"};
const std::vector<std::string_view> long_signs{"**", "//", "<<", ">>", "==", "!=", "<=", ">=", "&&", "||"};

// The length of the token that `rest` starts with. An unclosed text runs to the end.
std::size_t token_length(std::string_view rest) {
  if (rest[0] == '"' || rest[0] == '\'') {
    return std::min(rest.find(rest[0], 1), rest.size() - 1) + 1;
  }
  const bool number = is_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1]));
  if (!number && !is_in_name(rest[0])) {
    return std::ranges::count(long_signs, rest.substr(0, 2)) > 0 ? 2 : 1;
  }
  std::size_t length = 1;
  const auto is_exponent_sign = [&] {
    return number && !rest.starts_with("0x") && (rest[length] == '-' || rest[length] == '+') &&
           (rest[length - 1] | 0x20) == 'e';
  };
  while (length < rest.size() && (is_in_name(rest[length]) || rest[length] == '.' || is_exponent_sign())) {
    ++length;
  }
  return length;
}

class Parser {
public:
  Parser(std::string_view text, const Place& place, const Scope& scope)
      : text_(text), place_(std::make_shared<const Place>(place)), scope_(scope) {
    for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;) {
      tokens_.push_back(text.substr(at, token_length(text.substr(at))));
      at += tokens_.back().size();
    }
    tokens_.push_back(text.substr(text.size()));
  }

  Pointer whole() { return items_until("", false); }

private:
  [[nodiscard]] std::string_view token() const { return tokens_[at_]; }
  [[nodiscard]] std::size_t offset(std::size_t token) const { return tokens_[token].data() - text_.data(); }

  [[noreturn]] void fail(std::size_t token, const std::string& message) const {
    throw InputError({place_->source, place_->line, place_->column + offset(token)}, message);
  }

  [[noreturn]] void expected(std::string_view what) const {
    const char* hint = token() == "&&"   ? "; write 'and'"
                       : token() == "||" ? "; write 'or'"
                       : token() == "!"  ? "; write 'not'"
                       : token() == "="  ? "; write '==' to compare"
                                         : "";
    fail(at_, fmt::format("expected {}, and found {}{}", what,
                          token().empty() ? "the end" : fmt::format("'{}'", token()), hint));
  }

  bool take(std::string_view word) {
    const bool found = token() == word;
    at_ += found && !word.empty() ? 1 : 0;
    return found;
  }

  std::optional<std::string> take_any(const std::vector<std::string_view>& words) {
    return std::ranges::count(words, token()) > 0 ? std::optional(std::string(tokens_[at_++])) : std::nullopt;
  }

  void need(std::string_view word) {
    if (!take(word)) {
      expected(word.empty() ? "an operator or the end" : fmt::format("'{}'", word));
    }
  }

  [[nodiscard]] Pointer make(std::size_t token, FormulaNode node) const {
    node.place = place_;
    node.offset = offset(token);
    for (const Pointer& part : node.parts) {
      node.depth = std::max(node.depth, part->depth + 1);
      node.last_knob = std::max(node.last_knob, part->last_knob);
    }
    if (node.depth > max_depth) {
      fail(token, "this is nested too deeply");
    }
    return std::make_shared<const FormulaNode>(std::move(node));
  }

  [[nodiscard]] Pointer call(std::size_t token, std::string word, std::vector<Pointer> parts) const {
    return make(token, {.kind = Kind::call, .words = {std::move(word)}, .parts = std::move(parts)});
  }

  // Every rule that calls itself goes through here.
  Pointer nested(Pointer (Parser::*rule)()) {
    if (++nesting_ > max_depth) {
      fail(at_, "this is nested too deeply");
    }
    Pointer node = (this->*rule)();
    --nesting_;
    return node;
  }

  // The `for` of a comprehension that starts here. Its variable must be known before its item is read.
  [[nodiscard]] std::optional<std::size_t> find_for() const {
    int brackets = 0;
    for (std::size_t i = at_; i + 1 < tokens_.size() && brackets >= 0; ++i) {
      if (brackets == 0 && (tokens_[i] == "for" || tokens_[i] == ",")) {
        return tokens_[i] == "for" ? std::optional(i) : std::nullopt;
      }
      brackets += tokens_[i] == "(" || tokens_[i] == "["   ? 1
                  : tokens_[i] == ")" || tokens_[i] == "]" ? -1
                                                           : 0;
    }
    return std::nullopt;
  }

  Pointer comprehension(std::size_t word) {
    FormulaNode node{.kind = Kind::comprehension, .slot = variables_.size()};
    const std::string_view name = tokens_[word + 1];
    if (name.empty() || !starts_name(name[0])) {
      fail(word + 1, "expected a name after 'for'");
    }
    variables_.push_back(name);
    node.parts.push_back(nested(&Parser::choice));
    need("for");
    need(name);
    need("in");
    variables_.back() = {};
    node.parts.push_back(nested(&Parser::either));
    variables_.back() = name;
    while (take("if")) {
      node.parts.push_back(nested(&Parser::either));
    }
    variables_.pop_back();
    return make(word, std::move(node));
  }

  // One item with no comma stands for itself, unless it is to be `listed`.
  Pointer items_until(std::string_view closing, bool listed) {
    const std::size_t start = at_;
    if (const auto word = find_for()) {
      Pointer node = comprehension(*word);
      need(closing);
      return node;
    }
    std::vector<Pointer> parts;
    while (token() != closing || (parts.empty() && closing.empty())) {
      parts.push_back(nested(&Parser::choice));
      if (!take(",")) {
        break;
      }
      listed = true;
    }
    need(closing);
    return !listed && parts.size() == 1 ? parts.front()
                                        : make(start, {.kind = Kind::list, .parts = std::move(parts)});
  }

  Pointer choice() {
    Pointer node = either();
    const std::size_t word = at_;
    if (!take("if")) {
      return node;
    }
    Pointer condition = either();
    need("else");
    return make(word, {.kind = Kind::choice, .parts = {condition, node, nested(&Parser::choice)}});
  }

  Pointer either() { return joined("or", Kind::any, &Parser::both); }
  Pointer both() { return joined("and", Kind::all, &Parser::negation); }

  Pointer joined(std::string_view word, Kind kind, Pointer (Parser::*rule)()) {
    Pointer node = (this->*rule)();
    for (std::size_t sign = at_; take(word); sign = at_) {
      node = make(sign, {.kind = kind, .parts = {node, (this->*rule)()}});
    }
    return node;
  }

  Pointer negation() {
    const std::size_t word = at_;
    return take("not") ? call(word, "not", {nested(&Parser::negation)}) : chain();
  }

  Pointer chain() {
    FormulaNode node{.kind = Kind::chain, .parts = {binary(0)}};
    const std::size_t sign = at_;
    while (true) {
      if (take("not")) {
        need("in");
        node.words.emplace_back("not in");
      } else if (const auto word = take_any(comparisons)) {
        node.words.push_back(*word);
      } else {
        return node.words.empty() ? node.parts.front() : make(sign, std::move(node));
      }
      node.parts.push_back(binary(0));
    }
  }

  Pointer binary(std::size_t level) {
    if (level == precedence_levels.size()) {
      return unary();
    }
    Pointer node = binary(level + 1);
    for (std::size_t sign = at_; const auto word = take_any(precedence_levels[level]); sign = at_) {
      node = call(sign, *word, {node, binary(level + 1)});
    }
    return node;
  }

  Pointer unary() {
    std::size_t sign = at_;
    if (const auto word = take_any({"-", "+"})) {
      return call(sign, *word, {nested(&Parser::unary)});
    }
    Pointer node = atom();
    for (sign = at_; take("["); sign = at_) {
      node = call(sign, "[", {node, items_until("]", false)});
    }
    return take("**") ? call(sign, "**", {node, nested(&Parser::unary)}) : node;
  }

  Pointer atom() {
    const std::size_t start = at_;
    const std::string_view word = token();
    if (take("(") || take("[")) {
      return items_until(word == "(" ? ")" : "]", word == "[");
    }
    const bool quoted = word.starts_with('"') || word.starts_with('\'');
    if (word.empty() || (!quoted && !is_in_name(word[0]) && (word[0] != '.' || word.size() == 1))) {
      expected("a value");
    }
    ++at_;
    if (quoted) {
      if (word.size() < 2 || word.back() != word[0]) {
        fail(start, "this text has no closing quote");
      }
      return make(start, {.datum = {std::string(word.substr(1, word.size() - 2))}});
    }
    if (is_digit(word[0]) || word[0] == '.') {
      return make(start, {.datum = number(start)});
    }
    return take("(") ? function(start) : named(start);
  }

  [[nodiscard]] Datum number(std::size_t token) const {
    std::string digits(tokens_[token]);
    std::erase(digits, '_');
    const bool hexadecimal = digits.starts_with("0x");
    std::int64_t whole = 0;
    const char* last = digits.data() + digits.size();
    const auto [end, error] =
        std::from_chars(digits.data() + (hexadecimal ? 2 : 0), last, whole, hexadecimal ? 16 : 10);
    if (end == last && error == std::errc()) {
      return {whole};
    }
    const std::optional<double> real = end == last ? std::nullopt : parse_real(digits);
    if (!real) {
      fail(token, fmt::format("'{}' is not a number that fits in 64 bits", tokens_[token]));
    }
    return {*real};
  }

  Pointer function(std::size_t token) {
    const std::string name(tokens_[token].substr(tokens_[token].starts_with("math.") ? 5 : 0));
    if (std::ranges::count(formula_functions(), name) == 0) {
      fail(token, unknown_name("function", name, formula_functions()));
    }
    const Pointer inside = items_until(")", true);
    std::vector<Pointer> parts = inside->kind == Kind::list ? inside->parts : std::vector{inside};
    // In max(tile), the knob stands for all its values.
    if ((name == "min" || name == "max") && parts.size() == 1 && parts[0]->kind == Kind::knob) {
      parts[0] = make(token, {.datum = parts[0]->datum});
    }
    return call(token, name, std::move(parts));
  }

  [[nodiscard]] Pointer named(std::size_t token) const {
    const std::string name(tokens_[token]);
    if (const auto found = std::find(variables_.rbegin(), variables_.rend(), name);
        found != variables_.rend()) {
      return make(token,
                  {.kind = Kind::variable, .slot = static_cast<std::size_t>(variables_.rend() - found - 1)});
    }
    if (const auto knob = std::ranges::find(scope_.knobs, name, &Knob::name); knob != scope_.knobs.end()) {
      std::vector<Datum> values;
      std::ranges::transform(knob->values, std::back_inserter(values), Datum::of);
      const auto slot = static_cast<std::size_t>(knob - scope_.knobs.begin());
      return make(
          token,
          {.kind = Kind::knob, .datum = Datum::list(std::move(values)), .slot = slot, .last_knob = slot});
    }
    if (const auto constant = scope_.constants.find(name); constant != scope_.constants.end()) {
      return make(token, {.datum = constant->second});
    }
    if (name == "True" || name == "true" || name == "False" || name == "false") {
      return make(token, {.datum = {name.size() == 4}});
    }
    std::vector<std::string> known = knob_names(scope_.knobs);
    for (const auto& [constant, datum] : scope_.constants) {
      known.push_back(constant);
    }
    fail(token, known.empty() ? fmt::format("unknown name '{}'; a text needs quotes", name)
                              : unknown_name("name", name, known));
  }

  std::string_view text_;
  std::shared_ptr<const Place> place_;
  const Scope& scope_;
  std::vector<std::string_view> tokens_; // The last is empty.
  std::size_t at_ = 0;
  int nesting_ = 0;
  std::vector<std::string_view> variables_;
};

} // namespace

Pointer parse_formula(std::string_view text, const Place& place, const Scope& scope) {
  return Parser(text, place, scope).whole();
}

} // namespace ridgeline
