#include "core/compiler/codegen/llvm/machine_code/distinct_loops.h"

#include "core/compiler/codegen/llvm/machine_code/jobs.h"

#include <algorithm>

namespace ridgeline::codegen {
namespace {

struct Candidate {
  FoundLoop loop;
  std::tuple<int, double, int> work; // Matrix products, FLOPs, and with no FLOPs the bytes that it handles.
  std::set<std::string> operations;
};

Candidate candidate_of(FoundLoop loop) {
  const Code& body = loop.body;
  int matrix_products = 0;
  double flops = 0;
  int bytes = 0;
  const std::vector<Job> jobs = jobs_of(body);
  for (std::size_t i = 0; i < body.size(); ++i) {
    matrix_products += body[i].mnemonic.starts_with("tdp") ? 1 : 0;
    flops += flops_of(body[i]);
    const bool counts = jobs[i] == Job::arithmetic || (jobs[i] == Job::memory && !body[i].slot);
    bytes += counts ? std::max(body[i].vector_bytes, 4) : 0;
  }
  std::set<std::string> operations = operations_of(body, jobs);
  return {std::move(loop), {matrix_products, flops, flops > 0 ? 0 : bytes}, std::move(operations)};
}

bool is_copy_of(const Candidate& copy, const Candidate& busier) {
  const auto& path = copy.loop.place.path;
  if (!path.empty() && path == busier.loop.place.path) {
    return true;
  }
  return copy.operations == busier.operations && (copy.work < busier.work || path.empty());
}

} // namespace

std::vector<FoundLoop> distinct_loops(std::vector<FoundLoop> loops) {
  std::vector<Candidate> candidates;
  candidates.reserve(loops.size());
  for (FoundLoop& loop : loops) {
    candidates.push_back(candidate_of(std::move(loop)));
  }
  std::ranges::stable_sort(candidates, std::greater(), [](const Candidate& each) {
    return std::pair(each.work, -std::ssize(each.loop.body));
  });
  std::vector<FoundLoop> distinct;
  for (auto each = candidates.begin(); each != candidates.end(); ++each) {
    const auto is_original = [&](const Candidate& busier) { return is_copy_of(*each, busier); };
    if (distinct.empty() ||
        (pass_bytes_of(each->loop.body) > 0 && std::none_of(candidates.begin(), each, is_original))) {
      distinct.push_back(each->loop);
    }
  }
  return distinct;
}

} // namespace ridgeline::codegen
