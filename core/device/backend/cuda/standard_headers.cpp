#include "core/device/backend/cuda/standard_headers.h"

#include <algorithm>
#include <filesystem>

namespace ridgeline::cuda {
namespace {

// NVRTC itself declares the functions, size_t and assert.
constexpr const char* basics = R"(#pragma once
#ifndef NULL
#define NULL 0
#endif
namespace std { using ::size_t; using ::ptrdiff_t; using ::printf; using ::memcpy; using ::memset; using ::abs; }
)";

// The types are those of cuda/std/cstdint, so that a kernel may include both.
constexpr const char* integers = R"(#pragma once
#define RIDGELINE_INTEGER(name, type) typedef signed type name##_t; typedef unsigned type u##name##_t; \
  namespace std { using ::name##_t; using ::u##name##_t; }
RIDGELINE_INTEGER(int8, char) RIDGELINE_INTEGER(int16, short) RIDGELINE_INTEGER(int32, int)
RIDGELINE_INTEGER(int64, long long) RIDGELINE_INTEGER(intptr, long long) RIDGELINE_INTEGER(intmax, long long)
#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX 0x7fffffff
#define UINT32_MAX 0xffffffffU
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX 0x7fffffffffffffffLL
#define UINT64_MAX 0xffffffffffffffffULL
#define SIZE_MAX UINT64_MAX
#define INT32_C(n) n
#define UINT32_C(n) n##U
#define INT64_C(n) n##LL
#define UINT64_C(n) n##ULL
)";

constexpr const char* integer_limits = R"(#pragma once
#ifndef INT_MAX
#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 0x7fffffff
#define UINT_MAX 0xffffffffU
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 0x7fffffffffffffffL
#define ULONG_MAX 0xffffffffffffffffUL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 0x7fffffffffffffffLL
#define ULLONG_MAX 0xffffffffffffffffULL
#endif
)";

constexpr const char* real_limits = R"(#pragma once
#ifndef FLT_MAX
#define FLT_MAX 3.40282347e+38F
#define FLT_MIN 1.17549435e-38F
#define FLT_EPSILON 1.19209290e-7F
#define DBL_MAX 1.7976931348623157e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-16
#endif
)";

constexpr const char* mathematics = R"(#pragma once
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#ifndef NAN
#define NAN __int_as_float(0x7fc00000)
#endif
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.318309886183790671538
#define M_2_PI (2 * M_1_PI)
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 (M_SQRT2 / 2)
namespace std {
using ::abs; using ::fabs; using ::fmin; using ::fmax; using ::fma; using ::fmod; using ::copysign;
using ::floor; using ::ceil; using ::round; using ::trunc; using ::rint; using ::isnan; using ::isinf; using ::isfinite;
using ::sqrt; using ::cbrt; using ::hypot; using ::pow; using ::exp; using ::exp2; using ::expm1; using ::erf; using ::erfc;
using ::log; using ::log2; using ::log10; using ::log1p; using ::sin; using ::cos; using ::tan;
using ::asin; using ::acos; using ::atan; using ::atan2; using ::sinh; using ::cosh; using ::tanh;
}
)";

} // namespace

Headers standard_headers(const std::vector<std::string>& flags) {
  Headers headers;
  const auto add = [&](const char* text, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      const auto has_it = [&](const std::string& flag) {
        std::error_code ignored;
        return flag.starts_with("-I") &&
               is_regular_file(std::filesystem::path(flag.substr(2)) / name, ignored);
      };
      if (std::ranges::none_of(flags, has_it)) {
        headers.names.push_back(name);
        headers.texts.push_back(text);
      }
    }
  };
  // The toolkit's cuda.h has only the host's functions, which NVRTC refuses.
  add(basics, {"assert.h", "cassert", "stddef.h", "cstddef", "stdio.h", "cstdio", "stdlib.h", "cstdlib",
               "string.h", "cstring", "stdbool.h", "cuda.h"});
  add(integers, {"stdint.h", "cstdint", "inttypes.h", "cinttypes"});
  add(integer_limits, {"limits.h", "climits"});
  add(real_limits, {"float.h", "cfloat"});
  add(mathematics, {"math.h", "cmath"});
  return headers;
}

} // namespace ridgeline::cuda
