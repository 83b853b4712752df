// The rows that hold the files of a user's kernel.
#include "core/library/store/rows.h"
#include "core/task/user_kernel/description.h"

namespace ridgeline::store {

std::int64_t Rows::insert_text(const std::string& content) {
  const std::string hash = fingerprint_of(content);
  if (Query row = database_.query("SELECT id FROM texts WHERE hash = :hash AND content = :content");
      row.bind(":hash", hash).bind(":content", Blob{content}).step()) {
    return row.integer();
  }
  database_.query("INSERT INTO texts (hash, content) VALUES (:hash, :content)")
      .bind(":hash", hash)
      .bind(":content", Blob{content})
      .step();
  return database_.last_row();
}

void Rows::insert_sources(StudyId id, const std::vector<SourceFile>& files) {
  for (const SourceFile& file : files) {
    const std::int64_t text = insert_text(file.content);
    // A source may include itself.
    database_
        .query("INSERT OR IGNORE INTO sources (study, path, text, bytes) VALUES (:id, :path, :text, :bytes)")
        .bind(":id", id)
        .bind(":path", file.path)
        .bind(":text", text)
        .bind(":bytes", file.bytes)
        .step();
  }
}

void Rows::drop_unused_texts() {
  database_.execute("DELETE FROM texts WHERE id NOT IN (SELECT text FROM sources)");
}

std::vector<SourceFile> Rows::sources(StudyId id) {
  Query rows =
      database_.query("SELECT path, content, bytes, hash FROM sources LEFT JOIN texts ON texts.id = text "
                      "WHERE study = :id ORDER BY path");
  std::vector<SourceFile> files;
  for (rows.bind(":id", id); rows.step();) {
    SourceFile file{.path = rows.bytes(), .content = rows.bytes(), .bytes = rows.integer()};
    const std::string what = "its copy of " + file.path;
    const bool is_whole = rows.bytes() == fingerprint_of(file.content);
    files.push_back(intact(is_whole ? std::optional(std::move(file)) : std::nullopt, what.c_str()));
  }
  return files;
}

} // namespace ridgeline::store
