#include "core/space/trial/language.h"

#include "core/base/error.h"

namespace ridgeline {
namespace {

struct LanguageFacts {
  const char* name;
  std::optional<GpuApi> api;
};

LanguageFacts facts_of(Language language) {
  switch (language) {
  case Language::c:
    return {"c", std::nullopt};
  case Language::cpp:
    return {"c++", std::nullopt};
  case Language::cuda:
    return {"cuda", GpuApi::cuda};
  case Language::opencl:
    return {"opencl", GpuApi::opencl};
  }
  throw InternalError("unknown language");
}

} // namespace

const char* to_string(Language language) {
  return facts_of(language).name;
}

const char* to_string(GpuApi api) {
  return to_string(generated_language(api));
}

std::optional<GpuApi> api_of(Language language) {
  return facts_of(language).api;
}

Language generated_language(GpuApi api) {
  switch (api) {
  case GpuApi::cuda:
    return Language::cuda;
  case GpuApi::opencl:
    return Language::opencl;
  }
  throw InternalError("unknown GPU API");
}

} // namespace ridgeline
