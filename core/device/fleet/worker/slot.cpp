#include "core/device/fleet/worker/slot.h"

#include "core/base/clock.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline::fleet {
namespace {

constexpr double tick_s = 0.25;
constexpr double pull_s = 2;
// A study is silent for a while whenever its server restarts, and setting it up again is dear.
constexpr double study_silence_s = 3 * silence_s;
constexpr double idle_share = 0.02; // Of its time, that a device may wait for the next job to arrive.
constexpr int max_spare_jobs = 8;
constexpr std::size_t max_runners = 4;
constexpr std::size_t tallied_beats = 6;
// These stay under the size of a message.
constexpr std::size_t max_samples = 1 << 15;
constexpr std::size_t max_log_bytes = 1 << 16;

} // namespace

Slot::Slot(Connection& connection, ObjectCache& objects, Presence self, double replay_share, Tell tell)
    : connection_(connection), objects_(objects), replay_share_(replay_share), tell_(std::move(tell)),
      inbox_(fmt::format("{}.{}", worker_inbox, self.id)), self_(std::move(self)) {
  subscriptions_.push_back(
      connection_.subscribe(inbox_, [this](const Message& message) { receive(message); }));
  subscriptions_.push_back(connection_.subscribe(studies_prefix + self_.key + ".*",
                                                 [this](const Message& message) { hear(message); }));
  {
    const std::lock_guard lock(mutex_);
    beat();
  }
  threads_.emplace_back([this](const std::stop_token& stop) { keep_time(stop); });
  threads_.emplace_back([this](const std::stop_token& stop) { run_jobs(stop); });
  for (int i = 0; i < std::max(self_.builders, 1); ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { prepare_jobs(stop); });
  }
}

Slot::~Slot() {
  subscriptions_.clear();
  {
    const std::lock_guard lock(mutex_);
    self_.is_leaving = true;
    while (!guests_.empty()) {
      dismiss(guests_.begin()->second);
    }
    beat();
  }
  threads_.clear();
}

void Slot::hear(const Message& message) {
  std::optional<Announcement> study = unpack<Announcement>(message.data);
  const std::lock_guard lock(mutex_);
  if (!study || !is_token(study->id) || !study->needs.are_met_by(self_)) {
    return;
  }
  const auto known = guests_.find(study->id);
  if (!is_token(study->queue)) {
    if (known != guests_.end()) {
      dismiss(known->second);
    }
    return;
  }
  std::shared_ptr<Guest>& guest = guests_[study->id];
  if (!guest) {
    guest = std::make_shared<Guest>();
    guest->bench = std::make_unique<Workbench>(study->brief, self_.device, replay_share_, objects_);
    tell_(fmt::format("{}: {}, for {}", self_.device.name, study->title, study->user));
  } else if (guest->study.queue != study->queue) {
    drop_jobs(guest);
  }
  guest->study = std::move(*study);
  guest->heard_s = now_s();
  pull();
}

void Slot::receive(const Message& message) {
  // The others say only that a pull has lapsed.
  if (message.deliveries == 0) {
    return;
  }
  std::optional<Job> job = unpack<Job>(message.data);
  const std::lock_guard lock(mutex_);
  const auto guest = std::ranges::find_if(
      guests_, [&](const auto& each) { return jobs_prefix + each.second->study.queue == message.subject; });
  const std::string ack(message.reply);
  if (!job || guest == guests_.end()) {
    connection_.publish(ack, job ? "-NAK" : "+TERM");
    return;
  }
  if (!guest->second->pulls.empty()) {
    guest->second->pulls.pop_front();
  }
  const auto held = std::make_shared<Held>(
      Held{guest->second, ack, job->number, job->attempt, Held::Stage::waiting, {.job = std::move(*job)}});
  const auto same = std::ranges::find_if(held_, [&](const auto& other) {
    return other->guest == held->guest && other->number == held->number && other->attempt == held->attempt;
  });
  if (same != held_.end()) {
    (*same)->ack = ack;
  } else if (held_.push_back(held); message.deliveries > 1 || held->guest->is_refused) {
    // It may be what killed the last worker. Only the client knows whether it had begun.
    finish(held, {.kind = message.deliveries > 1 ? Report::Kind::orphaned : Report::Kind::returned});
  }
  pull();
  changed_.notify_all();
}

