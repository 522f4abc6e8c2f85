#include "guard/shortcuts.h"

#include "gil.h"
#include "guard/hook.h"
#include "guard/tracking.h"
#include "ir/handle.h"

#include <unordered_set>

using namespace nanobind::literals;

namespace mp {

static bool isLooping(nb::handle guard) {
  return PyList_Size(nb::getattr(guard, MP_NAME("cursors")).ptr());
}

static nb::object listenerOf(nb::handle guard) {
  return nb::getattr(guard, MP_NAME("listener"));
}

static void tell(nb::handle listener, nb::handle list, nb::handle op) {
  nb::borrow<nb::list>(nb::getattr(listener, list)).append(op);
}

static nb::object callOriginal(nb::handle original, const Arguments &given) {
  return callPython(original, given.items, given.positional, given.keywords);
}

Shortcuts::Shortcuts(Links &hostLinks, nb::handle ir, nb::handle rootOp,
                     nb::object adoptInPython)
    : links(hostLinks), api(links.api),
      operationClass(nb::getattr(ir, MP_NAME("Operation"))),
      viewClass(nb::getattr(ir, MP_NAME("OpView"))),
      valueClass(nb::getattr(ir, MP_NAME("Value"))),
      pointClass(nb::getattr(ir, MP_NAME("InsertionPoint"))),
      adopt(std::move(adoptInPython)), root(api.operation(rootOp)),
      outermost(links.outermost(root)) {}

Shortcuts::Method Shortcuts::named(std::string_view name) {
  return name == "build"          ? &Shortcuts::build
         : name == "point_at"     ? &Shortcuts::pointAt
         : name == "replace_uses" ? &Shortcuts::replaceUses
         : name == "erase"        ? &Shortcuts::erase
                                  : nullptr;
}

void Shortcuts::useGraveyard(nb::handle block, nb::handle end,
                             nb::object owner) {
  graveyard = {Handle(block).ptr};
  graveyardEnd = api.operation(end);
  graveyardOwner = std::move(owner);
}

bool Shortcuts::isLive(MlirOperation op) const {
  return links.outermost(op).ptr == outermost.ptr;
}

bool Shortcuts::isOp(nb::handle object) const {
  return isInstance(object, operationClass) || isInstance(object, viewClass);
}

bool Shortcuts::canErase(nb::handle guard, MlirOperation op) const {
  if (!graveyard.ptr || !links.isWithin(links.parent(op), root))
    return false;
  return !api.mlirOperationGetNumRegions(op) ||
         !links.isWithin(api.operation(nb::getattr(guard, MP_NAME("running"))),
                         op);
}

bool Shortcuts::canBuildAt(const Arguments &arguments) const {
  nb::object point;
  for (size_t i = 0; i < arguments.count; ++i) {
    if (arguments.items[i] == Py_False)
      return false;
    if (isInstance(arguments.items[i], pointClass))
      point = nb::borrow(arguments.items[i]);
  }
  if (!point)
    point =
        nb::steal(PyObject_GetAttr(pointClass.ptr(), MP_NAME("current").ptr()));
  if (!point) {
    PyErr_Clear();
    return false;
  }
  if (point.is(knownPoint))
    return api.mlirOperationGetBlock(knownBefore).ptr == knownBlock.ptr &&
           isLive(knownBefore);
  MlirBlock block{Handle(nb::getattr(point, MP_NAME("block"))).ptr};
  nb::object before = nb::getattr(point, MP_NAME("ref_operation"));
  return isLive(api.mlirBlockGetParentOperation(block)) &&
         (before.is_none() ||
          api.mlirOperationGetBlock({Handle(before).ptr}).ptr == block.ptr);
}

nb::object Shortcuts::build(nb::handle guard, nb::handle original,
                            const Arguments &arguments) {
  if (isLooping(guard) || !canBuildAt(arguments))
    return {};
  nb::object made = callOriginal(original, arguments);
  nb::object handle = made.is_none() ? nb::borrow(arguments.items[0]) : made;
  handle = nb::getattr(handle, MP_NAME("operation"));
  MlirOperation op{Handle(handle).ptr};
  bool isPlain = isLive(op) && !api.mlirOperationGetNumSuccessors(op);
  links.forEachInput(
      op, [&](intptr_t, MlirOperation source) { isPlain &= isLive(source); });
  if (!isPlain) {
    HooksOff off;
    callPython(adopt, guard, handle);
    return made;
  }
  track(handle, op.ptr, nb::getattr(guard, MP_NAME("owner")));
  if (nb::object listener = listenerOf(guard); !listener.is_none())
    tell(listener, MP_NAME("built"), handle);
  return made;
}

nb::object Shortcuts::pointAt(nb::handle, nb::handle original,
                              const Arguments &arguments) {
  if (arguments.count != 2)
    return {};
  nb::handle place = arguments.items[1];
  MlirOperation op{isOp(place) ? Handle(place).ptr : nullptr};
  if (op.ptr && !api.mlirOperationGetBlock(op).ptr)
    return {};
  nb::object none = callOriginal(original, arguments);
  if (op.ptr)
    notePoint(arguments.items[0], op);
  return none;
}

void Shortcuts::notePoint(nb::handle point, MlirOperation before) {
  knownPoint = nb::borrow(point);
  knownBefore = before;
  knownBlock = api.mlirOperationGetBlock(before);
}

void Shortcuts::moveUses(nb::handle listener, MlirValue from, MlirValue to) {
  if (!listener.is_none())
    links.forEachUse(from, [&](MlirOperation user, intptr_t) {
      tell(listener, MP_NAME("modified"), api.wrap(user));
    });
  api.mlirValueReplaceAllUsesOfWith(from, to);
}

nb::object Shortcuts::replaceUses(nb::handle guard, nb::handle,
                                  const Arguments &arguments) {
  if (arguments.positional != 2 || arguments.count != 2 ||
      !isInstance(arguments.items[0], valueClass) ||
      !isInstance(arguments.items[1], valueClass))
    return {};
  MlirValue from{Handle(arguments.items[0]).ptr},
      to{Handle(arguments.items[1]).ptr};
  if (from.ptr == to.ptr || !isLive(links.owner(from)) ||
      !isLive(links.owner(to)))
    return {};
  moveUses(listenerOf(guard), from, to);
  return nb::none();
}

void Shortcuts::bury(nb::handle listener, nb::handle handle, MlirOperation op) {
  if (!listener.is_none()) {
    tell(listener, MP_NAME("modified"), handle);
    for (MlirOperation producer : links.producers(op))
      tell(listener, MP_NAME("released"), api.wrap(producer));
  }
  links.disconnect(op, graveyard);
  api.mlirOperationMoveBefore(op, graveyardEnd);
  track(handle, op.ptr, graveyardOwner);
}

nb::object Shortcuts::erase(nb::handle guard, nb::handle,
                            const Arguments &arguments) {
  if (arguments.count != 1 || !isOp(arguments.items[0]))
    return {};
  nb::object handle = nb::getattr(arguments.items[0], MP_NAME("operation"));
  MlirOperation op{Handle(handle).ptr};
  if (isLooping(guard) || !canErase(guard, op) ||
      !links.outsideUses(op).empty())
    return {};
  bury(listenerOf(guard), handle, op);
  return nb::none();
}

bool Shortcuts::eraseAll(nb::handle guard, nb::list handles) {
  std::vector<MlirOperation> ops;
  std::unordered_set<void *> going;
  for (nb::handle handle : handles)
    going.insert(ops.emplace_back(api.operation(handle)).ptr);
  auto isGoing = [&](MlirOperation op) {
    while (op.ptr && !going.count(op.ptr))
      op = links.parent(op);
    return op.ptr;
  };
  if (isLooping(guard))
    return false;
  for (MlirOperation op : ops) {
    if (!canErase(guard, op))
      return false;
    for (auto [user, position] : links.outsideUses(op))
      if (!isGoing(user))
        return false;
  }
  nb::object listener = listenerOf(guard);
  for (size_t i = 0; i < ops.size(); ++i)
    if (isLive(ops[i]))
      bury(listener, handles[i], ops[i]);
  return true;
}

bool Shortcuts::addValues(nb::handle object) {
  if (isInstance(object, valueClass)) {
    if (anyFreed())
      checkNotFreed(object, valueClass);
    values.push_back({Handle(object).ptr});
    return true;
  }
  if (!isOp(object))
    return false;
  MlirOperation op{Handle(object).ptr};
  for (intptr_t i = 0, n = api.mlirOperationGetNumResults(op); i < n; ++i)
    values.push_back(api.mlirOperationGetResult(op, i));
  return !values.empty();
}

bool Shortcuts::replace(nb::handle guard, nb::handle handle, MlirOperation op,
                        nb::handle replacement,
                        std::vector<MlirOperation> *touched) {
  if (api.mlirOperationGetNumRegions(op) || isLooping(guard) ||
      !canErase(guard, op))
    return false;
  values.clear();
  if (PyList_Check(replacement.ptr()) || PyTuple_Check(replacement.ptr())) {
    for (nb::handle item : replacement)
      if (!addValues(item))
        return false;
  } else if (!addValues(replacement)) {
    return false;
  }
  if (static_cast<intptr_t>(values.size()) !=
      api.mlirOperationGetNumResults(op))
    return false;
  for (MlirValue value : values)
    if (MlirOperation source = links.owner(value);
        source.ptr == op.ptr || !isLive(source))
      return false;

  nb::object listener = touched ? nb::none() : listenerOf(guard);
  if (touched)
    links.forEachInput(op, [&](intptr_t, MlirOperation source) {
      touched->push_back(source);
    });
  intptr_t position = 0;
  for (MlirValue value : values) {
    MlirValue result = api.mlirOperationGetResult(op, position++);
    if (touched)
      links.forEachUse(result, [&](MlirOperation user, intptr_t) {
        touched->push_back(user);
      });
    moveUses(listener, result, value);
  }
  bury(listener, handle, op);
  return true;
}

void initShortcuts(nb::module_ &m) {
  nb::class_<Shortcuts>(m, "Shortcuts",
                        "Makes the changes that a guard plainly allows.")
      .def(nb::init<Links &, nb::handle, nb::handle, nb::object>(), "links"_a,
           "ir"_a, "root"_a, "adopt"_a, nb::keep_alive<1, 2>())
      .def("use_graveyard", &Shortcuts::useGraveyard, "block"_a, "end"_a,
           "owner"_a, "From now on, erased operations go before `end`.")
      .def(
          "replace",
          [](Shortcuts &self, nb::handle guard, nb::handle op, nb::handle by) {
            return self.replace(guard, op, {Handle(op).ptr}, by, nullptr);
          },
          "guard"_a, "op"_a, "new"_a.none(),
          "Replaces and erases `op` in a plain case, and says if it did.")
      .def(
          "forget_point", [](Shortcuts &self) { self.forgetPoint(); },
          "Lets go of the latest insertion point, whose operation may be "
          "freed.")
      .def("erase_all", &Shortcuts::eraseAll, "guard"_a, "ops"_a,
           nb::sig("def erase_all(self, guard: object, ops: list[typing.Any]) "
                   "-> bool"),
           "Erases operations in a plain case, and says if it did.");
}

} // namespace mp
