// A strategy declares its options as data. Its help, the window's form and the checks all come from that.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ridgeline::search {

struct OptionSpec {
  enum class Kind : std::uint8_t {
    integer,
    real,
    choice,
    sizes // One to four whole numbers, such as "32,16".
  };

  std::string name;
  Kind kind = Kind::integer;
  std::string fallback; // The default, as a user would type it.
  std::string help;
  double minimum = 0; // Of a number, or of each size. Both ends are allowed.
  double maximum = 0;
  std::vector<std::string> choices;

  // "a whole number from 2 to 1,000", "one of rank, regression"
  [[nodiscard]] std::string allowed() const;
};

// What a user gave, by name.
using OptionValues = std::map<std::string, std::string>;

// Reads "name=value" words; the last for a name wins. Throws InputError.
[[nodiscard]] OptionValues parse_options(const std::vector<std::string>& words);

// A checked value for every option of a strategy.
class Options {
public:
  // Throws InputError, listing the known options or saying what a value may be.
  Options(const std::string& strategy, const std::vector<OptionSpec>& specs, const OptionValues& given);

  [[nodiscard]] std::size_t count(const std::string& name) const;
  [[nodiscard]] double real(const std::string& name) const;
  [[nodiscard]] const std::string& text(const std::string& name) const { return values_.at(name); }
  [[nodiscard]] std::vector<int> sizes(const std::string& name) const;

private:
  OptionValues values_;
};

} // namespace ridgeline::search
