// What compiled code calls in place of OpenMP's runtime, so that a failure in a
// parallel loop ends the call and not the process.
//
// All threads must meet at the same barriers. One that fails goes straight to
// the next, and there the others leave too. The end of a region is one more.

#include "runtime/call.h"

#include <array>
#include <atomic>
#include <climits>
#include <cstdarg>
#include <utility>

#include <dlfcn.h>

namespace nb = nanobind;

namespace mp {
namespace {

using Captures = std::array<void *, 4>; // MLIR gathers all in the first.
using Body = void (*)(int32_t *, int32_t *, void *, void *, void *, void *);
using Reduce = int32_t(void *, int32_t, int32_t, size_t, void *, void *,
                       void *);

struct Region {
  Call *call;
  void *location;
  Body body;
  Captures captures = {};
  std::atomic<long> lastBarrier{LONG_MAX};
};

struct Member {
  Region &region;
  int32_t *thread, *bound;
  long barriers = 0;
};
thread_local Member *member = nullptr;

template <typename Function> Function *original(const char *name) {
  return reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
}

void waitForAll(void *location, int32_t thread) {
  static auto *wait = original<void(void *, int32_t)>("__kmpc_barrier");
  wait(location, thread);
}

void barrier(void *location, int32_t thread) {
  enterRuntime();
  waitForAll(location, thread);
  if (member && ++member->barriers >= member->region.lastBarrier)
    leaveShare();
  leaveRuntime();
}

/// A reduction has a barrier of its own, which a failed thread would not reach.
template <bool Waits>
int32_t reduce(void *location, int32_t thread, int32_t count, size_t size,
               void *data, void *combine, void *lock) {
  static auto *begin =
      original<Reduce>(Waits ? "__kmpc_reduce" : "__kmpc_reduce_nowait");
  barrier(location, thread);
  enterRuntime(); // No signal may take it out before the barrier that follows.
  return begin(location, thread, count, size, data, combine, lock);
}

void work(void *argument) {
  auto &self = *static_cast<Member *>(argument);
  auto [a, b, c, d] = self.region.captures;
  self.region.body(self.thread, self.bound, a, b, c, d);
}

void runMember(int32_t *thread, int32_t *bound, Region *region) {
  Member self{*region, thread, bound};
  if (!region->call) // A library's own thread has started the region.
    return work(&self);
  Member *outer = std::exchange(member, &self);
  bool hasSucceeded = runShare(region->call, work, &self);
  member = outer;
  if (self.barriers >= region->lastBarrier)
    return;
  if (!hasSucceeded)
    region->lastBarrier = self.barriers + 1;
  waitForAll(region->location, *thread);
}

void forkCall(void *location, int32_t count, Body body, ...) {
  static auto *start =
      original<void(void *, int32_t, decltype(runMember) *, ...)>(
          "__kmpc_fork_call");
  Region region{currentCall(), location, body};
  va_list captures;
  va_start(captures, body);
  for (size_t i = 0; i < static_cast<size_t>(count); ++i)
    region.captures.at(i) = va_arg(captures, void *);
  va_end(captures);
  enterRuntime();
  start(location, 1, runMember, &region);
  leaveIfFailed();
  leaveRuntime();
}

} // namespace

void initOpenMP(nb::module_ &m) {
  m.def(
      "openmp_symbols",
      [] {
        Symbols symbols;
        define(symbols, "__kmpc_fork_call", forkCall);
        define(symbols, "__kmpc_barrier", barrier);
        define(symbols, "__kmpc_reduce", reduce<true>);
        define(symbols, "__kmpc_reduce_nowait", reduce<false>);
        return symbols;
      },
      "The addresses of the functions that stand before OpenMP's runtime.");
}

} // namespace mp
