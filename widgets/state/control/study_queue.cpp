#include "widgets/state/control/study_queue.h"

#include "widgets/state/study_facts.h"

namespace ridgeline::widgets {

StudyQueue::StudyQueue(Listeners listeners)
    : listeners_(std::move(listeners)), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

StudyQueue::Ticket StudyQueue::add(const std::filesystem::path& library, Work work) {
  const std::lock_guard lock(mutex_);
  entries_.push_back({.ticket = ++last_ticket_, .library = library, .work = std::move(work)});
  wake_.notify_one();
  return last_ticket_;
}

void StudyQueue::cancel(Ticket ticket) {
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.ticket == ticket) {
      entry.stop.request_stop();
    }
  }
}

void StudyQueue::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, [this] { return !entries_.empty(); }) && !stop.stop_requested()) {
    Entry entry = entries_.front();
    lock.unlock();
    {
      const std::stop_callback pass_on(stop, [&entry] { entry.stop.request_stop(); });
      QMetaObject::invokeMethod(
          this, [this, ticket = entry.ticket, ending = run(entry)] { listeners_.ended(ticket, ending); });
    }
    lock.lock();
    entries_.pop_front();
  }
}

StudyQueue::Ending StudyQueue::run(const Entry& entry) {
  Ending ending;
  const study::Hooks hooks{.started =
                               [&](const store::Study& started) {
                                 QMetaObject::invokeMethod(this, [this, ticket = entry.ticket, started] {
                                   listeners_.started(ticket, started);
                                 });
                               },
                           .stop = entry.stop.get_token()};
  try {
    store::Library library(entry.library);
    const auto* sequel = std::get_if<Sequel>(&entry.work);
    while (sequel != nullptr && !hooks.stop.stop_requested() && is_active(library.study(sequel->study))) {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    if (hooks.stop.stop_requested()) {
      return ending;
    }
    const network::Hooks of_network{
        .started = [&hooks](const store::Study& whole, const network::LayerReport&) { hooks.started(whole); },
        .stop = hooks.stop};
    if (const auto* plan = std::get_if<network::NetworkPlan>(&entry.work)) {
      network::tune(library, *plan, of_network);
    } else if (sequel != nullptr && library.study(sequel->study).is_network()) {
      network::resume(library, sequel->study, sequel->more, of_network);
    } else if (sequel != nullptr) {
      study::resume(library, sequel->study, sequel->more, hooks, sequel->config);
    } else {
      study::tune(library, std::get<study::StudyPlan>(entry.work), hooks);
    }
  } catch (const std::exception& error) {
    ending.error = error.what();
  }
  return ending;
}

} // namespace ridgeline::widgets
