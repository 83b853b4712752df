#include "core/base/text.h"
#include "core/task/user_kernel/description.h"
#include "core/task/user_kernel/fill.h"
#include "core/task/user_kernel/t1/t1_file.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {
namespace {

using Kind = Json::Kind;

struct VectorType {
  Type element;
  std::int64_t lanes = 1;
};

VectorType read_type(const T1File& file, const Json& argument) {
  std::map<std::string, VectorType> types{
      {"bool", {Type::u8}},    {"int8", {Type::i8}},   {"uint8", {Type::u8}},   {"int16", {Type::i16}},
      {"uint16", {Type::u16}}, {"int32", {Type::i32}}, {"uint32", {Type::u32}}, {"int64", {Type::i64}},
      {"uint64", {Type::u64}}, {"int", {Type::i32}},   {"uint", {Type::u32}}};
  for (const auto& [name, element] :
       {std::pair("half", Type::f16), {"float", Type::f32}, {"double", Type::f64}}) {
    for (const int lanes : {1, 2, 4, 8, 16}) {
      types[name + (lanes == 1 ? "" : std::to_string(lanes))] = {element, lanes};
    }
  }
  std::vector<std::string> names;
  for (const auto& type : types) {
    names.push_back(type.first);
  }
  return types.at(file.choice(argument, "Type", names));
}

void read_fill(const T1File& file, const Json& argument, SourceKernel& kernel, Buffer& buffer) {
  const Json& value = argument["FillValue"];
  const bool given = value.kind != Kind::null;
  const std::string kind =
      file.choice(argument, "FillType", {"Constant", "Random", "Generator", "BinaryRaw"}, "Constant");
  if (kind == "BinaryRaw") {
    const Json& source = file.member(argument, "DataSource", Kind::text);
    buffer.fill = Buffer::Fill::file;
    buffer.file = open_data(buffer, file.beside(source.text), file.place(source), true);
  } else if (kind == "Generator") {
    const Json& source = file.member(argument, "DataSource", Kind::text);
    fill_by_formula(kernel, buffer, source.text, file.place(source));
  } else if (kind == "Random") {
    // Up to the value, as in KTT. Whole numbers may reach it.
    const long double top = value.real + (is_real(buffer.type) ? 0 : 1);
    fill_at_random(buffer, value.real > 0 ? std::optional(std::pair(0.0L, top)) : std::nullopt,
                   file.place(argument));
  } else {
    fill_by_formula(kernel, buffer, given ? file.formula_text(value) : "0",
                    file.place(given ? value : argument));
  }
}

void read_buffer(const T1File& file, const Json& argument, const Scope& scope, SourceKernel& kernel,
                 Buffer buffer, std::int64_t lanes) {
  if (argument["Size"].kind != Kind::null || argument["FillType"].text != "BinaryRaw") {
    const bool single = buffer.role == Buffer::Role::constant && argument["Size"].kind == Kind::null;
    const Formula size = single ? Formula("1", {}, {}) : file.formula(argument, "Size", scope);
    buffer.count = lanes * count_in(size.value(), size.place(), "the size of " + buffer.name);
  }
  read_fill(file, argument, kernel, buffer);
  if (buffer.role == Buffer::Role::constant) {
    check_name(buffer.name, file.place(argument["Name"].kind == Kind::text ? argument["Name"] : argument));
  }
  kernel.test_data.buffers.push_back(std::move(buffer));
}

void read_reference(const T1File& file, const Json& reference, SourceKernel& kernel) {
  const Json& name = file.member(reference, "TargetName", Kind::text);
  std::vector<Buffer>& buffers = kernel.test_data.buffers;
  const auto target = std::ranges::find(buffers, name.text, &Buffer::name);
  if (target == buffers.end() || target->role != Buffer::Role::output) {
    file.fail(name, fmt::format("'{}' is not the name of an argument that the kernel writes", name.text));
  }
  const std::string kind = file.choice(reference, "FillType", {"Constant", "Generator", "BinaryRaw"});
  const Json& source =
      kind == "Constant" ? reference["FillValue"] : file.member(reference, "DataSource", Kind::text);
  if (source.kind == Kind::null) {
    file.fail(reference, "\"FillValue\" is missing here");
  }
  target->expected = kind == "BinaryRaw"
                         ? open_data(*target, file.beside(source.text), file.place(source), true)
                         : file_by_formula(kernel, *target, file.formula_text(source), file.place(source));
  if (const Json& threshold = reference["ValidationThreshold"]; threshold.is_number()) {
    if (!(threshold.real >= 0)) {
      file.fail(threshold, "a tolerance cannot be below 0");
    }
    const bool relative = reference["ValidationMethod"].text == "SideBySideRelativeComparison";
    Tolerance& tolerance = kernel.test_data.tolerance;
    tolerance.relative = std::max(tolerance.relative.value_or(0), relative ? threshold.real : 0);
    tolerance.absolute = std::max(tolerance.absolute.value_or(0), relative ? 0 : threshold.real);
  }
}

} // namespace

