// One host's C API, and conversions between its C handles and Python objects.

#pragma once

#include "capi.h"

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

namespace mp {

namespace nb = nanobind;
using namespace capi;

/// The symbol table. It holds no Python object, so any thread may use it.
struct Functions {
#define MP_DECLARE(name, result, parameters) result(*name) parameters = nullptr;
  MP_CAPI_FUNCTIONS(MP_DECLARE)
  MP_NEWER_CAPI_FUNCTIONS(MP_DECLARE)
#undef MP_DECLARE
};

/// A loaded host. The Python layer only passes it that host's own objects.
class Api : public Functions {
public:
  /// Looks the C API up through the already loaded library at `path`. Raises
  /// LookupError if a function is not exported.
  Api(const std::string &path, nb::handle ir);

  MlirContext context(nb::handle object) { return {unwrap(object, "Context")}; }
  MlirOperation operation(nb::handle object) {
    return {unwrap(object, "Operation")};
  }
  MlirPassManager passManager(nb::handle object) {
    return {unwrap(object, "PassManager")};
  }

  /// Whether an operation's handle is still valid. Erasing invalidates it.
  bool isValid(nb::handle op) const {
    // With a default, nb::getattr has Python 3.13 print the host's exception.
    nb::object capsule =
        nb::steal(PyObject_GetAttr(op.ptr(), capsuleAttribute.ptr()));
    if (!capsule)
      PyErr_Clear();
    return capsule.is_valid();
  }

  /// Returns the host's non-owning handle.
  nb::object wrap(MlirOperation op) const;
  nb::object wrap(MlirLocation location) const;

  std::string_view str(MlirIdentifier identifier) const {
    MlirStringRef text = mlirIdentifierStr(identifier);
    return {text.data, text.length};
  }

  /// Calls `visit` for `root` and each operation under it.
  template <typename Visit>
  void walk(MlirOperation root, MlirWalkOrder order, Visit visit) const {
    mlirOperationWalk(
        root,
        [](MlirOperation op, void *data) noexcept {
          (*static_cast<Visit *>(data))(op);
          return MlirWalkResultAdvance;
        },
        &visit, order);
  }

private:
  void *unwrap(nb::handle object, std::string_view kind);

  nb::object capsuleAttribute, createOperation, createLocation;
  // Capsule names carry a prefix that is chosen when the host is built. They
  // are learnt from the first capsule seen, which precedes any call of `wrap`.
  std::string operationCapsule, locationCapsule;
};

inline MlirStringRef stringRef(std::string_view text) {
  return {text.data(), text.size()};
}

/// Decodes text from MLIR, which need not be valid UTF-8.
nb::str decode(std::string_view text);

void initApi(nb::module_ &m);
void initDescriptors(nb::module_ &m);
void initDiagnostics(nb::module_ &m);
void initFingerprint(nb::module_ &m);
void initHook(nb::module_ &m);
void initLinks(nb::module_ &m);
void initManager(nb::module_ &m);
void initNesting(nb::module_ &m);
void initPlacer(nb::module_ &m);
void initWalk(nb::module_ &m);
void initWorklist(nb::module_ &m);

} // namespace mp
