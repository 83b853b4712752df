#include "moves.h"

#include <math.h>
#include <string.h>

void rl_concat(int64_t step, int64_t part, void* const* tensors, void* move, void* scratch) {
  (void)step;
  (void)scratch;
  const rl_move* self = move;
  const int64_t rows = self->numbers[0];
  const int64_t inputs = self->numbers[1];
  const int64_t* widths = self->numbers + 2;
  int64_t pitch = 0;
  for (int64_t i = 0; i < inputs; ++i) {
    pitch += widths[i];
  }
  /* The parts share the rows, or else the one row. */
  const int64_t across = rows == 1 ? self->parts : 1;
  const int64_t piece = rows == 1 ? part : 0;
  const int64_t end = rows == 1 ? 1 : rows * (part + 1) / self->parts;
  for (int64_t row = rows * part / self->parts; row < end; ++row) {
    char* to = (char*)tensors[inputs] + row * pitch;
    for (int64_t i = 0; i < inputs; to += widths[i++]) {
      const char* from = (const char*)tensors[i] + row * widths[i];
      const int64_t first = widths[i] * piece / across;
      if (from != to) {
        memcpy(to + first, from + first, (size_t)(widths[i] * (piece + 1) / across - first));
      }
    }
  }
}

void rl_gather(int64_t step, int64_t part, void* const* tensors, void* move, void* scratch) {
  (void)step;
  (void)scratch;
  const rl_move* self = move;
  const int64_t entries = self->numbers[1];
  const int64_t count = self->numbers[2];
  const int64_t bytes = self->numbers[3];
  const int64_t all = self->numbers[0] * count;
  for (int64_t i = all * part / self->parts; i < all * (part + 1) / self->parts; ++i) {
    const double given = ((const float*)tensors[1])[i % count];
    const double index = given < 0 ? given + (double)entries : given;
    char* to = (char*)tensors[2] + i * bytes;
    if (index >= 0 && index < (double)entries) {
      memcpy(to, (const char*)tensors[0] + (i / count * entries + (int64_t)index) * bytes, (size_t)bytes);
    } else {
      memset(to, 0, (size_t)bytes);
    }
  }
}

static float scale_of(int64_t bits) {
  const uint32_t word = (uint32_t)bits;
  float scale = 0;
  memcpy(&scale, &word, sizeof scale);
  return scale;
}

static float load(int64_t type, const void* from, int64_t i) {
  switch (type) {
  case RL_I8:
    return ((const int8_t*)from)[i];
  case RL_U8:
    return ((const uint8_t*)from)[i];
  case RL_I32:
    return (float)((const int32_t*)from)[i];
  case RL_I64:
    return (float)((const int64_t*)from)[i];
  default:
    return ((const float*)from)[i];
  }
}

/* A NaN gives `low`. */
static float clamped(float value, float low, float high) {
  return value > high ? high : value > low ? value : low;
}

static void store(int64_t type, void* to, int64_t i, float value) {
  switch (type) {
  case RL_I8:
    ((int8_t*)to)[i] = (int8_t)clamped(value, -128, 127);
    break;
  case RL_U8:
    ((uint8_t*)to)[i] = (uint8_t)clamped(value, 0, 255);
    break;
  case RL_I32:
    ((int32_t*)to)[i] = (int32_t)clamped(value, -0x1p31F, 0x1.fffffep30F);
    break;
  case RL_I64:
    ((int64_t*)to)[i] = (int64_t)clamped(value, -0x1p63F, 0x1.fffffep62F);
    break;
  default:
    ((float*)to)[i] = value;
  }
}

void rl_convert(int64_t step, int64_t part, void* const* tensors, void* move, void* scratch) {
  (void)step;
  (void)scratch;
  const rl_move* self = move;
  const int64_t count = self->numbers[0];
  const int64_t* in = self->numbers + 1;
  const int64_t* out = self->numbers + 4;
  const float in_scale = scale_of(in[2]);
  const float out_scale = scale_of(out[2]);
  for (int64_t i = count * part / self->parts; i < count * (part + 1) / self->parts; ++i) {
    const float real = (load(in[0], tensors[0], i) - (float)in[1]) * in_scale;
    store(out[0], tensors[1], i, out[0] == RL_F32 ? real : rintf(real / out_scale) + (float)out[1]);
  }
}
