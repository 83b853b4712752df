// Stores other tools' results, and other libraries, as studies. Each file's kind is found from its content.
#pragma once

#include "core/library/importers/recording.h"
#include "core/library/store/library.h"

namespace ridgeline::results {

// What one file held.
struct Imported {
  std::filesystem::path file;
  std::int64_t records = 0;
  std::int64_t ok = 0;
  std::int64_t skipped = 0;
  std::int64_t duplicates = 0; // Records that the library had.
  // For each of its tasks, the study that was added, or else the one that had its records.
  std::vector<store::StudyId> studies;
  std::vector<bool> is_new;
  std::vector<std::string> warnings; // Each names the file.
};

// All the files in one transaction, or none. Throws InputError or WorkError.
[[nodiscard]] std::vector<Imported> import_files(store::Library& library,
                                                 const std::vector<std::filesystem::path>& paths,
                                                 const importers::TableOptions& table = {});

// Whether it starts as any SQLite file does.
[[nodiscard]] bool is_database(const std::filesystem::path& path);
// What was wrong with the file, each in a sentence that names it.
[[nodiscard]] std::vector<std::string> warnings_of(const Recording& recording, const std::string& name);

} // namespace ridgeline::results
