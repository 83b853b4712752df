#include "core/library/importers/staging_file.h"

#include "core/base/files/file.h"
#include "core/device/measure/workers/wire.h"

#include <cerrno>
#include <fstream>
#include <sstream>

namespace ridgeline::importers {

constexpr std::size_t chunk_bytes = 256 << 10;

static auto fields(StagedTrial& x) {
  Trial& trial = x.trial;
  return std::tie(x.staged_import, trial.config, trial.status, trial.time_s, trial.ci_s, trial.samples_s,
                  trial.metrics, trial.log, trial.phases, x.record.hash, x.record.line);
}

// The file loses its name at once, so that nothing is left behind however the process ends.
StagingFile::StagingFile(Place place) {
  if (place == Place::memory) {
    stream_ = std::make_unique<std::stringstream>();
  } else {
    stream_ = std::make_unique<std::fstream>(TemporaryFolder().path() / "staging",
                                             std::ios::in | std::ios::out | std::ios::trunc);
  }
  check();
}

void StagingFile::check() const {
  if (!*stream_) {
    throw WorkError(std::string("cannot hold the trials in the temporary folder: ") + std::strerror(errno) +
                    "; TMPDIR names another");
  }
}

void StagingFile::add(StagedTrial item) {
  const std::string bytes = measure::wire::encode(std::move(item));
  const std::size_t size = bytes.size();
  unwritten_.append(reinterpret_cast<const char*>(&size), sizeof size).append(bytes);
  // A file stream makes a system call for each write of a kilobyte or more, whatever its buffer.
  if (unwritten_.size() >= chunk_bytes) {
    write();
  }
}

void StagingFile::write() {
  stream_->write(unwritten_.data(), std::ssize(unwritten_));
  unwritten_.clear();
  check();
}

StagedTrial StagingFile::take() {
  if (!std::exchange(is_read_, true)) {
    write();
    stream_->flush().rdbuf()->pubseekpos(0);
  }
  std::size_t size = 0;
  stream_->read(reinterpret_cast<char*>(&size), sizeof size);
  std::string bytes(*stream_ ? size : 0, '\0');
  stream_->read(bytes.data(), std::ssize(bytes));
  check();
  return measure::wire::decode<StagedTrial>(bytes);
}

} // namespace ridgeline::importers
