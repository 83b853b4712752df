#include "core/device/fleet/client/session.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/fleet/link/objects.h"
#include "core/device/fleet/link/streams.h"
#include "core/device/measure/workers/worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <pwd.h>
#include <sstream>
#include <unistd.h>

namespace ridgeline::fleet {
namespace {

constexpr double tick_s = 0.25;
constexpr double server_patience_s = 6 * silence_s; // With a server that is up, and keeps saying no.
constexpr int max_resendings = 3;
// Jobs that wait in the queue, for each worker. More would only have the strategy choose earlier, knowing
// less.
constexpr double min_reserve = 0.25;
constexpr double max_reserve = 8;
constexpr double turnaround_s = 0.01; // For the study to store a trial and propose the next.
constexpr int max_depth = 1024;
constexpr std::size_t max_title_bytes = 200;

std::string user_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
  return (found != nullptr ? std::string(entry.pw_name) : std::to_string(getuid())) + "@" + host_name();
}

} // namespace

Session::Session(const Booking& booking, const std::string& title, const Needs& needs)
    : options_(booking.options), connection_(booking.credentials, Connection::Role::client),
      round_trip_s_(connection_.flush().value_or(0)),
      study_{.id = new_token(),
             .key = booking.pool.key,
             .user = user_name(),
             .title = title.substr(0, max_title_bytes),
             .priority = options_.priority.value_or(usual_priority),
             .needs = needs} {
  for (const Presence& worker : booking.pool.workers) {
    models_.insert(worker.device.model);
    admit(worker);
  }
  if (members_.empty()) {
    throw InputError(fmt::format("no worker of fleet:{} runs {} code on {} threads", study_.key,
                                 needs.target.isa, needs.target.threads));
  }
}

Session::~Session() {
  subscriptions_.clear();
  upkeep_ = {};
  if (!study_.queue.empty()) {
    remove_queue(connection_, std::exchange(study_.queue, ""));
    announce();
    connection_.flush();
  }
}

std::string Session::share(const Opener& open) {
  std::string name = object_name(*open());
  {
    const std::lock_guard lock(mutex_);
    if (!objects_.emplace(name, open).second) {
      return name;
    }
  }
  try {
    put_object(connection_, name, *open(), false);
  } catch (const LinkError&) {
    return name;
  }
  return name;
}

std::string Session::share(std::string bytes) {
  return share(Opener([kept = std::make_shared<std::string>(std::move(bytes))] {
    return std::make_unique<std::istringstream>(*kept);
  }));
}

std::string Session::share_file(const std::filesystem::path& path) {
  try {
    return share(Opener([path] { return std::make_unique<std::ifstream>(path, std::ios::binary); }));
  } catch (const WorkError& error) {
    throw WorkError(fmt::format("cannot send {}: {}", path.string(), error.what()));
  }
}

void Session::open(const std::string& brief) {
  subscriptions_.push_back(connection_.subscribe(reports_prefix + study_.id,
                                                 [this](const Message& message) { receive(message); }));
  subscriptions_.push_back(connection_.subscribe(workers_prefix + study_.key + ".*",
                                                 [this](const Message& message) { hear(message); }));
  subscriptions_.push_back(
      connection_.subscribe(receipts_subject(), [this](const Message& message) { read_receipt(message); }));
  const std::lock_guard lock(mutex_);
  study_.brief = brief;
  is_stale_ = true;
  for (auto& [id, member] : members_) {
    member.heard_s = now_s();
  }
  upkeep_ = std::jthread([this](const std::stop_token& stop) { keep_up(stop); });
}

void Session::publish(const Job& job) {
  if (!is_stale_ && connection_.is_up()) {
    connection_.publish(jobs_prefix + study_.queue, pack(job), receipts_subject());
  }
  empty_looks_ = 0;
}

void Session::announce() {
  study_.running = pending_jobs_.running();
  study_.waiting = pending_jobs_.sent() - study_.running;
  if (connection_.is_up()) {
    connection_.publish(studies_prefix + study_.key + "." + study_.id, pack(study_));
  }
}

void Session::admit(const Presence& worker) {
  if (worker.is_leaving) {
    members_.erase(worker.id);
    return;
  }
  if (models_.insert(worker.device.model).second) {
    warnings_.push_back(fmt::format("{} has joined fleet:{} with a different model: {}", worker.name,
                                    study_.key, worker.device.model));
  }
  if (study_.needs.are_met_by(worker) && !refusers_.contains(worker.id)) {
    const int depth = 1 + (study_.needs.builds ? std::clamp(worker.builders, 0, max_depth) : 0);
    const auto [member, is_new] =
        members_.try_emplace(worker.id, Member{.name = worker.name, .depth = depth});
    member->second.heard_s = now_s();
    if (is_new && !study_.queue.empty()) {
      announce();
    }
  }
}

void Session::hear(const Message& message) {
  if (const auto worker = unpack<Presence>(message.data)) {
    const std::lock_guard lock(mutex_);
    admit(*worker);
  }
}

