// A program that uses NVTX in the way that its one argument names.
#include "core/profiler/capture/injected/nvtx_types.h"

#include <nvtx3/nvToolsExt.h>

#include <csignal>
#include <dlfcn.h>
#include <iostream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace {

namespace ours = ridgeline::capture::nvtx;
static_assert(sizeof(ours::EventAttributes) == sizeof(nvtxEventAttributes_t) &&
              offsetof(ours::EventAttributes, payload) == offsetof(nvtxEventAttributes_t, payload) &&
              offsetof(ours::EventAttributes, message) == offsetof(nvtxEventAttributes_t, message));

nvtxEventAttributes_t named(const char* text) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = sizeof attributes;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = text;
  return attributes;
}

void nest(int times) {
  for (int i = 0; i < times; ++i) {
    nvtxRangePushA("outer");
    nvtxRangePushW(L"inner é");
    nvtxRangePop();
    nvtxRangePop();
  }
}

int threads_and_children(const char* program) {
  nvtxRangePushA("main");
  const nvtxRangeId_t handed = nvtxRangeStartA("handed over");
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([i] {
      nvtxNameOsThreadA(gettid(), ("worker " + std::to_string(i)).c_str());
      nest(20000);
    });
  }
  threads.emplace_back([&] { nvtxRangeEnd(handed); });
  if (fork() == 0) {
    nest(7);
    nvtxRangePop(); // Its parent's.
    _exit(0);
  }
  if (fork() == 0) {
    nest(2);
    execl(program, program, "nest", nullptr);
  }
  while (wait(nullptr) > 0) {
  }
  return nvtxRangePop();
}

int attributes() {
  auto* const domain = nvtxDomainCreateA("solver");
  nvtxDomainNameCategoryW(domain, 3, L"set-up");
  nvtxEventAttributes_t full = named(nullptr);
  full.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  full.message.registered = nvtxDomainRegisterStringA(domain, "<b>registered</b>");
  full.category = 3;
  full.colorType = NVTX_COLOR_ARGB;
  full.color = 0xff12ab34;
  full.payloadType = NVTX_PAYLOAD_TYPE_INT32;
  full.payload.iValue = -5;
  // Ranges of two domains may cross.
  const int depths = nvtxRangePushA("default") + nvtxDomainRangePushEx(domain, &full) + nvtxRangePop() +
                     nvtxDomainRangePop(nvtxDomainCreateW(L"solver"));
  std::string reused = "name 0";
  for (; reused.back() < '3'; ++reused.back()) {
    const nvtxEventAttributes_t plain = named(reused.c_str());
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &plain));
  }
  nvtxMarkA("bad \xff");
  return depths == 0 && nvtxRangePop() < 0 ? 0 : 1;
}

// As the driver does when CUDA starts.
int with_gpu() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  auto* const start = reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"));
  const int started = start();
  nvtxRangePushA("step");
  if (void* stand_in = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD)) {
    if (auto* const work = reinterpret_cast<void (*)()>(dlsym(stand_in, "stand_in_work"))) {
      work();
    }
  }
  nvtxRangePop();
  return started == 1 ? 0 : 1;
}

} // namespace

int main(int count, char** words) {
  const std::string mode = count > 1 ? words[1] : "";
  if (mode == "threads") {
    return threads_and_children(words[0]);
  }
  if (mode == "attributes" || mode == "gpu") {
    return mode == "gpu" ? with_gpu() : attributes();
  }
  nest(5);
  if (mode == "no-files" || mode == "small-files") {
    const rlim_t value = mode == "no-files" ? 0 : 8192;
    const rlimit limit{value, value};
    setrlimit(mode == "no-files" ? RLIMIT_NOFILE : RLIMIT_FSIZE, &limit);
    nest(10000);
  }
  if (mode == "crash" || mode == "wait") {
    nvtxRangePushA("doomed");
    std::cout << "ready\n" << std::flush;
    return mode == "crash" ? raise(SIGKILL) : pause();
  }
  if (mode == "phases") {
    nvtxRangePushA("wanted");
    nest(2);
    nvtxRangePop();
    sleep(3);
    nest(1);
  }
  return 0;
}
