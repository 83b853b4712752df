#include "core/compiler/schedule/cpu/cost_model.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

namespace ridgeline::schedule {
namespace {

// Round figures for a recent x86 core.
constexpr double fma_ports = 2;
constexpr double load_ports = 2;
constexpr double wide_load_ports = 1.0; // Measured beside 512-bit FMAs.
constexpr double issue_width = 4.5;
constexpr double fma_latency = 4;
constexpr double l2_bytes_per_cycle = 36;
constexpr double l3_bytes_per_cycle = 5;
constexpr double line_bytes = 64;
constexpr double page_bytes = 4096;
constexpr double tile_overhead_cycles = 30;
// A nest with no more terms than this for each output moves data more than it computes.
constexpr std::int64_t max_streaming_terms = 64;
constexpr double followed_streams = 12; // By the prefetchers, and by the ways of an L1 set.
constexpr double round_cycles = 2500;   // To start and join the threads.

double real(std::int64_t value) {
  return static_cast<double>(value);
}

// Limits that come close to each other cost more than the larger alone.
template <typename... Limits>
double soft_max(Limits... limits) {
  const auto fourth = [](double x) { return x * x * x * x; };
  return std::sqrt(std::sqrt((fourth(limits) + ...)));
}

// The share of a working set that falls out of a cache between two uses.
double miss_share(double bytes, std::int64_t capacity) {
  return std::clamp((bytes / real(capacity) - 0.65) / 0.6, 0.0, 1.0);
}

// Those of one step, by whether they are done for each row of a tile (bit 0) and each column (bit 1).
struct Operations {
  Operations(const Nest& nest, const Roles& roles) {
    const std::vector<const tensor::Expr*> addends = nest.addends();
    for (const tensor::Expr* addend : addends) {
      add(nest, roles, *addend);
    }
    steps = std::max(steps, static_cast<double>(addends.size()));
    chains = static_cast<double>(addends.size());
  }

  std::array<double, 4> counts{};
  double steps = 1;          // Additions to a sum that follow each other.
  double chains = 1;         // That those may be shared between.
  bool has_own_sums = false; // A step adds up dot products in registers of its own.

private:
  std::size_t add(const Nest& nest, const Roles& roles, const tensor::Expr& expr) {
    using tensor::Op;
    if (expr.op == Op::read) {
      const Operand& read = nest.reads[expr.read];
      return (read.stride(roles.m.axis) != 0 ? 1 : 0) | (read.stride(roles.n.axis) != 0 ? 2 : 0);
    }
    std::size_t kind = 0;
    for (const tensor::Expr& operand : expr.operands) {
      kind |= add(nest, roles, operand);
    }
    const bool adds_dot = expr.op == Op::add && expr.operands[1].op == Op::dot_bytes;
    has_own_sums = has_own_sums || adds_dot || expr.op == Op::dot_nibbles || expr.op == Op::multiply_add;
    steps += kind == 3 && expr.op == Op::multiply_add ? 1 : 0;
    counts.at(kind) += expr.op == Op::pow                                                  ? 200
                       : expr.op >= Op::exp                                                ? 30
                       : expr.op == Op::divide                                             ? 10
                       : expr.operands.empty() || adds_dot || expr.op == Op::f32_from_bits ? 0
                       // Twice as many ports run these.
                       : expr.op == Op::bit_and || expr.op == Op::shift_right ||
                               (expr.op == Op::add && is_integer(expr.type))
                           ? 0.5
                           : 1;
    return kind;
  }
};

// The operands of one side, for one tile and one block of the reduction.
struct Panel {
  double source_bytes = 0;
  double l1_bytes = 0; // What it takes up in each cache, which strides that fall on few sets inflate.
  double l2_bytes = 0;
  double pack_cycles = 0;
  double step_cycles = 0; // Extra, for each step that reads it.
};

class Model {
public:
  Model(const NestSpace& space, const Tiling& tiling)
      : nest_(space.nest()), target_(space.target()), space_(space), t_(tiling), roles_(*tiling.roles),
        size_(real(space.element_bytes())), rows_(real(roles_.m.extent) / real(t_.m.along)),
        columns_(real(roles_.n.extent) / real(t_.n.along)), k_blocks_(real(t_.k_blocks())),
        k_(real(t_.k_extent) / k_blocks_) {
    for (int axis = 0; axis < std::ssize(nest_.axes); ++axis) {
      taps_ *= nest_.axes[axis].reduced && axis != t_.k_axis ? real(nest_.axes[axis].extent) : 1;
      innermost_ = nest_.axes[axis].reduced && axis != t_.k_axis && !t_.dot ? axis : innermost_;
    }
    if (const int tap = nest_.windowed ? nest_.sliding_tap(roles_.m.axis) : -1; tap >= 0) {
      sliding_taps_ = real(nest_.axes[tap].extent);
    }
    steps_ = density() * taps_ * (t_.dot ? std::ceil(k_ / real(t_.lanes)) : k_);
    m_ = panel(t_.m, roles_.m, rows_);
    n_ = panel(t_.n, roles_.n, columns_);
  }

