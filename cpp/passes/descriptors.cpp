// Calling a function with a standard error of its own.
//
// Descriptors belong to the process. Diverting one would take the output of
// other threads too, and for good that of any subprocess they start meanwhile.
// Linux can give a thread its own table.

#include "api.h"
#include "gil.h"

#include <exception>
#include <system_error>
#include <thread>

#include <unistd.h>
#ifdef __linux__
#include <sched.h>
#include <sys/syscall.h>
#endif

using namespace nanobind::literals;

namespace mp {
namespace {

bool takeOwnDescriptors() {
#ifdef __linux__
  // Containers often refuse `unshare`, and old kernels lack `close_range`.
  // Old headers lack its number and its flag, which are the same everywhere.
  constexpr long closeRange = 436;
  constexpr unsigned none = ~0U, unshareFirst = 2;
  return syscall(closeRange, none, none, unshareFirst) == 0 ||
         unshare(CLONE_FILES) == 0;
#else
  return false;
#endif
}

nb::object callWithStderr(int descriptor, nb::handle function) {
  nb::object result = nb::borrow(Py_NotImplemented);
  std::exception_ptr error;
  auto call = [&] {
    if (!takeOwnDescriptors() || dup2(descriptor, STDERR_FILENO) < 0)
      return;
    AcquireGil gil;
    // A file that was collected here would be closed for this thread alone.
    bool wasCollecting = PyGC_Disable();
    try {
      result = callPython(function);
    } catch (const std::exception &) {
      error = std::current_exception();
    }
    if (wasCollecting)
      PyGC_Enable();
  };
  // No other thread gets the GIL once the interpreter is finalizing.
  if (Py_IsInitialized()) {
    ReleaseGil release(/*delaysExit=*/false);
    try {
      std::thread(call).join();
    } catch (const std::system_error &) {
    }
  }
  if (error)
    std::rethrow_exception(error);
  return result;
}

} // namespace

void initDescriptors(nb::module_ &m) {
  m.def("call_with_stderr", callWithStderr, "descriptor"_a, "function"_a,
        "Calls a native function on a thread for which `descriptor` is 2.\n"
        "Returns NotImplemented, without a call, if there can be no such one.");
}

} // namespace mp
