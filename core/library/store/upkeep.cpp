// The Library's housekeeping: names, tags, deleting, copies and checks.
#include "core/base/text.h"
#include "core/library/store/backup.h"
#include "core/library/store/encoding.h"
#include "core/library/store/library_impl.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::store {
namespace {

namespace fs = std::filesystem;

bool is_control(unsigned char c) {
  return c < ' ' || c == 0x7f;
}

void verify_study(Library& library, const Study& study) {
  std::int64_t trials = 0;
  std::int64_t ok = 0;
  bool has_best = !study.best;
  library.for_each_trial(study.id, [&](const Trial& trial) {
    if (trial.number != ++trials) {
      throw InputError(fmt::format("its trial {} is missing", trials));
    }
    ok += trial.status == Status::ok ? 1 : 0;
    has_best = has_best || (trial.number == study.best->trial && trial.config == study.best->config);
  });
  if (trials != study.trials || ok != study.ok) {
    throw InputError(
        fmt::format("it counts {} trials and {} ok, but has {} and {}", study.trials, study.ok, trials, ok));
  }
  if (!has_best) {
    throw InputError("its best is none of its trials");
  }
  if (const bool has_code = library.artefact(study.id).has_value();
      study.best && !study.recorded && !has_code) {
    throw InputError("the code of its best is missing");
  }
  static_cast<void>(library.sources(study.id));
}

} // namespace

void Library::rename(StudyId id, const std::string& title) {
  if (trim(title).empty() || std::ranges::any_of(title, is_control)) {
    throw InputError("a study's name must be one line of text");
  }
  const StudyId known = study(id).id;
  impl_->database.query("UPDATE studies SET title = :title WHERE id = :id")
      .bind(":title", trim(title))
      .bind(":id", known)
      .step();
}

void Library::set_tags(StudyId id, std::vector<std::string> tags) {
  for (const std::string& tag : tags) {
    if (tag.empty() || tag.find(' ') != std::string::npos || std::ranges::any_of(tag, is_control)) {
      throw InputError(fmt::format("a tag must be one word, not '{}'", tag));
    }
  }
  std::ranges::sort(tags);
  tags.erase(std::unique(tags.begin(), tags.end()), tags.end());
  const StudyId known = study(id).id;
  impl_->database.query("UPDATE studies SET tags = :tags WHERE id = :id")
      .bind(":tags", encode_tags(tags))
      .bind(":id", known)
      .step();
}

void Library::remove(const std::vector<StudyId>& ids) {
  Transaction transaction(impl_->database);
  for (const StudyId id : std::set(ids.begin(), ids.end())) {
    if (impl_->locks.held(study(id).id)) {
      throw InputError(fmt::format("study {} is still running; stop it first", id));
    }
    impl_->database.query("UPDATE studies SET deleted = 1 WHERE id = :id").bind(":id", id).step();
  }
  transaction.commit();
}

void Library::restore(const std::vector<StudyId>& ids) {
  Transaction transaction(impl_->database);
  for (const StudyId id : std::set(ids.begin(), ids.end())) {
    impl_->database.query("UPDATE studies SET deleted = 0 WHERE id = :id AND deleted = 1")
        .bind(":id", id)
        .step();
    if (impl_->database.integer("SELECT changes()") == 0) {
      throw InputError(
          fmt::format("there is no deleted study {}; `ridgeline studies --deleted` lists them", id));
    }
  }
  transaction.commit();
}

std::vector<Study> Library::deleted() {
  return impl_->settled(impl_->rows.all_studies(true));
}

void Library::purge() {
  Transaction transaction(impl_->database);
  impl_->database.execute(
      "UPDATE studies SET parent = NULL WHERE parent IN (SELECT id FROM studies WHERE deleted = 1);"
      "DELETE FROM studies WHERE deleted = 1;"
      "DELETE FROM spaces WHERE id NOT IN (SELECT space FROM studies)");
  impl_->rows.drop_unused_texts();
  transaction.commit();
  impl_->database.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

void Library::back_up(const fs::path& to, bool force) {
  write_backup(impl_->database, to, force);
}

std::vector<std::string> Library::verify() {
  Database& database = impl_->database;
  std::vector<std::string> faults;
  // One moment's view, so that a running study agrees with its counts.
  database.execute("BEGIN");
  try {
    for (Query rows = database.query("PRAGMA integrity_check"); rows.step();) {
      if (std::string text = rows.bytes(); text != "ok") {
        faults.push_back(std::move(text));
      }
    }
    if (const std::int64_t orphans = database.integer("SELECT count(*) FROM pragma_foreign_key_check");
        orphans > 0) {
      faults.push_back(fmt::format("{} rows belong to a study, a space or a text that is gone", orphans));
    }
    for (Query rows = database.query("SELECT id FROM studies WHERE deleted = 0 ORDER BY id"); rows.step();) {
      const StudyId id = rows.integer();
      try {
        verify_study(*this, study(id));
      } catch (const std::runtime_error& error) {
        faults.push_back(fmt::format("study {}: {}", id, error.what()));
      }
    }
  } catch (const SqliteError& error) {
    faults.push_back(error.cause);
  }
  database.roll_back();
  return faults;
}

} // namespace ridgeline::store
