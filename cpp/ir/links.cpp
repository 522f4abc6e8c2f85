// `Links` in host/changing/links.py documents each method, and has them in
// Python for a host that hides its C API.

#include "ir/links.h"

#include "ir/handle.h"

#include <unordered_set>

using namespace nanobind::literals;

namespace mp {

Links::Uses Links::outsideUses(MlirOperation root) const {
  Uses uses;
  auto addUses = [&](MlirValue value) {
    forEachUse(value, [&](MlirOperation user, intptr_t position) {
      if (!isWithin(user, root))
        uses.emplace_back(user, position);
    });
  };
  forEachOp(root, [&](MlirOperation op) {
    for (intptr_t i = 0, n = api.mlirOperationGetNumResults(op); i < n; ++i)
      addUses(api.mlirOperationGetResult(op, i));
    for (intptr_t i = 0, n = api.mlirOperationGetNumRegions(op); i < n; ++i)
      for (MlirBlock block =
               api.mlirRegionGetFirstBlock(api.mlirOperationGetRegion(op, i));
           block.ptr; block = api.mlirBlockGetNextInRegion(block))
        for (intptr_t j = api.mlirBlockGetNumArguments(block); j-- > 0;)
          addUses(api.mlirBlockGetArgument(block, j));
  });
  return uses;
}

Links::Uses Links::captures(MlirOperation root) const {
  Uses uses;
  forEachOp(root, [&](MlirOperation op) {
    forEachInput(op, [&](intptr_t position, MlirOperation source) {
      if (!isWithin(source, root))
        uses.emplace_back(op, position);
    });
  });
  return uses;
}

std::vector<MlirOperation> Links::producers(MlirOperation root) const {
  std::vector<MlirOperation> found;
  for (auto [user, position] : captures(root))
    if (position < api.mlirOperationGetNumOperands(user))
      if (MlirValue value = api.mlirOperationGetOperand(user, position);
          api.mlirValueIsAOpResult(value))
        found.push_back(api.mlirOpResultGetOwner(value));
  return found;
}

/// An argument of `spare` with the operand's type. A recent one will do.
static MlirValue dummyFor(const Api &api, MlirOperation user, intptr_t position,
                          MlirBlock spare) {
  MlirType type =
      api.mlirValueGetType(api.mlirOperationGetOperand(user, position));
  intptr_t count = api.mlirBlockGetNumArguments(spare);
  for (intptr_t i = count; i-- > std::max<intptr_t>(count - 8, 0);)
    if (MlirValue dummy = api.mlirBlockGetArgument(spare, i);
        api.mlirValueGetType(dummy).ptr == type.ptr)
      return dummy;
  return api.mlirBlockAddArgument(spare, type,
                                  api.mlirOperationGetLocation(user));
}

void Links::disconnect(MlirOperation root, MlirBlock spare) const {
  forEachOp(root, [&](MlirOperation user) {
    intptr_t operands = api.mlirOperationGetNumOperands(user);
    forEachInput(user, [&](intptr_t position, MlirOperation source) {
      if (isWithin(source, root))
        return;
      if (position < operands)
        api.mlirOperationSetOperand(user, position,
                                    dummyFor(api, user, position, spare));
      else
        api.mlirOperationSetSuccessor(user, position - operands, spare);
    });
  });
}

namespace {

nb::list roots(Links &links, nb::handle object) {
  std::vector<void *> found;
  auto add = [&](MlirOperation op) {
    void *root = links.outermost(op).ptr;
    if (std::find(found.begin(), found.end(), root) == found.end())
      found.push_back(root);
  };
  Handle handle(object);
  if (handle.kind == "Value") {
    add(links.owner(MlirValue{handle.ptr}));
  } else if (handle.kind == "Block") {
    add(links.api.mlirBlockGetParentOperation({handle.ptr}));
  } else {
    add({handle.ptr});
    links.forEachInput({handle.ptr},
                       [&](intptr_t, MlirOperation op) { add(op); });
  }
  nb::list result;
  for (void *root : found)
    result.append(address(root));
  return result;
}

nb::list addresses(Links &links, nb::handle root) {
  std::vector<void *> found;
  links.forEachOp(links.api.operation(root),
                  [&](MlirOperation op) { found.push_back(op.ptr); });
  nb::list result;
  for (void *op : found)
    result.append(address(op));
  return result;
}

nb::list allBut(Links &links, nb::handle root, nb::set skipped) {
  nb::list result;
  std::vector<MlirOperation> all;
  links.forEachOp(links.api.operation(root),
                  [&](MlirOperation op) { all.push_back(op); });
  for (MlirOperation op : all)
    if (!skipped.contains(address(op.ptr)))
      result.append(links.api.wrap(op));
  return result;
}

nb::object outline(Links &links, nb::handle object) {
  Api &api = links.api;
  MlirOperation op{Handle(object).ptr};
  if (api.mlirOperationGetNumRegions(op))
    return nb::none();
  nb::list kind, operands, results;
  kind.append(address(api.mlirOperationGetName(op).ptr));
  auto add = [&](nb::list &values, MlirValue value) {
    values.append(address(value.ptr));
    kind.append(address(api.mlirValueGetType(value).ptr));
  };
  for (intptr_t i = 0, n = api.mlirOperationGetNumResults(op); i < n; ++i)
    add(results, api.mlirOperationGetResult(op, i));
  for (intptr_t i = 0, n = api.mlirOperationGetNumOperands(op); i < n; ++i)
    add(operands, api.mlirOperationGetOperand(op, i));
  kind.append(results.size());
  return nb::make_tuple(nb::tuple(kind), operands, results);
}

nb::list shadowed(Links &links, nb::handle table) {
  Api &api = links.api;
  MlirBlock body = api.mlirRegionGetFirstBlock(
      api.mlirOperationGetRegion(api.operation(table), 0));
  std::unordered_set<const void *> names;
  nb::list result;
  for (MlirOperation op = api.mlirBlockGetFirstOperation(body); op.ptr;
       op = api.mlirOperationGetNextInBlock(op))
    if (MlirAttribute name =
            api.mlirOperationGetAttributeByName(op, stringRef("sym_name"));
        name.ptr && !names.insert(name.ptr).second)
      result.append(api.wrap(op));
  return result;
}

nb::list wrap(const Api &api, const Links::Uses &uses) {
  nb::list result;
  for (auto [user, position] : uses)
    result.append(nb::make_tuple(api.wrap(user), position));
  return result;
}

} // namespace

void initLinks(nb::module_ &m) {
  m.def(
      "address", [](nb::handle object) { return address(Handle(object).ptr); },
      "handle"_a, "Where an operation, a block or a value is in memory.");
  nb::class_<Links>(m, "Links", "See `mlir_passes.host.changing.links.Links`.")
      .def(
          "__init__", [](Links *self, Api &api) { new (self) Links{api}; },
          "api"_a, nb::keep_alive<1, 2>())
      .def("roots", &roots,
           nb::sig("def roots(self, handle: object, /) -> list[int]"))
      .def("addresses", &addresses,
           nb::sig("def addresses(self, op: object, /) -> list[int]"))
      .def("all_but", &allBut,
           nb::sig("def all_but(self, op: object, skipped: set[int], /) -> "
                   "list[typing.Any]"))
      .def("outline", &outline)
      .def("shadowed", &shadowed,
           nb::sig("def shadowed(self, op: object, /) -> list[typing.Any]"))
      .def("is_under",
           [](Links &self, nb::handle op, nb::handle root) {
             return self.isWithin(self.parent(self.api.operation(op)),
                                  self.api.operation(root));
           })
      .def("block_of",
           [](Links &self, nb::handle op) {
             return address(
                 self.api.mlirOperationGetBlock(self.api.operation(op)).ptr);
           })
      .def("owner_of",
           [](Links &self, nb::handle block) {
             return self.api.wrap(
                 self.api.mlirBlockGetParentOperation({Handle(block).ptr}));
           })
      .def("following",
           [](Links &self, nb::handle op) {
             MlirOperation next =
                 self.api.mlirOperationGetNextInBlock(self.api.operation(op));
             return next.ptr ? self.api.wrap(next) : nb::none();
           })
      .def(
          "outside_uses",
          [](Links &self, nb::handle op) {
            return wrap(self.api, self.outsideUses(self.api.operation(op)));
          },
          nb::sig("def outside_uses(self, op: object, /) -> "
                  "list[tuple[typing.Any, int]]"))
      .def(
          "captures",
          [](Links &self, nb::handle op) {
            return wrap(self.api, self.captures(self.api.operation(op)));
          },
          nb::sig("def captures(self, op: object, /) -> "
                  "list[tuple[typing.Any, int]]"))
      .def(
          "producers",
          [](Links &self, nb::handle op) {
            nb::list result;
            for (MlirOperation each : self.producers(self.api.operation(op)))
              result.append(self.api.wrap(each));
            return result;
          },
          nb::sig("def producers(self, op: object, /) -> list[typing.Any]"))
      .def("disconnect", [](Links &self, nb::handle op, nb::handle spare) {
        self.disconnect(self.api.operation(op), {Handle(spare).ptr});
      });
}

} // namespace mp
