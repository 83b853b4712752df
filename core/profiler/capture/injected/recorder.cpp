#include "core/profiler/capture/injected/recorder.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace ridgeline::capture {

Control* control = nullptr;
constinit thread_local Recorder* Recorder::own = nullptr;

namespace {

constexpr std::size_t largest_chunk = 1 << 20;
constexpr std::size_t longest_text = 64 << 10;

// It is never destroyed, since threads may record while the process exits.
struct EventBuffer {
  std::string folder;
  std::string path;
  std::atomic<std::int64_t> bytes = 0;
  std::atomic<std::uint32_t> streams = 0;
  pthread_key_t key{};

  // A process that calls exec keeps its id, so a name has a time too.
  void name_file() {
    path = folder + "/" + std::to_string(getpid()) + "." + std::to_string(clock_ns());
    bytes = 0;
    streams = 0;
  }
};

EventBuffer* event_buffer = nullptr;

struct Mapping {
  void* start = nullptr;
  int error = 0; // Why there is none.
};

// Gives 0 or an errno. A write to a mapping on a full disk would kill the program, and so would a file that
// grows past the process's limit.
int reserve(int file, std::int64_t offset, std::size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes > limit.rlim_cur
             ? EFBIG
             : posix_fallocate(file, offset, static_cast<off_t>(bytes));
}

// The file is opened each time, since a program may close descriptors that it does not know.
Mapping map_file(const std::string& path, int flags, std::int64_t offset, std::size_t bytes) {
  const int saved = errno;
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC | flags, 0600);
  Mapping mapping{.error = file < 0 ? errno : flags == O_CREAT ? reserve(file, offset, bytes) : 0};
  if (mapping.error == 0) {
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    mapping = start == MAP_FAILED ? Mapping{.error = errno} : Mapping{.start = start};
  }
  if (file >= 0) {
    close(file);
  }
  errno = saved;
  return mapping;
}

bool open_event_buffer() {
  const char* folder = std::getenv(event_buffer_variable);
  if (folder == nullptr) {
    return false;
  }
  const Mapping mapping = map_file(std::string(folder) + "/control", 0, 0, sizeof(Control));
  if (mapping.error != 0) {
    // With no control page there is no other way to tell. A folder that has gone means that the capture is
    // over.
    if (mapping.error != ENOENT) {
      std::fprintf(stderr, "ridgeline: %s (process %d) is not recorded: cannot use %s: %s\n",
                   program_invocation_short_name, getpid(), folder, std::strerror(mapping.error));
    }
    return false;
  }
  control = static_cast<Control*>(mapping.start);
  event_buffer = new EventBuffer{folder};
  event_buffer->name_file();
  pthread_key_create(&event_buffer->key, [](void* recorder) { delete static_cast<Recorder*>(recorder); });
  pthread_atfork(nullptr, nullptr, Recorder::start_afresh);
  return true;
}

} // namespace

bool attach() {
  static const bool attached = open_event_buffer();
  return attached;
}

Recorder::Recorder()
    : counts_cycles_(control->counts_cycles),
      header_{.stream = event_buffer->streams++, .thread = static_cast<std::uint32_t>(gettid())} {
  std::array<char, 17> name{};
  prctl(PR_GET_NAME, name.data());
  add({Type::thread_name, passing_slot(name.data()), 1, header_.thread});
  add({Type::process_name, passing_slot(program_invocation_short_name)});
}

Recorder::~Recorder() {
  leave_chunk();
  own = own == this ? nullptr : own;
}

Recorder& Recorder::make() {
  own = new Recorder;
  pthread_setspecific(event_buffer->key, own);
  return *own;
}

void Recorder::start_afresh() {
  event_buffer->name_file();
  if (own == nullptr) {
    return;
  }
  std::vector<Stack> stacks = std::move(own->stacks_);
  delete own;
  for (Stack& stack : stacks) {
    stack.is_named = false;
    std::ranges::fill(stack.recorded, 0);
  }
  make().stacks_ = std::move(stacks);
}

std::uint32_t Recorder::passing_slot(std::string_view text) {
  constexpr std::uint32_t slot = (1 << slot_bits) + 1;
  text = text.substr(0, longest_text);
  add({Type::text, slot, 0, static_cast<std::uint32_t>(text.size())}, text.data(), text.size());
  return slot;
}

std::uint32_t Recorder::define(std::size_t place, const char* text) {
  Slot& slot = slots_[place];
  slot.address = text;
  slot.text.assign(text, strnlen(text, longest_text));
  const auto number = static_cast<std::uint32_t>(place + 1);
  add({Type::text, number, 0, static_cast<std::uint32_t>(slot.text.size())}, slot.text.data(),
      slot.text.size());
  return number;
}

void Recorder::leave_chunk() {
  if (chunk_ != nullptr) {
    munmap(chunk_, header_.bytes);
  }
  chunk_ = at_ = end_ = nullptr;
}

// Chunks start small, since a program may have thousands of short threads.
bool Recorder::take_chunk(std::size_t words) {
  leave_chunk();
  const std::size_t needed = (sizeof header_ + 8 * words + page_bytes - 1) / page_bytes * page_bytes;
  header_.bytes = std::max(needed, std::min<std::size_t>(4 * std::size_t{header_.bytes}, largest_chunk));
  if (error_ == 0) {
    const Mapping mapping =
        map_file(event_buffer->path, O_CREAT, event_buffer->bytes.fetch_add(header_.bytes), header_.bytes);
    chunk_ = mapping.start;
    error_ = mapping.error;
  }
  if (error_ != 0) {
    ++control->lost[error_ % control->lost.size()];
    return false;
  }
  std::memcpy(chunk_, &header_, sizeof header_);
  at_ = static_cast<std::uint64_t*>(chunk_) + sizeof header_ / 8;
  end_ = static_cast<std::uint64_t*>(chunk_) + header_.bytes / 8;
  return true;
}

} // namespace ridgeline::capture
