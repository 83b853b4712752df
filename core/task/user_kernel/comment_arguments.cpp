#include "core/task/user_kernel/comment_arguments.h"

#include "core/base/text.h"
#include "core/task/user_kernel/description.h"
#include "core/task/user_kernel/fill.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {
namespace {

Type read_type(CommentLine& line) {
  static const std::map<std::string, std::string> c_names{
      {"float", "f32"}, {"double", "f64"}, {"half", "f16"}, {"int", "i32"}, {"uint", "u32"},
      {"long", "i64"},  {"short", "i16"},  {"char", "i8"},  {"uchar", "u8"}};
  const Place place = line.place();
  const std::string name = line.name("a type, such as f32");
  const auto type = parse_type(c_names.contains(name) ? c_names.at(name) : name);
  if (!type) {
    throw InputError(place, unknown_name("type", name, all_type_names()));
  }
  return *type;
}

std::string read_new_name(const SourceKernel& kernel, CommentLine& line) {
  const Place place = line.place();
  std::string name = line.name("the argument's name");
  if (std::ranges::count(kernel.parameters, name, &Parameter::name) > 0 ||
      std::ranges::count(kernel.test_data.buffers, name, &Buffer::name) > 0) {
    throw InputError(place, fmt::format("there is an argument called {} already", name));
  }
  return name;
}

// Empty if the text is no file's name.
std::optional<DataFile> read_file_name(const SourceKernel& kernel, Buffer& buffer, CommentLine& line) {
  const Place place = line.place();
  const std::optional<std::string> name = line.quoted();
  if (!name && line.rest().ends_with(".npy")) {
    line.fail("put the file's name in quotes");
  }
  if (!name) {
    return std::nullopt;
  }
  line.need_end();
  return open_data(buffer, locate(kernel.restored, std::filesystem::path(kernel.path).parent_path(), *name),
                   place);
}

void read_random(const Scope& scope, Buffer& buffer, CommentLine& line) {
  const Place place = line.place();
  std::optional<std::pair<long double, long double>> range;
  if (line.take("(")) {
    const Formula low = line.until(",").formula(scope);
    line.need(",");
    const Formula high = line.until(")").formula(scope);
    line.need(")");
    range = {number_in(low.value(), low.place()), number_in(high.value(), high.place())};
  }
  line.need_end();
  fill_at_random(buffer, range, place);
}

} // namespace

void read_buffer(SourceKernel& kernel, const Scope& scope, CommentLine& line, Buffer::Role role) {
  if (role == Buffer::Role::constant && kernel.language != Language::cuda) {
    line.fail("only CUDA has __constant__ arrays to fill; pass this one as an input");
  }
  Buffer buffer{.type = read_type(line), .role = role, .fill = Buffer::Fill::none};
  buffer.name = read_new_name(kernel, line);
  const Place size_place = line.place();
  if (line.take("[")) {
    const Formula count = line.until("]").formula(scope);
    line.need("]");
    buffer.count = count_in(count.value(), count.place(), "the size of " + buffer.name);
  }
  std::optional<CommentLine> fill = line.take("=") ? std::optional(line.until("expect")) : std::nullopt;
  const bool expects = role == Buffer::Role::output && line.take("expect");
  if (!expects) {
    line.need_end();
  }
  // Files first, since one may give the count.
  const std::optional<DataFile> file = fill ? read_file_name(kernel, buffer, *fill) : std::nullopt;
  const std::optional<DataFile> answer = expects ? read_file_name(kernel, buffer, line) : std::nullopt;
  if (buffer.count == 0) {
    throw InputError(size_place, fmt::format("give the number of elements, such as {}[1024]", buffer.name));
  }
  if (file) {
    buffer.fill = Buffer::Fill::file;
    buffer.file = *file;
  } else if (fill && fill->take("random")) {
    read_random(scope, buffer, *fill);
  } else if (fill) {
    fill_by_formula(kernel, buffer, fill->rest(), fill->place());
  } else if (role != Buffer::Role::output) {
    fill_at_random(buffer, std::nullopt, size_place);
  }
  if (expects) {
    buffer.expected = answer ? *answer : file_by_formula(kernel, buffer, line.rest(), line.place());
  }
  if (role != Buffer::Role::constant) {
    kernel.parameters.push_back({.name = buffer.name,
                                 .buffer = static_cast<int>(kernel.test_data.buffers.size()),
                                 .type = buffer.type});
  }
  kernel.test_data.buffers.push_back(std::move(buffer));
}

void read_scalar(SourceKernel& kernel, const Scope& scope, CommentLine& line) {
  const Type type = read_type(line);
  const Place place = line.place();
  const std::string name = read_new_name(kernel, line);
  // With no value, it has that of the constant or the knob of its name.
  const bool bare = line.rest().empty();
  if (!bare) {
    line.need("=");
  }
  const Formula value = bare ? Formula(name, place, scope) : line.formula(scope);
  kernel.parameters.push_back(
      {.name = name, .kind = Operand::Kind::scalar, .type = type, .value = [=](const Config& config) {
         return element_in(value.value(config), value.place(), type);
       }});
}

void read_local(SourceKernel& kernel, CommentLine& line) {
  if (kernel.language != Language::opencl ||
      std::ranges::count(kernel.parameters, Operand::Kind::local, &Parameter::kind) > 0) {
    line.fail("only an OpenCL kernel takes a __local pointer, and only one");
  }
  kernel.parameters.push_back({.name = read_new_name(kernel, line), .kind = Operand::Kind::local});
  line.need_end();
}

} // namespace ridgeline
