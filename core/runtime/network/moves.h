/* Concatenation, which an index expression cannot state for any number of inputs. It is a kernel's
 * `run_part`, whose `shared` memory is an rl_move. */
#ifndef RIDGELINE_MOVES_H
#define RIDGELINE_MOVES_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rl_move {
  int64_t parts;
  const int64_t* numbers;
} rl_move;

/* Numbers: the rows, the inputs, and the bytes in a row of each. An input that lies in its place already is
 * skipped. */
void rl_concat(int64_t step, int64_t part, void* const* tensors, void* move, void* scratch);
#ifdef __cplusplus
}
#endif
#endif
