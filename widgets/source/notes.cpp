#include "widgets/source/notes.h"

#include <QRegularExpression>

#include <algorithm>

namespace ridgeline::widgets {

std::vector<Note> notes_in(const std::string& log, const std::string& path) {
  constexpr std::size_t max_notes = 100;
  // PoCL puts the kind before the path, and the others after the line.
  const QRegularExpression pattern(
      "((?:error|warning): )?" + QRegularExpression::escape(QString::fromStdString(path)) +
      R"((?::(\d+)(?::\d+)?(?: <[^>]*>)?|\((\d+)\)|, line (\d+)(?:, "\w+")?(?:, column \d+)?): *(.+))");
  std::vector<Note> notes;
  for (auto matches = pattern.globalMatch(QString::fromStdString(log));
       matches.hasNext() && notes.size() < max_notes && !path.empty();) {
    const QRegularExpressionMatch match = matches.next();
    const QString text =
        (match.captured(5).contains(QRegularExpression("^(error|warning|note)")) ? "" : match.captured(1)) +
        match.captured(5);
    const Note note{(match.captured(2) + match.captured(3) + match.captured(4)).toInt(), text.toStdString(),
                    !text.startsWith("warning") && !text.startsWith("note") && !text.startsWith("remark")};
    if (std::ranges::count(notes, note) == 0) {
      notes.push_back(note);
    }
  }
  return notes;
}

} // namespace ridgeline::widgets
