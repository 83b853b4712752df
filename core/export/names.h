// Keeps what users name and write from being read as code in the files that an export generates.
#pragma once

#include <string>
#include <string_view>

namespace ridgeline::exporting {

// Throws InputError unless `name` can serve as a C and C++ type, a library and a Python module.
void check_export_name(const std::string& name);

// A tensor's name, changed if a C or C++ compiler might take it for a keyword or a macro.
[[nodiscard]] std::string parameter_name(const std::string& name);

// A string literal of C, which may hold any bytes.
[[nodiscard]] std::string c_string(std::string_view text);

// One line that cannot end or nest a comment in C, nor end one in Python.
[[nodiscard]] std::string comment_text(std::string_view text);

} // namespace ridgeline::exporting
