// Adds external passes to a host's PassManager, and runs it without the GIL.
//
// A pass holds a number, never a Python object: the callback that the number is
// for is lent for the length of one run. So MLIR may clone and destroy passes
// on any thread, and there is no reference that Python's collector cannot see.

#include "api.h"
#include "gil.h"
#include "signals.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <exception>
#include <memory>
#include <optional>
#include <utility>

using namespace nanobind::literals;

namespace mp {
namespace {

/// What a manager shares with its passes.
struct Link {
  explicit Link(Api &hostApi) : api(hostApi) {}

  Api &api;
  std::atomic<bool> cloned{false};
  // Both are guarded by the GIL, and are set only during a run.
  nb::handle callback;
  std::exception_ptr error;
  /// The program's, if a failure is recorded.
  std::optional<SignalHandlers> signals;
};

struct PassData {
  std::shared_ptr<Link> link;
  int slot;
};

bool callBack(const PassData &pass, MlirOperation op) {
  Link &link = *pass.link;
  AcquireGil gil;
  if (link.error || !link.callback)
    return false;
  // MLIR is built without exceptions, so none may unwind through it.
  try {
    return callPython(link.callback, nb::int_(pass.slot), link.api.wrap(op))
        .is(Py_True);
  } catch (const std::exception &) {
    if (!link.error)
      link.error = std::current_exception();
    return false;
  }
}

constexpr MlirExternalPassCallbacks callbacks{
    /*construct=*/[](void *) {},
    /*destruct=*/[](void *data) { delete static_cast<PassData *>(data); },
    /*initialize=*/nullptr,
    /*clone=*/
    [](void *data) noexcept -> void * {
      auto &pass = *static_cast<PassData *>(data);
      pass.link->cloned = true;
      return new PassData(pass);
    },
    /*run=*/
    [](MlirOperation op, MlirExternalPass external, void *data) {
      auto &pass = *static_cast<PassData *>(data);
      if (!callBack(pass, op))
        pass.link->api.mlirExternalPassSignalFailure(external);
      if (pass.link->signals) // The pass may have installed a handler.
        pass.link->signals->save();
    }};

class Manager {
public:
  Manager(Api &hostApi, nb::handle hostManager)
      : api(hostApi), owner(nb::borrow(hostManager)),
        manager(api.passManager(hostManager)),
        link(std::make_shared<Link>(api)) {}

  void addPass(int slot, const std::string &name, const std::string &argument,
               const std::string &description,
               const std::vector<std::string> &nesting) {
    MlirOpPassManager target = api.mlirPassManagerGetAsOpPassManager(manager);
    for (const std::string &opName : nesting)
      target = api.mlirOpPassManagerGetNestedUnder(target, stringRef(opName));

    // The pass is not restricted to an operation: MLIR aborts on a restriction
    // that differs from the manager's, and the nest selects the same ones.
    alignas(8) static const char typeId = 0;
    api.mlirOpPassManagerAddOwnedPass(
        target, api.mlirCreateExternalPass(
                    api.mlirTypeIDCreate(&typeId), stringRef(name),
                    stringRef(argument), stringRef(description), stringRef(""),
                    0, nullptr, callbacks, new PassData{link, slot}));
  }

  void recordFailures(const std::string &directory) {
    // Only the file's path is read. A failed pass may leave IR that is unsafe
    // to verify, so print the least that can be printed, in the generic form.
    MlirOpPrintingFlags flags = api.mlirOpPrintingFlagsCreate();
    api.mlirOpPrintingFlagsPrintGenericOpForm(flags);
    api.mlirOpPrintingFlagsSkipRegions(flags);
    api.mlirOpPrintingFlagsElideLargeElementsAttrs(flags, 0);
    api.mlirPassManagerEnableIRPrinting(
        manager, /*printBeforeAll=*/false, /*printAfterAll=*/true,
        /*printModuleScope=*/false, /*printAfterOnlyOnChange=*/false,
        /*printAfterOnlyOnFailure=*/true, flags, stringRef(directory));
    api.mlirOpPrintingFlagsDestroy(flags);
    link->signals.emplace();
  }

  bool run(nb::handle op, nb::handle callback, bool byHost) {
    if (link->callback)
      nb::raise("this pass manager is already running");
    MlirOperation root = api.operation(op);
    link->callback = callback;
    if (link->signals)
      link->signals->save();
    MlirLogicalResult result{1};
    if (byHost) {
      try {
        callPython(owner.attr("run"), op);
      } catch (const nb::python_error &) {
        link->error = std::current_exception();
        result = {0};
      }
    } else {
      ReleaseGil release;
      result = api.mlirPassManagerRunOnOp(manager, root);
    }
    link->callback = {};
    if (link->signals && !result.value)
      link->signals->restore();
    if (link->error)
      std::rethrow_exception(std::exchange(link->error, nullptr));
    return result.value != 0;
  }

  bool cloned() const { return link->cloned; }

private:
  Api &api;
  nb::object owner; // Owns `manager`, which owns the passes.
  MlirPassManager manager;
  std::shared_ptr<Link> link;
};

} // namespace

void initManager(nb::module_ &m) {
  nb::class_<Manager>(m, "Manager", "Drives a host's PassManager.")
      .def(nb::init<Api &, nb::handle>(), "api"_a, "manager"_a,
           nb::keep_alive<1, 2>())
      .def("add_pass", &Manager::addPass, "slot"_a, "name"_a, "argument"_a,
           "description"_a, "nesting"_a,
           "Adds a pass that calls the run's callback with `slot`.")
      .def("record_failures", &Manager::recordFailures, "directory"_a,
           "Has a failing pass write a file named after it. Only for hosts\n"
           "whose IR printing takes a directory: older ones differ in ABI.")
      .def("run", &Manager::run, "op"_a, "callback"_a, "by_host"_a = false,
           "Runs, and returns whether that succeeded. A pass fails unless\n"
           "callback(slot, op) is True. What it raises is raised afterwards.\n"
           "`by_host` goes through the host's own `run`, which raises if it "
           "fails.")
      .def_prop_ro("cloned", &Manager::cloned,
                   "Whether MLIR has copied a pass for its threads.");
}

} // namespace mp
