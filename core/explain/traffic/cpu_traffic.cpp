// A loop keeps an operand in a cache from one turn to the next if all that a turn touches fits there. Then
// the loop moves only the operand's footprint, and otherwise what a turn moves, once for each turn.
#include "core/compiler/schedule/cpu/plan.h"
#include "core/explain/traffic/footprint.h"
#include "core/explain/traffic/traffic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace ridgeline::analysis {
namespace {

using schedule::Pack;

// A nest's loops, the innermost first.
enum Depth : std::uint8_t {
  steps,
  inner_tiles,
  outer_tiles,
  inner_blocks,
  k_blocks,
  outer_blocks,
  batch,
  parts,
  depths
};

double real(std::int64_t count) {
  return static_cast<double>(count);
}

// One operand, or the packed copy of one.
struct Stream {
  std::array<Footprint, depths> footprints; // Of a whole run of each loop.
  Depth first = steps;                      // It is touched once in a run of this loop, and not inside it.
  double passes = 1;                        // 2 if its lines are also written back.
  bool bypasses = false;                    // It goes straight to memory.
};

class NestTraffic {
public:
  NestTraffic(const schedule::CpuPlan& plan, const schedule::Compute& compute)
      : buffers_(plan.buffers), compute_(compute), nest_(compute.nest), t_(compute.tiling),
        size_(size_of(plan.type)) {
    lay_out_loops();
    for (int read = 0; read < std::ssize(nest_.reads); ++read) {
      add_read(read);
    }
    Stream& output = streams_.emplace_back(stream_of(nest_.write));
    output.bypasses = t_.stream;
    output.passes = t_.stream ? 1 : 2;
  }

  // What the loads and stores themselves move.
  [[nodiscard]] double register_bytes() const {
    const double outputs = nest_.points() / terms();
    double elements = outputs * (2 * real(t_.k_blocks()) - 1);
    for (std::size_t read = 0; read < nest_.reads.size(); ++read) {
      const schedule::Operand& operand = nest_.reads[read];
      const auto sharing = [&](const schedule::Roles::Side& role, const schedule::Side& side) {
        return operand.stride(role.axis) == 0 ? real(role.extent) / real(side.along) : 1;
      };
      elements += (read < nest_.value_reads ? density() * distinct_share(read) * nest_.points() : outputs) /
                  sharing(compute_.roles.m, t_.m) / sharing(compute_.roles.n, t_.n);
    }
    return elements * size_ + 2 * packed_bytes_;
  }

  // What misses a cache that is empty at first. `sharers` is the threads that use it at once.
  [[nodiscard]] double missed_bytes(double capacity, double sharers, bool has_page_sets) const {
    std::array<double, depths> totals{};
    for (const Stream& stream : streams_) {
      for (int depth = stream.first; depth < depths && !stream.bypasses; ++depth) {
        totals[depth] += stream.footprints[depth].bytes;
      }
    }
    double missed = 0;
    for (const Stream& stream : streams_) {
      double moved = stream.footprints[stream.first].bytes;
      for (int depth = stream.first + 1; depth < depths && !stream.bypasses; ++depth) {
        const double crowded = has_page_sets ? stream.footprints[depth - 1].crowded_bytes : 0;
        // Parts run on different cores, which share nothing in their own caches.
        const double kept = depth == parts && has_page_sets && sharers > 1
                                ? 0
                                : kept_share(std::max(totals[depth - 1], crowded),
                                             has_page_sets ? capacity : capacity / sharers);
        const double again = turns_[depth] * moved;
        moved = turns_[depth] > 1
                    ? kept * std::min(stream.footprints[depth].bytes, again) + (1 - kept) * again
                    : moved;
      }
      missed += stream.bypasses ? 0 : stream.passes * moved;
    }
    return missed;
  }

  // All that it touches.
  [[nodiscard]] double footprint_bytes() const {
    return std::accumulate(streams_.begin(), streams_.end(), 0.0, [](double sum, const Stream& stream) {
      return sum + stream.footprints[parts].bytes;
    });
  }

