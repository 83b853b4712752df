// What the parts of the Library share. Private to the store.
#pragma once

#include "core/library/store/library.h"
#include "core/library/store/rows.h"
#include "core/library/store/sqlite/study_locks.h"

namespace ridgeline::store {

struct Library::Impl {
  Impl(const std::filesystem::path& path, Database (*open)(const std::filesystem::path&));

  // With `interrupted` as the state of one whose process has died.
  Study settled(Study study);
  std::vector<Study> settled(std::vector<Study> studies);
  // Inside a transaction.
  void store_with_artefact(const Study& study, const Artefact* artefact);
  void store(const Study& study, const Trial* trial, const Artefact* artefact);

  std::string stamp; // Of the file, just before it was opened.
  Database database;
  Commit while_running; // For what a running study stores, many times a second.
  Rows rows;
  StudyLocks locks;
};

} // namespace ridgeline::store
