// A stand-in for a method of the host, which sends the calls of a guarded
// thread to a handler.
//
// Some of these methods run each time that a loop yields an operation. A Python
// wrapper would slow every reader of the IR, inside a pass and out.

#include "guard/hook.h"

#include "gil.h"
#include "guard/shortcuts.h"
#include "guard/tracking.h"
#include "ir/handle.h"

#include <nanobind/stl/string.h>
#include <structmember.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <utility>

using namespace nanobind::literals;

namespace mp {

thread_local size_t looksAround = 0;

namespace {

thread_local PyObject *threadGuard = nullptr;
thread_local bool isWatching = true; // Whether to call watchers.

struct Hook {
  PyObject base;
  vectorcallfunc vectorcall;
  PyObject *original, *handler, *watcher, *valueClass, *methodType;
  Shortcuts::Method shortcut;
  size_t minArguments;
  bool looksAround;
};

Hook &asHook(PyObject *self) { return *reinterpret_cast<Hook *>(self); }

/// Calls `function(*first, *given)` with the hooks off.
nb::object callBefore(PyObject *function, std::vector<PyObject *> first,
                      const Arguments &given) {
  size_t positional = first.size() + given.positional;
  first.insert(first.end(), given.items, given.items + given.count);
  HooksOff off;
  return callPython(function, first.data(), positional, given.keywords);
}

/// Returns no object if the call is left to the original.
nb::object intercept(const Hook &hook, const Arguments &given) {
  if (anyFreed())
    for (size_t i = 0; i < given.count; ++i)
      checkNotFreed(given.items[i], hook.valueClass);
  if (!threadGuard)
    return hook.watcher && isWatching
               ? callBefore(hook.watcher, {hook.original}, given)
               : nb::object();
  if (!hook.handler)
    return {};
  nb::object guard = nb::borrow(threadGuard);
  if (hook.shortcut)
    if (nb::object shortcuts = nb::getattr(guard, MP_NAME("shortcuts"));
        !shortcuts.is_none())
      if (nb::object result = (nb::cast<Shortcuts &>(shortcuts).*
                               hook.shortcut)(guard, hook.original, given))
        return result;
  return callBefore(hook.handler, {guard.ptr(), hook.original}, given);
}

PyObject *call(PyObject *self, PyObject *const *args, size_t flaggedCount,
               PyObject *keywords) {
  Hook &hook = asHook(self);
  auto positional = static_cast<size_t>(PyVectorcall_NARGS(flaggedCount));
  size_t count =
      positional + (keywords ? static_cast<size_t>(PyTuple_Size(keywords)) : 0);
  looksAround += hook.looksAround;
  if (count >= hook.minArguments) {
    try {
      if (nb::object result =
              intercept(hook, {args, positional, count, keywords}))
        return result.release().ptr();
    } catch (nb::python_error &error) {
      error.restore();
      return nullptr;
    } catch (const std::exception &error) {
      PyErr_SetString(PyExc_TypeError, error.what());
      return nullptr;
    }
  }
  // The interpreter may end a daemon thread in here, where nothing owns a
  // Python object through a destructor.
  return PyObject_Vectorcall(hook.original, args, flaggedCount, keywords);
}

PyObject *bind(PyObject *self, PyObject *instance, PyObject *) {
  if (!instance)
    return Py_NewRef(self);
  return PyObject_CallFunctionObjArgs(asHook(self).methodType, self, instance,
                                      nullptr);
}

/// Its name, documentation and signature are the original's.
PyObject *getAttribute(PyObject *self, PyObject *name) {
  return PyObject_GetAttr(asHook(self).original, name);
}

int traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(asHook(self).original);
  Py_VISIT(asHook(self).handler);
  Py_VISIT(asHook(self).watcher);
  Py_VISIT(asHook(self).valueClass);
  return 0;
}

void destroy(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  Py_XDECREF(asHook(self).original);
  Py_XDECREF(asHook(self).handler);
  Py_XDECREF(asHook(self).watcher);
  Py_XDECREF(asHook(self).valueClass);
  Py_XDECREF(asHook(self).methodType);
  PyObject_GC_Del(self);
  Py_DECREF(type);
}

template <typename Function> PyType_Slot slot(int id, Function *function) {
  return {id, reinterpret_cast<void *>(function)};
}

nb::object makeHookType() {
  static PyMemberDef members[] = {{"__vectorcalloffset__", T_PYSSIZET,
                                   offsetof(Hook, vectorcall), READONLY,
                                   nullptr},
                                  {}};
  static PyType_Slot slots[] = {slot(Py_tp_call, PyVectorcall_Call),
                                slot(Py_tp_descr_get, bind),
                                slot(Py_tp_getattro, getAttribute),
                                slot(Py_tp_traverse, traverse),
                                slot(Py_tp_dealloc, destroy),
                                {Py_tp_members, members},
                                {}};
  static PyType_Spec spec = {
      "mlir_passes._native.Hook", sizeof(Hook), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
          Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_IMMUTABLETYPE |
          Py_TPFLAGS_DISALLOW_INSTANTIATION,
      slots};
  nb::object type = nb::steal(PyType_FromSpec(&spec));
  if (!type)
    throw nb::python_error();
  return type;
}

PyObject *releaseUnlessNone(nb::object object) {
  return object.is_none() ? nullptr : object.release().ptr();
}

nb::object makeHook(nb::object original, nb::object valueClass,
                    nb::object handler, const std::string &shortcut,
                    nb::object watcher, size_t minArguments, bool looks) {
  static nb::handle type = makeHookType().release();
  nb::object method = nb::module_::import_("types").attr("MethodType");
  nb::object self = nb::steal(
      PyType_GenericAlloc(reinterpret_cast<PyTypeObject *>(type.ptr()), 0));
  if (!self)
    throw nb::python_error();
  Hook &hook = asHook(self.ptr());
  hook.vectorcall = call;
  hook.original = original.release().ptr();
  hook.valueClass = valueClass.release().ptr();
  hook.handler = releaseUnlessNone(std::move(handler));
  hook.shortcut = Shortcuts::named(shortcut);
  hook.watcher = releaseUnlessNone(std::move(watcher));
  hook.looksAround = looks;
  hook.methodType = method.release().ptr();
  hook.minArguments = minArguments;
  return self;
}

/// nanobind gives each class a shortcut to its first `__init__`. Without one,
/// CPython calls the class in the ordinary way.
void constructThroughInit(nb::type_object cls) {
  // How every type has begun since Python 3.8. The limited API hides it.
  struct TypeHead {
    PyVarObject base;
    const char *name;
    Py_ssize_t basicSize, itemSize;
    void *dealloc;
    Py_ssize_t vectorcallOffset;
  };
  PyTypeObject *meta = Py_TYPE(cls.ptr());
  if (!(PyType_GetFlags(meta) & Py_TPFLAGS_HAVE_VECTORCALL) ||
      PyType_GetSlot(meta, Py_tp_call) !=
          PyType_GetSlot(&PyType_Type, Py_tp_call))
    return;
  TypeHead head;
  std::memcpy(&head, meta, sizeof(head));
  if (head.basicSize != nb::cast<Py_ssize_t>(cls.type().attr("__basicsize__")))
    return;
  std::memset(reinterpret_cast<char *>(cls.ptr()) + head.vectorcallOffset, 0,
              sizeof(vectorcallfunc));
}

PyObject *subscript(PyObject *slot, PyObject *const *args, Py_ssize_t count) {
  try {
    if (count != 2)
      throw std::invalid_argument("expected a list and an index");
    return reinterpret_cast<binaryfunc>(PyLong_AsVoidPtr(slot))(args[0],
                                                                args[1]);
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  } catch (...) { // The host has a C++ runtime of its own, as jaxlib does.
    PyErr_SetString(PyExc_RuntimeError, "the operation has been invalidated");
  }
  return nullptr;
}

nb::object catchingSubscript(nb::type_object cls) {
  static PyMethodDef method = {
      "__getitem__",
      reinterpret_cast<PyCFunction>(reinterpret_cast<void *>(subscript)),
      METH_FASTCALL, nullptr};
  nb::object slot = nb::steal(PyLong_FromVoidPtr(PyType_GetSlot(
      reinterpret_cast<PyTypeObject *>(cls.ptr()), Py_mp_subscript)));
  return nb::steal(PyCFunction_New(&method, slot.ptr()));
}

} // namespace