  [[nodiscard]] double bypassing_bytes() const {
    return t_.stream ? nest_.points() / terms() * size_of(buffers_[nest_.write.view.buffer].type) : 0;
  }

private:
  [[nodiscard]] double terms() const { return real(nest_.terms()); }
  [[nodiscard]] double density() const { return nest_.sparsity ? nest_.sparsity->pattern->density() : 1; }

  // In an unrolled window, a tile's rows load once what several of them read at different taps.
  [[nodiscard]] double distinct_share(std::size_t read) const {
    const int tap =
        nest_.windowed && !compute_.packings[read] ? nest_.sliding_tap(compute_.roles.m.axis) : -1;
    const std::int64_t along = std::abs(nest_.reads[read].stride(compute_.roles.m.axis));
    const std::int64_t across = tap < 0 ? 0 : std::abs(nest_.reads[read].stride(tap));
    if (along == 0 || across == 0) {
      return 1;
    }
    const std::int64_t unit = std::gcd(along, across);
    const double rows = real(compute_.roles.m.extent) / real(t_.m.along);
    const double taps = real(nest_.axes[tap].extent);
    return 1 - std::max(0.0, 1 - real(across / unit) / rows) * std::max(0.0, 1 - real(along / unit) / taps);
  }

  // Spreads a count over some axes, the last of which turns fastest.
  void spread(std::vector<double>& box, const std::vector<int>& axes, double count) const {
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      box[*axis] = std::clamp(count, 1.0, real(nest_.axes[*axis].extent));
      count /= box[*axis];
    }
  }

  void lay_out_loops() {
    struct Progress {
      const schedule::Side& side;
      const schedule::Roles::Side& role;
      double tiles = 1;
    };
    Progress m{t_.m, compute_.roles.m};
    Progress n{t_.n, compute_.roles.n};
    std::vector<double> box;
    for (const schedule::Axis& axis : nest_.axes) {
      box.push_back(axis.reduced ? real(axis.extent) : 1);
    }
    const auto grow = [&](Progress& progress, double tiles) {
      std::vector<int> axes = progress.role.outer_axes;
      axes.push_back(progress.role.axis);
      spread(box, axes, tiles * real(progress.role.extent) / real(progress.side.along));
      return tiles / std::exchange(progress.tiles, tiles);
    };
    const auto record = [&](Depth depth, double turns) {
      boxes_[depth] = box;
      turns_[depth] = turns;
    };
    const auto grow_to_block = [&](Progress& progress) { return grow(progress, real(progress.side.block)); };
    const auto grow_to_part = [&](Progress& progress) {
      return grow(progress, std::max(progress.tiles, real(progress.side.tiles) / real(progress.side.parts)));
    };
    box[t_.k_axis] = real(t_.k_extent) / real(t_.k_blocks());
    record(steps, grow(m, 1) * grow(n, 1));
    record(inner_tiles, grow_to_block(t_.n_tiles_outer ? m : n));
    record(outer_tiles, grow_to_block(t_.n_tiles_outer ? n : m));
    record(inner_blocks, grow_to_part(t_.n_blocks_outer ? m : n));
    box[t_.k_axis] = real(t_.k_extent);
    record(k_blocks, real(t_.k_blocks()));
    record(outer_blocks, grow_to_part(t_.n_blocks_outer ? n : m));
    const double batches = real(compute_.roles.batch) / real(t_.batch_parts);
    spread(box, compute_.roles.batch_axes, batches);
    record(batch, batches);
    spread(box, compute_.roles.batch_axes, real(compute_.roles.batch));
    record(parts, real(t_.batch_parts) * grow(m, real(t_.m.tiles)) * grow(n, real(t_.n.tiles)));
  }

