// The three ways in which Ridgeline fails. They are separate types because a program's edge reports each
// differently. A config that fails is none of them: it is a trial with a status.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace ridgeline {

// A spot in a text that the user wrote.
struct Place {
  std::string source; // Such as "--expr".
  std::string line;   // The whole line, to show under the message.
  std::size_t column = 1;
};

// The user's input is wrong. Exit status 2.
class InputError : public std::runtime_error {
public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
  InputError(Place place, const std::string& message)
      : std::runtime_error(place.source + ", column " + std::to_string(place.column) + ": " + message),
        place_(std::move(place)) {}

  [[nodiscard]] const std::optional<Place>& place() const { return place_; }

private:
  std::optional<Place> place_;
};

// The input was fine, but the work could not be done. Exit status 1.
class WorkError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

// One of Ridgeline's own invariants is broken.
class InternalError : public std::logic_error {
public:
  explicit InternalError(const std::string& message)
      : std::logic_error("this is a bug in Ridgeline: " + message) {}
};

} // namespace ridgeline
