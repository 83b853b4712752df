// A format of tuning results that is one JSON object: some header members, and one member that holds the
// entries. recording.cpp walks the object, and has the table of formats.
#pragma once

#include "core/library/importers/recording_builder.h"

#include <memory>

namespace ridgeline::importers {

// The file that is being read.
struct JsonFile {
  const std::filesystem::path& path;
  JsonReader reader;
  Recording& recording;
  RecordingBuilder builder;
  Json header; // The members read so far, apart from the entries.

  // Throws the InputError "PATH CAUSE".
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(path.string() + " " + std::string(cause));
  }
};

class JsonFormat {
public:
  virtual ~JsonFormat() = default;

  // Moves the reader to the next entry. False after the last.
  [[nodiscard]] virtual bool next_entry() = 0;
  // Gives the entry at the reader to the builder, by `add` or `skip`. study_json.cpp is a short example.
  virtual void read_entry() = 0;
  // Finishes the builder, once the whole header is known. The recording's kernel and device have just been
  // set from the members "kernel_name" and "device_name", so a format with other names sets them here.
  virtual void finish() = 0;
};

// If the member `key`, whose value the reader is at, holds this format's entries, it enters that value.
// Otherwise it gives null and reads nothing. `file.header` has only the members that came before `key`.
using OpenJsonFormat = std::unique_ptr<JsonFormat>(JsonFile& file, const std::string& key);

} // namespace ridgeline::importers
