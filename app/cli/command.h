// A command declares its words and options as data, and its help comes from them. Adding one takes a function
// that gives this struct, and a line in commands.cpp.
#pragma once

#include "app/cli/arguments.h"

namespace ridgeline::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_interrupted = 130;

struct Option {
  std::string name;  // "--trials"
  std::string value; // How help shows its value; empty for a flag that takes none.
  std::string help;
  std::string letter; // A short form, such as "-o".
};

struct Command {
  std::string name;
  std::string summary;
  std::string words; // What it takes besides options, such as "STUDY"; empty for nothing.
  std::vector<Option> options;
  std::string notes;
  std::vector<std::string> examples;
  // Gives the exit status. Bad input throws InputError.
  int (*run)(const Arguments& arguments) = nullptr;
  // Its options belong to another program, and reach `run` among the words.
  bool forwards = false;
  // It opens a stored study's device. Like any command with --device, it then takes the options of a fleet.
  bool opens_devices = false;
};

[[nodiscard]] const std::vector<Command>& commands();

[[nodiscard]] Command bandwidth_command();
[[nodiscard]] Command best_command();
[[nodiscard]] Command check_command();
[[nodiscard]] Command compare_command();
[[nodiscard]] Command convert_command();
[[nodiscard]] Command devices_command();
[[nodiscard]] Command doctor_command();
[[nodiscard]] Command explain_command();
[[nodiscard]] Command export_command();
[[nodiscard]] Command fleet_command();
[[nodiscard]] Command gui_command();
[[nodiscard]] Command import_command();
[[nodiscard]] Command library_command();
[[nodiscard]] Command manual_command();
[[nodiscard]] Command model_command();
[[nodiscard]] Command ops_command();
[[nodiscard]] Command profile_command();
[[nodiscard]] Command rerun_command();
[[nodiscard]] Command resume_command();
[[nodiscard]] Command run_command();
[[nodiscard]] Command space_command();
[[nodiscard]] Command stats_command();
[[nodiscard]] Command steer_command();
[[nodiscard]] Command studies_command();
[[nodiscard]] Command tasks_command();
[[nodiscard]] Command trials_command();
[[nodiscard]] Command tune_command();
[[nodiscard]] Command worker_command();

} // namespace ridgeline::cli
