// The operations that a pattern pass has yet to try. `Worklist` in
// rewriting/greedy/worklist.py documents each method, and has them in Python
// for a host that hides its C API.
//
// This one also leaves out what need not be tried again. Patterns that read
// only an operation and its producers, and theirs, would decline again as long
// as a hash of all those stays the same.

#include "gil.h"
#include "guard/hook.h"
#include "guard/shortcuts.h"
#include "guard/tracking.h"
#include "ir/handle.h"
#include "ir/names.h"
#include "ir/placer.h"
#include "ir/states.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace nanobind::literals;

namespace mp {
namespace {

/// A pattern, with the names that its operands' producers must have.
class Candidate {
public:
  Candidate(const Api &hostApi, nb::handle each)
      : pattern(nb::borrow(each)), function(each.attr("function")),
        api(hostApi) {
    for (nb::handle name : nb::getattr(each, MP_NAME("operands"))) {
      if (!name.is_none())
        producers.emplace_back(operands,
                               Names(api, {nb::cast<std::string>(name)}));
      ++operands;
    }
  }

  bool accepts(MlirOperation op) {
    if (operands && api.mlirOperationGetNumOperands(op) < operands)
      return false;
    for (auto &[position, names] : producers) {
      MlirValue value = api.mlirOperationGetOperand(op, position);
      if (!api.mlirValueIsAOpResult(value) ||
          !names(api.mlirOpResultGetOwner(value)))
        return false;
    }
    return true;
  }

  nb::object pattern, function, viewClass;

private:
  const Api &api;
  intptr_t operands = 0;
  std::vector<std::pair<intptr_t, Names>> producers;
};

/// An operation's operands follow it in memory, and its results precede it.
void prefetch(MlirOperation op) {
  for (intptr_t offset : {-16, 48, 112})
    __builtin_prefetch(
        reinterpret_cast<void *>(reinterpret_cast<intptr_t>(op.ptr) + offset));
}

class Worklist {
public:
  Worklist(nb::object itsRewriter, nb::handle rootOp)
      : rewriter(std::move(itsRewriter)), guard(rewriter.attr("guard")),
        owner(guard.attr("owner")), built(rewriter.attr("built")),
        modified(rewriter.attr("modified")), placer(guard.attr("ir")),
        shortcuts(nb::cast<Shortcuts &>(guard.attr("shortcuts"))),
        links(shortcuts.links), api(links.api), root(api.operation(rootOp)) {}

  void scan() {
    hashes.forget();
    following.clear();
    std::exception_ptr error; // None may unwind through the walk.
    api.walk(root, MlirWalkPostOrder, [&](MlirOperation op) {
      try {
        if (error || op.ptr == root.ptr || !anyAccepts(candidatesOf(op), op))
          return;
        // Once one is due, its rewrite may change what the later ones read.
        if (!following.empty() || !wouldDecline(op))
          following.push_back(op);
      } catch (const std::exception &) {
        error = std::current_exception();
      }
    });
    if (error)
      std::rethrow_exception(error);
    isScan = true;
  }

  bool nextRound() {
    ++round;
    current = std::exchange(following, {});
    skipsUnchanged = std::exchange(isScan, false);
    states.reserve(current.size());
    for (MlirOperation op : current)
      states[op].dueIn = round;
    return !current.empty();
  }

  bool runRound(nb::handle take, nb::handle isSpent) {
    for (size_t i = 0; i < current.size(); ++i) {
      MlirOperation op = current[i];
      if (i + 2 < current.size()) {
        prefetch(current[i + 2]);
        states.prefetch(current[i + 2]);
      }
      states[op].dueIn = 0;
      if (!links.isWithin(links.parent(op), root) ||
          !anyAccepts(candidatesOf(op), op))
        continue;
      if (skipsUnchanged && wouldDecline(op))
        continue;
      states[op].declined = 0;
      if (!isSpent.is_none() && callPython(isSpent).is(Py_True))
        return false;
      size_t looksBefore = looksAround;
      if (!tryPatterns(op, take, isSpent.is_none()) &&
          looksAround == looksBefore) {
        uint64_t declined = hashes.of(op);
        states[op].declined = declined;
      }
    }
    return true;
  }

  void push(nb::list ops) {
    for (nb::handle op : ops)
      add({addressOf(op)});
  }

  size_t replaced = 0;