std::string Session::receipts_subject() const {
  return fmt::format("{}.receipts.{}", client_inbox, study_.id);
}

// After a refusal that may pass, `fix` finds the queue empty and sends the job again.
void Session::read_receipt(const Message& message) {
  const std::optional<Refusal> refusal = refusal_in(message.data);
  if (!refusal) {
    return;
  }
  const std::string text =
      fmt::format("the server at {} did not store a job: {}", connection_.url(), refusal->cause);
  const std::lock_guard lock(mutex_);
  if (!refusal->may_pass || now_s() > refused_since_s_.value_or(HUGE_VAL) + server_patience_s) {
    fault_ = text;
    changed_.notify_all();
  } else if (!refused_since_s_) {
    refused_since_s_ = now_s();
    warnings_.push_back(text + "; trying again");
  }
}

void Session::receive(const Message& message) {
  std::optional<Report> report = unpack<Report>(message.data);
  if (!report || report->kind > Report::Kind::refused) {
    return;
  }
  const std::lock_guard lock(mutex_);
  reported_s_ = now_s();
  if (const auto member = members_.find(report->worker_id); member != members_.end()) {
    member->second.depth = std::clamp(report->depth, 1, max_depth);
  }
  if (report->kind == Report::Kind::done) {
    resendings_ = 0;
    refused_since_s_.reset();
  } else if (report->kind == Report::Kind::profile) {
    for (const EventBufferPiece& piece : report->event_buffer) {
      event_buffer_.add(piece);
    }
    return;
  } else if (report->kind == Report::Kind::missing) {
    // The new queue that follows the objects gets this job too.
    is_missing_ = true;
    needs_mending_.notify_all();
    return;
  } else if (report->kind == Report::Kind::refused && refusers_.insert(report->worker_id).second) {
    members_.erase(report->worker_id);
    if (members_.empty()) {
      fault_ = report->text;
    } else if (std::exchange(refusal_, report->text) != report->text) {
      warnings_.push_back(
          fmt::format("{} cannot serve this study: {}", report->worker, split(report->text, '\n').front()));
    }
  }
  if (const Job* again = pending_jobs_.take(std::move(*report))) {
    publish(*again);
  }
  if (pending_jobs_.has_answer() || !fault_.empty()) {
    changed_.notify_all();
  }
}

void Session::renew_queue(std::unique_lock<std::mutex>& lock) {
  const std::string old = study_.queue;
  const std::string fresh = fmt::format("{}-{}", study_.id, ++queues_);
  breaks_ = connection_.breaks();
  lock.unlock();
  if (!old.empty()) {
    remove_queue(connection_, old);
  }
  make_queue(connection_, fresh);
  lock.lock();
  study_.queue = fresh;
  is_stale_ = false;
  announce();
  for (const Job* job : pending_jobs_.retry_all()) {
    publish(*job);
  }
}

// It lets go of the lock while it waits for the server. Throws LinkError.
void Session::fix(std::unique_lock<std::mutex>& lock) {
  if (is_missing_) {
    if (++resendings_ > max_resendings) {
      throw WorkError("the workers cannot get this study's files from the fleet's object store");
    }
    const std::map<std::string, Opener> objects = objects_;
    lock.unlock();
    make_streams(connection_);
    for (const auto& [name, open] : objects) {
      put_object(connection_, name, *open(), true);
    }
    lock.lock();
    is_missing_ = false;
    is_stale_ = true;
  }
  // Reports that came during a break are lost, and so is the queue if the server has restarted.
  is_stale_ = is_stale_ || connection_.breaks() != breaks_;
  if (!is_stale_ && pending_jobs_.sent() > 0 && now_s() > reported_s_ + beat_s) {
    const std::string queue = study_.queue;
    reported_s_ = now_s();
    lock.unlock();
    const std::optional<std::int64_t> jobs = jobs_in(connection_, queue);
    lock.lock();
    // One look may fall between a job's end and its report.
    empty_looks_ = jobs == 0 && pending_jobs_.sent() > 0 ? empty_looks_ + 1 : 0;
    is_stale_ = is_stale_ || !jobs || empty_looks_ > 1;
  }
  if (is_stale_) {
    renew_queue(lock);
  }
}

void Session::drop_silent_members() {
  // A client that has slept or lost the server has heard nobody, through no fault of theirs.
  if (const double before_s = std::exchange(looked_s_, now_s());
      looked_s_ > before_s + 2 * beat_s || !connection_.is_up()) {
    deaf_s_ = now_s();
  }
  std::erase_if(members_, [&](const auto& entry) {
    const auto& [id, member] = entry;
    if (now_s() <= member.heard_s + silence_s) {
      return false;
    }
    for (const Job* job : member.heard_s > deaf_s_ ? pending_jobs_.lose(id) : std::vector<const Job*>()) {
      publish(*job);
    }
    changed_.notify_all();
    return true;
  });
}

