// What compiled code calls in place of the C library's allocation and printing,
// and Python's access to the memory that it allocates.

#include "runtime/call.h"

#include <algorithm>
#include <cstdarg>
#include <cstdlib>

namespace nb = nanobind;
using namespace nanobind::literals;

namespace mp {
namespace {

void *alignedAlloc(size_t alignment, size_t size) {
  void *address = nullptr;
  alignment = std::max(alignment, sizeof(void *));
  return posix_memalign(&address, alignment, size) ? nullptr : address;
}

/// Compiled code never looks whether it has got its memory.
template <typename Allocate> void *tracked(bool isEmpty, Allocate allocate) {
  enterRuntime();
  void *address = remember(allocate());
  if (!address && !isEmpty)
    abandon("out of memory");
  leaveRuntime();
  return address;
}

void *trackedMalloc(size_t size) {
  return tracked(!size, [=] { return malloc(size); });
}
void *trackedCalloc(size_t count, size_t size) {
  return tracked(!count || !size, [=] { return calloc(count, size); });
}
void *trackedAlignedAlloc(size_t alignment, size_t size) {
  return tracked(!size, [=] { return alignedAlloc(alignment, size); });
}
void *trackedRealloc(void *address, size_t size) {
  return tracked(!size, [=] {
    forget(address);
    return realloc(address, size);
  });
}
void trackedFree(void *address) {
  enterRuntime();
  if (!forget(address))
    abandon("bad free");
  free(address);
  leaveRuntime();
}

/// For Python, which may be running inside a call.
void release(void *address) {
  forget(address);
  free(address);
}

int redirectedPrintf(const char *format, ...) {
  char *text = nullptr;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length >= 0) {
    print({text, static_cast<size_t>(length)});
    free(text);
  }
  leaveIfFailed();
  return length;
}
int redirectedPuts(const char *text) { return redirectedPrintf("%s\n", text); }
int redirectedPutchar(int character) {
  redirectedPrintf("%c", character);
  return static_cast<unsigned char>(character);
}

/// Memory that compiled code knows by its address.
struct Memory {
  Memory(uintptr_t address, size_t length, uintptr_t allocation)
      : start(reinterpret_cast<void *>(address)), size(length),
        owned(reinterpret_cast<void *>(allocation)) {}
  Memory(const Memory &) = delete;
  ~Memory() { release(owned); }

  static int getBuffer(PyObject *self, Py_buffer *view, int flags) {
    const Memory &memory = *nb::inst_ptr<Memory>(self);
    return PyBuffer_FillInfo(view, self, memory.start,
                             static_cast<Py_ssize_t>(memory.size),
                             /*readonly=*/0, flags);
  }

  void *start;
  size_t size;
  void *owned;
};

} // namespace

void initLibc(nb::module_ &m) {
  m.def(
      "allocate",
      [](size_t size) {
        void *address = remember(alignedAlloc(64, std::max<size_t>(size, 1)));
        if (!address)
          throw std::bad_alloc();
        return reinterpret_cast<uintptr_t>(address);
      },
      "size"_a, "Allocates as the current call's code would.");
  m.def(
      "free",
      [](uintptr_t address) { release(reinterpret_cast<void *>(address)); },
      "address"_a, "Frees what a call left allocated.");
  m.def(
      "buffer_address",
      [](nb::handle array) {
        Py_buffer view;
        if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_STRIDES))
          throw nb::python_error();
        auto address = reinterpret_cast<uintptr_t>(view.buf);
        PyBuffer_Release(&view);
        return address;
      },
      "array"_a, "Where an array's first element is. `ctypes.data` is slow.");
  m.def(
      "libc_symbols",
      [] {
        Symbols symbols;
        for (const char *name :
             {"malloc", "mlirAlloc", "_mlir_memref_to_llvm_alloc"})
          define(symbols, name, trackedMalloc);
        for (const char *name : {"aligned_alloc", "mlirAlignedAlloc",
                                 "_mlir_memref_to_llvm_aligned_alloc"})
          define(symbols, name, trackedAlignedAlloc);
        for (const char *name : {"free", "mlirFree", "mlirAlignedFree",
                                 "_mlir_memref_to_llvm_free"})
          define(symbols, name, trackedFree);
        define(symbols, "calloc", trackedCalloc);
        define(symbols, "realloc", trackedRealloc);
        define(symbols, "printf", redirectedPrintf);
        define(symbols, "puts", redirectedPuts);
        define(symbols, "putchar", redirectedPutchar);
        define(symbols, "mlir_passes.call_back", callBack);
        define(symbols, "mlir_passes.fail", failAssertion);
        define(symbols, "mlir_passes.enter_library", enterLibrary);
        define(symbols, "mlir_passes.leave_library", leaveLibrary);
        return symbols;
      },
      "The addresses of the functions that stand in for the C library's.");

  static PyType_Slot slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void *>(Memory::getBuffer)},
      {0, nullptr}};
  nb::class_<Memory>(m, "Memory", "A buffer over an address.",
                     nb::type_slots(slots))
      .def(nb::init<uintptr_t, size_t, uintptr_t>(), "address"_a, "size"_a,
           "allocation"_a = 0, "Frees `allocation` when it is destroyed.");
}

} // namespace mp
