// Giving up and taking the GIL, safely even while the interpreter exits.
//
// Once the interpreter is finalizing, CPython before 3.14 ends a daemon thread
// that asks for the GIL with pthread_exit. That would unwind through MLIR and
// run our destructors without the GIL, so such a thread is parked for ever
// instead, as newer CPythons do. The process also must not destroy LLVM's
// globals under a running pass, so exit waits until no thread is in one.

#pragma once

#include <nanobind/nanobind.h>

namespace mp {

/// Releases the GIL for a native run. With `delaysExit`, the process does not
/// exit while this thread is in native code. A run that waits for Python on
/// other threads must not delay the exit, since those threads get parked.
class ReleaseGil {
public:
  explicit ReleaseGil(bool delaysExit);
  ~ReleaseGil();
  ReleaseGil(const ReleaseGil &) = delete;

private:
  PyThreadState *state;
};

/// Holds the GIL, on the thread that released it or on one of MLIR's.
class AcquireGil {
public:
  AcquireGil();
  ~AcquireGil();
  AcquireGil(const AcquireGil &) = delete;

private:
  bool delayedExit;
  PyGILState_STATE state;
};

/// Calls Python code that may give up the GIL. Throws what the code raises.
nanobind::object callPython(nanobind::handle function, nanobind::handle first,
                            nanobind::handle second = {});

void initGil();

} // namespace mp