  // With so many reads beside it, `gap` elements apart.
  [[nodiscard]] Stream stream_of(const schedule::Operand& operand, std::int64_t count = 1,
                                 std::int64_t gap = 0) const {
    std::vector<std::int64_t> strides = operand.offset.factors;
    strides.resize(nest_.axes.size());
    strides.push_back(gap);
    Stream stream;
    for (int depth = 0; depth < depths; ++depth) {
      std::vector<double> box = boxes_[depth];
      box.push_back(real(count));
      stream.footprints[depth] = footprint(strides, box, size_of(buffers_[operand.view.buffer].type));
    }
    return stream;
  }

  // Unpacked reads that stay a fixed distance apart share lines, so the first stands for them all.
  [[nodiscard]] Stream source_of(int read) const {
    const schedule::Operand& operand = nest_.reads[read];
    std::set<std::int64_t> starts{operand.offset.offset};
    for (int other = 0; other < std::ssize(nest_.reads) && !compute_.packings[read]; ++other) {
      const schedule::Operand& beside = nest_.reads[other];
      if (!compute_.packings[other] && beside.view.buffer == operand.view.buffer &&
          beside.offset.factors == operand.offset.factors) {
        if (other < read) {
          return {};
        }
        starts.insert(beside.offset.offset);
      }
    }
    const std::int64_t count = std::ssize(starts);
    return stream_of(operand, count,
                     (*starts.rbegin() - *starts.begin()) / std::max<std::int64_t>(count - 1, 1));
  }

  void add_read(int read) {
    const schedule::Operand& operand = nest_.reads[read];
    Stream source = source_of(read);
    const double share = nest_.sparsity && nest_.sparsity->read == read ? density() : 1;
    for (Footprint& each : source.footprints) {
      each = {share * each.bytes, share * each.crowded_bytes};
    }
    // One tile reads the dense factor only where its own blocks are.
    const double touched =
        nest_.sparsity && nest_.sparsity->read != read && operand.stride(t_.k_axis) != 0 ? density() : 1;
    source.footprints[steps].bytes *= touched;
    if (!compute_.packings[read]) {
      streams_.push_back(source);
      return;
    }
    // A block is packed for one run of this loop, into the same memory each time.
    const bool is_outer = compute_.on_rows(read) != t_.n_blocks_outer;
    const bool once = compute_.side_of(read).pack == Pack::once;
    const Depth block = once ? parts : is_outer ? inner_blocks : outer_tiles;
    Stream packed;
    for (int depth = 0; depth < depths; ++depth) {
      double bytes = share * (depth == steps ? touched : 1) * size_of(compute_.packed_type(read, buffers_));
      for (int axis = 0; axis < std::ssize(nest_.axes); ++axis) {
        bytes *= operand.stride(axis) != 0 ? boxes_[std::min<int>(depth, block)][axis] : 1;
      }
      packed.footprints[depth] = {bytes, bytes};
    }
    streams_.push_back(packed);
    if (once) {
      return;
    }
    double packings = 1;
    for (int depth = block + 1; depth < depths; ++depth) {
      packings *= turns_[depth];
    }
    packed_bytes_ += packings * packed.footprints[block].bytes;
    source.first = block;
    streams_.push_back(source);
  }

  const std::vector<schedule::Buffer>& buffers_;
  const schedule::Compute& compute_;
  const schedule::Nest& nest_;
  const schedule::Tiling& t_;
  int size_;                                      // Of the arithmetic.
  std::array<std::vector<double>, depths> boxes_; // What a whole run of each loop covers of each axis.
  std::array<double, depths> turns_{};
  std::vector<Stream> streams_;
  double packed_bytes_ = 0;
};

