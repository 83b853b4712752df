// Child processes. Arguments go to the program as they are, never through a shell.
#pragma once

#include "core/base/files/file.h"

#include <string>
#include <vector>

namespace ridgeline {

// A running child, killed and reaped when this owner goes.
class Process {
public:
  struct Setup {
    std::vector<std::string> command;     // The program is looked up on PATH.
    std::vector<std::string> environment; // Changes to ours: NAME=value, or NAME to remove it.
    int output = -1;                      // Becomes its stdout and stderr.
    int channel = -1;                     // Becomes its descriptor 3.
    bool own_group = false; // Keeps the terminal's Ctrl-C from reaching it, and `kill` ends its children too.
    bool shares_input = false; // It reads our stdin, rather than nothing.
  };

  // Throws WorkError if it cannot start.
  explicit Process(const Setup& setup);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] int id() const { return id_; }
  // Waits for its end. Gives the exit status, or minus the signal that ended it.
  int wait();
  // As `wait`, after killing it.
  int kill();

private:
  bool own_group_;
  int id_ = -1;
  int status_ = 0;
};

// "exited with status 3" or "was killed by signal 11 (Segmentation fault)", for what `wait` gave.
[[nodiscard]] std::string describe_end(int status);

// Runs a tool to its end and gives its output. Throws WorkError, with that output, unless it succeeds.
std::string run_tool(const std::vector<std::string>& command);

} // namespace ridgeline
