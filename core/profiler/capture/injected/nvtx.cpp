// NVTX's functions, as a program calls them once it has loaded this library from $NVTX_INJECTION64_PATH.
#include "core/profiler/capture/injected/nvtx_types.h"
#include "core/profiler/capture/injected/recorder.h"

#include <utf8cpp/utf8.h>

#include <map>
#include <mutex>
#include <pthread.h>
#include <set>

namespace ridgeline::capture {
namespace {

using nvtx::EventAttributes;

// A domain's handle points to one of these. Handles hold for the life of the process, in all its libraries.
struct Domain {
  std::uint32_t id = 0;
  const char* name = nullptr;
};

struct Names {
  std::mutex mutex;
  std::set<std::string> texts;
  std::map<std::string, Domain> domains;
};

Names& names() {
  static Names* const all = [] {
    pthread_atfork([] { names().mutex.lock(); }, [] { names().mutex.unlock(); },
                   [] { names().mutex.unlock(); });
    return new Names;
  }();
  return *all;
}

std::atomic<std::uint64_t> ranges_started = 0;

std::string utf8(const char* text) {
  return text == nullptr ? "" : text;
}

std::string utf8(const wchar_t* text) {
  std::string narrow;
  for (; text != nullptr && *text != 0; ++text) {
    // The reader of the trace replaces a code that is no character.
    ::utf8::unchecked::append(static_cast<std::uint32_t>(*text) & 0x1fffff, std::back_inserter(narrow));
  }
  return narrow;
}

// Each writes what an event needs before it, and gives its name's slot.
std::uint32_t describe(Recorder& recorder, const char* text) {
  return recorder.slot_of(text);
}

std::uint32_t describe(Recorder& recorder, const wchar_t* text) {
  return recorder.passing_slot(utf8(text));
}

std::uint32_t describe(Recorder& recorder, const EventAttributes* given) {
  if (given == nullptr || given->size < sizeof *given) {
    return 0;
  }
  if (given->category != 0 || given->colour_type != 0 || given->payload_type != 0) {
    const Attributes attributes{given->category, static_cast<std::uint32_t>(given->colour_type),
                                given->colour, static_cast<std::uint32_t>(given->payload_type),
                                given->payload};
    recorder.add({Type::attributes}, &attributes, sizeof attributes);
  }
  const int type = given->message_type;
  return type == nvtx::wide ? describe(recorder, static_cast<const wchar_t*>(given->message))
         : type == nvtx::narrow || type == nvtx::registered
             ? recorder.slot_of(static_cast<const char*>(given->message), type == nvtx::registered)
             : 0;
}

std::uint32_t id_of(const Domain* domain) {
  return domain == nullptr ? 0 : domain->id;
}

// Each thread names a domain before its first event there, so that a thread's records can be read alone.
Recorder::Stack& enter(Recorder& recorder, const Domain* domain) {
  Recorder::Stack& stack = recorder.stack_of(id_of(domain));
  if (domain != nullptr && !stack.is_named) {
    stack.is_named = true;
    recorder.add({Type::domain_name, recorder.passing_slot(domain->name), domain->id});
  }
  return stack;
}

bool is_recording() {
  return control->recording.load(std::memory_order_relaxed);
}

template <typename Message>
int push(const Domain* domain, Message message) {
  Recorder& recorder = Recorder::mine();
  std::vector<char>& recorded = enter(recorder, domain).recorded;
  if (recorded.emplace_back(is_recording() ? 1 : 0) != 0) {
    recorder.add_event({Type::push, describe(recorder, message), id_of(domain)});
  }
  return static_cast<int>(recorded.size()) - 1;
}

int pop(const Domain* domain) {
  Recorder& recorder = Recorder::mine();
  std::vector<char>& recorded = recorder.stack_of(id_of(domain)).recorded;
  if (recorded.empty() ? is_recording() : recorded.back() != 0) {
    recorder.add_event({Type::pop, 0, id_of(domain)});
  }
  if (recorded.empty()) {
    return -1;
  }
  recorded.pop_back();
  return static_cast<int>(recorded.size());
}

template <typename Message>
void mark(const Domain* domain, Message message) {
  if (is_recording()) {
    Recorder& recorder = Recorder::mine();
    enter(recorder, domain);
    recorder.add_event({Type::mark, describe(recorder, message), id_of(domain)});
  }
}

// An id is odd if its start was not recorded.
template <typename Message>
std::uint64_t start(const Domain* domain, Message message) {
  const std::uint64_t id = 2 * ++ranges_started + (is_recording() ? 0 : 1);
  if (id % 2 == 0) {
    Recorder& recorder = Recorder::mine();
    enter(recorder, domain);
    recorder.add_event({Type::start, describe(recorder, message), id_of(domain)}, &id, sizeof id);
  }
  return id;
}

void end(const Domain* /*domain*/, std::uint64_t id) {
  if (id % 2 == 0) {
    Recorder::mine().add_event({Type::end}, &id, sizeof id);
  }
}

template <typename Text>
void name_category(const Domain* domain, std::uint32_t category, Text name) {
  Recorder& recorder = Recorder::mine();
  recorder.add({Type::category_name, recorder.passing_slot(utf8(name)), id_of(domain), category});
}

template <typename Text>
void name_thread(std::uint32_t thread, Text name) {
  Recorder& recorder = Recorder::mine();
  recorder.add({Type::thread_name, recorder.passing_slot(utf8(name)), 0, thread});
}

template <typename Text>
const char* register_text(const Domain* /*domain*/, Text text) {
  const std::lock_guard lock(names().mutex);
  return names().texts.insert(utf8(text)).first->c_str();
}

// Past 65,535 domains, new ones are the default.
template <typename Text>
const Domain* create_domain(Text name) {
  const std::lock_guard lock(names().mutex);
  std::map<std::string, Domain>& domains = names().domains;
  const auto [found, is_new] = domains.try_emplace(utf8(name));
  if (is_new) {
    found->second = {domains.size() <= UINT16_MAX ? static_cast<std::uint32_t>(domains.size()) : 0,
                     domains.size() <= UINT16_MAX ? found->first.c_str() : ""};
  }
  return &found->second;
}

// The same function, for the default domain.
template <auto Function>
struct Plain;

template <typename Result, typename... Parameters, Result (*Function)(const Domain*, Parameters...)>
struct Plain<Function> {
  static Result call(Parameters... parameters) { return Function(nullptr, parameters...); }
};

// The functions are in the order of NVTX's numbers for them, from 1. A null leaves NVTX's own, which does
// nothing.
template <typename... Functions>
void install(const nvtx::Callbacks& callbacks, int module, Functions... functions) {
  nvtx::Function** table = nullptr;
  unsigned count = 0;
  unsigned number = 0;
  if (callbacks.table_of(module, &table, &count) != 0) {
    for (const nvtx::Function function : {reinterpret_cast<nvtx::Function>(functions)...}) {
      if (++number < count && function != nullptr && table[number] != nullptr) {
        *table[number] = function;
      }
    }
  }
}

} // namespace
} // namespace ridgeline::capture

