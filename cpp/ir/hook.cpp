// A stand-in for a method of the host, which sends the calls of a guarded
// thread to a handler.
//
// Some of these methods run each time that a loop yields an operation. A Python
// wrapper would slow every reader of the IR, inside a pass and out.

#include "api.h"

#include <structmember.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

using namespace nanobind::literals;

namespace mp {
namespace {

thread_local PyObject *threadGuard = nullptr;

struct Hook {
  PyObject base;
  vectorcallfunc vectorcall;
  PyObject *original, *handler, *methodType;
  size_t minArguments;
};

Hook &asHook(PyObject *self) { return *reinterpret_cast<Hook *>(self); }

// The interpreter may end a daemon thread inside either call, so nothing here
// owns a Python object through a destructor.
PyObject *call(PyObject *self, PyObject *const *args, size_t flaggedCount,
               PyObject *keywords) {
  Hook &hook = asHook(self);
  auto positional = static_cast<size_t>(PyVectorcall_NARGS(flaggedCount));
  size_t count =
      positional + (keywords ? static_cast<size_t>(PyTuple_Size(keywords)) : 0);
  if (count < hook.minArguments || !threadGuard)
    return PyObject_Vectorcall(hook.original, args, flaggedCount, keywords);

  auto all = std::make_unique<PyObject *[]>(count + 2);
  PyObject *guard = all[0] = std::exchange(threadGuard, nullptr);
  all[1] = hook.original;
  std::copy_n(args, count, &all[2]);
  PyObject *result =
      PyObject_Vectorcall(hook.handler, all.get(), positional + 2, keywords);
  Py_XDECREF(std::exchange(threadGuard, guard));
  return result;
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
  return 0;
}

void destroy(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  Py_XDECREF(asHook(self).original);
  Py_XDECREF(asHook(self).handler);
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

nb::object makeHook(nb::object original, nb::object handler,
                    size_t minArguments) {
  static nb::handle type = makeHookType().release();
  nb::object method = nb::module_::import_("types").attr("MethodType");
  nb::object self = nb::steal(
      PyType_GenericAlloc(reinterpret_cast<PyTypeObject *>(type.ptr()), 0));
  if (!self)
    throw nb::python_error();
  Hook &hook = asHook(self.ptr());
  hook.vectorcall = call;
  hook.original = original.release().ptr();
  hook.handler = handler.release().ptr();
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
  if (head.basicSize == nb::cast<Py_ssize_t>(cls.type().attr("__basicsize__")))
    std::memset(reinterpret_cast<char *>(cls.ptr()) + head.vectorcallOffset, 0,
                sizeof(vectorcallfunc));
}

} // namespace

void initHook(nb::module_ &m) {
  m.def("construct_through_init", &constructThroughInit, "cls"_a,
        "Makes a call of this class heed an `__init__` that was set later.");
  m.def("hook", &makeHook, "original"_a, "handler"_a, "min_arguments"_a,
        nb::sig("def hook(original: object, handler: object, min_arguments: "
                "int) -> typing.Any"),
        "A method that calls `original`. On a thread with a guard, and given\n"
        "enough arguments, it calls handler(guard, original, ...) instead,\n"
        "during which the thread has no guard.");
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
