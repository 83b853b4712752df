// Libraries on disks that are read-only, full or shared over a network, and the locks on them.
#include "core/library/store/sqlite/opening.h"
#include "core/library/store/sqlite/snapshot.h"
#include "tests/core/library/store/examples.h"

#include <gmock/gmock.h>

#include <csignal>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

namespace {
int syncs = 0;
}

// These take the place of libc's, for SQLite too.
extern "C" int fsync(int file) {
  ++syncs;
  return static_cast<int>(syscall(SYS_fsync, file));
}
extern "C" int fdatasync(int file) {
  return fsync(file);
}

namespace ridgeline::store {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Whether another process could take a POSIX lock on that byte, as any other user of SQLite would.
bool others_can_lock(const std::string& file, std::int64_t byte) {
  return end_of(in_child([&] {
           struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
           _exit(fcntl(open(file.c_str(), O_RDWR), F_SETLK, &lock) == 0 ? 0 : 1);
         })) == 0;
}

class OpeningTest : public testing::Test {
protected:
  void add_study(Library& library, int trials) {
    study.id = library.create(study);
    for (int number = 1; number <= trials; ++number) {
      library.append(study, example_trial(number));
    }
  }
  // Leaves its trials in the write-ahead log.
  void crash_after_trials(int trials) {
    end_of(in_child([&] {
      Library library(path);
      add_study(library, trials);
      raise(SIGKILL);
    }));
  }
  // In a process that no file may grow in.
  void expect_readable_when_full(std::size_t trials) {
    EXPECT_EQ(end_of(in_child([&] {
                const rlimit none{0, 0};
                std::signal(SIGXFSZ, SIG_IGN);
                setrlimit(RLIMIT_FSIZE, &none);
                Library library(path);
                _exit(library.trials(1).size() == trials && library.study(1).accuracy == "default" ? 0 : 3);
              })),
              0);
    EXPECT_EQ(Library(path).trials(1).size(), trials);
  }

