#include "core/device/measure/workers/worker.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/device/measure/workers/channel.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

namespace ridgeline::measure {
namespace {

constexpr std::size_t max_log_bytes = 4000;
constexpr int max_exit_ms = 5000;

} // namespace

bool reached(const Limit& limit) {
  return limit.stop.stop_requested() || (limit.deadline_s && now_s() >= *limit.deadline_s);
}

void Worker::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw WorkError(fmt::format("cannot start {}: {}", program_, std::strerror(errno)));
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  log_ = std::make_unique<MemoryFile>();
  const Descriptor output(open(log_->path().c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  // An emulator's program cannot start another of its kind by itself.
  const char* emulator = std::getenv("RIDGELINE_EMULATOR");
  std::vector<std::string> command = shell_split(emulator == nullptr ? "" : emulator);
  command.push_back(sibling_program(program_));
  process_ = std::make_unique<Process>(Process::Setup{.command = command,
                                                      .environment = environment_,
                                                      .output = output.get(),
                                                      .channel = theirs.get(),
                                                      .own_group = true});
}

bool Worker::is_readable() const {
  pollfd watch{.fd = socket_.get(), .events = POLLIN};
  return poll(&watch, 1, 0) > 0;
}

bool Worker::is_up() {
  // An idle worker has nothing to say, so this is its end closing.
  if (process_ && is_readable()) {
    kill();
  }
  return process_ != nullptr;
}

void Worker::send(Verb verb, std::string_view body, double patience_s) {
  if (!is_up()) {
    start();
  }
  busy_ = true;
  frozen_at_s_ = now_s() + patience_s;
  // If it has just died, `receive` will say how.
  static_cast<void>(send_message(socket_.get(), static_cast<char>(verb), body));
}

Reply Worker::receive() {
  busy_ = false;
  const bool frozen = !is_readable();
  if (const auto message = frozen ? std::nullopt : receive_message(socket_.get())) {
    return {static_cast<Answer>(message->front()) == Answer::done ? Reply::Kind::done : Reply::Kind::failed,
            message->substr(1)};
  }
  const int status = process_->kill();
  const std::string log = read_file(log_->path());
  kill();
  if (frozen || status == -SIGALRM) {
    return {Reply::Kind::timed_out, program_ + " timed out"};
  }
  const std::string_view tail =
      trim(std::string_view(log).substr(log.size() - std::min(log.size(), max_log_bytes)));
  return {Reply::Kind::died,
          fmt::format("{} {}{}{}", program_, describe_end(status), tail.empty() ? "" : "\n", tail)};
}

void Worker::kill() {
  process_.reset();
  socket_ = Descriptor();
  busy_ = false;
}

void Worker::retire() {
  if (process_ && !busy_ && shutdown(socket_.get(), SHUT_WR) == 0) {
    pollfd watch{.fd = socket_.get(), .events = POLLIN};
    poll(&watch, 1, max_exit_ms);
  }
  kill();
}

std::optional<Reply> Worker::ask(Verb verb, std::string_view body, double patience_s, const Limit& limit) {
  send(verb, body, patience_s);
  if (wait_for_any({this}, limit) == nullptr) {
    kill();
    return std::nullopt;
  }
  return receive();
}

Worker* Worker::wait_for_any(const std::vector<Worker*>& workers, const Limit& limit) {
  // Sleeping until something happens, rather than polling the token, keeps this thread off the cores being
  // timed.
  const Descriptor stopped(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(limit.stop, [&] { eventfd_write(stopped.get(), 1); });
  std::vector<pollfd> watches{{.fd = stopped.get(), .events = POLLIN}};
  double wake_s = limit.deadline_s.value_or(HUGE_VAL);
  for (const Worker* worker : workers) {
    watches.push_back({.fd = worker->socket_.get(), .events = POLLIN});
    wake_s = std::min(wake_s, worker->frozen_at_s_);
  }
  while (!limit.stop.stop_requested()) {
    poll(watches.data(), watches.size(),
         static_cast<int>(std::clamp(std::ceil((wake_s - now_s()) * 1e3), 0.0, 1e6)));
    for (std::size_t i = 0; i < workers.size(); ++i) {
      if (watches[i + 1].revents != 0 || now_s() >= workers[i]->frozen_at_s_) {
        return workers[i];
      }
    }
    if (reached(limit)) {
      break;
    }
  }
  return nullptr;
}

} // namespace ridgeline::measure
