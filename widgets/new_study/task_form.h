// The part of New study that says what to tune: an operator's keys, laid out from the catalogue, an index
// expression, a kernel's file, a network or a recorded space. Core's parser judges it, so the window and the
// command line accept the same tasks.
#pragma once

#include "core/task/task.h"

#include <QFrame>

#include <functional>

class QCheckBox;
class QComboBox;
class QHBoxLayout;
class QLabel;
class QLineEdit;
class QPlainTextEdit;

namespace ridgeline {
class InputError;
struct Operator;
} // namespace ridgeline

namespace ridgeline::widgets {

class KernelForm;
class NetworkForm;
class RecordedForm;
class Segments;

class TaskForm : public QFrame {
public:
  explicit TaskForm(std::function<void()> changed);

  // Empty if the form does not describe a task, in which case it shows why.
  [[nodiscard]] std::optional<Task> read();
  void fill(const Task& task);
  // Null unless that is the kind chosen. `read` then gives no task.
  [[nodiscard]] const RecordedForm* recorded() const;
  void fill_recorded(const QString& path);
  // Likewise, and `read` then gives its task.
  [[nodiscard]] const KernelForm* kernel() const;
  void fill_kernel(const QString& path);
  // Likewise, and `read` then gives no task. An empty path keeps the form's.
  [[nodiscard]] const NetworkForm* network() const;
  void fill_network(const QString& path);

private:
  struct Page {
    QWidget* widget = nullptr;
    std::vector<std::pair<std::string, QWidget*>> keys; // Each is a line edit or a combo box.
  };

  [[nodiscard]] Page make_operator_page(const Operator& op);
  [[nodiscard]] Page make_expression_page();
  [[nodiscard]] std::size_t current_page() const;
  void show_page();
  [[nodiscard]] Task parse(const std::vector<std::string>& constants) const;
  void offer_constants(const Task& task);
  void show_error(const InputError* error);

  std::function<void()> changed_;
  Segments* kinds_ = nullptr;
  QComboBox* operators_ = nullptr;
  std::vector<QWidget*> byte_fields_; // Shown only for the 8-bit types.
  std::vector<Page> pages_;           // The catalogue's, and then one for each other kind.
  KernelForm* kernel_;
  NetworkForm* network_;
  RecordedForm* recorded_;
  QWidget* operator_row_;
  QWidget* common_; // What a file has no use for.
  QPlainTextEdit* expression_;
  QLineEdit* extents_;
  QComboBox* type_;
  QHBoxLayout* constants_row_;
  std::vector<QCheckBox*> constants_;
  QLabel* error_;
  QLabel* pointer_;
};

} // namespace ridgeline::widgets
