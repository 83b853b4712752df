// A T1 file's JSON, with ways to read its members that name the line when they throw InputError.
#pragma once

#include "core/base/files/json_reader.h"
#include "core/task/user_kernel/description.h"

namespace ridgeline {

class T1File {
public:
  explicit T1File(const std::filesystem::path& path, Root root = nullptr);

  [[nodiscard]] const Json& whole() const { return whole_; }
  // A file that this one names.
  [[nodiscard]] std::filesystem::path beside(const std::string& name) const;

  // Its columns count within the text's quotes.
  [[nodiscard]] Place place(const Json& json) const;
  [[noreturn]] void fail(const Json& json, std::string_view cause) const;

  [[nodiscard]] const Json& member(const Json& parent, const char* name, Json::Kind kind) const;
  // The items of a list that may be left out.
  [[nodiscard]] const std::vector<Json>& items(const Json& parent, const char* name) const;
  // A text that is one of `choices`. With no `fallback`, it must be there.
  [[nodiscard]] std::string choice(const Json& parent, const char* name,
                                   const std::vector<std::string>& choices,
                                   const char* fallback = nullptr) const;
  // Of a text, a number or a bool.
  [[nodiscard]] std::string formula_text(const Json& json) const;
  [[nodiscard]] Formula formula(const Json& json, const Scope& scope) const;
  [[nodiscard]] Formula formula(const Json& parent, const char* name, const Scope& scope) const;

private:
  std::filesystem::path path_;
  Root root_;
  Json whole_;
};

// Reads "Arguments" and "ReferenceArguments" into the kernel. Gives the bytes of a Local argument, if there
// is one.
[[nodiscard]] std::function<std::int64_t(const Config&)>
read_t1_arguments(const T1File& file, const Scope& scope, SourceKernel& kernel);

} // namespace ridgeline
