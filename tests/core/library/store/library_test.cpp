#include "core/base/files/file.h"
#include "core/library/store/library.h"
#include "core/library/store/schema.h"
#include "tests/core/library/store/examples.h"

#include <gmock/gmock.h>

#include <csignal>

namespace ridgeline::store {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class LibraryTest : public testing::Test {
protected:
  void expect_refused_untouched(const std::string& message) {
    const std::string before = read_file(path);
    EXPECT_THAT([&] { Library library(path); }, ThrowsMessage<InputError>(HasSubstr(message)));
    EXPECT_EQ(read_file(path), before);
    EXPECT_FALSE(fs::exists(path.string() + "-lock"));
  }

  TemporaryFolder folder;
  fs::path path = folder.path() / "library.db";
  Study study = example_study();
};

TEST_F(LibraryTest, GivesBackAStudyAsItWasStored) {
  {
    Library library(path);
    study.id = library.create(study);
    study.state = State::done;
    study.message = "why";
    study.check = "how";
    study.baseline = {90.5, "oneDNN", 0.25};
    study.wall_s = 6.5;
    study.best = Best{1, {1, 2}, 0.125, 0.5, true, 0.75};
    const Artefact artefact{"avx2", std::string("\x7f\0ELF", 5), "ret void", "not stored"};
    library.append(study, example_trial(1), &artefact);
  }
  Library library(path);
  const Study read = library.study(study.id);
  const auto plain = [](const Study& s) {
    return std::tie(s.parent, s.created_unix_s, s.task, s.title, s.flops, s.device, s.device_model,
                    s.generator, s.space_size.count, s.space_size.exact, s.strategy, s.seed, s.jobs,
                    s.objective, s.recorded, s.budget.trials, s.budget.time_s, s.budget.early_stop, s.state,
                    s.message, s.check, s.baseline.peak_gflops, s.baseline.vendor, s.baseline.vendor_time_s,
                    s.wall_s, s.best->trial, s.best->config, s.best->time_s, s.best->ci_s, s.best->raced,
                    s.best->vendor_time_s);
  };
  ASSERT_TRUE(read.best);
  EXPECT_EQ(plain(read), plain(study));
  EXPECT_EQ(read.target, study.target);
  EXPECT_EQ(read.knobs, study.knobs);
  EXPECT_EQ(read.timing, study.timing);
  EXPECT_THAT(library.trials(study.id), ElementsAre(example_trial(1)));
  EXPECT_EQ(library.artefact(study.id).value().object, std::string("\x7f\0ELF", 5));
  EXPECT_EQ(library.artefact(study.id).value().source, "ret void");
}

TEST_F(LibraryTest, CountsAndPagesTrials) {
  Library library(path);
  study.id = library.create(study);
  for (int number = 1; number <= 1200; ++number) {
    Trial trial = example_trial(number);
    trial.status = number % 3 == 0 ? Status::wrong_answer : Status::ok;
    library.append(study, trial);
  }
  EXPECT_EQ(library.study(study.id).trials, 1200);
  EXPECT_EQ(library.study(study.id).ok, 800);
  EXPECT_THAT(library.trials(study.id, 9, 2), ElementsAre(example_trial(10), example_trial(11)));
  std::int64_t seen = 0;
  library.for_each_trial(study.id, [&](const Trial& trial) { EXPECT_EQ(trial.number, ++seen); });
  EXPECT_EQ(seen, 1200);
}

TEST_F(LibraryTest, AFailedAppendChangesNothing) {
  Library library(path);
  study.id = library.create(study);
  library.append(study, example_trial(1));
  study.wall_s = 99;
  EXPECT_THROW(library.append(study, example_trial(1)), WorkError);
  EXPECT_EQ(library.study(study.id).trials, 1);
  EXPECT_EQ(library.study(study.id).wall_s, 0);
  library.append(study, example_trial(2));
  EXPECT_EQ(library.study(study.id).trials, 2);
}

TEST_F(LibraryTest, AStudyRunsOnlyWhileItsOwnerLives) {
  Library watcher(path);
  {
    Library owner(path);
    study.id = owner.create(study);
    EXPECT_EQ(owner.study(study.id).state, State::running);
    EXPECT_EQ(watcher.studies().at(0).state, State::running);
    EXPECT_THAT([&] { watcher.claim(study.id); }, ThrowsMessage<InputError>(HasSubstr("still running")));
    EXPECT_THROW(owner.claim(study.id), InputError);
    watcher.set_request(study.id, Request::stop);
    EXPECT_EQ(owner.request(study.id), Request::stop);
  }
  EXPECT_EQ(watcher.study(study.id).state, State::interrupted);
  watcher.claim(study.id);
  EXPECT_EQ(Library(path).study(study.id).state, State::running);
  EXPECT_EQ(watcher.request(study.id), Request::run);
}

TEST_F(LibraryTest, AStudyThatEndedCanBeClaimedByAnother) {
  Library owner(path);
  study.id = owner.create(study);
  study.state = State::stopped;
  owner.update(study);
  EXPECT_NO_THROW(Library(path).claim(study.id));
}

TEST_F(LibraryTest, KillNineLosesNoAppendedTrial) {
  const pid_t child = in_child([&] {
    Library library(path);
    study.id = library.create(study);
    for (int number = 1; number <= 25; ++number) {
      library.append(study, example_trial(number));
    }
    raise(SIGKILL);
  });
  ASSERT_TRUE(WIFSIGNALED(end_of(child)));
  Library library(path);
  EXPECT_EQ(library.study(1).state, State::interrupted);
  EXPECT_EQ(library.trials(1).size(), 25);
}

TEST_F(LibraryTest, EightProcessesMakeAndFillOneLibrary) {
  std::array<pid_t, 8> children{};
  for (pid_t& child : children) {
    child = in_child([&] {
      Library library(path);
      study.id = library.create(study);
      for (int number = 1; number <= 200; ++number) {
        library.append(study, example_trial(number));
      }
    });
  }
  for (const pid_t child : children) {
    EXPECT_EQ(end_of(child), 0);
  }
  Library library(path);
  ASSERT_EQ(library.studies().size(), 8);
  for (const Study& stored : library.studies()) {
    EXPECT_EQ(library.trials(stored.id).size(), 200);
  }
}

TEST_F(LibraryTest, RefusesFilesThatAreNotDatabases) {
  for (const std::string& content : {std::string("x"), std::string("notes\n"), std::string(9000, 'x')}) {
    write_file(path, content);
    expect_refused_untouched("is not a Ridgeline library");
  }
}

TEST_F(LibraryTest, RefusesAnotherProgramsDatabase) {
  Database(path).execute("CREATE TABLE studies (name)");
  expect_refused_untouched("is not a Ridgeline library");
}

TEST_F(LibraryTest, RefusesALibraryFromANewerRelease) {
  Database(path).execute(fixture(1) + "PRAGMA user_version = 9999");
  expect_refused_untouched("from a newer Ridgeline");
}

TEST_F(LibraryTest, NamesWhatIsWrongWithAPath) {
  EXPECT_THAT([&] { Library library(folder.path()); },
              ThrowsMessage<InputError>(HasSubstr("it is a folder")));
  EXPECT_THAT([&] { Library library(folder.path() / "absent/library.db"); },
              ThrowsMessage<InputError>(HasSubstr("No such file or directory")));
  EXPECT_THAT([&] { (void)Library(path).study(4); },
              ThrowsMessage<InputError>(HasSubstr("there is no study 4")));
}

TEST_F(LibraryTest, ReportsDamageRatherThanReadingOutOfRange) {
  Database(path).execute(fixture(1) + "UPDATE trials SET config = '[0,7]'");
  EXPECT_THAT([&] { (void)Library(path).trials(1); }, ThrowsMessage<InputError>(HasSubstr("is damaged")));
}

TEST_F(LibraryTest, OpensASchemaVersionOneLibrary) {
  Database(path).execute(fixture(1));
  Library library(path);
  const Study old = library.study(1);
  EXPECT_EQ(old.task, "matmul m=8 n=8 k=8 dtype=f32");
  EXPECT_EQ(old.state, State::done);
  EXPECT_EQ(to_string(old.knobs, old.best.value().config), "mr=4,pack=both");
  const std::vector<Trial> trials = library.trials(1);
  ASSERT_EQ(trials.size(), 2);
  EXPECT_THAT(trials[0].samples_s, ElementsAre(0.5, 0.25));
  EXPECT_EQ(trials[1].status, Status::run_timeout);
  EXPECT_EQ(library.artefact(1).value().source, "ret void");
  EXPECT_EQ(library.create(study), 2);
}

TEST_F(LibraryTest, OpensASchemaVersionTwoLibraryAndStoresItsKernelAgain) {
  Database(path).execute(fixture(2));
  Library library(path);
  const Study old = library.study(1);
  EXPECT_EQ(old.bytes, 768);
  EXPECT_EQ(old.target.gpu, (Gpu{.architecture = 90,
                                 .compute_units = 132,
                                 .shared_bytes = 232448,
                                 .max_buffer_bytes = 1000,
                                 .rated_bytes_per_s = 3e12}));
  const Launch launch{"f",
                      {7, 1, 1},
                      {32, 4, 1},
                      64,
                      {{.buffer = 2, .type = Type::f16}, {Operand::Kind::scalar, 0, Type::i16, {'\xff', 0}}}};
  Artefact artefact = library.artefact(1).value();
  EXPECT_EQ(artefact.unit, (Unit{Language::cuda, "__global__ void f() {}", {"-DA"}, {256}, {launch}}));

  artefact.unit->copy = Copy{false, true, 9};
  Study again = old;
  again.id = library.create(old);
  library.update(again, &artefact);
  EXPECT_EQ(library.study(again.id).target, old.target);
  EXPECT_EQ(library.artefact(again.id).value().unit, artefact.unit);
}

TEST_F(LibraryTest, OpensASchemaVersionThreeLibrary) {
  Database(path).execute(fixture(3));
  Library library(path);
  for (const Study& old : {library.study(1), library.outlines().at(0)}) {
    EXPECT_THAT(old.tags, ElementsAre("old", "release"));
    EXPECT_THAT((std::array{old.toolchain, old.origin, old.format, old.workload, old.accuracy}),
                ElementsAre("CUDA 13.0", "/logs/a.log", "autotvm", "dense m=1 n=2 k=3", "default"));
  }
  EXPECT_EQ(library.artefact(1).value().image, std::string("\0\xff", 2));
  std::vector<Record> records;
  library.for_each_record(1, [&](const Record& record) { records.push_back(record); });
  EXPECT_THAT(records, ElementsAre(::testing::FieldsAre(2, -5, R"({"v": 0.1})")));
}

TEST_F(LibraryTest, OpensASchemaVersionFourLibrary) {
  Database(path).execute(fixture(4));
  Library library(path);
  EXPECT_EQ(library.outlines().at(0).accuracy, "fast");
  EXPECT_EQ(library.study(library.create(library.study(1))).accuracy, "fast");
  EXPECT_EQ(library.study(library.create(study)).accuracy, "default");
  EXPECT_THAT(library.sources(1),
              ElementsAre(SourceFile{"/kernels/f.cu", "a", 1}, SourceFile{"/kernels/x.npy", "a", 640}));
}

TEST_F(LibraryTest, StudiesShareTheirSourcesTextsUntilTheLastIsPurged) {
  Library library(path);
  study.state = State::done;
  const SourceFile header = SourceFile::whole("/a.h", std::string("\0\xff", 2));
  library.create(study, {header, SourceFile::whole("/k.c", "one")});
  library.create(study, {header, SourceFile::whole("/k.c", "two")});
  EXPECT_EQ(Database(path).integer("SELECT count(*) FROM texts"), 3);
  library.remove({1});
  library.purge();
  EXPECT_EQ(Database(path).integer("SELECT count(*) FROM texts"), 2);
  EXPECT_THAT(library.sources(2), ElementsAre(header, SourceFile::whole("/k.c", "two")));
  EXPECT_THAT(library.verify(), ElementsAre());
  Database(path).execute("UPDATE texts SET content = 'tWo' WHERE length(content) = 3");
  EXPECT_THAT(library.verify(), ElementsAre(HasSubstr("its copy of /k.c cannot be read")));
}

TEST_F(LibraryTest, AFileInTheWayOfTheBackupStaysAndSoDoesTheOldSchema) {
  Database(path).execute(fixture(3));
  write_file(path.string() + ".v3.backup", "My notes");
  Library library(path);
  EXPECT_EQ(library.trials(1).size(), 2);
  EXPECT_THAT([&] { library.rename(1, "new"); }, ThrowsMessage<InputError>(HasSubstr(".v3.backup exists")));
  EXPECT_EQ(read_file(path.string() + ".v3.backup"), "My notes");
}

TEST_F(LibraryTest, CopiesAnOlderLibraryWithoutMigratingIt) {
  Database(path).execute(fixture(1));
  const std::string before = read_file(path);
  EXPECT_EQ(Library::snapshot(path).trials(1).size(), 2);
  EXPECT_EQ(read_file(path), before);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST_F(LibraryTest, BacksUpBeforeMigratingAndUndoesAFailedStep) {
  Database database(path);
  database.execute(fixture(1));
  EXPECT_THROW(migrate(database, std::array{migrations()[0], "DELETE FROM trials; nonsense"}, true),
               WorkError);
  EXPECT_EQ(database.integer("SELECT count(*) FROM trials"), 2);

  migrate(database, std::array{migrations()[0], "ALTER TABLE studies ADD tag DEFAULT 7"}, true);
  EXPECT_EQ(database.integer("SELECT tag FROM studies"), 7);
  EXPECT_EQ(database.integer("PRAGMA user_version"), 2);
  EXPECT_EQ(Database(path.string() + ".v1.backup").integer("PRAGMA user_version"), 1);
  EXPECT_EQ(Library(path.string() + ".v1.backup").trials(1).size(), 2);
}

} // namespace
} // namespace ridgeline::store
