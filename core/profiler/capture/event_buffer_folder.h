// The folder into which profiled processes write, from the side of the program that starts them.
#pragma once

#include "core/base/files/file.h"
#include "core/profiler/capture/event_buffer.h"

#include <memory>
#include <vector>

namespace ridgeline::capture {

// The library that goes into the program.
inline constexpr const char* injected_library = "ridgeline-capture.so";

struct Loss {
  std::string text; // "records lost because ..."
  std::int64_t count = 0;
};

class EventBufferFolder {
public:
  // Throws WorkError.
  EventBufferFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }
  [[nodiscard]] Control& control() const { return *control_; }
  // As NAME=value: what makes a process, and all that it starts, record here.
  [[nodiscard]] std::vector<std::string> environment() const;
  // One for each reason for which records were lost.
  [[nodiscard]] std::vector<Loss> losses() const;

private:
  TemporaryFolder folder_;
  std::shared_ptr<Control> control_;
};

} // namespace ridgeline::capture