  /// The patterns may hold an exception, whose frames hold this object.
  static int traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    if (!nb::inst_ready(self))
      return 0;
    const Worklist &list = *nb::inst_ptr<Worklist>(self);
    Py_VISIT(list.guard.ptr());
    Py_VISIT(list.built.ptr());
    Py_VISIT(list.modified.ptr());
    Py_VISIT(list.rewriter.ptr());
    for (auto &[name, candidates] : list.byName)
      for (const Candidate &candidate : candidates) {
        Py_VISIT(candidate.pattern.ptr());
        Py_VISIT(candidate.function.ptr());
        Py_VISIT(candidate.viewClass.ptr());
      }
    return 0;
  }

private:
  std::vector<Candidate> &candidatesOf(MlirOperation op) {
    MlirIdentifier name = api.mlirOperationGetName(op);
    auto [entry, isNew] = byName.try_emplace(name.ptr);
    if (isNew)
      for (nb::handle each :
           callPython(rewriter.attr("patterns_of"), decode(api.str(name))))
        entry->second.emplace_back(api, each);
    return entry->second;
  }

  bool wouldDecline(MlirOperation op) {
    uint64_t declined = states[op].declined;
    return declined && declined == hashes.of(op);
  }

  static bool anyAccepts(std::vector<Candidate> &candidates, MlirOperation op) {
    for (Candidate &candidate : candidates)
      if (candidate.accepts(op))
        return true;
    return false;
  }

  /// Returns whether one applied. Only a handle that a pattern keeps is
  /// tracked.
  bool tryPatterns(MlirOperation op, nb::handle take, bool mayReplace) {
    nb::object handle = api.wrap(op);
    bool hasApplied = false;
    try {
      hasApplied = tryPatterns(op, handle, take, mayReplace);
    } catch (const nb::python_error &) {
      track(handle, op.ptr, owner);
      throw;
    }
    shortcuts.forgetPoint();
    if (Py_REFCNT(handle.ptr()) > 1)
      track(handle, op.ptr, owner);
    return hasApplied;
  }

  bool tryPatterns(MlirOperation op, nb::handle handle, nb::handle take,
                   bool mayReplace) {
    nb::object point = placer.pointBefore(handle);
    for (Candidate &candidate : candidatesOf(op)) {
      if (!candidate.accepts(op))
        continue;
      shortcuts.notePoint(point, op);
      try {
        nb::object returned =
            placer.call(candidate.function, handle, point, candidate.viewClass);
        bool isQuiet = !PyList_Size(modified.ptr());
        if (returned.is_none() && isQuiet && !PyList_Size(built.ptr()))
          continue;
        if (mayReplace && isQuiet && replace(handle, op, returned))
          return true;
        PyObject *arguments[] = {candidate.pattern.ptr(), handle.ptr(),
                                 returned.ptr()};
        if (callPython(take, arguments, 3, nullptr).is(Py_True))
          return true;
      } catch (const nb::python_error &error) {
        PyObject *arguments[] = {error.value().ptr(), candidate.pattern.ptr(),
                                 handle.ptr()};
        callPython(rewriter.attr("blame"), arguments, 3, nullptr);
        throw;
      }
    }
    return false;
  }

  bool replace(nb::handle handle, MlirOperation op, nb::handle replacement) {
    touched.clear();
    if (!shortcuts.replace(guard, handle, op, replacement, &touched))
      return false;
    for (MlirOperation each : touched)
      add(each);
    push(built);
    built.clear();
    ++replaced;
    return true;
  }

  void add(MlirOperation op) {
    if (candidatesOf(op).empty() || states[op].dueIn >= round)
      return;
    states[op].dueIn = round + 1;
    following.push_back(op);
  }

  nb::object rewriter, guard, owner;
  nb::list built, modified;
  Placer placer;
  Shortcuts &shortcuts;
  Links &links;
  Api &api;
  MlirOperation root;
  std::unordered_map<const void *, std::vector<Candidate>> byName;
  States states;
  DeepHashes hashes{api, states};
  std::vector<MlirOperation> current, following, touched;
  uint32_t round = 0;
  bool isScan = false, skipsUnchanged = false;
};

} // namespace

void initWorklist(nb::module_ &m) {
  static PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(&Worklist::traverse)},
      {0, nullptr}};
  nb::class_<Worklist>(m, "Worklist", nb::type_slots(slots),
                       "See `mlir_passes.rewriting.greedy.worklist.Worklist`.")
      .def(nb::init<nb::object, nb::handle>(), "rewriter"_a, "root"_a)
      .def_ro("replaced", &Worklist::replaced)
      .def("scan", &Worklist::scan)
      .def("next_round", &Worklist::nextRound)
      .def("run_round", &Worklist::runRound, "take"_a, "is_spent"_a.none())
      .def("push", &Worklist::push,
           nb::sig("def push(self, ops: list[typing.Any], /) -> None"));
}

} // namespace mp
