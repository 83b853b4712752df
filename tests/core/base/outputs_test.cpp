#include "core/base/files/outputs.h"

#include <gmock/gmock.h>

#include <csignal>
#include <fcntl.h>
#include <map>
#include <sys/resource.h>

namespace ridgeline {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::ThrowsMessage;

class OutputsTest : public ::testing::Test {
protected:
  [[nodiscard]] fs::path at(const char* name) const { return folder.path() / name; }
  [[nodiscard]] std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> found;
    for (const fs::path& path : fs::recursive_directory_iterator(folder.path())) {
      found[path.lexically_relative(folder.path())] = is_directory(path) ? "/" : read_file(path);
    }
    return found;
  }

  TemporaryFolder folder;
};

TEST_F(OutputsTest, AFullDiskChangesNothing) {
  write_file(at("a"), "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::string message;
  try {
    Outputs outputs({.force = true});
    outputs.add(at("a")).write("new");
    outputs.make_folder(at("b/c"));
    outputs.add(at("b/c/d")).write(std::string(101, 'x'));
    outputs.commit();
  } catch (const InputError& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(message, HasSubstr("b/c/d: File too large"));
  EXPECT_THAT(contents(), ElementsAre(Pair("a", "old")));
}

TEST_F(OutputsTest, AFailedRenameBringsBackTheOldFiles) {
  write_file(at("a"), "old a");
  write_file(at("c"), "old c");
  {
    Outputs outputs({.force = true});
    outputs.add(at("a")).write("new");
    outputs.add(at("b")).write("new");
    fs::remove(outputs.add(at("c")).draft_path());
    EXPECT_THROW(outputs.commit(), InputError);
  }
  EXPECT_THAT(contents(), ElementsAre(Pair("a", "old a"), Pair("c", "old c")));
}

TEST_F(OutputsTest, ALinksTargetIsJudgedAndReplacedAndKeepsItsPermissions) {
  constexpr fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  write_file(at("notes"), "Written by Ridgeline's user");
  fs::permissions(at("notes"), private_file);
  fs::create_symlink("notes", at("link"));
  EXPECT_THROW(write_output(at("link"), "new", {}), ForeignFileError);
  write_output(at("link"), "new", {.force = true});
  EXPECT_THAT(contents(), ElementsAre(Pair("link", "new"), Pair("notes", "new")));
  EXPECT_TRUE(is_symlink(at("link")));
  EXPECT_EQ(status(at("notes")).permissions(), private_file);
}

TEST_F(OutputsTest, AnOpenDescriptorIsAppendedToAndAnEmptyFileIsReplaced) {
  write_file(at("log"), "before\n");
  const Descriptor log(open(at("log").c_str(), O_WRONLY | O_APPEND));
  write_output("/dev/fd/" + std::to_string(log.get()), "after\n", {});
  write_file(at("empty"), "");
  write_output(at("empty"), "full", {});
  EXPECT_THAT(contents(), ElementsAre(Pair("empty", "full"), Pair("log", "before\nafter\n")));
  EXPECT_THAT([&] { check_output(folder.path(), {.force = true}); },
              ThrowsMessage<InputError>(HasSubstr("Is a directory")));
}

} // namespace
} // namespace ridgeline