std::function<std::int64_t(const Config&)> read_t1_arguments(const T1File& file, const Scope& scope,
                                                             SourceKernel& kernel) {
  const Json& specification = file.whole()["KernelSpecification"];
  const bool cuda = kernel.language == Language::cuda;
  std::function<std::int64_t(const Config&)> local_bytes;
  for (const Json& argument : file.items(specification, "Arguments")) {
    const auto [type, lanes] = read_type(file, argument);
    const std::string memory = file.choice(argument, "MemoryType", {"Scalar", "Vector", "Local", "Symbol"});
    const std::string access =
        file.choice(argument, "AccessType", {"ReadOnly", "WriteOnly", "ReadWrite"}, "ReadWrite");
    Parameter parameter{.name = argument["Name"].text.empty()
                                    ? fmt::format("argument_{}", kernel.parameters.size() + 1)
                                    : argument["Name"].text,
                        .buffer = static_cast<int>(kernel.test_data.buffers.size()),
                        .type = type};
    Buffer buffer{.name = parameter.name, .type = type};
    if (memory == "Scalar") {
      if (lanes > 1) {
        file.fail(argument["Type"], "a scalar must be a single number; pass a vector's parts one by one");
      }
      parameter.kind = Operand::Kind::scalar;
      parameter.value = [value = file.formula(argument, "FillValue", scope),
                         element = type](const Config& config) {
        return element_in(value.value(config), value.place(), element);
      };
    } else if (memory == "Local") {
      if (local_bytes) {
        file.fail(argument, "a kernel may take only one Local argument");
      }
      parameter.kind = Operand::Kind::local;
      local_bytes = [size = file.formula(argument, "Size", scope),
                     each = lanes * size_of(type)](const Config& config) {
        return each * count_in(size.value(config), size.place(), "the size");
      };
    } else if (memory == "Vector" || !cuda) {
      const bool written = memory == "Vector" && (access != "ReadOnly" || argument["Output"].integer != 0);
      buffer.role = written ? Buffer::Role::output : Buffer::Role::input;
      read_buffer(file, argument, scope, kernel, buffer, lanes);
    }
    // Kernel Tuner's "MemType" asks for both a parameter and a __constant__ array.
    if (cuda && (memory == "Symbol" || argument["MemType"].text == "Constant")) {
      buffer.role = Buffer::Role::constant;
      read_buffer(file, argument, scope, kernel, buffer, lanes);
    }
    if (!cuda || memory == "Scalar" || memory == "Vector") {
      kernel.parameters.push_back(std::move(parameter));
    }
  }
  for (const Json& reference : file.items(specification, "ReferenceArguments")) {
    read_reference(file, reference, kernel);
  }
  return local_bytes;
}

} // namespace ridgeline
