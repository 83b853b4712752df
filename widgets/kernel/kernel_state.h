// What the Kernel view shows, kept in step with the selection. Each part comes from a job of its own, so the
// code does not wait for the ceilings to be measured.
#pragma once

#include "core/explain/explain.h"
#include "widgets/state/job.h"

namespace ridgeline::widgets {

class Selection;
class Workspace;

class KernelState : public QObject {
  Q_OBJECT
public:
  explicit KernelState(Workspace& workspace);
  ~KernelState() override;

  // Nothing is built or measured while the view is hidden.
  void set_active(bool active);
  [[nodiscard]] bool busy() const;

  // Null until it is read, and where `trouble` says why it cannot be.
  [[nodiscard]] const analysis::StaticAnalysis* static_analysis() const {
    return static_analysis_ ? &*static_analysis_ : nullptr;
  }
  [[nodiscard]] const std::string& trouble() const { return trouble_; }
  [[nodiscard]] const analysis::Ceilings& ceilings() const { return ceilings_; }
  [[nodiscard]] bool measuring() const { return measuring_.busy(); }
  void measure_again();
  // Of the picked trial, or until that is ready of the one picked before. Null if there is none yet.
  [[nodiscard]] const analysis::Explanation* explanation() const { return explanation_.get(); }
  // For the study's first so many trials.
  [[nodiscard]] const std::vector<analysis::Traffic>& traffic() const { return traffic_; }

  // Asks how one kind of the picked trial's code differs from that of another trial; 0 for none.
  void compare(std::int64_t against, const std::string& kind);
  // As diff_listings gives it, or why there is none. Both are empty until it is known.
  struct Diff {
    std::optional<std::string> text;
    std::string trouble;
  };
  [[nodiscard]] const Diff& diff() const { return diff_; }

Q_SIGNALS:
  void changed();

private:
  void reset();
  // Starts whichever jobs have something to catch up with.
  void follow();
  void measure_ceilings(bool afresh);
  [[nodiscard]] std::size_t trials_to_heed() const;
  void explain_picked();
  void estimate_more_traffic();
  void find_diff();
  [[nodiscard]] Job::Failed give_up();

  const Workspace& workspace_;
  const Selection& selection_;
  bool active_ = false;
  std::optional<analysis::StaticAnalysis> static_analysis_;
  std::string trouble_;
  analysis::Ceilings ceilings_;
  bool asked_for_ceilings_ = false;
  std::shared_ptr<const analysis::Explanation> explanation_;
  // The trial, the best's time, the ceilings' date and the count of trials, all of which bear on the
  // sentence.
  std::tuple<std::int64_t, double, double, std::size_t> explained_;
  std::vector<analysis::Traffic> traffic_;
  std::pair<std::int64_t, std::string> against_;
  std::tuple<std::int64_t, std::int64_t, std::string> compared_;
  Diff diff_;
  std::stop_source stop_; // For the ceilings.
  Job reading_;
  Job measuring_;
  Job explaining_;
  Job estimating_;
  Job comparing_;
};

} // namespace ridgeline::widgets
