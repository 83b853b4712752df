// Files that the build copies into the program: the runtime's source, and those under templates/.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace ridgeline::exporting::embedded {

extern const std::string_view runtime_header;
extern const std::string_view runtime_source;
extern const std::string_view ranges_header;
extern const std::string_view ranges_source;
extern const std::string_view isa_header;
extern const std::string_view network_header_template;
extern const std::string_view network_source_template;
extern const std::string_view batch_python_template;
extern const std::map<std::string, std::string_view> network_runtime; // By file name.
extern const std::string_view header_template;
extern const std::string_view wrapper_template;
extern const std::string_view cmake_template;
extern const std::string_view python_template;
extern const std::string_view family_header_template;
extern const std::string_view family_source_template;
extern const std::string_view family_python_template;
extern const std::string_view range_source_template;
extern const std::string_view range_python_template;
extern const std::string_view report_template;
extern const std::string_view gpu_header_template;
extern const std::string_view gpu_pieces_template;
extern const std::string_view cuda_functions_template;
extern const std::string_view opencl_functions_template;
extern const std::string_view cuda_launcher_template;
extern const std::string_view opencl_launcher_template;

} // namespace ridgeline::exporting::embedded
