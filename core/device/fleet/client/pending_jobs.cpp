#include "core/device/fleet/client/pending_jobs.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::fleet {
namespace {

constexpr std::size_t max_tries = 2;
// A worker builds several jobs at once, so a build that kills it cannot be told from its neighbours until it
// has done so many times.
constexpr int max_orphanings = 8;

} // namespace

std::int64_t PendingJobs::reserve() {
  open_[++latest_];
  return latest_;
}

const Job* PendingJobs::enter(std::int64_t number, Job job) {
  const auto found = open_.find(number);
  job.number = number;
  return found == open_.end() ? nullptr : &found->second.job.emplace(std::move(job));
}

const Job* PendingJobs::take(Report report) {
  const auto found = open_.find(report.number);
  if (found == open_.end()) {
    return nullptr;
  }
  Entry& entry = found->second;
  // An answer is good whichever attempt it is of. All else is news only of the latest.
  if (report.kind != Report::Kind::done) {
    if (!entry.job || entry.job->attempt != report.attempt) {
      return nullptr;
    }
    if (report.kind == Report::Kind::started) {
      entry.running_on = report.worker;
      entry.running_id = report.worker_id;
      return nullptr;
    }
    const std::string worker = std::exchange(entry.running_on, "");
    if (report.kind == Report::Kind::orphaned && !worker.empty()) {
      entry.victims.push_back(worker);
    } else if (report.kind == Report::Kind::orphaned &&
               std::ranges::any_of(entry.job->programs, &Program::is_unit)) {
      ++entry.orphanings;
    }
    if (entry.victims.size() < max_tries && entry.orphanings < max_orphanings) {
      ++entry.job->attempt;
      return &*entry.job;
    }
    report.text = entry.victims.size() < max_tries
                      ? fmt::format("{} workers died or froze while they were building it", max_orphanings)
                      : "two workers died or froze while they ran it: " + join(entry.victims, " and ");
    report.worker = worker;
  }
  open_.erase(found);
  answers_.push_back(std::move(report));
  return nullptr;
}

std::vector<const Job*> PendingJobs::lose(const std::string& worker_id) {
  std::vector<Report> reports;
  for (const auto& [number, entry] : open_) {
    if (entry.job && !entry.running_on.empty() && entry.running_id == worker_id) {
      reports.push_back({.kind = Report::Kind::orphaned, .number = number, .attempt = entry.job->attempt});
    }
  }
  std::vector<const Job*> jobs;
  for (const Report& report : reports) {
    if (const Job* again = take(report)) {
      jobs.push_back(again);
    }
  }
  return jobs;
}

std::vector<const Job*> PendingJobs::retry_all() {
  std::vector<const Job*> jobs;
  for (auto& [number, entry] : open_) {
    if (entry.job) {
      ++entry.job->attempt;
      entry.running_on.clear();
      jobs.push_back(&*entry.job);
    }
  }
  return jobs;
}

void PendingJobs::call_off() {
  open_.clear();
  answers_.clear();
}

std::optional<Report> PendingJobs::next_answer() {
  if (answers_.empty()) {
    return std::nullopt;
  }
  Report answer = std::move(answers_.front());
  answers_.pop_front();
  return answer;
}

std::int64_t PendingJobs::sent() const {
  return std::ranges::count_if(open_, [](const auto& each) { return each.second.job.has_value(); });
}

std::int64_t PendingJobs::running() const {
  return std::ranges::count_if(open_, [](const auto& each) { return !each.second.running_on.empty(); });
}

} // namespace ridgeline::fleet
