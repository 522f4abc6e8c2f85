// Reading a host's Python objects, which needs no C API.

#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <string_view>

/// A Python string that is made once.
#define MP_NAME(text)                                                          \
  [] {                                                                         \
    static nanobind::handle interned = PyUnicode_InternFromString(text);       \
    return interned;                                                           \
  }()

namespace mp {

/// The C handle in a host's object, and the name of its class.
struct Handle {
  void *ptr = nullptr;
  std::string_view kind;

  /// Raises what the host does for an invalid handle, or for another object.
  explicit Handle(nanobind::handle object) {
    if (!read(object))
      throw nanobind::python_error();
  }

  /// Has no pointer and no kind where the constructor would raise.
  static Handle orNone(nanobind::handle object) {
    Handle handle;
    if (!handle.read(object))
      PyErr_Clear();
    return handle;
  }

private:
  Handle() = default;

  bool read(nanobind::handle object) {
    nanobind::object capsule = nanobind::steal(
        PyObject_GetAttr(object.ptr(), MP_NAME("_CAPIPtr").ptr()));
    const char *name = capsule ? PyCapsule_GetName(capsule.ptr()) : nullptr;
    if (!name)
      return false;
    ptr = PyCapsule_GetPointer(capsule.ptr(), name);
    // The name is a literal of the host's: <prefix>.<kind>._CAPIPtr.
    kind = name;
    kind = kind.substr(0, kind.rfind('.'));
    kind.remove_prefix(kind.rfind('.') + 1);
    return true;
  }
};

inline uintptr_t address(const void *ptr) {
  return reinterpret_cast<uintptr_t>(ptr);
}

inline bool isInstance(nanobind::handle object, nanobind::handle type) {
  return PyObject_TypeCheck(object.ptr(),
                            reinterpret_cast<PyTypeObject *>(type.ptr()));
}

} // namespace mp
