#include "core/device/fleet/link/protocol.h"

#include "core/device/fleet/client/answers.h"
#include "core/device/fleet/client/status.h"

#include <gmock/gmock.h>

namespace ridgeline::fleet {
namespace {

TEST(Protocol, ACutMessageOrOneOfAnotherVersionIsNone) {
  std::string bytes = pack(Report{.worker = "w", .trial = {.samples_s = {1, 2}}});
  EXPECT_EQ(unpack<Report>(bytes).value().trial.samples_s, (std::vector<double>{1, 2}));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(unpack<Report>(bytes.substr(0, size))) << size;
  }
  ++bytes[magic.size()];
  EXPECT_FALSE(unpack<Report>(bytes));
  EXPECT_EQ(version_of(bytes), protocol_version + 1);
}

TEST(Protocol, AFillKeepsEveryBitOfAWholeNumber) {
  const Buffer buffer{.low = -9007199254740993.0L, .high = 18446744073709551615.0L};
  const auto copy = measure::wire::decode<Buffer>(measure::wire::encode(buffer));
  EXPECT_EQ(copy.low, buffer.low);
  EXPECT_EQ(copy.high, buffer.high);
}

TEST(Answers, AnImpossibleFigureIsAFailure) {
  for (const Trial& theirs :
       {Trial{.time_s = -1}, Trial{.time_s = NAN}, Trial{.status = Status{99}, .time_s = 1}}) {
    Trial trial;
    add_answer(trial, {.trial = theirs});
    EXPECT_EQ(trial.status, Status::run_error);
  }
  EXPECT_EQ(race_reply({.race = {.placings = {{2, 1}, {1, 0}, {0, 1}}}}, 2).placings.size(), 1);
}

Presence cpu_worker(const std::string& model, const std::string& isa, int cores,
                    const std::vector<std::string>& extensions) {
  return {.device = {.name = "cpu", .model = model, .cores = cores, .target = {.isa = isa, .threads = cores}},
          .extensions = extensions};
}

TEST(Pool, KernelsSuitEveryWorkerOfTheCommonestKind) {
  const Pool pool{.key = "boards",
                  .workers = {cpu_worker("Xeon", "avx2", 1, {}), cpu_worker("A76", "neon", 8, {"neon_dot"}),
                              cpu_worker("A76", "neon", 8, {"neon_dot"}), cpu_worker("A53", "neon", 4, {})}};
  EXPECT_EQ(pool.device().model, "A76");
  EXPECT_EQ(pool.device().target.threads, 4);
  const Needs needs = pool.needs();
  EXPECT_THAT(needs.extensions, testing::IsEmpty());
  EXPECT_TRUE(needs.are_met_by(pool.workers[3]));
  EXPECT_FALSE(needs.are_met_by(pool.workers[0]));
  EXPECT_FALSE(needs.are_met_by(cpu_worker("A76 (emulated)", "neon", 8, {})));
  EXPECT_THAT(pool.warning(),
              testing::HasSubstr("different models: 1 × A53 (neon), 2 × A76 (neon), 1 × Xeon"));
}

} // namespace
} // namespace ridgeline::fleet