  TemporaryFolder folder;
  fs::path path = folder.path() / "library.db";
  Study study = example_study();
};

TEST_F(OpeningTest, ClosingOtherDescriptorsDropsNoLock) {
  constexpr std::int64_t shared_byte = 0x40000002;
  constexpr std::int64_t index_in_use_byte = 128;
  const std::array locks{std::pair(path.string(), shared_byte),
                         std::pair(path.string() + "-shm", index_in_use_byte),
                         std::pair(path.string() + "-lock", std::int64_t{1})};
  std::optional<Library> library(path);
  add_study(*library, 1);
  EXPECT_EQ(Library(path).trials(1).size(), 1);
  for (const auto& [file, byte] : locks) {
    static_cast<void>(read_file(file));
    EXPECT_FALSE(others_can_lock(file, byte)) << file;
  }
  library.reset();
  EXPECT_TRUE(others_can_lock(path, shared_byte));
  EXPECT_FALSE(fs::exists(path.string() + "-wal") || fs::exists(path.string() + "-shm"));
}

TEST_F(OpeningTest, ACheckpointNeverOverlapsAWriter) {
  Library library(path);
  add_study(library, 1);
  Database writer(path);
  Database checkpointer(path);
  {
    const Transaction transaction(writer);
    EXPECT_EQ(checkpointer.integer("PRAGMA wal_checkpoint(PASSIVE)"), 1) << "1 means busy";
    EXPECT_FALSE(others_can_lock(path.string() + "-shm", 121)) << "another program's checkpoint";
  }
  EXPECT_EQ(checkpointer.integer("PRAGMA wal_checkpoint(PASSIVE)"), 0);
  EXPECT_EQ(checkpointer.integer("PRAGMA wal_checkpoint(TRUNCATE)"), 0);
  EXPECT_TRUE(others_can_lock(path.string() + "-shm", 120) && others_can_lock(path.string() + "-shm", 121));
}

TEST_F(OpeningTest, AStudysEndWaitsForTheDiskAndItsTrialsDoNot) {
  Library library(path);
  add_study(library, 1);
  syncs = 0;
  library.append(study, example_trial(2));
  EXPECT_EQ(syncs, 0);
  study.state = State::done;
  library.update(study);
  EXPECT_GT(std::exchange(syncs, 0), 0);
  library.rename(study.id, "kept");
  EXPECT_GT(syncs, 0);
}

TEST_F(OpeningTest, ReadsALibraryOnAFullDisk) {
  {
    Library library(path);
    add_study(library, 3);
  }
  expect_readable_when_full(3);
}

TEST_F(OpeningTest, ReadsTheLogOfACrashOnAFullDisk) {
  crash_after_trials(5);
  expect_readable_when_full(5);
}

TEST_F(OpeningTest, ReadsAnOlderSchemaOnAFullDisk) {
  Database(path).execute(fixture(3) + "PRAGMA journal_mode = WAL");
  expect_readable_when_full(2);
}

TEST_F(OpeningTest, ASnapshotKnowsWhenItIsOutdatedAndRefusesWrites) {
  Library library(path);
  add_study(library, 2);
  Library snapshot = Library::snapshot(path);
  EXPECT_EQ(snapshot.study(1).state, State::running);
  EXPECT_FALSE(snapshot.is_outdated());
  library.append(study, example_trial(3));
  EXPECT_EQ(snapshot.trials(1).size(), 2);
  EXPECT_TRUE(snapshot.is_outdated());
  EXPECT_FALSE(library.is_outdated());

  snapshot.back_up(folder.path() / "copy.db");
  EXPECT_EQ(Library(folder.path() / "copy.db").trials(1).size(), 2);
  EXPECT_THAT([&] { snapshot.create(study); }, ThrowsMessage<InputError>(HasSubstr("cannot be written")));
  EXPECT_THAT([&] { snapshot.claim(1); }, ThrowsMessage<InputError>(HasSubstr("cannot be written")));
}

TEST_F(OpeningTest, EverySnapshotOfABusyLibraryIsSound) {
  crash_after_trials(1);
  // Each opening and closing makes, checkpoints and deletes the log.
  const pid_t writer = in_child([&] {
    for (int round = 0; round < 20; ++round) {
      Library library(path);
      add_study(library, 20);
    }
  });
  int status = 0;
  do {
    EXPECT_THAT(Library::snapshot(path).verify(), ElementsAre());
  } while (waitpid(writer, &status, WNOHANG) == 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(Library::snapshot(path).studies().size(), 21);
}

TEST_F(OpeningTest, OverANetworkALibraryLosesItsLogButNoTrialAndItsServerFollows) {
  crash_after_trials(5);
  std::array<pid_t, 4> clients{};
  for (pid_t& client : clients) {
    client = in_child([&] {
      static_cast<void>(open_library_file(path, Sharing::network));
      Library library(path); // This process sees a local disk, as the file server does.
      add_study(library, 5);
    });
  }
  for (const pid_t client : clients) {
    EXPECT_EQ(end_of(client), 0);
  }
  Library library(path);
  EXPECT_FALSE(uses_write_ahead_log(path));
  EXPECT_FALSE(fs::exists(path.string() + "-wal") || fs::exists(path.string() + "-journal"));
  EXPECT_THAT(library.verify(), ElementsAre());
  ASSERT_EQ(library.studies().size(), 5);
  for (const Study& stored : library.studies()) {
    EXPECT_EQ(stored.trials, 5);
  }
}

TEST_F(OpeningTest, ALibraryThatCannotBeSharedSafelyIsOnlyRead) {
  Library with_log(path);
  add_study(with_log, 2);
  for (const auto& [sharing, cause] : {std::pair(Sharing::network, "not safe over a network"),
                                       std::pair(Sharing::network_without_locks, "does not share locks")}) {
    Database database = open_library_file(path, sharing);
    EXPECT_EQ(database.integer("SELECT count(*) FROM trials"), 2);
    EXPECT_THAT([&] { database.execute("DELETE FROM trials"); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  }
  EXPECT_THAT([&] { (void)open_library_file(folder.path() / "new.db", Sharing::network_without_locks); },
              ThrowsMessage<InputError>(HasSubstr("does not share locks")));
  EXPECT_FALSE(fs::exists(folder.path() / "new.db"));
}

TEST(Sharing, FollowsTheInnermostMount) {
  constexpr std::string_view mounts = "/dev/sda1 / ext4 rw 0 0\n"
                                      "auto /home autofs rw 0 0\n"
                                      "head:/home /home nfs4 rw,vers=4.2,local_lock=none 0 0\n"
                                      "/dev/sdb1 /home/ann/local xfs rw 0 0\n"
                                      "head:/old /old\\040home nfs rw,vers=3,nolock,local_lock=all 0 0\n"
                                      "10.0.0.1@tcp:/a /scratch lustre rw,flock 0 0\n"
                                      "10.0.0.1@tcp:/b /work lustre rw,localflock 0 0\n"
                                      "ann@lab: /mnt/lab fuse.sshfs rw 0 0\n";
  for (const auto& [file, sharing] : {std::pair("/homework/l.db", Sharing::local),
                                      {"/home/ann/l.db", Sharing::network},
                                      {"/home/ann/local/l.db", Sharing::local},
                                      {"/old home/l.db", Sharing::network_without_locks},
                                      {"/scratch/l.db", Sharing::network},
                                      {"/work/l.db", Sharing::network_without_locks},
                                      {"/mnt/lab/l.db", Sharing::network_without_locks}}) {
    EXPECT_EQ(sharing_in(mounts, file), sharing) << file;
  }
}

} // namespace
} // namespace ridgeline::store
