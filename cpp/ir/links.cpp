// How operations hang together: what lies inside what, and what uses what.
// `Links` in host/changing/links.py documents each method, and has them in
// Python for a host that hides its C API.

#include "api.h"

#include <algorithm>
#include <unordered_set>
#include <vector>

using namespace nanobind::literals;

namespace mp {
namespace {

/// The C handle in a host's object, and the name of its class.
struct Handle {
  void *ptr;
  std::string_view kind;

  explicit Handle(nb::handle object) {
    static nb::handle attribute = PyUnicode_InternFromString("_CAPIPtr");
    nb::object capsule = nb::getattr(object, attribute);
    const char *name = PyCapsule_GetName(capsule.ptr());
    if (!name)
      throw nb::python_error();
    ptr = PyCapsule_GetPointer(capsule.ptr(), name);
    // The name is a literal of the host's: <prefix>.<kind>._CAPIPtr.
    kind = name;
    kind = kind.substr(0, kind.rfind('.'));
    kind.remove_prefix(kind.rfind('.') + 1);
  }
};

uintptr_t address(const void *ptr) { return reinterpret_cast<uintptr_t>(ptr); }

class Links {
public:
  explicit Links(Api &hostApi) : api(hostApi) {}

  nb::list homes(nb::handle object) {
    std::vector<void *> found;
    auto add = [&](MlirOperation op) {
      for (MlirOperation next = op; next.ptr; next = parent(op))
        op = next;
      if (std::find(found.begin(), found.end(), op.ptr) == found.end())
        found.push_back(op.ptr);
    };
    Handle handle(object);
    if (handle.kind == "Value") {
      add(owner(MlirValue{handle.ptr}));
    } else if (handle.kind == "Block") {
      add(api.mlirBlockGetParentOperation({handle.ptr}));
    } else {
      add({handle.ptr});
      forEachInput({handle.ptr}, [&](intptr_t, MlirOperation op) { add(op); });
    }
    nb::list result;
    for (void *home : found)
      result.append(address(home));
    return result;
  }

  bool isUnder(nb::handle op, nb::handle root) {
    return isWithin(parent(api.operation(op)), api.operation(root));
  }

  uintptr_t blockOf(nb::handle op) {
    return address(api.mlirOperationGetBlock(api.operation(op)).ptr);
  }

  nb::object ownerOf(nb::handle block) {
    return api.wrap(api.mlirBlockGetParentOperation({Handle(block).ptr}));
  }

  nb::object following(nb::handle op) {
    MlirOperation next = api.mlirOperationGetNextInBlock(api.operation(op));
    return next.ptr ? api.wrap(next) : nb::none();
  }

  nb::list outsideUses(nb::handle object) {
    MlirOperation root = api.operation(object);
    Uses uses;
    auto addUses = [&](MlirValue value) {
      for (MlirOpOperand use = api.mlirValueGetFirstUse(value); use.ptr;
           use = api.mlirOpOperandGetNextUse(use))
        if (MlirOperation user = api.mlirOpOperandGetOwner(use);
            !isWithin(user, root))
          uses.emplace_back(user, api.mlirOpOperandGetOperandNumber(use));
    };
    api.walk(root, MlirWalkPreOrder, [&](MlirOperation op) {
      for (intptr_t i = 0, n = api.mlirOperationGetNumResults(op); i < n; ++i)
        addUses(api.mlirOperationGetResult(op, i));
      for (intptr_t i = 0, n = api.mlirOperationGetNumRegions(op); i < n; ++i)
        for (MlirBlock block =
                 api.mlirRegionGetFirstBlock(api.mlirOperationGetRegion(op, i));
             block.ptr; block = api.mlirBlockGetNextInRegion(block))
          for (intptr_t j = api.mlirBlockGetNumArguments(block); j-- > 0;)
            addUses(api.mlirBlockGetArgument(block, j));
    });
    return wrap(uses);
  }

  nb::list borrowed(nb::handle op) { return wrap(borrowedBy(op)); }

  nb::list lenders(nb::handle op) {
    nb::list result;
    for (auto [user, position] : borrowedBy(op))
      if (position < api.mlirOperationGetNumOperands(user))
        if (MlirValue value = api.mlirOperationGetOperand(user, position);
            api.mlirValueIsAOpResult(value))
          result.append(api.wrap(api.mlirOpResultGetOwner(value)));
    return result;
  }