// What a step touches, by buffer. An argument and its views share one entry, and each packed copy has its
// own.
void add_touched(std::map<const void*, double>& touched, const schedule::CpuPlan& plan,
                 const schedule::Step& step) {
  const auto touch = [&](int position, double max_bytes) {
    const schedule::Buffer& buffer = plan.buffers[position];
    const auto first = std::ranges::find(plan.buffers, buffer.argument, &schedule::Buffer::argument);
    double& known = touched[buffer.argument >= 0 ? &*first : &buffer];
    known = std::max(known, std::min(buffer.bytes(), max_bytes));
  };
  touch(step.written(), INFINITY);
  for (const schedule::Compute& compute : step.stages()) {
    for (std::size_t read = 0; read < compute.packings.size(); ++read) {
      const std::optional<schedule::Packing>& packing = compute.packings[read];
      if (packing && packing->first_read == static_cast<int>(read)) {
        touched[&packing] =
            packing->elements() * size_of(compute.packed_type(static_cast<int>(read), plan.buffers));
      }
      if (!packing || !packing->is_once) {
        touch(compute.nest.reads[read].view.buffer, INFINITY);
      }
    }
  }
  // Indices may pick a few rows of a large table.
  if (const auto* copy = std::get_if<schedule::Copy>(&step.work)) {
    for (const tensor::Access& read : tensor::Stage{.reads = {copy->source}}.all_reads()) {
      touch(read.tensor, plan.buffers[copy->buffer].bytes());
    }
  }
}

double total_of(const std::map<const void*, double>& touched) {
  return std::accumulate(touched.begin(), touched.end(), 0.0,
                         [](double sum, const auto& each) { return sum + each.second; });
}

// What misses a cache that is empty at first. Where a block of fused stages fits, each byte comes once.
double missed_in(const schedule::CpuPlan& plan, const schedule::Step& step, double capacity, double threads,
                 bool is_private) {
  if (step.stages().empty()) {
    return 3 * plan.buffers[step.written()].bytes();
  }
  double missed = 0;
  double block_bytes = 0;
  for (const schedule::Compute& compute : step.stages()) {
    const NestTraffic nest(plan, compute);
    missed += step.repeats() * nest.missed_bytes(capacity, threads, is_private);
    block_bytes = std::max(block_bytes, nest.footprint_bytes());
  }
  if (step.stages().size() == 1) {
    return missed;
  }
  std::map<const void*, double> touched;
  add_touched(touched, plan, step);
  const double once = std::min(missed, total_of(touched) + plan.buffers[step.written()].bytes());
  return std::lerp(missed, once, kept_share(block_bytes, is_private ? capacity : capacity / threads));
}

} // namespace

Traffic estimate_traffic(const schedule::CpuPlan& plan, bool cold) {
  std::set<int> arguments; // A view of an argument has its number too.
  Traffic traffic{.levels = {{"L1"}, {"L2"}, {"L3"}, {"memory"}}};
  for (const schedule::Buffer& buffer : plan.buffers) {
    traffic.data_bytes +=
        buffer.argument >= 0 && arguments.insert(buffer.argument).second ? buffer.bytes() : 0;
  }
  // What serves only the kernel's creation or its fallback takes no room in a cache.
  std::vector<const schedule::Step*> steps;
  std::map<const void*, double> touched;
  for (const schedule::Step& step : plan.steps) {
    if (!plan.is_setup(step)) {
      add_touched(touched, plan, *steps.emplace_back(&step));
    }
  }
  const std::array capacities{real(plan.target.l1_bytes), real(plan.target.l2_bytes),
                              real(plan.target.l3_bytes)};
  for (const schedule::Step* step : steps) {
    const double threads = real(std::min<std::int64_t>(step->parts, plan.target.threads));
    traffic.levels[0].bytes += step->stages().empty() ? 2 * plan.buffers[step->written()].bytes() : 0;
    for (const schedule::Compute& compute : step->stages()) {
      const NestTraffic nest(plan, compute);
      traffic.levels[0].bytes += step->repeats() * nest.register_bytes();
      traffic.levels.back().bytes += step->repeats() * nest.bypassing_bytes();
    }
    for (std::size_t cache = 0; cache < capacities.size(); ++cache) {
      const bool is_private = cache < 2;
      // Calls follow each other, so a cache that holds everything is never missed.
      const double lost =
          cold ? 1 : 1 - kept_share(total_of(touched), capacities[cache] * (is_private ? threads : 1));
      traffic.levels[cache + 1].bytes +=
          lost * missed_in(plan, *step, capacities[cache], threads, is_private);
    }
  }
  return traffic;
}

} // namespace ridgeline::analysis
