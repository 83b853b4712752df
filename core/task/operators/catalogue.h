// The operators that have a name. Each is only a way to write an index expression from a few keys.
#pragma once

#include "core/compiler/tensor/parser.h"

#include <map>
#include <string>
#include <vector>

namespace ridgeline {

// The default of a key that may be left without a value.
inline constexpr const char* no_value = "none";

struct Key {
  std::string name;
  std::string help;
  std::string fallback;             // Empty for a key that must be given.
  std::string example;              // For a key that must be given: a value to start a form with.
  std::vector<std::string> choices; // Empty for a key that takes numbers.
  std::string unless;               // Another key that, if it is given, makes this one optional.
  bool needs_bytes = false;         // It is only for i8 and u8.
};

using Keys = std::map<std::string, std::string>;

struct Expansion {
  tensor::Source source;
  std::string sizes; // For the title, such as "64×64×64".
};

struct Operator {
  std::string name;
  std::string summary;   // "A[m,k], B[k,n] → C[m,n]"
  std::vector<Key> keys; // Besides `dtype` and `const`, which every task takes.
  // Checks the keys, among which is `dtype`, and rewrites them in canonical form. Throws InputError.
  Expansion (*expand)(Keys& keys) = nullptr;
};

[[nodiscard]] const std::vector<Operator>& catalogue();
// Throws InputError.
[[nodiscard]] const Operator& find_operator(const std::string& name);

} // namespace ridgeline