  [[nodiscard]] double cycles() const {
    const double parts = real(t_.parts() * t_.k_pieces);
    const double rounds = std::ceil(parts / target_.threads) * real(ceil_div(roles_.batch, t_.batch_parts));
    const double threads_cycles = parts > 1 ? round_cycles + 100 * parts : 0;
    const double combine_cycles =
        t_.k_pieces == 1 ? 0
                         : round_cycles + real(t_.k_pieces) * outputs() * size_ / (2 * l3_bytes_per_cycle);
    return rounds * part_cycles() + threads_cycles + combine_cycles;
  }

private:
  [[nodiscard]] double outputs() const {
    return real(roles_.batch * roles_.m.extent * roles_.m.lines * roles_.n.extent * roles_.n.lines);
  }
  [[nodiscard]] double density() const { return nest_.sparsity ? nest_.sparsity->pattern->density() : 1; }
  [[nodiscard]] int lane_axis() const { return t_.dot ? t_.k_axis : roles_.n.axis; }

  [[nodiscard]] bool is_packed(const Side& side, int read) const {
    return schedule::is_packed(side, &side == &t_.m ? roles_.m : roles_.n, read);
  }

  // Where an input as large as the output passes through the caches, the output cannot stay there, and
  // streaming stores save reading its lines.
  [[nodiscard]] bool gains_by_streaming() const {
    const auto is_as_large = [&](const Operand& read) {
      return std::ranges::all_of(std::views::iota(0, static_cast<int>(nest_.axes.size())), [&](int axis) {
        return nest_.write.stride(axis) == 0 || read.stride(axis) != 0;
      });
    };
    return t_.stream && nest_.terms() <= max_streaming_terms && std::ranges::any_of(nest_.reads, is_as_large);
  }

  // For each vector that is packed from an operand whose lanes are apart. What fills no square is gathered.
  [[nodiscard]] double transposing_cycles(const Operand& operand) const {
    for (int axis = 0; axis < std::ssize(nest_.axes); ++axis) {
      const std::int64_t steps = axis == t_.k_axis ? t_.k_block : nest_.axes[axis].extent;
      if (nest_.axes[axis].reduced && operand.stride(axis) == 1 &&
          steps >= (steps == nest_.axes[axis].extent ? min_transposed_rows : t_.lanes)) {
        return 10 * real(round_up(steps, t_.lanes)) / real(steps);
      }
    }
    return 2 * real(t_.lanes);
  }

