#include "ir/visitor.h"

#include "gil.h"

#include <utility>

namespace nb = nanobind;
using namespace nanobind::literals;

namespace mp {

Visitor::Visitor(nb::object passBody, nb::object errorCounter,
                 nb::object onError, nb::object onException, nb::object onKept)
    : body(std::move(passBody)), counter(std::move(errorCounter)),
      emitted(std::move(onError)), raised(std::move(onException)),
      kept(std::move(onKept)),
      locationName(nb::steal(PyUnicode_InternFromString("location"))),
      errorCountName(nb::steal(PyUnicode_InternFromString("error_count"))) {}

void Visitor::operator()(nb::handle op) {
  Py_ssize_t references = Py_REFCNT(op.ptr());
  try {
    current = op;
    callAtLocation(op);
    current = {};
  } catch (const nb::python_error &error) {
    current = {};
    callPython(raised, op, error.value());
    throw;
  }
  if (Py_REFCNT(op.ptr()) > references)
    callPython(kept, op);
  auto count = nb::cast<size_t>(nb::getattr(counter, errorCountName));
  if (std::exchange(errors, count) != count)
    callPython(emitted, op);
}

void Visitor::callAtLocation(nb::handle op) {
  nb::object location = nb::getattr(op, locationName);
  if (!enter) {
    exit = location.type().attr("__exit__");
    enter = location.type().attr("__enter__");
  }
  auto leave = [&] {
    return nb::steal(PyObject_CallFunctionObjArgs(
        exit.ptr(), location.ptr(), Py_None, Py_None, Py_None, nullptr));
  };

  // Entering a location makes its context current too.
  callPython(enter, location);
  try {
    callPython(body, op);
  } catch (const nb::python_error &) {
    if (!leave()) // The body left something else entered.
      PyErr_Clear();
    throw;
  }
  if (!leave())
    throw nb::python_error();
}

int Visitor::traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self))
    return 0;
  const Visitor &visitor = *nb::inst_ptr<Visitor>(self);
  for (nb::handle member : std::initializer_list<nb::handle>{
           visitor.body, visitor.counter, visitor.emitted, visitor.raised,
           visitor.kept})
    Py_VISIT(member.ptr());
  return 0;
}

void initVisitor(nb::module_ &m) {
  static PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(&Visitor::traverse)},
      {0, nullptr}};
  nb::class_<Visitor>(m, "Visitor", nb::type_slots(slots),
                      "Calls a pass's body with its location current.")
      .def(nb::init<nb::object, nb::object, nb::object, nb::object,
                    nb::object>(),
           "body"_a, "counter"_a, "on_error"_a, "on_exception"_a, "on_kept"_a,
           "After a call that raised counter.error_count, calls on_error(op).\n"
           "Before an exception leaves, calls on_exception(op, exception).\n"
           "After a call that kept the handle, calls on_kept(op).")
      .def("__call__", &Visitor::operator(), "op"_a)
      .def_prop_ro(
          "op",
          [](const Visitor &self) {
            return self.current ? nb::borrow(self.current) : nb::none();
          },
          "The operation that the body is on, or None.");
}

} // namespace mp
