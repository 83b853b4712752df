#include "core/device/fleet/client/pending_jobs.h"

#include <gmock/gmock.h>

namespace ridgeline::fleet {
namespace {

using Kind = Report::Kind;

class LedgerTest : public testing::Test {
protected:
  LedgerTest() { EXPECT_NE(ledger.enter(number, {}), nullptr); }

  // Whether the job is to be sent again.
  bool hear(Kind kind, int attempt, const std::string& worker = "w") {
    return ledger.take({.kind = kind, .number = number, .attempt = attempt, .worker = worker}) != nullptr;
  }

  Ledger ledger;
  std::int64_t number = ledger.reserve();
};

TEST_F(LedgerTest, AJobThatTwoWorkersFinishIsAnsweredOnce) {
  hear(Kind::started, 0, "frozen");
  EXPECT_TRUE(hear(Kind::orphaned, 0));
  hear(Kind::done, 0, "frozen");
  hear(Kind::done, 1, "other");
  EXPECT_EQ(ledger.next_answer().value().worker, "frozen");
  EXPECT_FALSE(ledger.next_answer());
  EXPECT_EQ(ledger.sent(), 0);
}

TEST_F(LedgerTest, AJobIsGivenUpOnceTwoWorkersHaveDiedRunningIt) {
  hear(Kind::started, 0, "first");
  EXPECT_TRUE(hear(Kind::orphaned, 0));
  hear(Kind::started, 1, "second");
  EXPECT_FALSE(hear(Kind::orphaned, 1));
  const Report answer = ledger.next_answer().value();
  EXPECT_EQ(answer.kind, Kind::orphaned);
  EXPECT_THAT(answer.text, testing::EndsWith("first and second"));
}

TEST_F(LedgerTest, AJobIsNotBlamedForWorkersThatOnlyHeldItOrLeft) {
  for (int attempt = 0; attempt < 40; attempt += 2) {
    EXPECT_TRUE(hear(Kind::orphaned, attempt));
    hear(Kind::started, attempt + 1);
    EXPECT_TRUE(hear(Kind::returned, attempt + 1));
  }
  EXPECT_FALSE(ledger.has_answer());
}

TEST_F(LedgerTest, NewsFromBeforeABreakCountsForNothing) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    hear(Kind::started, attempt);
    ASSERT_EQ(ledger.retry_all().size(), 1);
    EXPECT_FALSE(hear(Kind::orphaned, attempt));
  }
  EXPECT_FALSE(ledger.has_answer());
  EXPECT_EQ(ledger.running(), 0);
}

TEST_F(LedgerTest, WhatIsCalledOffIsNeitherSentNorAnswered) {
  const std::int64_t building = ledger.reserve();
  ledger.call_off();
  hear(Kind::done, 0);
  EXPECT_FALSE(ledger.has_answer());
  EXPECT_EQ(ledger.enter(building, {}), nullptr);
}

} // namespace
} // namespace ridgeline::fleet
