// Decides whether a kernel's outputs are right. It computes the reference in tiles, and keeps as many as its
// time and memory allow, so that each later check costs one pass over the outputs.
#pragma once

#include "core/compiler/tensor/reference/reference.h"

namespace ridgeline::tensor {

// Fills the outputs with a NaN that no arithmetic gives, so that an element left unwritten shows.
void poison_outputs(const Program& program, std::span<void* const> arguments);

struct Verdict {
  std::optional<std::string> fault; // The first.
  // The L2 norm of the difference from the reference, over the reference's, among the finite elements that
  // were compared.
  std::optional<double> relative_error;
};

// What the kept tiles hold.
struct Coverage {
  bool is_whole = true; // They are all that there are.
  std::int64_t elements = 0;
  std::int64_t unknown = 0;   // Rounding alone could give these any value, so they are not compared.
  std::int64_t special = 0;   // NaNs and infinities.
  std::string useless_output; // Why a wrong kernel would pass on one of the outputs; empty if it would not.
};

class Checker {
public:
  // The inputs among `arguments` must hold the same data whenever it checks. It keeps about `allowance_s` of
  // the reference's work: the whole, or else tiles from the edges and at random.
  Checker(Program program, std::span<void* const> arguments, int threads, std::optional<double> allowance_s,
          bool may_drift = false);

  [[nodiscard]] const Coverage& coverage() const { return coverage_; }
  // Compares the kept tiles. Outside those, it looks for unwritten elements, and looks into NaNs and
  // infinities.
  [[nodiscard]] Verdict check(std::span<void* const> arguments) const;
  // Compares every element, or else that share of the tiles, chosen at random. It computes the reference
  // again unless it has kept the whole.
  [[nodiscard]] Verdict check_whole(std::span<void* const> arguments, double share = 1) const;
  // About how long that takes, judged by the kept tiles.
  [[nodiscard]] double whole_s() const { return whole_s_; }

private:
  // In a whole type, a value with no tolerance is an i64's bits.
  struct Expected {
    double value = 0;
    double tolerance = 0;
  };
  struct Tile {
    int tensor = 0;
    Box box;
    std::vector<Expected> expected; // Empty until it is computed.
  };
  struct Comparison;

  void keep_tiles(int tensor, double allowance_s, double max_elements);
  [[nodiscard]] std::vector<Tile> all_tiles(int tensor) const;
  [[nodiscard]] std::vector<Expected> expected_in(const Tile& tile, int threads) const;
  void count(int tensor);
  [[nodiscard]] Comparison compare(const Tile& tile, std::span<void* const> arguments, int threads) const;
  [[nodiscard]] Verdict compare(const std::vector<Tile>& tiles, std::span<void* const> arguments) const;
  [[nodiscard]] std::vector<Tile> suspects(int tensor, std::span<void* const> arguments) const;
  [[nodiscard]] const void* data_of(int tensor, std::span<void* const> arguments) const;

  Reference reference_;
  int threads_;
  std::vector<int> outputs_;
  std::vector<Tile> tiles_;
  Coverage coverage_;
  double whole_s_ = 0;
};

} // namespace ridgeline::tensor
