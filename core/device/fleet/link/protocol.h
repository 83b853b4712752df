// What a fleet's clients and workers say to each other, and where. docs/fleet.md has the picture.
//
// Each study has a queue of its own and announces it. Workers pull from every queue of their key, and choose
// among the jobs that they hold. The queues live in the server's memory: a client knows which of its jobs are
// unanswered, so it is the client that makes sure that each is answered once.
#pragma once

#include "core/device/measure/devices.h"
#include "core/device/measure/workers/messages.h"

namespace ridgeline::measure {

inline auto fields(DeviceInfo& x) {
  return std::tie(x.name, x.model, x.cores, x.memory_bytes, x.target, x.vendors, x.driver, x.has_energy);
}

} // namespace ridgeline::measure

namespace ridgeline {

inline auto fields(Trial& x) {
  return std::tie(x.status, x.time_s, x.ci_s, x.samples_s, x.metrics, x.log, x.phases);
}

} // namespace ridgeline

namespace ridgeline::fleet {

// Raise it with any change to the messages here, or to those of core/device/measure/workers/messages.h that
// they hold.
inline constexpr char protocol_version = 3;

inline constexpr std::size_t max_message_bytes = 1 << 20; // What a NATS server allows by default.
inline constexpr std::size_t max_inline_bytes = max_message_bytes / 2;
inline constexpr std::int64_t max_object_bytes = std::int64_t{16} << 30;

inline constexpr double beat_s = 1; // Between a worker's heartbeats, and a study's announcements.
// After so long without a word, a worker counts as gone and its jobs are handed out again.
inline constexpr double silence_s = 5;

inline constexpr int usual_priority = 10;
inline constexpr int max_priority = 100;

inline constexpr const char* jobs_stream = "RIDGELINE_JOBS";
inline constexpr const char* objects_stream = "OBJ_ridgeline";
inline constexpr const char* workers_bucket = "ridgeline_workers";
inline constexpr const char* studies_bucket = "ridgeline_studies";
// The starts of subjects. Each is followed by what its comment says.
inline constexpr const char* jobs_prefix = "ridgeline.jobs.";           // The queue.
inline constexpr const char* reports_prefix = "ridgeline.reports.";     // The study.
inline constexpr const char* workers_prefix = "$KV.ridgeline_workers."; // The key and the worker.
inline constexpr const char* studies_prefix = "$KV.ridgeline_studies."; // The key and the study.
inline constexpr const char* objects_prefix = "$O.ridgeline.";
inline constexpr const char* pull_prefix = "$JS.API.CONSUMER.MSG.NEXT.RIDGELINE_JOBS."; // The queue.
inline constexpr const char* client_inbox = "ridgeline.inbox.client";
inline constexpr const char* worker_inbox = "ridgeline.inbox.worker";

// Whether it can be one part of a subject: letters, digits, '_' and '-', and at most 64.
[[nodiscard]] bool is_token(std::string_view text);
// Throws InputError unless it is one.
void check_key(const std::string& key);
// A token that nobody else has.
[[nodiscard]] std::string new_token();
[[nodiscard]] std::string host_name();

// A running mean of times, which is 0 before the first.
[[nodiscard]] inline double blend(double mean_s, double time_s) {
  return mean_s == 0 ? time_s : 0.9 * mean_s + 0.1 * time_s;
}
// False if it was stopped.
bool sleep_for(double time_s, const std::stop_token& stop);

// One device of a worker process, as its heartbeat tells it.
struct Presence {
  std::string id;
  std::string key;
  std::string name; // As Trial::worker has it: "gpu7:4711/cuda:0".
  measure::DeviceInfo device;
  std::vector<std::string> extensions; // Its dot-product instructions.
  int builders = 0;                    // For source text. With none, the client builds that too.
  bool is_leaving = false;
  std::string activity; // The title of the study that it is measuring, if any.
  std::int64_t trials = 0;
  double trials_per_s = 0; // Both over the last few seconds.
  double busy_share = 0;
};
inline auto fields(Presence& x) {
  return std::tie(x.id, x.key, x.name, x.device, x.extensions, x.builders, x.is_leaving, x.activity, x.trials,
                  x.trials_per_s, x.busy_share);
}

// What a worker must be to take a study's jobs.
struct Needs {
  bool is_replay = false;
  bool is_emulated = false;
  Target target;
  std::vector<std::string> extensions;
  bool builds = false; // The jobs hold source text.

