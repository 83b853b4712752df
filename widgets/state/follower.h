// Reads a library on a thread of its own, and tells the UI thread what has changed. It does not matter to it
// which process runs a study. What the user asks for is read at once; the rest waits for the pacer's turns.
#pragma once

#include "core/library/store/records.h"
#include "widgets/state/overlay.h"
#include "widgets/state/pacer.h"

#include <QObject>

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <thread>

namespace ridgeline::store {
class Library;
}

namespace ridgeline::widgets {

struct News {
  std::optional<std::vector<store::Study>> studies; // Outlines of them all, if any has changed.
  std::optional<store::Study> study;                // The watched one, if it has changed.
  std::vector<Trial> trials;                        // Its next trials.
  bool is_revised = false; // Those start from the first, since the earlier ones have changed.
  store::Request request = store::Request::run; // What it has been asked to do.
  std::optional<std::vector<Overlay>> overlays; // All of them, if any has changed.
  bool failed = false;                          // Something could not be read.
  std::string error;                            // Why, unless that was told before.
  std::weak_ptr<void> turn;                     // The pacer's, if this was read in one.
};

class Follower : public QObject {
public:
  // `deliver` is called on this object's thread.
  Follower(const std::filesystem::path& library, std::function<void(News)> deliver);

  // Starts from the study's first trial; 0 watches none. No more news of the last one is delivered.
  void watch(store::StudyId id);
  void overlay(const std::vector<store::StudyId>& ids);
  // Runs on the follower's thread, in order. What it throws comes back as news.
  using Command = std::function<void(store::Library&)>;
  void send(Command command);
  // Reads everything now.
  void refresh();

private:
  struct Orders {
    store::StudyId watched = 0;
    int watch_number = 0; // Tells one watch of a study from the next.
    std::vector<store::StudyId> overlaid;
    std::vector<Command> commands;
    bool urgent = true;
    Turn turn;
  };
  struct Known;

  template <typename Change>
  void order(Change change);
  void follow(const std::stop_token& stop, const std::filesystem::path& path);
  static void read(store::Library& library, const Orders& orders, Known& known, News& news);
  static void read_overlays(store::Library& library, const Orders& orders, Known& known, News& news);
  void post(News news, const Orders& orders);

  std::function<void(News)> deliver_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  Orders orders_;
  std::jthread thread_;
  Pacer pacer_;
};

} // namespace ridgeline::widgets
