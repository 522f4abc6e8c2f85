#include "api.h"
#include "call.h"
#include "gil.h"
#include "visitor.h"

NB_MODULE(_native, m) {
  m.doc() = "The private bridge from mlir_passes to a host's C API.";
  // A parked daemon thread keeps its objects for ever, which is not a leak.
  nanobind::set_leak_warnings(false);

  mp::initGil(m);
  mp::initApi(m);
  mp::initCall(m);
  mp::initDiagnostics(m);
  mp::initFingerprint(m);
  mp::initHook(m);
  mp::initLinks(m);
  mp::initManager(m);
  mp::initNesting(m);
  mp::initRunner(m);
  mp::initVisitor(m);
  mp::initWalk(m);
}