  [[nodiscard]] bool are_met_by(const Presence& worker) const;
};
inline auto fields(Needs& x) {
  return std::tie(x.is_replay, x.is_emulated, x.target, x.extensions, x.builds);
}

// A study that wants workers.
struct Announcement {
  std::string id;
  std::string key;
  std::string user;
  std::string title;
  int priority = usual_priority;
  Needs needs;
  std::string brief; // The object that holds its Brief.
  std::string queue; // A new one calls off the jobs of the old. Empty once the study has ended.
  std::int64_t waiting = 0;
  std::int64_t running = 0;
  std::int64_t trials = 0;
};
inline auto fields(Announcement& x) {
  return std::tie(x.id, x.key, x.user, x.title, x.priority, x.needs, x.brief, x.queue, x.waiting, x.running,
                  x.trials);
}

// A kernel: an image that the client built, or a unit for the worker to build.
struct Program {
  bool is_unit = false;
  std::string bytes;
  std::string object; // In place of `bytes`, where those are many.
};
inline auto fields(Program& x) {
  return std::tie(x.is_unit, x.bytes, x.object);
}

// The start of the one word of an operator's task that names a file.
inline constexpr const char* matrix_word = "matrix=/";

// A file of the client's that the task reads.
struct SentFile {
  std::string path;
  std::string object;
};
inline auto fields(SentFile& x) {
  return std::tie(x.path, x.object);
}

// What all of a study's jobs share.
struct Brief {
  measure::RunnerSetup setup;
  std::optional<Program> reference;
  std::vector<SentFile> files;
  bool is_profiled = false;
  // These are the recipe's.
  std::string place;
  std::vector<std::string> constants;
  std::int64_t largest_buffer_bytes = 0;
  bool may_launch = true;
};
inline auto fields(Brief& x) {
  return std::tie(x.setup, x.reference, x.files, x.is_profiled, x.place, x.constants, x.largest_buffer_bytes,
                  x.may_launch);
}

struct Job {
  enum class Kind : std::uint8_t { start, baseline, measure, race, replay };
  std::int64_t number = 0;
  int attempt = 0;
  Kind kind = Kind::measure;
  std::vector<Program> programs; // Several only in a race.
  // Every worker times its configs against the study's best, so that their times are on one scale.
  std::optional<Program> best; // Always an object.
  double best_time_s = 0;
  double race_s = 0;
  bool has_vendor = false; // It runs in the race.
  Trial recorded;          // For a replay.
};
inline auto fields(Job& x) {
  return std::tie(x.number, x.attempt, x.kind, x.programs, x.best, x.best_time_s, x.race_s, x.has_vendor,
                  x.recorded);
}

// Part of a file of core/profiler/capture/event_buffer.h, from a runner that was profiled.
struct EventBufferPiece {
  std::int64_t process = 0;
  std::int64_t clock_ns = 0; // The worker's, now.
  std::int64_t offset = 0;
  std::string bytes;
};
inline auto fields(EventBufferPiece& x) {
  return std::tie(x.process, x.clock_ns, x.offset, x.bytes);
}
inline constexpr std::size_t max_event_buffer_pieces = 64;

// It never holds code, which the client might pass on: a worker must not be able to submit work that way.
struct Report {
  enum class Kind : std::uint8_t {
    started,
    profile, // It holds only a piece of the event buffer.
    done,
    orphaned, // Another worker took it and fell silent.
    returned, // Through no fault of the job's.
    missing,  // An object has gone from the store.
    refused   // This worker cannot serve the study, and `text` says why.
  };
  Kind kind = Kind::done;
  std::int64_t number = 0;
  int attempt = 0;
  std::string worker_id;
  std::string worker;
  int depth = 1; // How many of the study's jobs the worker wants at a time.
  bool is_trial = false;
  double busy_s = 0; // For which the job held the device.

  std::string text; // Of a start, how answers are checked.
  Baseline baseline;
  Trial trial;
  Calibration calibration;
  measure::RaceReply race;
  std::vector<EventBufferPiece> event_buffer;
};
inline auto fields(Report& x) {
  return std::tie(x.kind, x.number, x.attempt, x.worker_id, x.worker, x.depth, x.is_trial, x.busy_s, x.text,
                  x.baseline, x.trial, x.calibration, x.race, x.event_buffer);
}

inline constexpr std::string_view magic = "RL";

template <typename T>
[[nodiscard]] std::string pack(T message) {
  return std::string(magic) + protocol_version + measure::wire::encode(std::move(message));
}

// Empty if it is no message of Ridgeline's.
[[nodiscard]] std::optional<int> version_of(std::string_view bytes);

// Empty if it is damaged or of another version.
template <typename T>
[[nodiscard]] std::optional<T> unpack(std::string_view bytes) {
  try {
    return version_of(bytes) == protocol_version
               ? std::optional(measure::wire::decode<T>(bytes.substr(magic.size() + 1)))
               : std::nullopt;
  } catch (const WorkError&) {
    return std::nullopt;
  }
}

} // namespace ridgeline::fleet
