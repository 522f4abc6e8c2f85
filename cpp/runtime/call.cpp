#include "runtime/call.h"

#include "api.h"
#include "gil.h"
#include "runtime/addresses.h"
#include "runtime/handlers.h"

#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

#include <dlfcn.h>

using namespace nanobind::literals;

namespace mp {
namespace {

constexpr size_t alignment = 16; // Of each argument in a frame.

// macOS learns that a jump has left the signal stack only along with the mask.
// Our handlers block nothing, so elsewhere the system call is saved.
#ifdef __linux__
constexpr int savesSignalMask = 0;
#else
constexpr int savesSignalMask = 1;
#endif

enum Place { Python, CompiledCode, Runtime };

} // namespace

/// One call of compiled code, or one thread's share of a parallel region in it.
struct Call {
  sigjmp_buf exit;
  nb::object failure;
  Addresses allocations;
  bool ownsItsHeap = false;
  const char *volatile reason = nullptr;
  volatile sig_atomic_t fault = 0;
  volatile sig_atomic_t place = Python;
  volatile sig_atomic_t libraryDepth = 0;
  volatile sig_atomic_t isInterrupted = false;

  /// Of a share: what it is a share of. Its members need `sharesMutex`.
  Call *whole = nullptr;
  /// Memory was freed that another share may still count as allocated.
  bool hasLostCount = false;
  /// Those of shares, which cannot be dropped without the GIL.
  std::vector<nb::object> laterFailures;