  nb::list shadowed(nb::handle table) {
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

  void disconnect(nb::handle op, nb::handle spareBlock) {
    MlirBlock spare{Handle(spareBlock).ptr};
    for (auto [user, position] : borrowedBy(op)) {
      intptr_t operands = api.mlirOperationGetNumOperands(user);
      if (position < operands)
        api.mlirOperationSetOperand(user, position,
                                    dummyFor(user, position, spare));
      else
        api.mlirOperationSetSuccessor(user, position - operands, spare);
    }
  }

private:
  using Uses = std::vector<std::pair<MlirOperation, intptr_t>>;

  MlirOperation parent(MlirOperation op) {
    return api.mlirOperationGetParentOperation(op);
  }

  MlirOperation owner(MlirValue value) {
    return api.mlirValueIsAOpResult(value)
               ? api.mlirOpResultGetOwner(value)
               : api.mlirBlockGetParentOperation(
                     api.mlirBlockArgumentGetOwner(value));
  }

  bool isWithin(MlirOperation op, MlirOperation root) {
    while (op.ptr && op.ptr != root.ptr)
      op = parent(op);
    return op.ptr;
  }

  /// Visits the operation that defines each operand, then each successor.
  template <typename Visit> void forEachInput(MlirOperation op, Visit visit) {
    intptr_t operands = api.mlirOperationGetNumOperands(op);
    for (intptr_t i = 0; i < operands; ++i)
      visit(i, owner(api.mlirOperationGetOperand(op, i)));
    for (intptr_t i = 0, n = api.mlirOperationGetNumSuccessors(op); i < n; ++i)
      visit(operands + i, api.mlirBlockGetParentOperation(
                              api.mlirOperationGetSuccessor(op, i)));
  }

  Uses borrowedBy(nb::handle object) {
    MlirOperation root = api.operation(object);
    Uses uses;
    api.walk(root, MlirWalkPreOrder, [&](MlirOperation op) {
      forEachInput(op, [&](intptr_t position, MlirOperation source) {
        if (!isWithin(source, root))
          uses.emplace_back(op, position);
      });
    });
    return uses;
  }

  /// An argument of `spare` with the operand's type. A recent one will do.
  MlirValue dummyFor(MlirOperation user, intptr_t position, MlirBlock spare) {
    MlirType type =
        api.mlirValueGetType(api.mlirOperationGetOperand(user, position));
    intptr_t count = api.mlirBlockGetNumArguments(spare);
    for (intptr_t i = std::max<intptr_t>(count - 8, 0); i < count; ++i)
      if (MlirValue dummy = api.mlirBlockGetArgument(spare, i);
          api.mlirValueGetType(dummy).ptr == type.ptr)
        return dummy;
    return api.mlirBlockAddArgument(spare, type,
                                    api.mlirOperationGetLocation(user));
  }

  nb::list wrap(const Uses &uses) {
    nb::list result;
    for (auto [user, position] : uses)
      result.append(nb::make_tuple(api.wrap(user), position));
    return result;
  }

  Api &api;
};

} // namespace

void initLinks(nb::module_ &m) {
  m.def(
      "address", [](nb::handle object) { return address(Handle(object).ptr); },
      "handle"_a, "Where an operation, a block or a value is in memory.");
  nb::class_<Links>(m, "Links", "See `mlir_passes.host.changing.links.Links`.")
      .def(nb::init<Api &>(), "api"_a, nb::keep_alive<1, 2>())
      .def("homes", &Links::homes, "handle"_a,
           nb::sig("def homes(self, handle: object) -> list[int]"))
      .def("is_under", &Links::isUnder, "op"_a, "root"_a)
      .def("block_of", &Links::blockOf, "op"_a)
      .def("owner_of", &Links::ownerOf, "block"_a)
      .def("following", &Links::following, "op"_a)
      .def("outside_uses", &Links::outsideUses, "op"_a,
           nb::sig("def outside_uses(self, op: object) -> "
                   "list[tuple[typing.Any, int]]"))
      .def("borrowed", &Links::borrowed, "op"_a,
           nb::sig("def borrowed(self, op: object) -> "
                   "list[tuple[typing.Any, int]]"))
      .def("lenders", &Links::lenders, "op"_a,
           nb::sig("def lenders(self, op: object) -> list[typing.Any]"))
      .def("shadowed", &Links::shadowed, "op"_a,
           nb::sig("def shadowed(self, op: object) -> list[typing.Any]"))
      .def("disconnect", &Links::disconnect, "op"_a, "spare"_a);
}

} // namespace mp
