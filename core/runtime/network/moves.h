/* The steps that an index expression cannot state, since they read an index from a tensor, mix types or have
 * any number of inputs. Each is a kernel's `run_part`, whose `shared` memory is an rl_move. */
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

/* The types of rl_convert. */
enum { RL_I8, RL_U8, RL_I32, RL_I64, RL_F32 };

/* Numbers: the rows, the inputs, and the bytes in a row of each. An input that lies in its place already is
 * skipped. */
void rl_concat(int64_t step, int64_t part, void* const* tensors, void* move, void* scratch);
/* Numbers: the rows, the entries in a row, the indices, and an entry's bytes. An index is an f32, and counts
 * from the end if it is negative. One that is out of range gives zeros. */
void rl_gather(int64_t step, int64_t part, void* const* tensors, void* move, void* scratch);
/* Numbers: the elements, and for the input and then the output, the type, the zero point and the bits of the
 * f32 scale. */
void rl_convert(int64_t step, int64_t part, void* const* tensors, void* move, void* scratch);

#ifdef __cplusplus
}
#endif
#endif