// Jobs to hold besides the one that runs. Each keeps others from taking it, so there are few.
int Slot::spare_jobs(const Guest& guest) const {
  const double trips = guest.typical_s > 0 ? round_trip_s_ / guest.typical_s : 0;
  const int in_transit =
      trips > idle_share ? static_cast<int>(std::min<double>(std::ceil(trips), max_spare_jobs)) : 0;
  // A study with no job at hand would lose its turn.
  return std::max(in_transit, guests_.size() > 1 ? 1 : 0) + (guest.study.needs.builds ? self_.builders : 0);
}

void Slot::pull() {
  static const std::string request = fmt::format(R"({{"batch":1,"expires":{:.0f}}})", pull_s * 1e9);
  for (const auto& [id, guest] : guests_) {
    std::erase_if(guest->pulls, [](double lapse_s) { return lapse_s < now_s() + tick_s; });
    std::int64_t wanted = guest->is_refused || !connection_.is_up() ? 0 : 1 + spare_jobs(*guest);
    for (wanted -= std::ranges::count(held_, guest, &Held::guest); wanted > std::ssize(guest->pulls);) {
      connection_.publish(pull_prefix + guest->study.queue, request, inbox_);
      guest->pulls.push_back(now_s() + pull_s);
    }
  }
}

void Slot::send(const Held& held, Report report) {
  for (EventBufferPiece& piece : report.kind == Report::Kind::done ? std::exchange(report.event_buffer, {})
                                                                   : std::vector<EventBufferPiece>()) {
    send(held, {.kind = Report::Kind::profile, .event_buffer = {std::move(piece)}});
  }
  report.number = held.number;
  report.attempt = held.attempt;
  report.worker_id = self_.id;
  report.worker = self_.name;
  report.depth = 1 + spare_jobs(*held.guest);
  report.trial.samples_s.resize(std::min(report.trial.samples_s.size(), max_samples));
  for (std::string* text : {&report.text, &report.trial.log}) {
    text->resize(std::min(text->size(), max_log_bytes));
  }
  connection_.publish(reports_prefix + held.guest->study.id, pack(std::move(report)));
}

// The report goes first, so a job that has left its queue has been answered.
void Slot::finish(const std::shared_ptr<Held>& held, Report report) {
  if (report.kind == Report::Kind::refused && !std::exchange(held->guest->is_refused, true)) {
    tell_(fmt::format("{}: cannot serve {}: {}", self_.device.name, held->guest->study.title,
                      split(report.text, '\n').front()));
  }
  send(*held, std::move(report));
  if (held_.remove(held) > 0) {
    connection_.publish(held->ack, "+ACK");
  }
  pull();
}

// One that is running goes on, since stopping it would cost the runner. Its answer may still be of use.
void Slot::drop_jobs(const std::shared_ptr<Guest>& guest) {
  held_.remove_if([&](const auto& held) { return held->guest == guest; });
  guest->pulls.clear();
}

// It takes a share of its own, since it removes the map's.
void Slot::dismiss(std::shared_ptr<Guest> guest) {
  for (const std::shared_ptr<Held>& held : held_) {
    if (held->guest == guest) {
      send(*held, {.kind = Report::Kind::returned});
      connection_.publish(held->ack, "+ACK");
    }
  }
  drop_jobs(guest);
  guest->gone.request_stop();
  shares_.forget(guest->claim());
  guests_.erase(guest->study.id);
}

void Slot::beat() {
  const Tally now{now_s(), busy_s_ + (busy_since_s_ ? now_s() - *busy_since_s_ : 0), self_.trials};
  if (!tallies_.empty()) {
    const Tally& then = tallies_.front();
    self_.trials_per_s = static_cast<double>(now.trials - then.trials) / (now.time_s - then.time_s);
    self_.busy_share = std::min(1.0, (now.busy_s - then.busy_s) / (now.time_s - then.time_s));
  }
  if (tallies_.push_back(now); tallies_.size() == tallied_beats) {
    tallies_.pop_front();
  }
  if (connection_.is_up()) {
    connection_.publish(workers_prefix + self_.key + "." + self_.id, pack(self_));
    for (const std::shared_ptr<Held>& held : held_) {
      connection_.publish(held->ack, "+WPI");
    }
  }
}

