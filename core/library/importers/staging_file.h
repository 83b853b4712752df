// Holds trials between reading a file and using them. A knob's values are known only at a file's end, and the
// library should be locked only once every file is known to be good.
#pragma once

#include "core/library/store/records.h"

#include <iostream>
#include <memory>

namespace ridgeline::importers {

struct StagedTrial {
  std::size_t staged_import = 0; // Which of its file's studies it belongs to.
  Trial trial;
  store::Record record; // Its line is empty unless it is from a log.
};

// First in, first out: all is added before any is taken. All throw WorkError if the disk is full.
class StagingFile {
public:
  enum class Place : std::uint8_t { disk, memory };

  explicit StagingFile(Place place);
  void add(StagedTrial item);
  [[nodiscard]] StagedTrial take();
  // The next `take` gives the first item again.
  void rewind() { is_read_ = false; }

private:
  void write();
  void check() const;

  std::unique_ptr<std::iostream> stream_;
  std::string unwritten_;
  bool is_read_ = false;
};

} // namespace ridgeline::importers
