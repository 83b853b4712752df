#include "core/tuner/study/range/survey.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tuner/study/range/sample_sizes.h"
#include "core/tuner/study/transfer/fitted.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace ridgeline::study {
namespace {

constexpr std::size_t max_timed_sizes = 33;
constexpr std::size_t max_held_out_sizes = 12;
// An untuned size's own kernels take their configs from so many tuned sizes.
constexpr std::size_t neighbour_count = 2;
// Of the survey's time: by when the kernels are chosen, by when the held-out sizes are done, and the least
// and the most for timing one size.
constexpr double choosing_share = 0.6;
constexpr double held_out_share = 0.88;
constexpr double min_size_share = 0.008;
constexpr double max_size_share = 0.06;
constexpr double calls_per_entrant = 8;
// A kernel that is this much slower than the fastest is not timed further from the size that it was made for.
constexpr double hopeless_slowdown = 1.5;
// Where a single-size kernel is this much faster than every other, its config is built for the range too.
constexpr double promising_gain = 1.04;
// A size is timed again if it loses more than this, or has less than this share of both its neighbours'
// speeds.
constexpr double doubtful_loss = 0.05;
constexpr double doubtful_dip = 0.85;

// Unwinds the survey when a stop is asked for.
struct SurveyStopped {};

struct RangeCandidate {
  Config config;
  SizeValues origin;                        // The sizes that it was chosen for.
  std::shared_ptr<const Artefact> artefact; // Null once it has failed.
};

// Whether each size of `middle` lies from that of `a` to that of `b`.
bool lies_between(const SizeValues& a, const SizeValues& middle, const SizeValues& b) {
  for (std::size_t i = 0; i < middle.size(); ++i) {
    if (middle[i] < std::min(a[i], b[i]) || middle[i] > std::max(a[i], b[i])) {
      return false;
    }
  }
  return true;
}

// How far a point stands out; above 0 if that could be noise. `points` are in rising order.
double doubt_at(const std::vector<SizePoint>& points, std::size_t i) {
  const SizePoint& point = points[i];
  const auto speed = [](const SizePoint& each) { return (each.flops + each.bytes) / each.time_s.value(); };
  const double dip = point.sizes.size() == 1 && i > 0 && i + 1 < points.size()
                         ? doubtful_dip - speed(point) / std::min(speed(points[i - 1]), speed(points[i + 1]))
                         : 0;
  return std::max(dip, point.is_tuned ? 0 : point.loss().value_or(0) - doubtful_loss);
}

class Survey {
public:
  explicit Survey(const SurveyPlan& plan)
      : plan_(plan), sizes_(plan.task.sizes()),
        problem_(measure::make_problem(plan.task, plan.device.target)),
        builder_(measure::builder_for(plan.task, plan.device, plan.options)) {}

  Surveyed run() {
    add_first_candidates();
    time_grid();
    std::vector<Piece> pieces;
    do {
      std::vector<SizeTimes> timed(rows_.size());
      std::ranges::transform(rows_, timed.begin(), &Row::times);
      pieces = cover_range(sizes_, timed);
      if (pieces.empty()) {
        throw WorkError("no config works for the whole range: " + result_.report.rejected.at(0));
      }
    } while (!check_ends(pieces) || !check_held_out(pieces) || !time_outliers_again(pieces));
    describe(pieces);
    return result_;
  }

private:
  struct Row {
    SizeTimes times;
    SizePoint point;
  };

  template <typename Result>
  static Result unless_stopped(std::optional<Result> result) {
    return result ? std::move(*result) : throw SurveyStopped();
  }

  [[nodiscard]] bool has_time(double share) const {
    return plan_.may_go_on() && now_s() + last_size_s_ < start_s_ + share * plan_.time_s;
  }

  [[nodiscard]] const TunedSize* tuned_at(const SizeValues& sizes) const {
    const auto found = std::ranges::find(plan_.tuned, sizes, &TunedSize::sizes);
    return found == plan_.tuned.end() ? nullptr : &*found;
  }

  [[nodiscard]] std::string image_at(std::size_t kernel, const SizeValues& sizes) const {
    return measure::image_at(*candidates_[kernel].artefact, sizes);
  }

  void reject(std::size_t kernel, const std::string& how, const std::string& log) {
    candidates_[kernel].artefact.reset();
    result_.report.rejected.push_back(
        fmt::format("{} {}: {}", to_string(problem_.space.knobs(), candidates_[kernel].config), how,
                    split(log, '\n').front()));
    for (Row& row : rows_) {
      if (kernel < row.times.times_s.size()) {
        row.times.times_s[kernel] = HUGE_VAL;
      }
    }
  }

