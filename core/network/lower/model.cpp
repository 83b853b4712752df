#include "core/network/lower/model.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compiler/tensor/parser.h"
#include "core/task/size_ranges.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace ridgeline::network {
namespace {

constexpr std::int64_t max_batch = 65536;
constexpr std::size_t max_batches = 16;

void add_shape(graph::Shapes& shapes, const std::string& text) {
  const std::size_t sign = text.rfind('=');
  if (sign == std::string::npos || sign == 0) {
    throw InputError(fmt::format(
        "--shape takes an input's name and its sizes, such as input=1x3x224x224, not '{}'", text));
  }
  graph::Shape shape;
  for (const std::string& part : split(text.substr(sign + 1), 'x')) {
    const std::int64_t size = parse_integer(part).value_or(0);
    if (part == "?" && !shape.empty()) {
      throw InputError(fmt::format("--shape {}: only the first size, the batch, may be '?'", text));
    }
    if (is_size_range(part)) {
      throw InputError(
          fmt::format("--shape {}: a range is for an operator or --expr, not for a network; for a dynamic "
                      "batch, write '?' first and give --batches",
                      text));
    }
    if (part != "?" && (size < 1 || size > tensor::max_extent)) {
      throw InputError(fmt::format("--shape {}: each size must be a whole number from 1 to {}, not '{}'",
                                   text, tensor::max_extent, part));
    }
    shape.push_back(part == "?" ? graph::batch_size : size);
  }
  if (!shapes.emplace(text.substr(0, sign), shape).second) {
    throw InputError(fmt::format("--shape gives '{}' twice", text.substr(0, sign)));
  }
}

std::vector<std::int64_t> parse_batches(const std::string& text) {
  std::set<std::int64_t> sizes;
  for (const std::string& part : split(text, ',')) {
    const std::int64_t size = parse_integer(trim(part)).value_or(0);
    sizes.insert(size);
    if (size < 1 || size > max_batch || sizes.size() > max_batches) {
      throw InputError(fmt::format("--batches takes up to {} sizes from 1 to {}, such as 1,4,16, not '{}'",
                                   max_batches, max_batch, text));
    }
  }
  return {sizes.begin(), sizes.end()};
}

} // namespace

std::string Model::text() const {
  std::string words = shell_quote(path.string());
  for (const auto& [name, shape] : shapes) {
    const std::string sizes = graph::to_string(shape);
    words += " --shape " +
             shell_quote(name + "=" + (shape.front() == graph::batch_size ? "?" + sizes.substr(2) : sizes));
  }
  return words + (batches.empty() ? "" : fmt::format(" --batches {}", fmt::join(batches, ","))) +
         (fuses ? "" : " --no-fuse");
}

Model make_model(const std::filesystem::path& path, const std::vector<std::string>& shapes,
                 const std::optional<std::string>& batches, bool fuses) {
  Model model{.path = std::filesystem::absolute(path).lexically_normal(), .fuses = fuses};
  for (const std::string& shape : shapes) {
    add_shape(model.shapes, shape);
  }
  if (std::ranges::any_of(model.shapes,
                          [](const auto& each) { return each.second.front() == graph::batch_size; })) {
    model.batches = parse_batches(batches.value_or("1"));
  } else if (batches) {
    throw InputError("--batches needs to know which inputs have a batch; add, for example, --shape "
                     "'input=?x3x224x224'");
  }
  return model;
}

Model parse_model(const std::string& text) {
  const std::vector<std::string> words = shell_split(text);
  std::vector<std::string> shapes;
  std::optional<std::string> batches;
  bool fuses = true;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "--no-fuse") {
      fuses = false;
    } else if (words[i] == "--shape" && i + 1 < words.size()) {
      shapes.push_back(words[++i]);
    } else if (words[i] == "--batches" && i + 1 < words.size()) {
      batches = words[++i];
    } else {
      throw InputError(fmt::format("this release does not know '{}' in the network {}", words[i], text));
    }
  }
  return make_model(words.empty() ? "." : words.front(), shapes, batches, fuses);
}

} // namespace ridgeline::network
