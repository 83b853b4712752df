// The part of New study that says how to tune: the device, the strategy, the budget, and how trials are
// timed.
#pragma once

#include "core/tuner/study/study.h"

#include <QFrame>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace ridgeline::widgets {

class OptionsForm;

class SearchForm : public QFrame {
public:
  explicit SearchForm(const std::function<void()>& changed);

  // A plan with no task. Empty if a field is wrong, in which case the form shows why.
  [[nodiscard]] std::optional<study::StudyPlan> read();
  // A replay has no device and nothing to time, and its budget is trials rather than seconds.
  void set_replay(bool replay);
  // The seconds follow it, unless the user has typed others.
  void set_usual_time(double time_s);
  // Each list starts with the usual choice, which is taken unless the user has picked another in it.
  void offer(const std::vector<std::string>& devices, const std::vector<std::string>& objectives);
  // The devices whose threads the user chooses.
  void set_cpus(std::vector<std::string> names) { cpus_ = std::move(names); }

private:
  [[nodiscard]] QWidget* make_advanced();

  QComboBox* device_;
  QLineEdit* threads_;
  QComboBox* objective_;
  QComboBox* accuracy_;
  QComboBox* strategy_;
  QLineEdit* seconds_;
  QLineEdit* trials_;
  QLineEdit* early_stop_;
  QLineEdit* number_;
  QLineEdit* repeat_;
  QLineEdit* min_repeat_;
  QLineEdit* timeout_;
  QLineEdit* build_timeout_;
  QLineEdit* jobs_;
  QLineEdit* seed_;
  QCheckBox* flush_cache_;
  QCheckBox* transfer_;
  QLabel* error_;
  QWidget* machine_; // The fields that a replay has no use for.
  QPushButton* more_;
  std::vector<OptionsForm*> options_; // For each strategy.
  std::vector<std::string> cpus_{"cpu"};
  bool replay_ = false;
  double usual_time_s_ = study::default_time_s;
};

} // namespace ridgeline::widgets