HooksOff::HooksOff()
    : guard(std::exchange(threadGuard, nullptr)),
      wasWatching(std::exchange(isWatching, false)) {}

HooksOff::~HooksOff() {
  isWatching = wasWatching;
  Py_XDECREF(std::exchange(threadGuard, guard));
}

void initHook(nb::module_ &m) {
  m.def("construct_through_init", &constructThroughInit, "cls"_a,
        "Makes a call of this class heed an `__init__` that was set later.\n"
        "Does nothing if the class is not laid out as expected.");
  m.def("catching_subscript", &catchingSubscript, "cls"_a,
        "A function `(list, index)` that indexes as this class does now, and\n"
        "raises RuntimeError for a C++ exception.");
  m.def("hook", &makeHook, "original"_a, "value_class"_a, "handler"_a.none(),
        "shortcut"_a, "watcher"_a.none(), "min_arguments"_a, "looks_around"_a,
        nb::sig("def hook(original: object, value_class: object, handler: "
                "object, shortcut: str, watcher: object, min_arguments: int, "
                "looks_around: bool) -> typing.Any"),
        "A method that calls `original`. `hook` in\n"
        "`mlir_passes.host.changing.mutators` says when it does otherwise.");
  m.def(
      "set_watching", [](bool on) { return std::exchange(isWatching, on); },
      "on"_a, "Turns this thread's watchers on or off. Returns how they were.");
  m.def(
      "get_guard",
      [] { return nb::borrow(threadGuard ? threadGuard : Py_None); },
      nb::sig("def get_guard() -> typing.Any"),
      "This thread's guard, or None.");
  m.def(
      "set_guard",
      [](nb::object guard) {
        PyObject *next = guard.is_none() ? nullptr : guard.release().ptr();
        Py_XDECREF(std::exchange(threadGuard, next));
      },
      "guard"_a.none(), "Gives this thread a guard, or none.");
}

} // namespace mp