  bool hasFailed() const { return failure || reason || fault; }
};

namespace {

std::mutex sharesMutex;

/// Null on the threads that a library starts.
thread_local Call *current = nullptr;
/// A thread's first use of `current` may allocate, which a handler must not.
/// Until a call runs, none has to.
std::atomic<int> calls{0};
std::atomic<bool> printsDirectly{false};

std::atomic<int (*)()> isInOpenMP{nullptr};

/// Whether this thread can jump out. Out of a parallel region that is not run
/// in shares, it would leave the other threads working on its stack.
bool canLeave() {
  return current && (current->whole || !(isInOpenMP && isInOpenMP.load()()));
}

/// Says where the call is now, and returns where it was.
Place moveTo(Call *call, Place place) {
  if (!call)
    return Python;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  auto before = static_cast<Place>(call->place);
  call->place = place;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return before;
}

/// Runs Python code for compiled code. What it raises fails the call.
template <typename Body> void withPython(Body body) {
  Call *state = current;
  Place before = moveTo(state, Python);
  fflush(stdout);
  {
    AcquireGil gil;
    try {
      body();
    } catch (nb::python_error &error) {
      if (!canLeave()) {
        error.discard_as_unraisable("parallel code, which has to abort");
        abort();
      }
      if (!state->failure)
        state->failure = nb::borrow(error.value());
    }
  }
  moveTo(state, before);
}

/// Runs Python's handlers of the signals that have arrived. Compiled code holds
/// no lock, so where it was interrupted, this is as safe as a call from there.
void actOnInterrupts() {
  if (!canLeave() || isStackLow())
    return;
  current->isInterrupted = false;
  withPython([] {
    if (PyErr_CheckSignals())
      throw nb::python_error();
  });
  leaveIfFailed();
}

void actIfInterrupted(const Call *call) {
  if (call && call->isInterrupted && !call->libraryDepth)
    actOnInterrupts();
}

// Apart, since `sigsetjmp` makes its caller's variables unreliable.
[[gnu::noinline]] void enter(Call &call, void (*entry)(void *),
                             void *argument) {
  if (!sigsetjmp(call.exit, savesSignalMask)) {
    moveTo(&call, CompiledCode);
    actIfInterrupted(&call);
    entry(argument);
  }
  moveTo(&call, Python);
}

std::tuple<nb::bytes, std::vector<uintptr_t>, nb::object>
call(uintptr_t entry, nb::bytes frame, size_t slot, size_t resultSize,
     bool ownsItsHeap) {
  struct alignas(alignment) Chunk {
    char bytes[alignment];
  };
  std::vector<Chunk> chunks((frame.size() + resultSize) / alignment + 1);
  char *start = reinterpret_cast<char *>(chunks.data());
  std::copy_n(frame.c_str(), frame.size(), start);
  std::vector<void *> arguments(frame.size() / slot + 1);
  for (size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = start + i * slot;

  prepareThread();
  Call state;
  state.ownsItsHeap = ownsItsHeap;
  Call *outer = std::exchange(current, &state);
  ++calls;
  beginHandlingSignals();
  if (PyErr_CheckSignals()) { // It came before our handler would have seen it.
    state.failure = nb::borrow(nb::python_error().value());
  } else {
    // A program may never end, and uses nothing that the exit destroys.
    ReleaseGil released(/*delaysExit=*/false);
    enter(state, reinterpret_cast<void (*)(void *)>(entry), arguments.data());
    fflush(stdout);
  }
  endHandlingSignals();
  --calls;
  current = outer;
  if (state.hasFailed() && state.hasLostCount)
    state.allocations = {};
  if (state.reason)
    state.failure = nb::str(state.reason);
  else if (state.fault)
    state.failure = nb::int_(int{state.fault});
  return {nb::bytes(arguments.back(), resultSize), state.allocations.list(),
          state.failure ? state.failure : nb::none()};
}

} // namespace

void onFaultInCall(int signal, uintptr_t address) {
  if (!calls || !canLeave() || current->place == Python)
    return;
  if ((signal == SIGSEGV || signal == SIGBUS) && isStackOverflow(address))
    current->reason = "stack overflow";
  current->fault = signal;
  siglongjmp(current->exit, 1);
}

void onInterruptInCall(int signal) {
  if (!calls || !current)
    return;
  bool isRepeated = std::exchange(current->isInterrupted, true);
  if (current->place == CompiledCode &&
      (!current->libraryDepth || (isRepeated && signal == SIGINT)))
    actOnInterrupts();
}

void abandon(const char *reason) {
  if (!canLeave())
    return;
  current->reason = reason;
  siglongjmp(current->exit, 1);
}

void enterRuntime() {
  if (moveTo(current, Runtime) != Python && isStackLow())
    abandon("stack overflow");
}
void leaveRuntime() {
  Call *call = current;
  moveTo(call, CompiledCode);
  actIfInterrupted(call);
}

void enterLibrary() {
  if (!current)
    return;
  current->libraryDepth = current->libraryDepth + 1;
  if (isStackLow())
    abandon("stack overflow");
}
void leaveLibrary() {
  if (current)
    current->libraryDepth = current->libraryDepth - 1;
  actIfInterrupted(current);
}

void resumeCompiledCode(void (*function)(void *), void *argument) {
  int depth = current ? std::exchange(current->libraryDepth, 0) : 0;
  actIfInterrupted(current);
  function(argument);
  if (current)
    current->libraryDepth = depth;
}

void callBack(PyObject *function, void *frame) {
  enterRuntime();
  withPython([&] {
    callPython(function, nb::int_(reinterpret_cast<uintptr_t>(frame)));
    restoreSignalHandlers();
  });
  leaveIfFailed();
  leaveRuntime();
}

void failAssertion(PyObject *function, const char *message, int64_t left,
                   int64_t right) {
  enterRuntime();
  withPython([&] {
    auto address = reinterpret_cast<uintptr_t>(message);
    callPython(function, nb::make_tuple(address, left, right));
  });
  leaveIfFailed();
}

void *remember(void *address) {
  return current ? current->allocations.add(address) : address;
}
bool forget(void *address) {
  Call *call = current;
  if (!call || !address || call->allocations.remove(address))
    return true;
  if (call->whole) {
    std::lock_guard<std::mutex> lock(sharesMutex);
    call->hasLostCount |= !call->whole->allocations.remove(address);
  }
  return !call->ownsItsHeap;
}

Call *currentCall() { return current; }

bool runShare(Call *whole, void (*work)(void *), void *argument) {
  prepareThread();
  Call share;
  share.whole = whole;
  Call *outer = std::exchange(current, &share);
  enter(share, work, argument);
  current = outer;

  bool hasFailed = share.hasFailed();
  std::lock_guard<std::mutex> lock(sharesMutex);
  for (uintptr_t address : share.allocations.list())
    whole->allocations.add(reinterpret_cast<void *>(address));
  whole->hasLostCount |= share.hasLostCount;
  if (share.isInterrupted)
    whole->isInterrupted = true;
  if (!whole->hasFailed()) {
    whole->failure = std::move(share.failure);
    whole->reason = share.reason;
    whole->fault = share.fault;
  }
  if (share.failure)
    whole->laterFailures.push_back(std::move(share.failure));
  for (nb::object &failure : share.laterFailures)
    whole->laterFailures.push_back(std::move(failure));
  return !hasFailed;
}

void leaveShare() { siglongjmp(current->exit, 1); }

void print(std::string_view text, FILE *stream) {
  if (printsDirectly) {
    fwrite(text.data(), 1, text.size(), stream);
    return;
  }
  withPython([&] {
    nb::handle file = PySys_GetObject(stream == stdout ? "stdout" : "stderr");
    if (file && !file.is_none())
      callPython(nb::getattr(file, "write"), decode(text));
  });
}

void leaveIfFailed() {
  if (current && current->hasFailed())
    siglongjmp(current->exit, 1);
}

void fail(const char *message) {
  withPython([&] {
    PyErr_SetString(PyExc_RuntimeError, message);
    throw nb::python_error();
  });
  leaveIfFailed();
}

void initCall(nb::module_ &m) {
  initOpenMP(m);
  m.def("call", &call, "entry"_a, "frame"_a, "slot"_a, "result_size"_a,
        "owns_its_heap"_a,
        "Calls a packed function, with an argument in each slot of frame.\n"
        "Returns its result, the memory that it allocated and did not free,\n"
        "and the exception, the signal or the reason that ended it, or None.\n"
        "If it owns its heap, it may free only what it has allocated.");
  m.def(
      "look_for_openmp",
      [] {
        isInOpenMP =
            reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_in_parallel"));
      },
      "To be called after loading libraries: a parallel region is never left.");
  m.def(
      "print_directly", [](bool value) { printsDirectly = value; }, "value"_a,
      "Whether compiled code prints through C's streams, or through Python's.");
}

} // namespace mp