  [[nodiscard]] Panel panel(const Side& side, const Roles::Side& role, double width) const {
    Panel result;
    for (const int read : role.reads) {
      const Operand& operand = nest_.reads[read];
      const double across = real(std::abs(operand.stride(role.axis))) * size_;
      const double down = real(std::abs(operand.stride(t_.k_axis))) * size_;
      const double share = nest_.sparsity && nest_.sparsity->read == read ? density() : 1;
      const double bytes = share * width * size_ * (down > 0 ? k_ : 1) * taps_;
      // Windows overlap, so an operand that is not packed is smaller than its count of reads.
      const double source =
          across == size_ && taps_ > 1 && down < bytes / k_ * 64 ? bytes / std::sqrt(taps_) : bytes;
      result.source_bytes += source;
      if (is_packed(side, read)) {
        result.l1_bytes += bytes;
        result.l2_bytes += bytes;
        const double per_vector = across == size_ ? 3
                                  : down == size_ && taps_ == 1 && &side == &t_.m
                                      ? 4
                                      : transposing_cycles(operand);
        const double fused_per_vector = across == size_ ? 1.5 : 2 * real(t_.lanes);
        result.pack_cycles +=
            side.pack == Pack::once
                ? 0
                : bytes / line_bytes * (side.pack == Pack::fused ? fused_per_vector : per_vector);
        continue;
      }
      // Runs of bytes that lie a large power of two apart share few cache sets.
      const double pitch = std::max(across, down);
      const double run = std::max(line_bytes, across < down ? width * across : k_ * down);
      const double period = real(std::int64_t{1} << std::countr_zero(static_cast<std::uint64_t>(pitch)));
      const double crowding = std::max(1.0, std::min(period, page_bytes) / run);
      const bool few_streams = across > down && width <= 8;
      result.l1_bytes += source * (few_streams ? 1 : crowding);
      result.l2_bytes += source * std::sqrt(crowding);
      // Each row is then on a new line at every step.
      if (!t_.dot && across >= line_bytes &&
          real(std::abs(operand.stride(innermost_))) * size_ >= line_bytes * real(std::ssize(role.reads))) {
        result.step_cycles += width;
      }
      if (across < down && taps_ == 1) {
        result.step_cycles += std::min(1.0, down / page_bytes) * 2 +
                              (std::fmod(down, line_bytes) != 0 ? width * size_ / line_bytes : 0);
      } else if (period >= page_bytes && width > 8) {
        result.step_cycles += 0.25 * (width - 8);
      }
    }
    return result;
  }

  // In plain loads. Lanes that lie close together are shuffled out of whole vectors, and others gathered.
  [[nodiscard]] double load_cost(std::int64_t stride) const {
    return stride == 0 || stride == 1                    ? 1
           : stride > 0 && stride <= max_shuffled_stride ? 1.5 * real(stride)
                                                         : 2 * real(t_.lanes);
  }

  // The rows of a windowed tile share their loads.
  [[nodiscard]] double distinct_share() const {
    return (rows_ + sliding_taps_ - 1) / (rows_ * sliding_taps_);
  }

  // Each side has two words in a step.
  [[nodiscard]] bool is_crossed() const {
    return nest_.value.op == tensor::Op::dot_shorts && nest_.value_reads == 4;
  }

  // For each step of each register. Only AVX-512 is taken to have the dot-product instructions.
  [[nodiscard]] double operations(double vectors) const {
    if (nest_.value.op == tensor::Op::dot_shorts) {
      return is_crossed() ? 2 : 1.2;
    }
    if (nest_.value.op == tensor::Op::dot_bytes || nest_.value.op == tensor::Op::dot_bf16) {
      return target_.vector_bytes() == 64 ? 1 : 3;
    }
    return std::max(1.0,
                    operations_.counts[3] + operations_.counts[2] / rows_ + operations_.counts[1] / vectors) +
           (is_integer(nest_.type) && nest_.value.op == tensor::Op::multiply ? 1 : 0);
  }

