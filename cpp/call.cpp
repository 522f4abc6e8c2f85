#include "call.h"

#include "api.h"
#include "gil.h"

#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <cstdarg>
#include <cstdlib>
#include <utility>
#include <vector>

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
};

/// Null on the threads that compiled code starts.
thread_local Call *current = nullptr;
std::atomic<bool> printsDirectly{false};

/// Runs Python code for compiled code. What it raises fails the call.
template <typename Body> void withPython(Body body) {
  fflush(stdout);
  AcquireGil gil;
  try {
    body();
  } catch (nb::python_error &error) {
    if (!current) {
      error.discard_as_unraisable(
          "a thread of compiled code, which must abort");
      abort();
    }
    if (!current->failure)
      current->failure = nb::borrow(error.value());
  }
}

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
void *trackedMalloc(size_t size) { return remember(malloc(size)); }
void *trackedCalloc(size_t count, size_t size) {
  return remember(calloc(count, size));
}
void *trackedAlignedAlloc(size_t alignment, size_t size) {
  void *address = nullptr;
  alignment = std::max(alignment, sizeof(void *));
  return posix_memalign(&address, alignment, size) ? nullptr
                                                   : remember(address);
}
void *trackedRealloc(void *address, size_t size) {
  forget(address);
  return remember(realloc(address, size));
}
void trackedFree(void *address) {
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

// Apart, since `setjmp` makes its caller's variables unreliable.
[[gnu::noinline]] void enter(Call &call, uintptr_t entry, void **arguments) {
  if (!_setjmp(call.exit))
    reinterpret_cast<void (*)(void **)>(entry)(arguments);
}

std::tuple<nb::bytes, std::vector<uintptr_t>, nb::object>
call(uintptr_t entry, nb::bytes frame, size_t resultSize) {
  struct alignas(slotSize) Slot {
    char bytes[slotSize];
  };
  size_t count = frame.size() / slotSize;
  std::vector<Slot> slots(count + resultSize / slotSize + 1);
  std::copy_n(frame.c_str(), frame.size(), reinterpret_cast<char *>(&slots[0]));
  std::vector<void *> arguments(count + 1);
  for (size_t i = 0; i <= count; ++i)
    arguments[i] = &slots[i];

  Call state;
  Call *outer = std::exchange(current, &state);
  {
    // A program may never end, and uses nothing that the exit destroys.
    ReleaseGil released(/*delaysExit=*/false);
    enter(state, entry, arguments.data());
    fflush(stdout);
  }
  current = outer;
  return std::make_tuple(nb::bytes(arguments[count], resultSize),
                         state.allocations.list(),
                         state.failure ? state.failure : nb::none());
}

/// Memory that compiled code knows by its address.
struct Memory {
  Memory(uintptr_t address, size_t length, uintptr_t allocation)
      : start(reinterpret_cast<void *>(address)), size(length),
        owned(reinterpret_cast<void *>(allocation)) {}
  Memory(const Memory &) = delete;
  ~Memory() { free(owned); }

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

void initCall(nb::module_ &m) {
  m.def("call", &call, "entry"_a, "frame"_a, "result_size"_a,
        "Calls a packed function, with an argument in each 16 bytes of frame.\n"
        "Returns its result, the memory that it allocated and did not free,\n"
        "and the exception that ended it, or None.");
  m.def(
      "print_directly", [](bool value) { printsDirectly = value; }, "value"_a,
      "Whether compiled code prints through C's streams, or through Python's.");
  m.def(
      "allocate",
      [](size_t size) {
        void *address = trackedAlignedAlloc(64, std::max<size_t>(size, 1));
        if (!address)
          throw std::bad_alloc();
        return reinterpret_cast<uintptr_t>(address);
      },
      "size"_a, "Allocates as the current call's code would.");
  m.def(
      "free",
      [](uintptr_t address) { free(reinterpret_cast<void *>(address)); },
      "address"_a, "Frees what a call left allocated.");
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
