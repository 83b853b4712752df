// `ops` and `space`: what can be tuned, and with which knobs.
#include "core/task/operators/catalogue.h"
#include "app/cli/json.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/export/data/json.h"
#include "core/task/user_kernel/t1/t1.h"
#include "core/tuner/study/study.h"

#include <fmt/core.h>

namespace ridgeline::cli {
namespace {

int run_ops(const Arguments& arguments) {
  if (arguments.json()) {
    print(operators_json(catalogue()));
    return exit_done;
  }
  for (const Operator& op : catalogue()) {
    print(fmt::format("{}: {}\n", op.name, op.summary));
    for (const Key& key : op.keys) {
      print(fmt::format("  {:<9} {}{}{}\n", key.name, key.help,
                        key.choices.empty() ? "" : " [" + join(key.choices, "|") + "]",
                        key.fallback.empty() ? "" : " (default: " + key.fallback + ")"));
    }
    print("\n");
  }
  print(fmt::format("Every task also takes:\n  dtype     {} (default: {})\n"
                    "  const     Inputs that do not change between calls, such as const=W\n\n"
                    "For any contraction or permutation: --einsum 'abk,kc->acb' a=64 b=64 c=64 k=64\n"
                    "For anything else: --expr 'C[i,j] += A[i,k] * B[k,j]' i=64 j=64 k=64\n",
                    join(tensor::type_names(), ", "), tensor::type_names().front()));
  return exit_done;
}

void print_space(const Arguments& arguments, const Space& space, const std::string& title, const char* kind) {
  const SpaceSize size = space.size();
  if (arguments.json()) {
    print(exporting::space_json(space.knobs(), size) + "\n");
    return;
  }
  print(fmt::format("{}: {}{} {} configs\n", printable(title), size.exact ? "" : "about ",
                    size.exact ? fmt::format("{:.0f}", size.count) : format_number(size.count), kind));
  for (const Knob& knob : space.knobs()) {
    print(fmt::format("\n{}:{}{}\n ", printable(knob.name), knob.help.empty() ? "" : " ", knob.help));
    for (const Value& value : knob.values) {
      print(" " + printable(to_string(value)));
    }
    print("\n");
  }
}

int run_space(const Arguments& arguments) {
  if (const auto file = arguments.file(); file && is_t1(*file)) {
    print_space(arguments, read_t1_space(*file), *file, "valid");
    return exit_done;
  }
  study::StudyPlan plan = arguments.plan();
  plan.accuracy = arguments.accuracy().value_or(plan.accuracy);
  if (plan.task.kernel()) {
    print_space(arguments, plan.task.kernel()->space, plan.task.title, "valid");
    return exit_done;
  }
  print_space(arguments, study::problem_of(plan).space, plan.task.title + " on " + plan.device,
              plan.task.recording() ? "recorded" : "valid");
  return exit_done;
}

} // namespace

Command ops_command() {
  return {.name = "ops",
          .summary = "List the operators and their keys",
          .examples = {"ops", "ops --json"},
          .run = run_ops};
}

Command space_command() {
  return {.name = "space",
          .summary = "Show a task's knobs, and how many configs they make",
          .words = "TASK",
          .options = {expr_option(), einsum_option(), device_option(), target_option(), threads_option(),
                      accuracy_option()},
          .examples = {"space matmul m=512 n=512 k=512", "space recorded.json.gz", "space t1_problem.json",
                       "space --expr 'Y[i] += A[i,k] * X[k]' i=4096 k=4096 --json"},
          .run = run_space};
}

} // namespace ridgeline::cli