  // For a tile of `rows_` by `vectors` registers.
  [[nodiscard]] double step_cycles(double vectors) const {
    const double accumulators = rows_ * vectors;
    double loads = 0;
    double conversions = 0;
    double other_bytes = 0;
    for (int read = 0; read < static_cast<int>(nest_.value_reads); ++read) {
      const Operand& operand = nest_.reads[read];
      const bool by_row = operand.stride(roles_.m.axis) != 0;
      const bool by_column = operand.stride(roles_.n.axis) != 0;
      const bool packed = by_row != by_column && is_packed(by_row ? t_.m : t_.n, read);
      const std::int64_t stride = operand.stride(lane_axis());
      const double count = (by_row ? rows_ : 1) * (by_column ? vectors : 1) * (by_row ? distinct_share() : 1);
      // A conversion takes a port from the arithmetic, and a broadcast of its result another.
      conversions += !packed && space_.is_narrow(read) ? count * (stride == 0 ? 3 : 1.5) : 0;
      loads += count * (packed ? 1 : load_cost(stride));
      other_bytes += by_row && by_column ? count * real(t_.lanes) * size_ / std::sqrt(taps_) : 0;
    }
    const double held = real(t_.m.tile) * vectors * (operations_.has_own_sums ? 2 : 1) +
                        std::max(std::min(real(t_.m.tile), vectors), 2 * sliding_taps_ - 1) + 1 +
                        (operations_.steps > 8 ? vectors + 6 : 0) +
                        (is_crossed() ? std::min(real(t_.m.tile), vectors) + 3 : 0);
    const double spills = std::max(0.0, held - target_.vector_registers());
    const double arithmetic = accumulators * operations(vectors) + conversions;
    // A step's own sums start afresh, so the core overlaps them with the last step's.
    const double independent = real(t_.unroll) * operations_.chains * (operations_.has_own_sums ? 2 : 1);
    const double chains = accumulators < 8 ? std::min(independent, std::floor(8 / accumulators)) : 1;

    const Panel& resident = t_.n_tiles_outer ? n_ : m_;
    const Panel& streamed = t_.n_tiles_outer ? m_ : n_;
    const double streamed_block = streamed.l1_bytes * real((t_.n_tiles_outer ? t_.m : t_.n).block);
    const double l2_bytes =
        streamed.l1_bytes > 0
            ? density() *
                  (streamed.source_bytes * miss_share(streamed_block + resident.l1_bytes, target_.l1_bytes) +
                   resident.source_bytes *
                       miss_share(resident.l1_bytes + streamed.l1_bytes, target_.l1_bytes)) /
                  steps_
            : 0;
    return soft_max(arithmetic / fma_ports,
                    0.8 * loads / (real(t_.lanes) * size_ == line_bytes ? wide_load_ports : load_ports),
                    0.8 * (arithmetic + loads + 4 / real(t_.unroll)) / issue_width,
                    nest_.reduction == tensor::Reduction::none
                        ? 0
                        : 0.8 * fma_latency * operations_.steps / chains,
                    (l2_bytes + other_bytes) / l2_bytes_per_cycle) +
           4 * spills * operations_.steps + m_.step_cycles + n_.step_cycles +
           (t_.prefetch > 0 ? 0.01 * vectors : 0);
  }

  // For each register. A whole square is shuffled and stored, however few of its rows exist.
  [[nodiscard]] double transposed_store_cycles() const {
    const double lanes = real(t_.lanes);
    return t_.m.edge < min_transposed_rows ? 2 * lanes : 6 * lanes * std::ceil(rows_ / lanes) / rows_;
  }

  [[nodiscard]] double tile_cycles(std::int64_t columns) const {
    const double vectors = real(t_.dot ? columns : ceil_div(columns, t_.lanes));
    const double accumulators = rows_ * vectors;
    const bool dense = nest_.write.stride(roles_.n.axis) == 1;
    const double store = t_.dot                                   ? 6
                         : dense                                  ? 1
                         : nest_.write.stride(roles_.m.axis) == 1 ? transposed_store_cycles()
                                                                  : 2 * real(t_.lanes);
    const double loops = taps_ > 1 && t_.unroll == 1 && !nest_.windowed ? steps_ : 0;
    return steps_ * step_cycles(vectors) + loops + tile_overhead_cycles +
           accumulators * (store + (t_.dot ? 6 : 2) * (k_blocks_ - 1)) / k_blocks_;
  }

