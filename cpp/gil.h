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

/// Releases the GIL for a native run, and delays the process's exit meanwhile.
class ReleaseGil {
public:
  explicit ReleaseGil(bool delaysExit = true);
  ~ReleaseGil();
  ReleaseGil(const ReleaseGil &) = delete;

private:
  PyThreadState *state;
};

/// Takes the GIL back for the length of a Python pass.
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
nanobind::object callPython(nanobind::handle function,
                            nanobind::handle first = {},
                            nanobind::handle second = {});

/// The same, with the arguments of a vector call.
nanobind::object callPython(nanobind::handle function, PyObject *const *items,
                            size_t positional, PyObject *keywords);

void initGil(nanobind::module_ &m);

} // namespace mp
