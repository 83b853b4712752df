#include "app/cli/command.h"

namespace ridgeline::cli {

const std::vector<Command>& commands() {
  static const std::vector<Command> table{
      devices_command(), ops_command(),     space_command(),   tune_command(),      resume_command(),
      steer_command(),   studies_command(), trials_command(),  best_command(),      explain_command(),
      export_command(),  import_command(),  library_command(), check_command(),     compare_command(),
      tasks_command(),   run_command(),     model_command(),   bandwidth_command(), profile_command(),
      rerun_command(),   stats_command(),   convert_command(), gui_command(),       fleet_command(),
      worker_command(),  doctor_command(),  manual_command(),
  };
  return table;
}

} // namespace ridgeline::cli
