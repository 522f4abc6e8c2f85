// What happens around each call of a Python pass's body. It needs no C API, so
// it serves every host.

#pragma once

#include <nanobind/nanobind.h>

namespace mp {

class Visitor {
public:
  Visitor(nanobind::object passBody, nanobind::object errorCounter,
          nanobind::object onError, nanobind::object onException,
          nanobind::object onKept);

  /// Calls the body with the operation's location and context current.
  void operator()(nanobind::handle op);

  /// The body may hold its own exception, whose frames hold this object.
  static int traverse(PyObject *self, visitproc visit, void *arg);

  /// The operation that the body is on, if it is running.
  nanobind::handle current;

private:
  void callAtLocation(nanobind::handle op);

  nanobind::object body, counter, emitted, raised, kept;
  nanobind::object locationName, errorCountName;
  nanobind::object enter, exit; // Those of the host's class Location.
  size_t errors = 0;
};

void initVisitor(nanobind::module_ &m);

} // namespace mp
