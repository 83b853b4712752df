#include "moves.h"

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
