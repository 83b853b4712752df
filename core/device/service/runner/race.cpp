#include "core/device/service/runner/race.h"

#include "core/base/clock.h"
#include "core/device/measure/workers/statistics.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace ridgeline::measure {
namespace {

constexpr double selection_share = 0.6;
// It runs so many even past its end, if they are brief or the deadline allows.
constexpr std::size_t min_rounds = 3;
constexpr double brief_round_s = 0.05;
// A turn is as long as this many rounds allow.
constexpr double wanted_rounds = 25;

using Samples = std::vector<std::vector<double>>;

// A `fixed` count of rounds above 0 overrides the time. The order alternates, so that no place in it is
// favoured.
Samples take_rounds(Stopwatch& stopwatch, const std::vector<Contender*>& contenders, double end_s,
                    std::size_t fixed, const std::function<void(const Samples&)>& after_round = {}) {
  Samples samples(contenders.size());
  const double share_s = (end_s - now_s()) / wanted_rounds / static_cast<double>(contenders.size());
  const double stint_s = fixed > 0 ? 0 : std::clamp(share_s, 0.0, longest_stint_s);
  double round_s = 0;
  for (std::size_t round = 0;
       fixed > 0 ? round < fixed
                 : now_s() + round_s < end_s || round == 0 ||
                       (round < min_rounds && (round_s < brief_round_s || stopwatch.has_time(round_s)));
       ++round) {
    const double start_s = now_s();
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const std::size_t who = round % 2 == 0 ? i : contenders.size() - 1 - i;
      samples[who].push_back(stopwatch.settled_sample(*contenders[who], stint_s));
    }
    round_s = now_s() - start_s;
    if (after_round) {
      after_round(samples);
    }
  }
  return samples;
}

} // namespace

std::vector<Placing> rank_entrants(Stopwatch& stopwatch, std::vector<Contender>& entrants, double end_s) {
  std::vector<Placing> placings{{.time_s = 1}};
  if (entrants.size() > 1) {
    std::vector<Contender*> all;
    all.reserve(entrants.size());
    for (Contender& entrant : entrants) {
      all.push_back(&entrant);
    }
    const Samples samples = take_rounds(stopwatch, all, now_s() + selection_share * (end_s - now_s()),
                                        static_cast<std::size_t>(stopwatch.options().repeat));
    for (std::size_t i = 1; i < entrants.size(); ++i) {
      const std::vector<double> ratios = log_ratios(samples[i], samples[0]);
      placings.push_back({i, std::exp(median(ratios)), median_interval(ratios)});
    }
    std::ranges::stable_sort(placings, {}, &Placing::time_s);
  }
  return placings;
}

RaceReply time_winner(Stopwatch& stopwatch, std::vector<Placing> placings, Contender& winner,
                      Contender* vendor, VendorTiming& vendor_timing, double best_time_s, double end_s) {
  const auto fixed = static_cast<std::size_t>(stopwatch.options().repeat);
  RaceReply reply{.placings = std::move(placings)};
  std::vector<Contender*> finalists{&winner};
  if (vendor != nullptr) {
    finalists.push_back(vendor);
  }
  winner.clean_s.clear();
  vendor_timing.clear();
  const auto pair_up = [&](const Samples& samples) {
    if (vendor != nullptr) {
      vendor_timing.add(*vendor, samples[1].back(), winner, samples[0].back());
    }
  };
  const Samples fresh = take_rounds(stopwatch, finalists, end_s, fixed, pair_up);
  const double time_s = best_time_s > 0 ? best_time_s : median(fresh[0]);
  if (vendor != nullptr && (fixed > 0 ? fixed < 2 * min_rounds : vendor_timing.is_surprising(time_s))) {
    take_rounds(stopwatch, finalists, 0, 0, pair_up);
  }
  const double scale = time_s / reply.placings.front().time_s;
  for (Placing& placing : reply.placings) {
    placing.time_s *= scale;
    placing.ci_s *= placing.time_s;
  }
  const std::vector<double>& own = winner.clean_s.empty() ? fresh[0] : winner.clean_s;
  reply.placings.front().ci_s = time_s * median_interval(own) / median(own);
  reply.calibration.settled_samples_s = std::exchange(winner.clean_s, {});
  vendor_timing.report(time_s, reply.calibration);
  return reply;
}

} // namespace ridgeline::measure
