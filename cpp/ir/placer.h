// What happens around each call of a pattern. It needs no C API, so it serves
// every host.

#pragma once

#include "api.h"
#include "gil.h"

namespace mp {

/// The methods that a `with` block calls, for objects of one class.
class Scope {
public:
  explicit Scope(nb::handle type)
      : enter(type.attr("__enter__")), exit(type.attr("__exit__")) {}

  template <typename Body> nb::object with(nb::handle object, Body body) const {
    PyObject *arguments[] = {object.ptr(), Py_None, Py_None, Py_None};
    nb::object result;
    callPython(enter, arguments, 1, nullptr);
    try {
      result = body();
    } catch (const nb::python_error &) {
      // It fails if the body has left something else entered.
      if (!nb::steal(PyObject_Vectorcall(exit.ptr(), arguments, 4, nullptr)))
        PyErr_Clear();
      throw;
    }
    callPython(exit, arguments, 4, nullptr);
    return result;
  }

private:
  nb::object enter, exit;
};

class Placer {
public:
  explicit Placer(nb::handle ir);

  /// The insertion point before an operation that is in a block.
  nb::object pointBefore(nb::handle op) const;

  /// Calls `function` with the op view, and with `extra` if there is one.
  /// `viewClass` is set by the first call for an operation's name, and spares
  /// the later ones the host's search for it.
  nb::object call(nb::handle function, nb::handle op, nb::handle point,
                  nb::object &viewClass, nb::handle extra = {}) const;

private:
  nb::object construct(nb::handle cls, nb::handle init, nb::handle op) const;
  nb::object viewOf(nb::handle op, nb::object &viewClass) const;

  nb::tuple noArguments;
  nb::object pointClass, initPoint, initView, getView, getLocation;
  Scope points, locations;
};

} // namespace mp
