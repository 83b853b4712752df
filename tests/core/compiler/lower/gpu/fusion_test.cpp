// What the knobs `inline` and `fuse` do to the IR, and to the memory that a kernel needs.
#include "tests/core/compiler/lower/gpu/lowered.h"

#include <gmock/gmock.h>

namespace ridgeline::testing {
namespace {

double temporary_bytes(const ir::Module& module) {
  double bytes = 0;
  for (const ir::Buffer& buffer : module.buffers) {
    bytes += buffer.memory == ir::Memory::temporary ? buffer.bytes() : 0;
  }
  return bytes;
}

const std::string scaled_product =
    "--expr 'W[n,k] = Q[n,k] * S[n,k/32]; Y[m,n] += X[m,k] * W[n,k]' m=64 n=64 k=64";

TEST(Inline, ComputesAStagedOperandAsItGoesToSharedMemory) {
  const std::string text =
      after("prefetch_tiles", scaled_product, "inline=1,fuse=0,method=staged,tile_k=8,split=1");
  EXPECT_THAT(text, ::testing::HasSubstr("next1 = fetch(in_Q[n,k], in_S[n,k/32], ahead)\n"));
  EXPECT_THAT(text, ::testing::HasSubstr("tile1_W = in_Q[n,k] * in_S[n,k/32]\n"));
}

TEST(Inline, ComputesADirectOperandOnceForAllOfAThreadsRows) {
  EXPECT_THAT(
      after("build_loops", scaled_product, "inline=1,fuse=0,method=direct,split=1"),
      ::testing::ContainsRegex("tmp_W\\[n,k\\] = in_Q\\[n,k\\] \\* in_S\\[n,k/32\\]\n +acc \\+= in_X"));
}

TEST(Inline, NeverStoresLowBitWeightsUnpacked) {
  for (const std::string format : {"q4_0", "q8_0", "i4"}) {
    const ir::Module module = lowered("dense m=4 n=4096 k=4096 wtype=" + format, "split=1");
    EXPECT_EQ(module.functions.size(), 1) << format;
    EXPECT_EQ(temporary_bytes(module), 0) << format;
  }
}

TEST(Inline, SendsAnOperandRoundedTo16BitsToTensorCores) {
  EXPECT_THAT(
      after("tensor_cores",
            "--expr 'W[n,k] = f16(Q[n,k] * S[n]); Y[m,n] += X[m,k] * W[n,k]' m=64 n=64 k=64 Q=i8 dtype=f16",
            "inline=1,fuse=0,method=tensor_cores"),
      ::testing::HasSubstr("warp_tile"));
}

TEST(Fuse, TakesABlockOfRowsThroughEveryStageOfOneKernel) {
  EXPECT_EQ(after("build_loops", "--expr 'S[i] += X[i,j]; Y[i,j] = X[i,j] / S[i]' i=64 j=128",
                  "fuse=4,vector=4,tile_n=1,threads_n=4,unroll=1,Y.vector=4,Y.tile_n=4,Y.threads_n=128"),
            R"(
// Kernel compute1_Y
block for turn in range(16):
  thread for thread in range(128):
    stage S:
      thread_n = thread/32
      thread_k = thread%32
      acc = tile(i:1) of 0
      acc += in_X[i,j]
      tmp_S[i] = acc
    barrier
    stage Y:
      acc = tile(i,j:4)
      acc = in_X[i,j] / tmp_S[i]
      out_Y[i,j] = acc
)");
}

TEST(Fuse, StopsACausalSoftmaxAtTheLastColumnThatItsRowsSee) {
  for (const std::string inlines : {"0", "1"}) {
    EXPECT_THAT(after("build_loops", "attention h=1 s=256 d=16 causal=1", "fuse=16,inline=" + inlines),
                ::testing::HasSubstr("seen_vectors = min(16*tmp_guard[0] + turn + 1, 16)\n"));
  }
}

TEST(Fuse, HasNoGuardWhereNoColumnCanBeSkipped) {
  EXPECT_EQ(lowered("attention h=1 s=16 d=8 causal=1", "fuse=4").functions.size(), 1);
}

TEST(Fuse, KeepsShortRowsInSharedMemory) {
  const ir::Module module = lowered("softmax m=8192 n=768", "inline=0,fuse=4");
  EXPECT_EQ(module.functions.size(), 1);
  EXPECT_EQ(temporary_bytes(module), 0);
}

TEST(Fuse, MakesTheMemoryOfAttentionGrowWithTheSequenceLength) {
  const auto bytes = [](int length, const std::string& config) {
    return temporary_bytes(lowered("attention h=32 d=64 s=" + std::to_string(length), config));
  };
  EXPECT_EQ(bytes(2048, "inline=1,fuse=16"), 2 * bytes(1024, "inline=1,fuse=16"));
  // The scores of all queries would take 128 GiB, so no config stores them.
  EXPECT_LT(bytes(32768, ""), 0x1p30 + 1);
}

} // namespace
} // namespace ridgeline::testing
