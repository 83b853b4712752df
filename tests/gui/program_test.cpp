// ridgeline-gui as a program: its arguments, its screenshots and its exit statuses.
#include "core/base/files/file.h"
#include "tests/widgets/support/sample_study.h"

#include <QImage>
#include <QProcess>

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

class ProgramTest : public testing::Test {
protected:
  ProgramTest() {
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "QT_SCALE_FACTOR"}) {
      environment.remove(name);
    }
    store::Library library(folder.path() / "library.db");
    samples::store_small_study(library);
  }

  int run(const QString& words) {
    QProcess process;
    process.setProcessEnvironment(environment);
    process.setWorkingDirectory(folder.path().c_str());
    process.start(sibling_program("ridgeline-gui").c_str(), words.split(' ', Qt::SkipEmptyParts));
    process.waitForFinished(120'000);
    errors = process.readAllStandardError().toStdString();
    return process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1;
  }

  void expect_refusal(const QString& words, const char* message) {
    EXPECT_EQ(run(words), 2) << words.toStdString();
    EXPECT_THAT(errors, testing::HasSubstr(message));
    EXPECT_EQ(std::ranges::count(errors, '\n'), 1) << errors;
  }

  [[nodiscard]] QImage picture() const { return QImage((folder.path() / "out.png").c_str()); }

  TemporaryFolder folder;
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  std::string errors;
};

int count_pixels(const QImage& image, QRgb colour) {
  int count = 0;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      count += image.pixel(x, y) == colour ? 1 : 0;
    }
  }
  return count;
}

TEST_F(ProgramTest, AScreenshotWaitsForTheData) {
  ASSERT_EQ(run("library.db --study 1 --theme dark --size 1280x720 --screenshot out.png"), 0) << errors;
  EXPECT_EQ(picture().size(), QSize(1280, 720));
  // The best-so-far line, in the dark theme's green.
  EXPECT_GT(count_pixels(picture(), 0xff5fd39a), 200);
}

TEST_F(ProgramTest, AScreenshotReplacesOnlyAScreenshotUnlessItIsForced) {
  const QString file = (folder.path() / "out.png").c_str();
  QImage photo(1280, 720, QImage::Format_RGB32);
  photo.fill(Qt::white);
  photo.save(file);
  expect_refusal("library.db --theme light --screenshot out.png", "Ridgeline did not write it");
  EXPECT_EQ(picture(), photo);
  ASSERT_EQ(run("library.db --theme dark --screenshot out.png --force"), 0) << errors;
  ASSERT_EQ(run("library.db --theme light --screenshot out.png"), 0) << errors;
  // As release 0.1 saved it: the pixels, and no text.
  const QImage marked = picture();
  QImage(marked.constBits(), marked.width(), marked.height(), marked.format()).save(file);
  ASSERT_EQ(picture().text(), "");
  EXPECT_EQ(run("library.db --theme light --screenshot out.png"), 0) << errors;
}

TEST_F(ProgramTest, EveryViewDrawsWithAnEmptyLibrary) {
  for (const QString view : {"start", "new", "live", "space", "compare"}) {
    ASSERT_EQ(run("--db empty.db --theme=light --screenshot out.png --view " + view), 0) << errors;
    EXPECT_GT(count_pixels(picture(), 0xfff1f3f6), 10'000) << view.toStdString();
  }
}

TEST_F(ProgramTest, OpensOrComparesRecordedFilesGivenAsArguments) {
  samples::write_cache_file(folder.path() / "sample.json");
  ASSERT_EQ(run("sample.json --db new.db --screenshot out.png"), 0) << errors;
  // The heatmap's best cell, in viridis's last colour.
  EXPECT_GT(count_pixels(picture(), 0xfffde725), 200);
  ASSERT_EQ(run("sample.json --db new.db --view compare --strategies random,grid --seeds 2 --trials 30 "
                "--theme dark --screenshot out.png"),
            0)
      << errors;
  // The second strategy's line.
  EXPECT_GT(count_pixels(picture(), 0xfff2b84b), 200);
}

TEST_F(ProgramTest, BadInputGetsOneLineAndStatus2) {
  write_file(folder.path() / "notes.txt", "not a library");
  expect_refusal("--veiw live", "did you mean '--view'");
  expect_refusal("--view lvie", "did you mean 'live'");
  expect_refusal("--theme blue", "light, dark");
  expect_refusal("--size big", "such as 1280x720");
  expect_refusal("--study", "needs a value");
  expect_refusal("library.db --study 7", "7");
  expect_refusal("missing.db", "missing.db");
  expect_refusal("--db notes.txt", "notes.txt");
  expect_refusal("library.db --db other.db", "not both");
  expect_refusal("notes.txt --db new.db --screenshot out.png", "notes.txt");
  expect_refusal("notes.txt --db new.db --view compare --screenshot out.png", "notes.txt");
  expect_refusal("notes.txt library.db", "opens by itself");
  expect_refusal("library.db --filter mrr=2 --screenshot out.png", "did you mean 'mr'");
  expect_refusal("--seeds 3", "goes with --view compare");
  expect_refusal("--view compare --strategies atuo", "did you mean 'auto'");
  expect_refusal("library.db", "no display");
  environment.insert("QT_QPA_PLATFORM", "no-such-platform");
  expect_refusal("library.db", "cannot open the display");
}

} // namespace
} // namespace ridgeline
