// Builds OpenCL programs, and sets their kernels' operands.
#include "core/device/backend/opencl/session.h"
#include "core/task/user_kernel/headers.h"

#include <fmt/core.h>

#include <algorithm>
#include <fcntl.h>
#include <regex>
#include <utility>

namespace ridgeline::opencl {
namespace {

// Drivers split their options at spaces, and few know quotes. So a folder with a space is named by a
// descriptor.
std::string option_text(const std::vector<std::string>& flags) {
  static std::map<std::string, int> opened;
  std::string text = "-cl-kernel-arg-info";
  for (std::string flag : flags) {
    if (flag.starts_with("-I") && flag.find_first_of(" \t\"'\\") != std::string::npos) {
      if (!opened.contains(flag)) {
        opened[flag] = open(flag.c_str() + 2, O_PATH | O_CLOEXEC);
      }
      flag = fmt::format("-I/proc/self/fd/{}", opened[flag]);
    }
    text += " " + flag;
  }
  return text;
}

// PoCL writes "error: FILE:LINE:COLUMN <Spelling=...>: text". Other compilers put the place first.
std::string with_places_first(const std::string& log) {
  static const std::regex pocl(
      R"((error|warning): ([^\n]{1,1000}?:\d+:\d+)(?: <Spelling=[^>\n]{0,1000}>)?: )");
  return std::regex_replace(log, pocl, "$2: $1: ");
}

// Empty for a type of the user's own. A pointer to vectors is a pointer to their elements.
std::optional<Type> element_named(std::string name, bool is_pointer) {
  static const std::map<std::string, Type> types{
      {"char", Type::i8},  {"uchar", Type::u8},  {"short", Type::i16}, {"ushort", Type::u16},
      {"int", Type::i32},  {"uint", Type::u32},  {"long", Type::i64},  {"ulong", Type::u64},
      {"half", Type::f16}, {"float", Type::f32}, {"double", Type::f64}};
  if (is_pointer) {
    name.erase(name.find_last_not_of("0123456789* ") + 1);
  }
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

// 16-bit floats travel as ushort where the device has no type for them.
bool fits(Type given, Type wanted) {
  return size_of(given) == size_of(wanted) && (is_real(given) == is_real(wanted) || size_of(given) == 2);
}

void check_parameters(cl_kernel kernel, const Launch& launch) {
  const auto count = query<cl_uint>(api().clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  if (count != launch.operands.size()) {
    throw gpu::BuildError(fmt::format("{} has {} parameters, but {} are described", launch.kernel, count,
                                      launch.operands.size()));
  }
  for (cl_uint i = 0; i < count; ++i) {
    const Operand& operand = launch.operands[i];
    const auto type = query<std::string>(api().clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_NAME);
    const auto space = query<cl_uint>(api().clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    const Operand::Kind kind = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? Operand::Kind::scalar
                               : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? Operand::Kind::local
                                                                      : Operand::Kind::buffer;
    const std::optional<Type> element = element_named(type, kind != Operand::Kind::scalar);
    if (space != 0 && (kind != operand.kind ||
                       (kind != Operand::Kind::local && element && !fits(operand.type, *element)))) {
      throw gpu::BuildError(fmt::format(
          "parameter {} of {} is {}{}, but it is described as {}", i + 1, launch.kernel,
          kind == Operand::Kind::local ? "__local " : "", type,
          operand.kind == Operand::Kind::local
              ? "local memory"
              : fmt::format("a {} of {}", operand.kind == Operand::Kind::buffer ? "buffer" : "scalar",
                            to_string(operand.type))));
    }
  }
}

Owned<cl_kernel> find_kernel(cl_program program, const std::string& name) {
  cl_int code = CL_SUCCESS;
  Owned<cl_kernel> kernel(api().clCreateKernel(program, name.c_str(), &code));
  if (code == CL_INVALID_KERNEL_NAME) {
    throw gpu::BuildError(
        fmt::format("there is no kernel named {}; the source has: {}", name,
                    query<std::string>(api().clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES)));
  }
  check(code, "finding the kernel");
  return kernel;
}

// A driver's own cache may look at the source alone, and so miss a change in a header.
std::string marked_source(const Unit& unit) {
  const std::string headers = included_headers(unit.source, unit.flags).content;
  return headers.empty()
             ? unit.source
             : fmt::format("{}\n// Headers: {}\n", unit.source, std::hash<std::string>()(headers));
}

} // namespace

Owned<cl_program> build_program(const Session& session, const Unit& unit, const std::string& code) {
  const std::string source = session.is_pocl || !code.empty() ? unit.source : marked_source(unit);
  const char* text = source.data();
  const auto* bytes = reinterpret_cast<const unsigned char*>(code.data());
  const std::size_t size = code.empty() ? source.size() : code.size();
  Owned<cl_program> program = code.empty()
                                  ? create("reading the source", api().clCreateProgramWithSource,
                                           session.context.get(), 1, &text, &size)
                                  : create("reading the binary", api().clCreateProgramWithBinary,
                                           session.context.get(), 1, &session.device, &size, &bytes, nullptr);
  const std::string options = option_text(unit.flags);
  if (const cl_int result =
          api().clBuildProgram(program.get(), 1, &session.device, options.c_str(), nullptr, nullptr);
      result != CL_SUCCESS) {
    const auto log =
        query<std::string>(api().clGetProgramBuildInfo, program.get(), session.device, CL_PROGRAM_BUILD_LOG);
    if (log.find("uses too much shared data") != std::string::npos) {
      throw OverLimit("the kernel's local memory is over the device's limit\n" + log);
    }
    throw gpu::BuildError(
        result == CL_BUILD_PROGRAM_FAILURE && !log.empty()
            ? with_places_first(log)
            : fmt::format("the build with {} failed (OpenCL error {})\n{}", options, result, log));
  }
  return program;
}

gpu::Binary binary_of(const Session& session, cl_program program, const Unit& unit) {
  gpu::Binary binary;
  for (const Launch& launch : unit.launches) {
    const Owned<cl_kernel> kernel = find_kernel(program, launch.kernel);
    check_parameters(kernel.get(), launch);
    const auto ask = [&]<typename T>(T, cl_kernel_work_group_info what) {
      return static_cast<std::int64_t>(
          query<T>(api().clGetKernelWorkGroupInfo, kernel.get(), session.device, what));
    };
    binary.symbols.push_back(launch.kernel);
    // NVIDIA's driver answers 256 for kernels that run with 1024, so there the launch decides.
    binary.resources.push_back(
        {.shared_bytes = ask(cl_ulong(), CL_KERNEL_LOCAL_MEM_SIZE),
         .max_threads = session.is_nvidia ? -1 : ask(std::size_t(), CL_KERNEL_WORK_GROUP_SIZE)});
  }
  // Asking PoCL for a binary makes it compile a second, generic version, which is never run.
  if (!session.is_pocl) {
    binary.code.resize(query<std::size_t>(api().clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
    char* start = binary.code.data();
    check(api().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, static_cast<void*>(&start),
                                 nullptr),
          "fetching the binary");
  }
  return binary;
}

BoundLaunch::BoundLaunch(cl_program program, const Launch& launch, std::span<const cl_mem> buffers)
    : kernel_(find_kernel(program, launch.kernel)) {
  for (cl_uint i = 0; i < launch.operands.size(); ++i) {
    const Operand& operand = launch.operands[i];
    const auto set = [&](std::size_t size, const void* value) {
      check(api().clSetKernelArg(kernel_.get(), i, size, value), "setting an argument");
    };
    if (operand.kind == Operand::Kind::buffer) {
      set(sizeof(cl_mem), static_cast<const void*>(&buffers[operand.buffer]));
    } else if (operand.kind == Operand::Kind::scalar) {
      set(operand.bytes.size(), operand.bytes.data());
    } else {
      set(std::max<std::size_t>(launch.shared_bytes, 1), nullptr);
    }
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    local_[axis] = launch.block[axis];
    global_[axis] = launch.block[axis] * launch.grid[axis];
  }
}

Owned<cl_event> BoundLaunch::enqueue(cl_command_queue queue) const {
  const cl_uint axes = global_[2] > 1 ? 3 : global_[1] > 1 ? 2 : 1;
  cl_event event = nullptr;
  const cl_int code = api().clEnqueueNDRangeKernel(queue, kernel_.get(), axes, nullptr, global_.data(),
                                                   local_.data(), 0, nullptr, &event);
  // On a later launch, the same code tells of a stray access.
  if (!std::exchange(has_launched_, true) && code == CL_OUT_OF_RESOURCES) {
    const auto maximum =
        query<std::size_t>(api().clGetKernelWorkGroupInfo, kernel_.get(), nullptr, CL_KERNEL_WORK_GROUP_SIZE);
    if (const std::size_t threads = local_[0] * local_[1] * local_[2]; threads > maximum) {
      throw OverLimit(
          fmt::format("a block has {} threads, and the device has too few registers for them", threads));
    }
  }
  check(code, "launching the kernel");
  return Owned<cl_event>(event);
}

} // namespace ridgeline::opencl