// NVTX is only headers, so each library of a program calls this with tables of its own.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) int
InitializeInjectionNvtx2(const void* (*table_of)(std::uint32_t)) {
  using namespace ridgeline::capture;
  using Ex = const EventAttributes*;
  using A = const char*;
  using W = const wchar_t*;
  const auto* callbacks = static_cast<const nvtx::Callbacks*>(table_of(nvtx::callbacks_table));
  if (callbacks == nullptr || !attach()) {
    return 0;
  }
  constexpr nvtx::Function none = nullptr;
  install(*callbacks, nvtx::core_module, &Plain<mark<Ex>>::call, &Plain<mark<A>>::call, &Plain<mark<W>>::call,
          &Plain<start<Ex>>::call, &Plain<start<A>>::call, &Plain<start<W>>::call, &Plain<end>::call,
          &Plain<push<Ex>>::call, &Plain<push<A>>::call, &Plain<push<W>>::call, &Plain<pop>::call,
          &Plain<name_category<A>>::call, &Plain<name_category<W>>::call, &name_thread<A>, &name_thread<W>);
  install(*callbacks, nvtx::domain_module, &mark<Ex>, &start<Ex>, &end, &push<Ex>, &pop, none, none,
          &name_category<A>, &name_category<W>, &register_text<A>, &register_text<W>, &create_domain<A>,
          &create_domain<W>);
  return 1;
}
