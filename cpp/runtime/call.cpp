#include "runtime/call.h"

#include "api.h"
#include "gil.h"

#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <utility>
#include <vector>

#include <dlfcn.h>

using namespace nanobind::literals;

namespace mp {
namespace {

constexpr size_t slotSize = 16; // Each argument's share of a frame.

/// A set of addresses. Loops allocate and free, so `std::unordered_set`, which
/// allocates for each entry, would double their cost.
class Addresses {
public:
  void *add(void *address) {
    if (!address)
      return address;
    if (2 * ++count > slots.size())
      for (void *old : std::exchange(slots, std::vector<void *>(grown())))
        if (old)
          slots[find(old)] = old;
    slots[find(address)] = address;
    return address;
  }

  void remove(void *address) {
    if (!count)
      return;
    size_t at = find(address);
    if (!std::exchange(slots[at], nullptr))
      return;
    --count;
    // The rest of the run may have been displaced by this entry.
    for (at = next(at); void *later = std::exchange(slots[at], nullptr);
         at = next(at))
      slots[find(later)] = later;
  }

  std::vector<uintptr_t> list() const {
    std::vector<uintptr_t> all;
    for (void *address : slots)
      if (address)
        all.push_back(reinterpret_cast<uintptr_t>(address));
    return all;
  }

private:
  size_t grown() const { return std::max<size_t>(16, 2 * slots.size()); }
  size_t next(size_t at) const { return (at + 1) & (slots.size() - 1); }
  size_t find(void *address) const {
    uint64_t hash = reinterpret_cast<uintptr_t>(address) * 0x9e3779b97f4a7c15;
    size_t at = next(hash >> 32);
    while (slots[at] && slots[at] != address)
      at = next(at);
    return at;
  }

  std::vector<void *> slots;
  size_t count = 0;
};

/// One call of compiled code.
struct Call {
  jmp_buf exit;
  nb::object failure;
  Addresses allocations;
  volatile sig_atomic_t isInCompiledCode = false;
  volatile sig_atomic_t fault = 0;
};

/// Null on the threads that compiled code starts.
thread_local Call *current = nullptr;
std::atomic<bool> printsDirectly{false};

std::atomic<int (*)()> isInOpenMP{nullptr};

/// Whether this thread can jump out. Inside a parallel region, the other
/// threads would be left working on its stack.
bool canLeave() { return current && !(isInOpenMP && isInOpenMP.load()()); }

/// Runs Python code for compiled code. What it raises fails the call.
template <typename Body> void withPython(Body body) {
  fflush(stdout);
  Call *state = current;
  if (state)
    state->isInCompiledCode = false;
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
  if (state)
    state->isInCompiledCode = true;
}

constexpr int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
struct sigaction earlierHandlers[NSIG];

/// Leaves compiled code. Any other fault is treated as it was before.
void onFault(int signal, siginfo_t *info, void *context) {
  if (canLeave() && current->isInCompiledCode) {
    current->fault = signal;
    _longjmp(current->exit, 1);
  }
  const struct sigaction &earlier = earlierHandlers[signal];
  if (earlier.sa_flags & SA_SIGINFO)
    return earlier.sa_sigaction(signal, info, context);
  if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN)
    return earlier.sa_handler(signal);
  sigaction(signal, &earlier, nullptr);
  raise(signal);
}

void catchFaults() {
  isInOpenMP =
      reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_in_parallel"));
  // Only once, or a later handler and this one would pass a fault back and
  // forth.
  static bool isInstalled = false;
  if (std::exchange(isInstalled, true))
    return;
  struct sigaction action = {};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (int signal : faults)
    sigaction(signal, &action, &earlierHandlers[signal]);
}

/// Where `onFault` runs on a thread whose own stack has overflowed.
class SignalStack {
public:
  SignalStack() {
    stack_t stack;
    if (sigaltstack(nullptr, &stack) || !(stack.ss_flags & SS_DISABLE))
      return;
    memory.resize(1 << 17);
    stack.ss_sp = memory.data();
    stack.ss_size = memory.size();
    stack.ss_flags = 0;
    sigaltstack(&stack, nullptr);
  }
  ~SignalStack() {
    stack_t stack;
    if (sigaltstack(nullptr, &stack) || stack.ss_sp != memory.data())
      return;
    stack.ss_flags = SS_DISABLE;
    sigaltstack(&stack, nullptr);
  }

private:
  std::vector<char> memory;
};

// Apart, since `setjmp` makes its caller's variables unreliable.
[[gnu::noinline]] void enter(Call &call, uintptr_t entry, void **arguments) {
  thread_local SignalStack signalStack;
  if (!_setjmp(call.exit)) {
    call.isInCompiledCode = true;
    reinterpret_cast<void (*)(void **)>(entry)(arguments);
  }
  call.isInCompiledCode = false;
}

std::tuple<nb::bytes, std::vector<uintptr_t>, nb::object>
call(uintptr_t entry, nb::bytes frame, size_t stride, size_t resultSize) {
  struct alignas(slotSize) Slot {
    char bytes[slotSize];
  };
  size_t count = frame.size() / stride;
  std::vector<Slot> slots((frame.size() + resultSize) / slotSize + 1);
  std::copy_n(frame.c_str(), frame.size(), reinterpret_cast<char *>(&slots[0]));
  std::vector<void *> arguments(count + 1);
  for (size_t i = 0; i <= count; ++i)
    arguments[i] = &slots[i * stride / slotSize];

  Call state;
  Call *outer = std::exchange(current, &state);
  {
    // A program may never end, and uses nothing that the exit destroys.
    ReleaseGil released(/*delaysExit=*/false);
    enter(state, entry, arguments.data());
    fflush(stdout);
  }
  current = outer;
  if (state.fault)
    state.failure = nb::int_(int{state.fault});
  return {nb::bytes(arguments[count], resultSize), state.allocations.list(),
          state.failure ? state.failure : nb::none()};
}

} // namespace

void callBack(PyObject *function, void *frame) {
  withPython([&] {
    callPython(function, nb::int_(reinterpret_cast<uintptr_t>(frame)));
  });
  leaveIfFailed();
}

void *remember(void *address) {
  return current ? current->allocations.add(address) : address;
}
void forget(void *address) {
  if (current)
    current->allocations.remove(address);
}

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
  if (current && current->failure)
    _longjmp(current->exit, 1);
}

void fail(const char *message) {
  withPython([&] {
    PyErr_SetString(PyExc_RuntimeError, message);
    throw nb::python_error();
  });
  leaveIfFailed();
}

void initCall(nb::module_ &m) {
  m.def("call", &call, "entry"_a, "frame"_a, "slot"_a, "result_size"_a,
        "Calls a packed function, with an argument in each slot of frame.\n"
        "Returns its result, the memory that it allocated and did not free,\n"
        "and the exception or the signal that ended it, or None.");
  m.def("catch_faults", catchFaults,
        "From now on, a fault in compiled code ends only its call.");
  m.def(
      "print_directly", [](bool value) { printsDirectly = value; }, "value"_a,
      "Whether compiled code prints through C's streams, or through Python's.");
}

} // namespace mp
