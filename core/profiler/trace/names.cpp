#include "core/profiler/trace/names.h"

#include "core/base/text.h"

#include <array>
#include <cxxabi.h>
#include <memory>

namespace ridgeline::trace {

std::string demangled(std::string_view name) {
  std::string text(name);
  if (!name.starts_with("_Z")) {
    return text;
  }
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : text;
}

// It is the last name outside all brackets, of a text that has C++'s marks.
std::string_view short_name(std::string_view name) {
  if (name.find("::") == std::string_view::npos && name.find('<') == std::string_view::npos &&
      (name.find('(') == std::string_view::npos || name.find(" (") < name.find('('))) {
    return name;
  }
  std::string_view last;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::size_t start = at;
    while (at < name.size() && is_in_name(name[at])) {
      ++at;
    }
    last = at > start && depth == 0 ? name.substr(start, at - start) : last;
    const char mark = at < name.size() ? name[at] : '\0';
    if (depth == 0 && mark == '(' && at > 0 && name[at - 1] != ' ' && name[at - 1] != ':') {
      break;
    }
    depth += mark == '<' || mark == '(' ? 1 : (mark == '>' || mark == ')') && depth > 0 ? -1 : 0;
  }
  return last.empty() ? name : last;
}

std::string_view without_version(std::string_view call) {
  return call.size() > 6 && call.substr(call.size() - 6, 2) == "_v" ? call.substr(0, call.size() - 6) : call;
}

std::string copy_name(long kind) {
  constexpr std::array names{"Unknown",
                             "Host-to-Device",
                             "Device-to-Host",
                             "Host-to-Array",
                             "Array-to-Host",
                             "Array-to-Array",
                             "Array-to-Device",
                             "Device-to-Array",
                             "Device-to-Device",
                             "Host-to-Host",
                             "Peer-to-Peer",
                             "Unified Host-to-Device",
                             "Unified Device-to-Host",
                             "Unified Device-to-Device"};
  return std::string("[CUDA memcpy ") + names.at(kind > 0 && kind < std::ssize(names) ? kind : 0) + "]";
}

const char* memory_name(long kind) {
  constexpr std::array names{"Pageable", "Pinned",        "Device",        "Array",
                             "Managed",  "Device static", "Managed static"};
  return kind >= 0 && kind < std::ssize(names) ? names.at(kind) : "Unknown";
}

const char* wait_name(long kind) {
  constexpr std::array names{"Synchronisation", "Event sync", "Stream wait", "Stream sync", "Context sync"};
  return names.at(kind > 0 && kind < std::ssize(names) ? kind : 0);
}

} // namespace ridgeline::trace
