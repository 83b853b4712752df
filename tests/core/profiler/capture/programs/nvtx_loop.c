/* nvtx_loop THREADS PAIRS: each thread pushes and pops so often. It prints the nanoseconds that a pair took.
 */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { max_threads = 64 };

static long pairs;

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static void* loop(void* pair_ns) {
  const double start_ns = now_ns();
  for (long i = 0; i < pairs; ++i) {
    nvtxRangePushA("inner loop");
    nvtxRangePop();
  }
  *(double*)pair_ns = (now_ns() - start_ns) / (double)pairs;
  return NULL;
}

int main(int count, char** words) {
  const int threads = count == 3 ? atoi(words[1]) : 0;
  if (threads < 1 || threads > max_threads) {
    return 2;
  }
  pairs = atol(words[2]);
  nvtxMarkA("start"); /* The first call loads the profiler. */
  pthread_t ids[max_threads];
  double pair_ns[max_threads];
  double slowest_ns = 0;
  for (int i = 0; i < threads; ++i) {
    pthread_create(&ids[i], NULL, loop, &pair_ns[i]);
  }
  for (int i = 0; i < threads; ++i) {
    pthread_join(ids[i], NULL);
    slowest_ns = pair_ns[i] > slowest_ns ? pair_ns[i] : slowest_ns;
  }
  printf("%.1f\n", slowest_ns);
  return 0;
}