  // An operand that does not move along an outer axis of a side is read again at each of its values.
  [[nodiscard]] double passes_over(const Operand& read) const {
    double passes = 1;
    for (const Roles::Side* side : {&roles_.m, &roles_.n}) {
      for (const int axis : side->outer_axes) {
        passes *= read.stride(axis) == 0 ? real(nest_.axes[axis].extent) : 1;
      }
    }
    return passes;
  }

  // Of one part's share of the operands that belong to neither side.
  [[nodiscard]] double unshared_bytes() const {
    double bytes = 0;
    for (const Operand& read : nest_.reads) {
      if (read.stride(roles_.m.axis) != 0 && read.stride(roles_.n.axis) != 0) {
        const tensor::Range range = range_of(read.offset, nest_.axes);
        bytes += size_ * std::min(real(range.high - range.low + 1) * passes_over(read), nest_.points());
      }
    }
    return bytes / real(t_.m.parts * t_.n.parts * t_.k_pieces * roles_.batch);
  }

  // Waiting for data that is not in L2.
  [[nodiscard]] double far_cycles(double m_tiles, double n_tiles) const {
    const double tile_bytes = rows_ * columns_ * size_;
    const double m_bytes = m_.source_bytes * m_tiles * k_blocks_;
    const double n_bytes = n_.source_bytes * n_tiles * k_blocks_;
    const double output_bytes = tile_bytes * m_tiles * n_tiles;
    const double m_block = m_.l2_bytes * real(t_.m.block);
    const double n_block = n_.l2_bytes * real(t_.n.block);
    const double packed_bytes = (t_.m.pack == Pack::copy ? m_block : 0) +
                                (t_.n.pack == Pack::copy || t_.n.pack == Pack::fused ? n_block : 0);
    const double cold =
        miss_share((m_bytes + n_bytes + unshared_bytes() + output_bytes) * real(roles_.batch) + packed_bytes,
                   target_.l2_bytes);

    // Each side is read again for every block of the other, and for every tile of it if its block does not
    // stay.
    const auto traffic = [&](double bytes, double block, bool streamed, const Side& other, double other_tiles,
                             bool outer) {
      const double evicted =
          miss_share(streamed ? block + 2 * (m_.l2_bytes + n_.l2_bytes) * (other.block > 1 ? 0.25 : 0)
                              : block + (m_block + n_block - block),
                     target_.l2_bytes);
      const double passes = streamed ? other_tiles : real(other.blocks());
      const double again = outer ? evicted * (passes - 1)
                                 : cold * real(other.blocks() - 1) +
                                       (streamed ? evicted * (passes - real(other.blocks())) : 0);
      // A fetch needs arithmetic to hide behind: that of several tiles, or of unpacking.
      const bool hidden = (!streamed && t_.fetches_panel && (other.block > 1 || operations_.has_own_sums)) ||
                          (outer && t_.fetches_block && evicted < 0.1);
      return (cold + again) * bytes * (hidden ? 0.15 : 0.6);
    };
    const double sweep_bytes =
        tile_bytes * (t_.n_blocks_outer ? m_tiles * real(t_.n.block) : n_tiles * real(t_.m.block));
    const double store_share = t_.stream ? 1.1 : 1;
    const double output_passes =
        cold * (gains_by_streaming() ? 0.5 : store_share) +
        (k_blocks_ - 1) * miss_share(sweep_bytes + m_block + n_block, target_.l2_bytes);
    return (traffic(m_bytes, m_block, t_.n_tiles_outer, t_.n, n_tiles, !t_.n_blocks_outer) +
            traffic(n_bytes, n_block, !t_.n_tiles_outer, t_.m, m_tiles, t_.n_blocks_outer) +
            0.6 * cold * unshared_bytes() + output_passes * output_bytes * (t_.prefetch_output ? 0.4 : 0.8)) /
           l3_bytes_per_cycle;
  }

