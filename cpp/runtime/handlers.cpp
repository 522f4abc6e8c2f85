#include "runtime/handlers.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>
#include <vector>

#include <pthread.h>

namespace mp {
namespace {

constexpr int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
constexpr int interrupts[] = {SIGINT, SIGTERM, SIGALRM};

using Handler = void (*)(int, siginfo_t *, void *);

/// The other handlers of one signal.
struct Others {
  struct sigaction earlier, displaced;
  bool hasEarlier = false;
  volatile sig_atomic_t hasDisplaced = false;
} others[NSIG];
int runningCalls = 0;

bool isFunction(const struct sigaction &action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void passOn(const struct sigaction &action, int signal, siginfo_t *info,
            void *context) {
  if (!isFunction(action)) {
    sigaction(signal, &action, nullptr);
    raise(signal);
  } else if (action.sa_flags & SA_SIGINFO) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

void onFault(int signal, siginfo_t *info, void *context) {
  onFaultInCall(signal, reinterpret_cast<uintptr_t>(info->si_addr));
  Others &other = others[signal];
  if (!std::exchange(other.hasDisplaced, false))
    return passOn(other.earlier, signal, info, context);
  sigaction(signal, &other.displaced, nullptr);
  passOn(other.displaced, signal, info, context);
}

void onInterrupt(int signal, siginfo_t *info, void *context) {
  int error = errno;
  Others &other = others[signal];
  if (std::exchange(other.hasDisplaced, false)) {
    passOn(other.displaced, signal, info, context);
    other.hasDisplaced = true;
  } else {
    passOn(other.earlier, signal, info, context);
  }
  onInterruptInCall(signal);
  errno = error;
}

/// Returns whether it had to.
bool install(int signal, Handler handler) {
  struct sigaction found;
  sigaction(signal, nullptr, &found);
  // An interrupt that ends the process, or is ignored, needs nothing from us.
  if (found.sa_sigaction == handler ||
      (handler == onInterrupt && !isFunction(found)))
    return false;
  Others &other = others[signal];
  other.hasDisplaced = std::exchange(other.hasEarlier, true) &&
                       isFunction(found) &&
                       found.sa_handler != other.earlier.sa_handler;
  (other.hasDisplaced ? other.displaced : other.earlier) = found;

  // Python runs inside `onInterrupt`, and needs the thread's own stack.
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags =
      SA_SIGINFO | SA_NODEFER |
      (handler == onFault ? SA_ONSTACK : found.sa_flags & SA_RESTART);
  sigaction(signal, &action, nullptr);
  return true;
}

void giveBack(int signal, Handler handler) {
  Others &other = others[signal];
  if (!other.hasDisplaced)
    return;
  struct sigaction found;
  sigaction(signal, nullptr, &found);
  if (found.sa_sigaction == handler)
    sigaction(signal, &other.displaced, nullptr);
  other.hasDisplaced = false;
}

/// Where `onFault` runs on a thread whose own stack has overflowed.
class SignalStack {
public:
  /// `faulthandler` may have given the thread one, and may take it away again.
  void ensure() {
    stack_t stack;
    if (isOurs || sigaltstack(nullptr, &stack) ||
        !(stack.ss_flags & SS_DISABLE))
      return;
    memory.resize(1 << 17);
    stack.ss_sp = memory.data();
    stack.ss_size = memory.size();
    stack.ss_flags = 0;
    isOurs = !sigaltstack(&stack, nullptr);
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
  bool isOurs = false;
};

/// A thread's own stack, which grows down to `end`.
struct Stack {
  uintptr_t end, size;
};
thread_local Stack ownStack = {};

Stack findStack() {
  pthread_t self = pthread_self();
#ifdef __APPLE__
  size_t size = pthread_get_stacksize_np(self);
  auto start = reinterpret_cast<uintptr_t>(pthread_get_stackaddr_np(self));
  return {start - size, size};
#else
  void *end = nullptr;
  size_t size = 1;
  pthread_attr_t attributes;
  if (!pthread_getattr_np(self, &attributes)) {
    pthread_attr_getstack(&attributes, &end, &size);
    pthread_attr_destroy(&attributes);
  }
  return {reinterpret_cast<uintptr_t>(end), size};
#endif
}

} // namespace

void restoreSignalHandlers() {
  // Each look is a system call, and these pairs are handled together.
  if (install(SIGSEGV, onFault))
    install(SIGBUS, onFault);
  if (install(SIGILL, onFault))
    install(SIGTRAP, onFault);
  install(SIGFPE, onFault);
  for (int signal : interrupts)
    install(signal, onInterrupt);
}

void beginHandlingSignals() {
  ++runningCalls;
  restoreSignalHandlers();
}

void endHandlingSignals() {
  if (--runningCalls)
    return;
  for (int signal : faults)
    giveBack(signal, onFault);
  for (int signal : interrupts)
    giveBack(signal, onInterrupt);
}

void prepareThread() {
  thread_local SignalStack signalStack;
  signalStack.ensure();
  if (!ownStack.size)
    ownStack = findStack();
}

bool isStackLow() {
  auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return here - ownStack.end < std::min<uintptr_t>(1 << 18, ownStack.size / 4);
}

bool isStackOverflow(uintptr_t address) {
  constexpr uintptr_t guard = 1 << 16;
  return address - (ownStack.end - guard) < ownStack.size + guard;
}

} // namespace mp