  // Gives whether it is new, and builds.
  bool add_candidate(const Config& config, const SizeValues& origin) {
    if (candidates_.size() == max_range_kernels ||
        std::ranges::count(candidates_, config, &RangeCandidate::config) > 0) {
      return false;
    }
    const measure::Outcome built = unless_stopped(builder_.build(config, {plan_.stop}));
    candidates_.push_back({config, origin, built.artefact});
    if (!built.artefact) {
      reject(candidates_.size() - 1, "does not build", built.trial.log);
    }
    return built.artefact != nullptr;
  }

  void add_first_candidates() {
    for (const TunedSize& tuned : plan_.tuned) {
      add_candidate(fitted(tuned.config, problem_), tuned.sizes);
    }
    for (const std::string& config : plan_.configs) {
      add_candidate(fitted(config, problem_), {});
    }
    if (plan_.may_add_configs) {
      add_candidate(problem_.prior.seed_configs.front(), grid_sizes(sizes_, 1).front());
    }
  }

  [[nodiscard]] bool is_worth_timing(std::size_t kernel, const SizeValues& sizes) const {
    const RangeCandidate& candidate = candidates_[kernel];
    return candidate.artefact &&
           (candidate.origin.empty() || std::ranges::none_of(rows_, [&](const Row& row) {
              const double time_s = row.times.time_s(kernel);
              return std::isfinite(time_s) && time_s > hopeless_slowdown * row.times.fastest_s() &&
                     lies_between(candidate.origin, row.times.sizes, sizes);
            }));
  }

  // Among those at which a kernel works. Null if there is none.
  [[nodiscard]] const Row* nearest_row(const SizeValues& sizes) const {
    const auto distance = [&](const Row& row) {
      return std::isinf(row.times.fastest_s()) ? HUGE_VAL : octaves_between(row.point.sizes, sizes);
    };
    const auto nearest = std::ranges::min_element(rows_, {}, distance);
    return nearest == rows_.end() || std::isinf(distance(*nearest)) ? nullptr : &*nearest;
  }

  // Roughly, from the nearest sizes that have a time; 0 if none has.
  [[nodiscard]] double call_s(const SizePoint& point) const {
    if (const TunedSize* tuned = tuned_at(point.sizes)) {
      return tuned->time_s;
    }
    const Row* nearest = nearest_row(point.sizes);
    return nearest == nullptr ? 0
                              : nearest->times.fastest_s() * (point.flops + point.bytes) /
                                    (nearest->point.flops + nearest->point.bytes);
  }

  [[nodiscard]] double race_s(const SizePoint& point, std::size_t entrants) const {
    return std::clamp(calls_per_entrant * static_cast<double>(entrants) * call_s(point),
                      min_size_share * plan_.time_s, max_size_share * plan_.time_s);
  }

  // What a study of these sizes alone would find, or try first: the model's choice, the configs of the
  // nearest tuned sizes, and that of the fastest kernel nearby.
  std::vector<std::pair<std::string, std::string>> single_size_images(const SizeValues& sizes) const {
    const Task task = task_at(plan_.task, sizes);
    const measure::Problem problem = measure::make_problem(task, plan_.device.target);
    std::set<Config> configs;
    if (const TunedSize* tuned = tuned_at(sizes)) {
      configs.insert(fitted(tuned->config, problem));
    } else {
      configs.insert(problem.prior.seed_configs.front());
      std::vector<TunedSize> near = plan_.tuned;
      std::ranges::sort(near, {}, [&](const TunedSize& each) { return octaves_between(each.sizes, sizes); });
      near.resize(std::min(near.size(), neighbour_count));
      for (const TunedSize& each : near) {
        configs.insert(fitted(each.config, problem));
      }
      if (const Row* row = nearest_row(sizes)) {
        const std::vector<double>& times_s = row->times.times_s;
        const Config& fastest = candidates_[std::ranges::min_element(times_s) - times_s.begin()].config;
        configs.insert(fitted(problem_.space.knobs(), fastest, problem));
      }
    }
    std::vector<std::pair<std::string, std::string>> images; // Each after its config.
    measure::Builder builder = measure::builder_for(task, plan_.device, plan_.options);
    for (const Config& config : configs) {
      if (const auto artefact = unless_stopped(builder.build(config, {plan_.stop})).artefact) {
        images.emplace_back(to_string(problem.space.knobs(), config), artefact->image);
      }
    }
    return images;
  }

