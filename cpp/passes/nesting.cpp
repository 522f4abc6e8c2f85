// Visits the operations that MLIR would schedule a nested pass on, but on the
// calling thread and in IR order.

#include "api.h"
#include "gil.h"
#include "ir/visitor.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <unordered_map>
#include <unordered_set>

using namespace nanobind::literals;

namespace mp {
namespace {

class NestWalk {
public:
  NestWalk(Api &hostApi, std::vector<std::string> path, nb::handle isolated,
           nb::handle visitor)
      : api(hostApi), nesting(std::move(path)), isIsolated(isolated),
        visit(visitor) {
    nb::try_cast(visit, direct);
  }

  /// Returns false if a visit took its own operation out of the IR.
  bool descend(MlirOperation parent, size_t depth) {
    if (depth == nesting.size())
      return visitInPlace(parent);
    intptr_t regions = api.mlirOperationGetNumRegions(parent);
    for (intptr_t i = 0; i < regions; ++i) {
      MlirRegion region = api.mlirOperationGetRegion(parent, i);
      for (MlirBlock block = api.mlirRegionGetFirstBlock(region); block.ptr;
           block = api.mlirBlockGetNextInRegion(block))
        if (!descend(block, depth))
          return false;
    }
    return true;
  }

private:
  bool descend(MlirBlock block, size_t depth) {
    std::unordered_set<void *> pending;
    for (MlirOperation op = api.mlirBlockGetFirstOperation(block); op.ptr;
         op = api.mlirOperationGetNextInBlock(op))
      if (matches(op, nesting[depth]))
        pending.insert(op.ptr);

    // A visit may add, erase or move siblings. Following the block's own links
    // never reaches an erased one, and `pending` keeps out the new ones. Only a
    // move makes a second sweep necessary.
    for (size_t before = 0; !pending.empty() && pending.size() != before;) {
      before = pending.size();
      for (MlirOperation op = api.mlirBlockGetFirstOperation(block); op.ptr;
           op = api.mlirOperationGetNextInBlock(op))
        if (pending.erase(op.ptr) && matches(op, nesting[depth]) &&
            (!descend(op, depth + 1) ||
             api.mlirOperationGetBlock(op).ptr != block.ptr))
          return false;
    }
    return true;
  }

  bool visitInPlace(MlirOperation op) {
    nb::object handle = api.wrap(op);
    if (direct)
      (*direct)(handle);
    else
      callPython(visit, handle);
    return api.isValid(handle);
  }

  bool matches(MlirOperation op, const std::string &anchor) {
    MlirIdentifier name = api.mlirOperationGetName(op);
    if (anchor != "any")
      return api.str(name) == anchor;
    auto [known, isNew] = isolatedByName.try_emplace(name.ptr);
    if (isNew)
      known->second = callPython(isIsolated, decode(api.str(name))).is(Py_True);
    return known->second;
  }

  Api &api;
  std::vector<std::string> nesting;
  nb::handle isIsolated, visit;
  Visitor *direct = nullptr; // `visit`, if it can be called without Python.
  std::unordered_map<const void *, bool> isolatedByName;
};

/// Whether a nesting without `any` selects an operation, from `depth` on.
bool selects(const Api &api, MlirOperation parent,
             const std::vector<std::string> &nesting, size_t depth) {
  if (depth == nesting.size())
    return true;
  for (intptr_t i = 0; i < api.mlirOperationGetNumRegions(parent); ++i) {
    MlirRegion region = api.mlirOperationGetRegion(parent, i);
    for (MlirBlock block = api.mlirRegionGetFirstBlock(region); block.ptr;
         block = api.mlirBlockGetNextInRegion(block))
      for (MlirOperation op = api.mlirBlockGetFirstOperation(block); op.ptr;
           op = api.mlirOperationGetNextInBlock(op))
        if (api.str(api.mlirOperationGetName(op)) == nesting[depth] &&
            selects(api, op, nesting, depth + 1))
          return true;
  }
  return false;
}

} // namespace

void initNesting(nb::module_ &m) {
  m.def(
      "selects",
      [](Api &api, nb::handle op, const std::vector<std::string> &nesting) {
        return selects(api, api.operation(op), nesting, 0);
      },
      "api"_a, "op"_a, "nesting"_a,
      "Whether a nesting without `any` selects an operation.");
  m.def(
      "visit_nested",
      [](Api &api, nb::handle op, std::vector<std::string> nesting,
         nb::handle isIsolated, nb::handle visit) {
        return NestWalk(api, std::move(nesting), isIsolated, visit)
            .descend(api.operation(op), 0);
      },
      "api"_a, "op"_a, "nesting"_a, "is_isolated"_a, "visit"_a,
      "Calls visit(op) for each operation that the nesting selects. Stops and\n"
      "returns False if a visit takes its own operation out of the IR.");
}

} // namespace mp