void Slot::keep_time(const std::stop_token& stop) {
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  for (std::uint64_t breaks = 0; !stop.stop_requested();
       never.wait_for(lock, stop, std::chrono::duration<double>(tick_s), [] { return false; })) {
    for (auto at = guests_.begin(); at != guests_.end();) {
      if (const std::shared_ptr<Guest> guest = (at++)->second; now_s() > guest->heard_s + study_silence_s) {
        dismiss(guest);
      }
    }
    pull();
    const std::uint64_t before = std::exchange(breaks, connection_.breaks());
    if (before != breaks || round_trip_s_ == 0 || now_s() > tallies_.back().time_s + beat_s - tick_s / 2) {
      beat();
      lock.unlock();
      const double trip_s = connection_.flush().value_or(0);
      lock.lock();
      // A busy machine makes some trips slow, so it rises only by steps.
      round_trip_s_ = round_trip_s_ == 0 ? trip_s : std::min(trip_s, 1.5 * round_trip_s_);
    }
  }
}

std::optional<Report> Slot::failure_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const MissingObject&) {
    return Report{.kind = Report::Kind::missing};
  } catch (const LinkError&) {
    std::this_thread::sleep_for(std::chrono::duration<double>(tick_s));
    return Report{.kind = Report::Kind::returned};
  } catch (const std::exception& error) {
    return Report{.kind = Report::Kind::refused, .text = error.what()};
  }
}

std::shared_ptr<Slot::Held> Slot::first_at(Held::Stage stage) const {
  const auto found = std::ranges::find(held_, stage, &Held::stage);
  return found == held_.end() ? nullptr : *found;
}

void Slot::prepare_jobs(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return first_at(Held::Stage::waiting) != nullptr; })) {
    const std::shared_ptr<Held> held = first_at(Held::Stage::waiting);
    held->stage = Held::Stage::preparing;
    lock.unlock();
    std::optional<Prepared> prepared;
    std::optional<Report> failure = failure_of([&] {
      prepared = held->guest->bench->prepare(std::move(held->work.job), held->guest->gone.get_token());
    });
    lock.lock();
    if (failure) {
      finish(held, std::move(*failure));
    } else if (prepared) {
      held->work = std::move(*prepared);
      held->stage = Held::Stage::ready;
      changed_.notify_all();
    }
  }
}

std::shared_ptr<Slot::Held> Slot::next_to_run() {
  std::vector<std::shared_ptr<Held>> ready;
  std::vector<Claim> claims;
  for (const std::shared_ptr<Held>& held : held_) {
    if (held->stage == Held::Stage::ready) {
      ready.push_back(held);
      claims.push_back(held->guest->claim());
    }
  }
  return ready[shares_.choose(claims)];
}

// `others` are the other guests, the latest to have run first.
std::optional<Report> Slot::run(const Held& held, const std::vector<std::shared_ptr<Guest>>& others) {
  std::vector<Workbench*> holding;
  for (const std::shared_ptr<Guest>& other : others) {
    if (other->bench->holds_memory()) {
      holding.push_back(other->bench.get());
    }
  }
  // If the set-up fails, it may be for want of the memory that the others hold.
  for (std::size_t kept = max_runners - 1;; kept = 0) {
    for (; holding.size() > kept; holding.pop_back()) {
      holding.back()->free_memory();
    }
    std::optional<Report> report;
    std::optional<Report> failure =
        failure_of([&] { report = held.guest->bench->run(held.work, held.guest->gone.get_token()); });
    if (!failure || holding.empty()) {
      return failure ? failure : report;
    }
  }
}

void Slot::run_jobs(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return first_at(Held::Stage::ready) != nullptr; })) {
    const std::shared_ptr<Held> held = next_to_run();
    Guest& guest = *held->guest;
    std::vector<std::shared_ptr<Guest>> others;
    for (const auto& [id, other] : guests_) {
      if (other != held->guest) {
        others.push_back(other);
      }
    }
    std::ranges::sort(others, std::greater(), &Guest::ran_s);
    held->stage = Held::Stage::running;
    self_.activity = guest.study.title;
    send(*held, {.kind = Report::Kind::started});
    busy_since_s_ = now_s();
    lock.unlock();
    std::optional<Report> report = run(*held, others);
    lock.lock();
    guest.ran_s = now_s();
    const double spent_s = guest.ran_s - *std::exchange(busy_since_s_, std::nullopt);
    busy_s_ += spent_s;
    self_.activity.clear();
    shares_.charge(guest.claim(), spent_s);
    if (report && !guest.gone.stop_requested()) {
      const Job::Kind kind = held->work.job.kind;
      report->is_trial =
          report->kind == Report::Kind::done && (kind == Job::Kind::measure || kind == Job::Kind::replay);
      if (report->is_trial) {
        guest.typical_s = blend(guest.typical_s, spent_s);
        ++self_.trials;
      }
      report->busy_s = spent_s;
      finish(held, std::move(*report));
    }
  }
}

} // namespace ridgeline::fleet
