#include "api.h"
#include "gil.h"
#include "guard/shortcuts.h"
#include "guard/tracking.h"
#include "ir/visitor.h"
#include "runtime/call.h"

#include <cstdlib>

NB_MODULE(_native, m) {
  m.doc() = "The private bridge from mlir_passes to a host's C API.";
  // A parked daemon thread keeps its objects for ever, which is not a leak.
  nanobind::set_leak_warnings(false);

  m.def(
      "any_variable_set",
      [](nanobind::tuple names) {
        for (nanobind::handle name : names)
          if (std::getenv(nanobind::cast<const char *>(name)))
            return true;
        return false;
      },
      nanobind::arg("names"),
      nanobind::sig("def any_variable_set(names: tuple[str, ...]) -> bool"),
      "Whether the environment has any of these. Every run asks, and\n"
      "os.environ takes a tenth of the time of a small one to say no.");

  mp::initGil(m);
  mp::initApi(m);
  mp::initAsync(m);
  mp::initCall(m);
  mp::initDescriptors(m);
  mp::initDiagnostics(m);
  mp::initFingerprint(m);
  mp::initHook(m);
  mp::initLibc(m);
  mp::initLinks(m);
  mp::initManager(m);
  mp::initNesting(m);
  mp::initPlacer(m);
  mp::initRunner(m);
  mp::initShortcuts(m);
  mp::initTracking(m);
  mp::initVisitor(m);
  mp::initWalk(m);
  mp::initWorklist(m);
}
