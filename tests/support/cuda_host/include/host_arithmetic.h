// CUDA's vector types and mathematical functions. They are declared here because <cmath> takes longer to
// compile than a kernel does.
#pragma once

#define CUDA_HOST_VECTORS(name, T)                                                                           \
  struct alignas(2 * sizeof(T)) name##2 {                                                                    \
    T x, y;                                                                                                  \
  };                                                                                                         \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {                                               \
    T x, y, z, w;                                                                                            \
  };                                                                                                         \
  inline name##2 make_##name##2(T x, T y) {                                                                  \
    return {x, y};                                                                                           \
  }                                                                                                          \
  inline name##4 make_##name##4(T x, T y, T z, T w) {                                                        \
    return {x, y, z, w};                                                                                     \
  }
CUDA_HOST_VECTORS(char, signed char)
CUDA_HOST_VECTORS(uchar, unsigned char)
CUDA_HOST_VECTORS(short, short)
CUDA_HOST_VECTORS(ushort, unsigned short)
CUDA_HOST_VECTORS(int, int)
CUDA_HOST_VECTORS(uint, unsigned)
CUDA_HOST_VECTORS(longlong, long long)
CUDA_HOST_VECTORS(float, float)
CUDA_HOST_VECTORS(double, double)

struct uint1 {
  unsigned x;
};
struct float3 {
  float x, y, z;
};
struct int3 {
  int x, y, z;
};
using dim3 = uint3;

#define CUDA_HOST_FUNCTION(name)                                                                             \
  extern "C" double name(double) noexcept;                                                                   \
  extern "C" float name##f(float) noexcept;                                                                  \
  inline float name(float x) {                                                                               \
    return name##f(x);                                                                                       \
  }
CUDA_HOST_FUNCTION(fabs)
CUDA_HOST_FUNCTION(sqrt)
CUDA_HOST_FUNCTION(exp)
CUDA_HOST_FUNCTION(exp2)
CUDA_HOST_FUNCTION(log)
CUDA_HOST_FUNCTION(log2)
CUDA_HOST_FUNCTION(log1p)
CUDA_HOST_FUNCTION(expm1)
CUDA_HOST_FUNCTION(sin)
CUDA_HOST_FUNCTION(cos)
CUDA_HOST_FUNCTION(tan)
CUDA_HOST_FUNCTION(tanh)
CUDA_HOST_FUNCTION(erf)
CUDA_HOST_FUNCTION(floor)
CUDA_HOST_FUNCTION(ceil)
CUDA_HOST_FUNCTION(round)
CUDA_HOST_FUNCTION(rint)

extern "C" {
double fmin(double, double) noexcept;
double fmax(double, double) noexcept;
double pow(double, double) noexcept;
double fma(double, double, double) noexcept;
float fminf(float, float) noexcept;
float fmaxf(float, float) noexcept;
float powf(float, float) noexcept;
float fmaf(float, float, float) noexcept;
int abs(int) noexcept;
int printf(const char*, ...);
}

inline float rsqrtf(float x) {
  return 1 / sqrtf(x);
}
inline float __expf(float x) {
  return expf(x);
}
inline float __fdividef(float x, float y) {
  return x / y;
}
// These are never fused with an addition.
inline float __fmul_rn(float a, float b) {
  const volatile float product = a * b;
  return product;
}
inline double __dmul_rn(double a, double b) {
  const volatile double product = a * b;
  return product;
}
inline float __int_as_float(int bits) {
  return __builtin_bit_cast(float, bits);
}
inline float __uint_as_float(unsigned bits) {
  return __builtin_bit_cast(float, bits);
}
inline int __float_as_int(float x) {
  return __builtin_bit_cast(int, x);
}
inline unsigned __float_as_uint(float x) {
  return __builtin_bit_cast(unsigned, x);
}
inline int __popc(unsigned bits) {
  return __builtin_popcount(bits);
}
inline int __ffs(int bits) {
  return __builtin_ffs(bits);
}

template <typename A, typename B>
auto min(A a, B b) -> decltype(a + b) {
  return b < a ? b : a;
}
template <typename A, typename B>
auto max(A a, B b) -> decltype(a + b) {
  return a < b ? b : a;
}
template <typename T>
T __ldg(const T* from) {
  return *from;
}
