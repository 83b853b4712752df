#include "core/task/operators/operators.h"

#include "core/base/text.h"
#include "core/task/keys.h"

#include <fmt/core.h>

namespace ridgeline::operators {

void require_reals(const Keys& keys, const std::string& what) {
  if (!is_real(parse_type(keys.at("dtype")).value())) {
    throw InputError(fmt::format("{} needs dtype=f32, f64, f16 or bf16, not {}", what, keys.at("dtype")));
  }
}

Expansion plain_sizes(Keys& keys, const std::vector<std::string>& names) {
  Expansion result;
  std::vector<std::string> sizes;
  for (const std::string& name : names) {
    result.source.extents[name] = read_size(keys, name);
    sizes.push_back(keys[name]);
  }
  result.sizes = join(sizes, "×");
  return result;
}

std::string add_batch(Expansion& expansion, Keys& keys) {
  const std::int64_t batch = read_size(keys, "batch");
  if (batch == 1) {
    return "";
  }
  expansion.source.extents["b"] = batch;
  expansion.sizes = fmt::format("{} of {}", batch, expansion.sizes);
  return "b,";
}

} // namespace ridgeline::operators