  // For each tile, in a nest that streams through an operand: what its lines cost beyond their loads and
  // stores. A tile has a stream for each row, unless it covers whole rows that follow each other.
  [[nodiscard]] double stream_cycles(const Operand& operand, double rows) const {
    const double across = real(std::abs(operand.stride(roles_.n.axis))) * size_;
    const double down = real(std::abs(operand.stride(roles_.m.axis))) * size_;
    const bool by_rows = across <= down || down == 0;
    const double run = by_rows ? columns_ * across : rows * down;
    const double pitch = by_rows ? down : across;
    const double streams = pitch <= run + line_bytes ? 1 : by_rows ? rows : columns_;
    const double lines =
        (by_rows ? rows : columns_) *
        (streams == 1 ? run : std::max(line_bytes, std::min(run, (by_rows ? columns_ : rows) * line_bytes))) /
        line_bytes;
    const bool goes_along = streams == 1 || by_rows != t_.n_tiles_outer;
    const double period =
        real(std::int64_t{1} << std::countr_zero(static_cast<std::uint64_t>(pitch + 64 * page_bytes)));
    const double crowding =
        std::max(0.0, 2 * streams * std::min(period, page_bytes) / page_bytes / followed_streams - 1);
    const double far = miss_share(2 * outputs() * size_, target_.l2_bytes);
    const double unfollowed =
        goes_along ? 2 * streams / followed_streams : 1 + 8 * line_bytes / std::max(run, line_bytes);
    return lines * (crowding + (0.2 + far) * unfollowed);
  }

  [[nodiscard]] double streaming_cycles() const {
    if (nest_.terms() > max_streaming_terms || (nest_.terms() > 8 && unshared_bytes() == 0)) {
      return 0;
    }
    double cycles = stream_cycles(nest_.write, rows_);
    for (const Operand& read : nest_.reads) {
      if (read.stride(roles_.m.axis) != 0 && read.stride(roles_.n.axis) != 0) {
        cycles += stream_cycles(read, rows_ + sliding_taps_ - 1);
      }
    }
    return cycles;
  }

  [[nodiscard]] double part_cycles() const {
    const double m_tiles = real(t_.m.part_tiles());
    const double n_tiles = real(t_.n.part_tiles());
    const double full_share = real(t_.n.full) / real(t_.n.along);
    const double tile = full_share * tile_cycles(t_.n.tile) +
                        (full_share < 1 ? (1 - full_share) * tile_cycles(t_.n.edge) : 0);
    const int stream_price = gains_by_streaming() ? -10 : 10;
    const double extras = 1 + 0.002 * ((t_.fetches_panel ? 1 : 0) + (t_.fetches_block ? 1 : 0) +
                                       (t_.prefetch_output ? 1 : 0) + (t_.scratch_partials ? 1 : 0) +
                                       (t_.stream ? stream_price : 0) - (t_.fetches_upcoming ? 10 : 0) +
                                       (t_.unroll > 4 && t_.m.tile * t_.vectors > 12 ? 10 : 0));
    const double packing = m_.pack_cycles * m_tiles * (t_.n_blocks_outer ? real(t_.n.blocks()) : 1) +
                           n_.pack_cycles * n_tiles * (t_.n_blocks_outer ? 1 : real(t_.m.blocks()));
    return k_blocks_ * (m_tiles * n_tiles * (tile * extras + streaming_cycles()) + packing +
                        10 * real(t_.m.blocks() * t_.n.blocks())) +
           far_cycles(m_tiles, n_tiles);
  }

  const Nest& nest_;
  const Target& target_;
  const NestSpace& space_;
  const Tiling& t_;
  const Roles& roles_;
  double size_;
  double rows_; // Means over the tiles and blocks.
  double columns_;
  double k_blocks_;
  double k_;
  double taps_ = 1;
  double sliding_taps_ = 1;
  double steps_ = 1;
  int innermost_ = t_.k_axis; // Among the reduced axes.
  Operations operations_{nest_, roles_};
  Panel m_;
  Panel n_;
};

} // namespace

double estimate_cycles(const NestSpace& space, const Tiling& tiling) {
  return Model(space, tiling).cycles();
}

} // namespace ridgeline::schedule
