#include "api.h"

#include <nanobind/stl/string.h>

#include <dlfcn.h>

using namespace nanobind::literals;

namespace mp {

[[noreturn]] static void raiseLookupError(const std::string &message) {
  PyErr_SetString(PyExc_LookupError, message.c_str());
  throw nb::python_error();
}

Api::Api(const std::string &path, nb::handle ir)
    : capsuleAttribute(nb::steal(PyUnicode_InternFromString("_CAPIPtr"))),
      createOperation(ir.attr("Operation").attr("_CAPICreate")),
      createLocation(ir.attr("Location").attr("_CAPICreate")) {
  // A lookup through this handle searches only that library and its
  // dependencies, which keeps two hosts apart. Python never unloads an
  // extension, so the handle is not closed.
  void *library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    raiseLookupError(path + " is not loaded");
#define MP_LOOK_UP(name, result, parameters)                                   \
  name = reinterpret_cast<decltype(name)>(dlsym(library, #name));              \
  if (!name)                                                                   \
    raiseLookupError(path + " does not export " #name);
  MP_CAPI_FUNCTIONS(MP_LOOK_UP)
#undef MP_LOOK_UP
#define MP_LOOK_UP(name, result, parameters)                                   \
  name = reinterpret_cast<decltype(name)>(dlsym(library, #name));
  MP_NEWER_CAPI_FUNCTIONS(MP_LOOK_UP)
#undef MP_LOOK_UP
}

void *Api::unwrap(nb::handle object, std::string_view kind) {
  nb::object capsule = nb::getattr(object, capsuleAttribute);
  const char *rawName = PyCapsule_GetName(capsule.ptr());
  if (!rawName)
    throw nb::python_error();

  // The name is <prefix>.<module>.<kind>._CAPIPtr.
  std::string_view name = rawName;
  std::string_view type = name.substr(0, name.rfind('.'));
  size_t kindStart = type.rfind('.') + 1;
  if (type.substr(kindStart) != kind)
    nb::raise_type_error("expected an MLIR %s, got %s",
                         std::string(kind).c_str(), rawName);
  if (operationCapsule.empty()) {
    std::string prefix(type.substr(0, type.rfind('.', kindStart - 2) + 1));
    operationCapsule = prefix + "ir.Operation._CAPIPtr";
    locationCapsule = prefix + "ir.Location._CAPIPtr";
  }
  return PyCapsule_GetPointer(capsule.ptr(), rawName);
}

nb::object Api::wrap(MlirOperation op) const {
  return createOperation(nb::capsule(op.ptr, operationCapsule.c_str()));
}

nb::object Api::wrap(MlirLocation location) const {
  return createLocation(nb::capsule(location.ptr, locationCapsule.c_str()));
}

nb::str decode(std::string_view text) {
  PyObject *result = PyUnicode_DecodeUTF8(
      text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace");
  if (!result)
    throw nb::python_error();
  return nb::steal<nb::str>(result);
}

void initApi(nb::module_ &m) {
  nb::class_<Api>(m, "Api", "The C API of one loaded host.")
      .def(nb::init<const std::string &, nb::handle>(), "path"_a, "ir"_a,
           "Raises LookupError if the library hides its C API.");
}

} // namespace mp
