// Splits a Chrome trace into its events, through a window on the file, so its size does not matter and damage
// costs only the events that it touches.
#include "core/base/error.h"
#include "core/base/files/gzip_bomb.h"
#include "core/profiler/importers/chrome/chrome_events.h"
#include "core/profiler/importers/traces.h"
#include "core/profiler/trace/loose_json.h"

#include <fmt/core.h>
#include <zlib.h>

namespace ridgeline::importers {
namespace {

using trace::LooseJson;

constexpr std::size_t usual_window = 1 << 20;
constexpr std::size_t longest_event = 16 << 20;
constexpr std::size_t longest_member = 256 << 20;

class Window {
public:
  explicit Window(const std::filesystem::path& path)
      : path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) {
      throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
    }
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    size_ = error ? 0 : static_cast<double>(size);
    gzbuffer(file_.get(), 128 << 10);
  }

  [[nodiscard]] std::string_view rest() const { return {bytes_.data() + at_, held_ - at_}; }
  void move_to(const char* position) { at_ = position - bytes_.data(); }
  [[nodiscard]] std::int64_t offset() const { return dropped_ + static_cast<std::int64_t>(at_); }
  [[nodiscard]] double share() const {
    return size_ > 0 ? static_cast<double>(gzoffset(file_.get())) / size_ : 0;
  }
  [[nodiscard]] bool has_ended() const { return ended_; }

  // False at the file's end, or if the window holds `maximum` already.
  bool extend(std::size_t maximum) {
    if (ended_ || rest().size() >= maximum) {
      return false;
    }
    std::copy(rest().begin(), rest().end(), bytes_.begin());
    held_ -= at_;
    dropped_ += static_cast<std::int64_t>(std::exchange(at_, 0));
    bytes_.resize(std::max({bytes_.size(), usual_window, 2 * held_}));
    const int count = gzread(file_.get(), &bytes_[held_], bytes_.size() - held_);
    held_ += std::max(count, 0);
    ended_ = count <= 0;
    refuse_gzip_bomb(path_, file_.get(), dropped_ + static_cast<std::int64_t>(held_));
    return !ended_;
  }

private:
  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  double size_ = 0;
  std::vector<char> bytes_;
  std::size_t at_ = 0;
  std::size_t held_ = 0;
  std::int64_t dropped_ = 0;
  bool ended_ = false;
};

void keep(ChromeEvent& event, std::string_view key, std::string_view value) {
  static constexpr std::array<std::pair<std::string_view, std::string_view ChromeEvent::*>, 11> members{
      {{"ph", &ChromeEvent::ph},
       {"ts", &ChromeEvent::ts},
       {"cat", &ChromeEvent::cat},
       {"pid", &ChromeEvent::pid},
       {"tid", &ChromeEvent::tid},
       {"dur", &ChromeEvent::dur},
       {"name", &ChromeEvent::name},
       {"args", &ChromeEvent::args},
       {"id", &ChromeEvent::id},
       {"id2", &ChromeEvent::id2},
       {"scope", &ChromeEvent::scope}}};
#pragma GCC unroll 11
  for (const auto& [name, member] : members) {
    if (key == name) {
      event.*member = value;
      return;
    }
  }
}

class Reader {
public:
  Reader(const std::filesystem::path& path, const Progress& progress)
      : path_(path), window_(path), progress_(progress) {}

  trace::Trace read() && {
    if (peek() == '\xef' && window_.rest().starts_with("\xef\xbb\xbf")) {
      skip(3);
    }
    const bool is_list = take('[');
    // The list form may lack its closing bracket.
    const bool whole = is_list ? read_events() || damaged_ == 0 : take('{') && read_members();
    if (!whole) {
      builder_.warn(
          window_.has_ended()
              ? "the file is cut short, and this is what came before"
              : fmt::format("the file is damaged at byte {}, and this is what came before", window_.offset()),
          0);
    }
    if (!has_list_ || (entries_ == 0 && (damaged_ > 0 || !whole))) {
      throw InputError(
          fmt::format("{} is not a trace: it has no events in Chrome's JSON, and is neither an Nsight "
                      "Systems export nor Ridgeline's own",
                      path_.string()));
    }
    if (damaged_ > 0) {
      builder_.warn(fmt::format("damaged events left out, the first at byte {}", first_damage_), damaged_);
    }
    events_.finish();
    return std::move(builder_).finish();
  }

private:
  void skip(std::size_t bytes) { window_.move_to(window_.rest().data() + bytes); }

  bool extend(std::size_t maximum) {
    progress_(window_.share());
    return window_.extend(maximum);
  }

  char peek() {
    while (true) {
      LooseJson json(window_.rest());
      const char next = json.peek();
      window_.move_to(json.position());
      if (!json.ran_out() || !extend(1)) {
        return next;
      }
    }
  }

  bool take(char wanted) { return peek() == wanted && (skip(1), true); }

  // It lasts until the window next moves.
  std::string_view value() {
    while (true) {
      LooseJson json(window_.rest());
      const std::string_view found = json.value();
      if (json.peek(); !json.ran_out() || !extend(longest_member)) {
        // A failed try to extend may still have moved the window.
        LooseJson again(window_.rest());
        const std::string_view whole = found.empty() ? found : again.value();
        window_.move_to(again.position());
        return whole;
      }
    }
  }

  bool read_members() {
    while (!take('}')) {
      const std::string key(peek() == '"' ? value() : "");
      if (key.empty() || !take(':')) {
        return false;
      }
      if (key == "\"traceEvents\"" && take('[')) {
        if (!read_events()) {
          return false;
        }
      } else if (const std::string_view held = value(); !held.empty()) {
        events_.add_member(trace::bare(key), held);
      } else {
        return false;
      }
      take(',');
    }
    return true;
  }

  bool read_event(bool literal_backslashes) {
    while (true) {
      ChromeEvent event;
      LooseJson json(window_.rest(), literal_backslashes);
      if (json.members([&](std::string_view key, std::string_view held) { keep(event, key, held); })) {
        if (!event.ph.empty()) {
          events_.add(event);
          ++entries_;
        } else if (json.position() - window_.rest().data() > 2) {
          note_damage();
        }
        window_.move_to(json.position());
        return true;
      }
      if (!json.ran_out() || !extend(longest_event)) {
        return false;
      }
    }
  }

  void note_damage() { first_damage_ = damaged_++ == 0 ? window_.offset() : first_damage_; }

  // Moves to the next brace that follows a comma, which is how an event starts. False if there is none.
  bool find_next_event() {
    for (skip(1);;) {
      const std::size_t comma = window_.rest().find(',');
      skip(std::min(comma, window_.rest().size()));
      if (comma == std::string_view::npos ? !extend(1) : take(',') && peek() == '{') {
        return comma != std::string_view::npos;
      }
    }
  }

  // False if the file ends first.
  bool read_events() {
    has_list_ = true;
    while (true) {
      while (take(',')) {
      }
      if (const bool closed = take(']'); closed || window_.rest().empty()) {
        return closed;
      }
      if (!read_event(false) && !read_event(true)) {
        note_damage();
        if (!find_next_event()) {
          return false;
        }
      }
    }
  }

  std::filesystem::path path_;
  Window window_;
  const Progress& progress_;
  trace::Builder builder_;
  ChromeEvents events_{builder_};
  bool has_list_ = false;
  std::int64_t entries_ = 0;
  std::int64_t damaged_ = 0;
  std::int64_t first_damage_ = 0;
};

} // namespace

trace::Trace read_chrome(const std::filesystem::path& path, const Progress& progress) {
  return Reader(path, progress).read();
}

} // namespace ridgeline::importers