void Session::keep_up(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  double announced_s = now_s();
  double sound_s = now_s(); // When it was last fixed, or could not be for a break.
  bool is_failing = false;
  while (!stop.stop_requested()) {
    std::string fault;
    try {
      connection_.check();
      if (connection_.is_up()) {
        fix(lock);
      }
      sound_s = now_s();
      is_failing = false;
    } catch (const LinkError& error) {
      // A server that stays up and still says no, such as one with no JetStream, will not come round.
      is_failing = true;
      fault = now_s() > sound_s + server_patience_s || resendings_ == max_resendings ? error.what() : "";
    } catch (const std::exception& error) {
      fault = error.what();
    }
    if (!lock.owns_lock()) {
      lock.lock();
    }
    fault_ = fault_.empty() ? fault : fault_;
    drop_silent_members();
    if (now_s() > announced_s + beat_s - tick_s / 2 && !study_.queue.empty()) {
      announced_s = now_s();
      announce();
    }
    needs_mending_.wait_for(lock, stop, std::chrono::duration<double>(tick_s), [&] {
      return (is_stale_ || is_missing_) && !is_failing && fault_.empty() && connection_.is_up();
    });
  }
}

std::int64_t Session::reserve() {
  const std::lock_guard lock(mutex_);
  return pending_jobs_.reserve();
}

void Session::send(std::int64_t number, Job job) {
  std::size_t room = max_inline_bytes;
  for (Program& program : job.programs) {
    if (program.bytes.size() > room) {
      program.object = share(std::exchange(program.bytes, ""));
    }
    room -= program.bytes.size();
  }
  const std::lock_guard lock(mutex_);
  if (const Job* entered = pending_jobs_.enter(number, std::move(job))) {
    publish(*entered);
  }
}

void Session::answer(std::int64_t number) {
  const std::lock_guard lock(mutex_);
  static_cast<void>(pending_jobs_.take({.number = number}));
  changed_.notify_all();
}

bool Session::bear_absence(const measure::Limit& limit, double patience_s) {
  if (!members_.empty()) {
    alone_since_s_.reset();
    if (std::exchange(has_told_, false)) {
      warnings_.push_back(fmt::format("fleet:{} has a worker again", study_.key));
    }
    return true;
  }
  // A client that has slept has heard nobody either, until the next heartbeats.
  alone_since_s_ = alone_since_s_.value_or(now_s());
  const double alone_s = now_s() - *alone_since_s_;
  const std::string cause =
      connection_.is_up() ? fmt::format("fleet:{} has no worker", study_.key)
                          : fmt::format("the fleet's server at {} cannot be reached", connection_.url());
  if (alone_s > std::max(patience_s, 2 * beat_s)) {
    throw WorkError(cause + "; `ridgeline resume` goes on with the study once it is back");
  }
  if (alone_s > 2 * beat_s && !std::exchange(has_told_, true)) {
    warnings_.push_back(fmt::format("{}; waiting for up to {}", cause, format_clock(patience_s)));
  }
  return !limit.is_called_off || !limit.is_called_off();
}

std::optional<Report> Session::wait(const measure::Limit& limit, double patience_s) {
  std::unique_lock lock(mutex_);
  while (!measure::reached(limit)) {
    if (std::optional<Report> answer = pending_jobs_.next_answer()) {
      if (answer->is_trial && std::isfinite(answer->busy_s)) {
        typical_s_ = blend(typical_s_, answer->busy_s);
        ++study_.trials;
      }
      return answer;
    }
    if (!fault_.empty()) {
      throw WorkError(fault_);
    }
    if (!bear_absence(limit, std::min(patience_s, options_.patience_s))) {
      break;
    }
    for (const std::string& warning : std::exchange(warnings_, {})) {
      options_.tell(warning);
    }
    const double wait_s = std::min(tick_s, limit.deadline_s.value_or(HUGE_VAL) - now_s());
    changed_.wait_for(lock, limit.stop, std::chrono::duration<double>(wait_s),
                      [&] { return pending_jobs_.has_answer() || !fault_.empty(); });
  }
  lock.unlock();
  call_off();
  return std::nullopt;
}

void Session::call_off() {
  const std::lock_guard lock(mutex_);
  is_stale_ = is_stale_ || pending_jobs_.sent() > 0;
  pending_jobs_.call_off();
  needs_mending_.notify_all();
}

std::size_t Session::workers() const {
  const std::lock_guard lock(mutex_);
  return members_.size();
}

std::size_t Session::window(double making_s) const {
  const std::lock_guard lock(mutex_);
  std::size_t held = 0;
  for (const auto& [id, member] : members_) {
    held += member.depth;
  }
  // The trials that end while an answer comes here and the job that follows it goes back.
  const double lag_s = 1.5 * round_trip_s_ + making_s + turnaround_s;
  const double reserve = std::clamp(typical_s_ > 0 ? lag_s / typical_s_ : 0, min_reserve, max_reserve);
  return std::max<std::size_t>(
      1, held + static_cast<std::size_t>(std::ceil(reserve * static_cast<double>(members_.size()))));
}

} // namespace ridgeline::fleet
