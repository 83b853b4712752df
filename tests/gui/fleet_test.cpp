// A fleet in the whole window, with a real server on loopback and two workers.
#include "core/base/process.h"
#include "tests/gui/window_fixture.h"

#include <QComboBox>

#include <fcntl.h>
#include <unistd.h>

namespace ridgeline::widgets {
namespace {

class FleetWindowTest : public WindowTest {
protected:
  void TearDown() override { window.reset(); }

  Process& run(std::vector<std::string> words) {
    words.insert(words.begin(), sibling_program("ridgeline"));
    return *processes.emplace_back(
        std::make_unique<Process>(Process::Setup{.command = words, .output = quiet.get()}));
  }
  int rows(const QString& name) {
    const auto* table = dynamic_cast<QAbstractItemView*>(driver::look_for(*window, name));
    return table == nullptr ? 0 : table->model()->rowCount();
  }

  Descriptor quiet{::open("/dev/null", O_WRONLY | O_CLOEXEC)};
  std::vector<std::unique_ptr<Process>> processes;
};

TEST_F(FleetWindowTest, AStudyStartedHereOutlivesOneOfItsTwoWorkers) {
  if (access("/usr/sbin/nats-server", X_OK) != 0) {
    GTEST_SKIP() << "nats-server is not installed";
  }
  const std::filesystem::path home = folder.path() / "fleet";
  run({"fleet", "serve", "--dir", home, "--port", "0"});
  ASSERT_TRUE(driver::eventually([&] { return exists(home / "worker.creds"); }));
  const std::vector<std::string> join{"worker",   "--creds", home / "worker.creds", "--key", "box",
                                      "--device", "cpu"};
  Process& doomed = run(join);
  run(join);

  open({.view = "devices"});
  EXPECT_EQ(text("State of the fleet"), "not set up");
  type("Credentials", (home / "worker.creds").c_str());
  click("Connect");
  ASSERT_TRUE(settles());
  EXPECT_THAT(text("Fleet problem"), testing::HasSubstr("not permitted to submit"));
  type("Credentials", (home / "client.creds").c_str());
  click("Connect");
  ASSERT_TRUE(driver::eventually([&] { return rows("Workers") == 2; }));
  EXPECT_EQ(text("Fleet problem"), "");

  click("Make default: fleet:box");
  fill_in_small_matmul("40");
  EXPECT_EQ(driver::find<QComboBox>(*window, "Device").currentText(), "fleet:box");
  type("Threads", "1");
  click("Start");
  ASSERT_TRUE(has_trials(4));
  doomed.kill();
  ASSERT_TRUE(reaches("done"));
  const store::Study study = library.study(1);
  EXPECT_EQ(study.device, "fleet:box");
  EXPECT_EQ(study.ok, 40);

  click("Show the devices");
  EXPECT_TRUE(driver::eventually([&] { return rows("Workers") == 1; }));
  click("Forget the fleet");
  EXPECT_TRUE(driver::eventually([&] { return text("State of the fleet") == "not set up"; }));
}

} // namespace
} // namespace ridgeline::widgets
