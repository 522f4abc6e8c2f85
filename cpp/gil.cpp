#include "gil.h"

#include <atomic>
#include <chrono>
#include <thread>

#include <pthread.h>
#include <unistd.h>

namespace nb = nanobind;

namespace mp {
namespace {

std::atomic<int> threadsInNativeCode{0};
thread_local bool inNativeCode = false;

/// Records where this thread is, and returns the previous value.
bool setInNativeCode(bool value) {
  bool previous = inNativeCode;
  inNativeCode = value;
  threadsInNativeCode += int{value} - int{previous};
  return previous;
}

[[noreturn]] void park() {
  for (;;)
    pause();
}

/// Calls into CPython. It is C, so only pthread_exit can unwind out of it.
template <typename Call> auto parkIfEnded(Call call) {
  struct Guard {
    bool returned = false;
    ~Guard() {
      if (!returned)
        park();
    }
  } guard;
  auto result = call();
  guard.returned = true;
  return result;
}

} // namespace

ReleaseGil::ReleaseGil(bool delaysExit) {
  // Py_IsInitialized is false here only on the thread that is finalizing.
  setInNativeCode(delaysExit && Py_IsInitialized());
  state = PyEval_SaveThread();
}

ReleaseGil::~ReleaseGil() {
  setInNativeCode(false);
  parkIfEnded([&] {
    PyEval_RestoreThread(state);
    return true;
  });
}

AcquireGil::AcquireGil() : delayedExit(setInNativeCode(false)) {
  // A new thread state cannot be made once the interpreter is gone.
  if (!Py_IsInitialized() && !PyGILState_GetThisThreadState())
    park();
  state = parkIfEnded(PyGILState_Ensure);
}

AcquireGil::~AcquireGil() {
  setInNativeCode(delayedExit);
  PyGILState_Release(state);
}

nb::object callPython(nb::handle function, nb::handle first,
                      nb::handle second) {
  PyObject *result = parkIfEnded([&] {
    return PyObject_CallFunctionObjArgs(function.ptr(), first.ptr(),
                                        second.ptr(), nullptr);
  });
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

nb::object callPython(nb::handle function, PyObject *const *items,
                      size_t positional, PyObject *keywords) {
  PyObject *result = parkIfEnded([&] {
    return PyObject_Vectorcall(function.ptr(), items, positional, keywords);
  });
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

void initGil(nb::module_ &m) {
  m.def(
      "call_until_exit", [](nb::handle function) { callPython(function); },
      nb::arg("function"),
      "Calls function(). If the interpreter exits first, parks the thread.");
  Py_AtExit([] {
    while (threadsInNativeCode > 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
  // The child of a fork has none of the parent's other threads.
  pthread_atfork(nullptr, nullptr, [] { threadsInNativeCode = 0; });
}

} // namespace mp
