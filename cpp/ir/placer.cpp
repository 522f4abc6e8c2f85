#include "ir/placer.h"

#include "guard/hook.h"
#include "ir/handle.h"

using namespace nanobind::literals;

namespace mp {

static nb::object getterOf(nb::handle ir, const char *property) {
  return ir.attr("Operation").attr(property).attr("fget");
}

Placer::Placer(nb::handle ir)
    : pointClass(ir.attr("InsertionPoint")),
      initPoint(pointClass.attr("__init__")),
      initView(ir.attr("OpView").attr("__init__")),
      getView(getterOf(ir, "opview")), getLocation(getterOf(ir, "location")),
      points(pointClass), locations(ir.attr("Location")) {}

/// A call of the class would look `__init__` up, and pack its arguments.
nb::object Placer::construct(nb::handle cls, nb::handle init,
                             nb::handle op) const {
  auto *type = reinterpret_cast<PyTypeObject *>(cls.ptr());
  auto create = reinterpret_cast<newfunc>(PyType_GetSlot(type, Py_tp_new));
  nb::object made = nb::steal(create(type, noArguments.ptr(), nullptr));
  if (!made)
    throw nb::python_error();
  PyObject *arguments[] = {made.ptr(), op.ptr()};
  callPython(init, arguments, 2, nullptr);
  return made;
}

nb::object Placer::pointBefore(nb::handle op) const {
  HooksOff off;
  return construct(pointClass, initPoint, op);
}

nb::object Placer::viewOf(nb::handle op, nb::object &viewClass) const {
  if (viewClass)
    return construct(viewClass, initView, op);
  nb::object view = callPython(getView, op);
  viewClass = nb::borrow(view.type());
  return view;
}

nb::object Placer::call(nb::handle function, nb::handle op, nb::handle point,
                        nb::object &viewClass, nb::handle extra) const {
  PyObject *self = op.ptr();
  nb::object view = viewOf(op, viewClass);
  PyObject *arguments[] = {view.ptr(), extra.ptr()};
  return points.with(point, [&] {
    return locations.with(callPython(getLocation, &self, 1, nullptr), [&] {
      return callPython(function, arguments, extra ? 2 : 1, nullptr);
    });
  });
}

void initPlacer(nb::module_ &m) {
  nb::class_<Placer>(
      m, "Placer",
      "Calls a function on the view of an operation in a block,\n"
      "with its location and the point before it current.")
      .def(nb::init<nb::handle>(), "ir"_a)
      .def(
          "call",
          [](const Placer &self, nb::handle function, nb::handle op,
             nb::handle operands) {
            nb::object viewClass;
            return self.call(function, op, self.pointBefore(op), viewClass,
                             operands.is_none() ? nb::handle() : operands);
          },
          "function"_a, "op"_a, "operands"_a = nb::none(),
          nb::sig("def call(self, function: object, op: object, operands: "
                  "object = None) -> typing.Any"));
}

} // namespace mp
