#include "core/device/fleet/client/pending_jobs.h"

#include <gmock/gmock.h>

namespace ridgeline::fleet {
namespace {

using Kind = Report::Kind;

class PendingJobsTest : public testing::Test {
protected:
  PendingJobsTest() { EXPECT_NE(pending_jobs.enter(number, {}), nullptr); }

  // Whether the job is to be sent again.
  bool hear(Kind kind, int attempt, const std::string& worker = "w") {
    return pending_jobs.take({.kind = kind, .number = number, .attempt = attempt, .worker = worker}) !=
           nullptr;
  }

  PendingJobs pending_jobs;
  std::int64_t number = pending_jobs.reserve();
};

TEST_F(PendingJobsTest, AJobThatTwoWorkersFinishIsAnsweredOnce) {
  hear(Kind::started, 0, "frozen");
  EXPECT_TRUE(hear(Kind::orphaned, 0));
  hear(Kind::done, 0, "frozen");
  hear(Kind::done, 1, "other");
  EXPECT_EQ(pending_jobs.next_answer().value().worker, "frozen");
  EXPECT_FALSE(pending_jobs.next_answer());
  EXPECT_EQ(pending_jobs.sent(), 0);
}

TEST_F(PendingJobsTest, AJobIsGivenUpOnceTwoWorkersHaveDiedRunningIt) {
  hear(Kind::started, 0, "first");
  EXPECT_TRUE(hear(Kind::orphaned, 0));
  hear(Kind::started, 1, "second");
  EXPECT_FALSE(hear(Kind::orphaned, 1));
  const Report answer = pending_jobs.next_answer().value();
  EXPECT_EQ(answer.kind, Kind::orphaned);
  EXPECT_THAT(answer.text, testing::EndsWith("first and second"));
}

TEST_F(PendingJobsTest, AJobIsNotBlamedForWorkersThatOnlyHeldItOrLeft) {
  for (int attempt = 0; attempt < 40; attempt += 2) {
    EXPECT_TRUE(hear(Kind::orphaned, attempt));
    hear(Kind::started, attempt + 1);
    EXPECT_TRUE(hear(Kind::returned, attempt + 1));
  }
  EXPECT_FALSE(pending_jobs.has_answer());
}

TEST_F(PendingJobsTest, NewsFromBeforeABreakCountsForNothing) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    hear(Kind::started, attempt);
    ASSERT_EQ(pending_jobs.retry_all().size(), 1);
    EXPECT_FALSE(hear(Kind::orphaned, attempt));
  }
  EXPECT_FALSE(pending_jobs.has_answer());
  EXPECT_EQ(pending_jobs.running(), 0);
}

TEST_F(PendingJobsTest, WhatIsCalledOffIsNeitherSentNorAnswered) {
  const std::int64_t building = pending_jobs.reserve();
  pending_jobs.call_off();
  hear(Kind::done, 0);
  EXPECT_FALSE(pending_jobs.has_answer());
  EXPECT_EQ(pending_jobs.enter(building, {}), nullptr);
}

} // namespace
} // namespace ridgeline::fleet