  // Times these kernels, single-size ones and the vendor library in turn. With `may_add`, a single-size
  // config that wins becomes a candidate.
  Row time_at(const SizeValues& sizes, const std::vector<std::size_t>& kernels, bool may_add) {
    Row row{{sizes, std::vector(candidates_.size(), HUGE_VAL)}, blank_point(plan_.task, sizes)};
    row.point.is_tuned = tuned_at(sizes) != nullptr;
    const auto singles = single_size_images(sizes);
    std::vector<std::string> images;
    std::ranges::transform(kernels, std::back_inserter(images),
                           [&](std::size_t kernel) { return image_at(kernel, sizes); });
    std::ranges::transform(singles, std::back_inserter(images), [](const auto& each) { return each.second; });
    measure::SizeRunner runner(plan_.task, sizes, plan_.device, plan_.options, call_s(row.point));
    const measure::SizeRace race =
        unless_stopped(runner.race(images, race_s(row.point, images.size()), plan_.stop));
    row.point.vendor = race.vendor;
    row.point.vendor_s = race.vendor_s;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      take_time(row, kernels[i], race.times_s[i], race.logs[i]);
    }
    const auto first_single = race.times_s.begin() + std::ssize(kernels);
    const auto single = std::min_element(first_single, race.times_s.end());
    if (single == race.times_s.end() || std::isinf(*single)) {
      return row;
    }
    row.point.single_s = *single;
    if (const auto& [config, image] = singles[single - first_single];
        may_add && row.times.fastest_s() > promising_gain * *single &&
        add_candidate(fitted(config, problem_), sizes)) {
      const measure::SizeRace pair = unless_stopped(
          runner.race({image_at(candidates_.size() - 1, sizes), image}, race_s(row.point, 2), plan_.stop));
      row.times.times_s.push_back(HUGE_VAL);
      if (std::isfinite(pair.times_s[1])) {
        take_time(row, candidates_.size() - 1, *single * pair.times_s[0] / pair.times_s[1], pair.logs[0]);
      }
    }
    return row;
  }

  void take_time(Row& row, std::size_t kernel, double time_s, const std::string& log) {
    row.times.times_s[kernel] = time_s;
    if (std::isinf(time_s)) {
      reject(kernel, "fails at " + sizes_text(sizes_, row.times.sizes), log);
    }
  }

  // The tuned sizes come first, and then ever finer grids for as long as there is time.
  void time_grid() {
    std::vector<SizeValues> points(plan_.tuned.size());
    std::ranges::transform(plan_.tuned, points.begin(), &TunedSize::sizes);
    std::ranges::sort(points);
    const std::size_t min_points = std::max<std::size_t>(points.size(), 2);
    std::ranges::copy_if(grid_sizes(sizes_, max_timed_sizes), std::back_inserter(points),
                         [&](const SizeValues& sizes) { return tuned_at(sizes) == nullptr; });
    for (std::size_t i = 0; i < points.size() && (has_time(choosing_share) || i < min_points); ++i) {
      const double began_s = now_s();
      std::vector<std::size_t> kernels;
      for (std::size_t kernel = 0; kernel < candidates_.size(); ++kernel) {
        if (is_worth_timing(kernel, points[i])) {
          kernels.push_back(kernel);
        }
      }
      if (!kernels.empty()) {
        rows_.push_back(time_at(points[i], kernels, plan_.may_add_configs));
      }
      last_size_s_ += (now_s() - began_s - last_size_s_) / 4;
    }
  }

  // On ordinary and hard inputs. Gives whether the kernel is right.
  bool check_at(std::size_t kernel, const SizeValues& sizes) {
    if (!checked_.emplace(kernel, sizes).second) {
      return true;
    }
    const Trial trial = unless_stopped(measure::SizeRunner(plan_.task, sizes, plan_.device, plan_.options, 0)
                                           .check(image_at(kernel, sizes), plan_.stop));
    if (trial.status != Status::ok) {
      reject(kernel, "fails at " + sizes_text(sizes_, sizes), trial.log);
      return false;
    }
    result_.relative_error = std::max(result_.relative_error, trial.relative_error());
    return true;
  }

  bool check_ends(const std::vector<Piece>& pieces) {
    return std::ranges::all_of(pieces, [&](const Piece& piece) {
      return check_at(piece.kernel, piece.low) && check_at(piece.kernel, piece.high);
    });
  }

