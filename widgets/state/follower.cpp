#include "widgets/state/follower.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/tuner/study/sweep.h"

#include <algorithm>

namespace ridgeline::widgets {
namespace {

// A long study comes in parts, so that the window shows the first at once and stays responsive.
constexpr std::int64_t first_part = 2'000;
constexpr std::int64_t largest_part = 25'000;

// All that the library changes in a study as it runs.
auto progress_of(const store::Study& study) {
  const store::Best best = study.best.value_or(store::Best{});
  return std::tuple(study.id, study.state, study.trials, study.wall_s, study.message, study.check, best.trial,
                    best.time_s, best.raced, study.baseline.peak_gflops, study.baseline.vendor_time_s,
                    study.budget.trials, study.budget.time_s, study.narrowing, study.title, study.tags,
                    study.revision, study.is_busy);
}
using Progress = decltype(progress_of({}));

} // namespace

// What the UI thread has been told.
struct Follower::Known {
  std::optional<std::vector<Progress>> studies;
  double next_listing_s = 0;
  int watch_number = 0;
  Progress study;
  store::Request request = store::Request::run;
  std::int64_t trials = 0;
  std::int64_t revision = 0;
  std::vector<Overlay> overlays;
  std::string error;
};

template <typename Change>
void Follower::order(Change change) {
  const std::lock_guard lock(mutex_);
  change(orders_);
  wake_.notify_one();
}

Follower::Follower(const std::filesystem::path& library, std::function<void(News)> deliver)
    : deliver_(std::move(deliver)),
      thread_([this, library](const std::stop_token& stop) { follow(stop, library); }),
      pacer_([this](const Turn& turn) { order([&](Orders& orders) { orders.turn = turn; }); }) {}

void Follower::watch(store::StudyId id) {
  order([id](Orders& orders) {
    orders.watched = id;
    ++orders.watch_number;
    orders.urgent = true;
  });
}

void Follower::overlay(const std::vector<store::StudyId>& ids) {
  order([&ids](Orders& orders) {
    orders.overlaid = ids;
    orders.urgent = true;
  });
}

void Follower::send(Command command) {
  order([&](Orders& orders) {
    orders.commands.push_back(std::move(command));
    orders.urgent = true;
  });
}

void Follower::refresh() {
  order([](Orders& orders) { orders.urgent = true; });
}

void Follower::follow(const std::stop_token& stop, const std::filesystem::path& path) {
  std::optional<store::Library> library;
  Known known;
  bool behind = false;
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, stop, [&] { return behind || orders_.urgent || orders_.turn; });
    if (stop.stop_requested() && orders_.commands.empty()) {
      return;
    }
    const Orders orders = std::exchange(orders_, {.watched = orders_.watched,
                                                  .watch_number = orders_.watch_number,
                                                  .overlaid = orders_.overlaid,
                                                  .urgent = false});
    lock.unlock();

    News news;
    try {
      if (!library || library->is_outdated()) {
        library.emplace(path);
      }
      read(*library, orders, known, news);
      read_overlays(*library, orders, known, news);
      known.error.clear();
    } catch (const std::exception& error) {
      if (std::exchange(known.error, error.what()) != error.what()) {
        news.error = error.what();
      }
      news.failed = true;
      // A study may have been deleted, which the next listing will show.
      known.next_listing_s = 0;
    }
    behind = !news.trials.empty() && known.trials < news.study->trials;
    behind |= news.overlays && std::ranges::any_of(*news.overlays, [](const Overlay& overlay) {
                return overlay.last.number < overlay.study.trials;
              });
    if (news.studies || news.study || news.overlays || !news.error.empty()) {
      post(std::move(news), orders);
    }
  }
}

void Follower::read(store::Library& library, const Orders& orders, Known& known, News& news) {
  for (const Command& command : orders.commands) {
    try {
      command(library);
    } catch (const InputError& error) {
      news.error = error.what();
    }
  }

  if (const double start_s = now_s(); orders.urgent || start_s >= known.next_listing_s) {
    std::vector<store::Study> studies = library.outlines();
    std::vector<Progress> progress(studies.size());
    std::ranges::transform(studies, progress.begin(), progress_of);
    if (progress != known.studies || !orders.commands.empty()) {
      known.studies = std::move(progress);
      // A sweep's best figure depends on its config.
      for (store::Study& study : studies) {
        if (study.kind() == store::Kind::sweep) {
          study = library.study(study.id);
        }
      }
      news.studies = std::move(studies);
    }
    // A large library is listed less often.
    known.next_listing_s = now_s() + std::clamp(200 * (now_s() - start_s), 0.5, 5.0);
  }

  if (orders.watched == 0) {
    return;
  }
  if (std::exchange(known.watch_number, orders.watch_number) != orders.watch_number) {
    known.study = {};
    known.trials = 0;
  }
  store::Study study = library.study(orders.watched);
  news.request = library.request(study.id);
  // Trials newer than `study` wait for the next reading, and a revision in between has them read again, so
  // that the two always agree.
  for (bool agree = false; !agree;) {
    news.is_revised = known.trials > 0 && study.revision != known.revision;
    const std::int64_t after = news.is_revised ? 0 : known.trials;
    const std::int64_t wanted =
        std::min(study.trials, known.trials + (known.trials == 0 ? first_part : largest_part)) - after;
    news.trials = wanted > 0 ? library.trials(study.id, after, wanted) : std::vector<Trial>();
    store::Study now = news.trials.empty() ? study : library.study(study.id);
    agree = now.revision == study.revision;
    if (!agree) {
      study = std::move(now);
    }
  }
  known.revision = study.revision;
  if (!news.trials.empty() || progress_of(study) != known.study || news.request != known.request ||
      !orders.commands.empty()) {
    known.study = progress_of(study);
    known.request = news.request;
    known.trials = news.trials.empty() ? known.trials : news.trials.back().number;
    news.study = std::move(study);
  }
}

void Follower::read_overlays(store::Library& library, const Orders& orders, Known& known, News& news) {
  bool changed = std::erase_if(known.overlays, [&orders](const Overlay& overlay) {
                   return std::ranges::count(orders.overlaid, overlay.study.id) == 0;
                 }) > 0;
  for (const store::StudyId id : orders.overlaid) {
    auto overlay = std::ranges::find(known.overlays, id, [](const Overlay& each) { return each.study.id; });
    if (overlay == known.overlays.end()) {
      overlay = known.overlays.emplace(overlay);
      changed = true;
    }
    if (store::Study study = library.study(id); study.revision != overlay->study.revision) {
      *overlay = {std::move(study)};
    } else {
      overlay->study = std::move(study);
    }
    for (const Trial& trial : library.trials(id, overlay->last.number, largest_part)) {
      overlay->add(trial);
      changed = true;
    }
  }
  if (changed) {
    news.overlays = known.overlays;
  }
}

void Follower::post(News news, const Orders& orders) {
  QMetaObject::invokeMethod(this, [this, held = std::make_shared<News>(std::move(news)),
                                   number = orders.watch_number, turn = orders.turn] {
    if (const std::lock_guard lock(mutex_); number != orders_.watch_number) {
      held->study.reset();
      held->trials.clear();
    }
    held->turn = turn;
    deliver_(std::move(*held));
    hold_until_repainted(turn, this);
  });
}

} // namespace ridgeline::widgets