  bool check_held_out(const std::vector<Piece>& pieces) {
    std::vector<SizeValues> timed(rows_.size());
    std::ranges::transform(rows_, timed.begin(), [](const Row& row) { return row.times.sizes; });
    held_out_.clear();
    for (const SizeValues& sizes : scattered_sizes(sizes_, max_held_out_sizes, timed)) {
      if (!has_time(held_out_share) && !held_out_.empty()) {
        break;
      }
      const double began_s = now_s();
      const std::size_t kernel = piece_at(pieces, sizes).kernel;
      if (!check_at(kernel, sizes)) {
        return false;
      }
      held_out_.push_back(time_at(sizes, {kernel}, false));
      if (!candidates_[kernel].artefact) {
        return false;
      }
      last_size_s_ = std::max(last_size_s_, now_s() - began_s);
    }
    return true;
  }

  // In rising order, each with the latest time of its piece's kernel.
  [[nodiscard]] std::vector<SizePoint> points_of(const std::vector<Piece>& pieces) const {
    std::map<SizeValues, SizePoint> latest;
    for (const std::vector<Row>* rows : {&rows_, &held_out_, &timed_again_}) {
      for (const Row& row : *rows) {
        if (const double time_s = row.times.time_s(piece_at(pieces, row.times.sizes).kernel);
            std::isfinite(time_s)) {
          (latest[row.times.sizes] = row.point).time_s = time_s;
        }
      }
    }
    std::vector<SizePoint> points(latest.size());
    std::ranges::transform(latest, points.begin(), [](const auto& each) { return each.second; });
    return points;
  }

  // The worst of many noisy ratios is too bad, and a moment in which the machine is slow makes a dip in the
  // curve. So each size that stands out is timed once more, and the new times count, better or worse.
  bool time_outliers_again(const std::vector<Piece>& pieces) {
    timed_again_.clear();
    while (has_time(1)) {
      const std::vector<SizePoint> points = points_of(pieces);
      std::pair<double, SizeValues> worst;
      for (std::size_t i = 0; i < points.size(); ++i) {
        if (std::ranges::none_of(timed_again_,
                                 [&](const Row& row) { return row.times.sizes == points[i].sizes; })) {
          worst = std::max(worst, {doubt_at(points, i), points[i].sizes});
        }
      }
      if (worst.first <= 0) {
        break;
      }
      const std::size_t kernel = piece_at(pieces, worst.second).kernel;
      timed_again_.push_back(time_at(worst.second, {kernel}, false));
      if (!candidates_[kernel].artefact) {
        return false;
      }
    }
    return true;
  }

  // The report numbers the kernels in the order of their first pieces.
  void describe(const std::vector<Piece>& pieces) {
    RangeReport& report = result_.report;
    report.points = points_of(pieces);
    std::map<std::size_t, std::size_t> numbers;
    for (const Piece& piece : pieces) {
      if (numbers.try_emplace(piece.kernel, numbers.size()).second) {
        const RangeCandidate& used = candidates_[piece.kernel];
        report.kernels.push_back({to_string(problem_.space.knobs(), used.config), used.artefact->isa,
                                  used.artefact->object, used.artefact->unit});
      }
      report.pieces.emplace_back(piece).kernel = numbers.at(piece.kernel);
    }
    std::set<SizeValues> checked;
    for (const auto& [kernel, sizes] : checked_) {
      if (piece_at(pieces, sizes).kernel == kernel) {
        checked.insert(sizes);
      }
    }
    result_.checked_sizes = checked.size();
  }

  const SurveyPlan& plan_;
  const double start_s_ = now_s();
  const std::vector<tensor::Size> sizes_;
  const measure::Problem problem_;
  measure::Builder builder_;
  std::vector<RangeCandidate> candidates_;
  std::vector<Row> rows_; // These choose the kernels, and the held-out ones judge the choice.
  std::vector<Row> held_out_;
  std::vector<Row> timed_again_;
  std::set<std::pair<std::size_t, SizeValues>> checked_;
  double last_size_s_ = 0; // About how long one more size would take.
  Surveyed result_;
};

} // namespace

std::optional<Surveyed> survey_range(const SurveyPlan& plan) {
  try {
    return Survey(plan).run();
  } catch (const SurveyStopped&) {
    return std::nullopt;
  }
}

SizePoint blank_point(const Task& ranged, const SizeValues& sizes) {
  const tensor::Program program = tensor::at_sizes(ranged.program(), sizes);
  return {.sizes = sizes, .flops = program.flops(), .bytes = program.min_bytes()};
}

} // namespace ridgeline::study
