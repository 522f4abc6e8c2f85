// The changes that a guard allows without a word, made without its handlers.
//
// Each method checks that its case is a plain one: all lies in the IR that the
// pass runs on, and no loop over that is under way. If not, it changes nothing
// and returns false, and the handler in Python decides.

#pragma once

#include "ir/links.h"

namespace mp {

/// The arguments of a vector call.
struct Arguments {
  PyObject *const *items;
  size_t positional, count;
  PyObject *keywords;
};

class Shortcuts {
public:
  Shortcuts(Links &hostLinks, nb::handle ir, nb::handle rootOp,
            nb::object adoptInPython);

  /// Takes the place of a hooked method. Returns its result, or no object.
  using Method = nb::object (Shortcuts::*)(nb::handle guard,
                                           nb::handle original,
                                           const Arguments &);
  static Method named(std::string_view name);

  void useGraveyard(nb::handle block, nb::handle end, nb::object owner);

  /// Replaces the results of `op` by what `replacement` stands for, and erases
  /// it. Unless `touched` is given to collect its neighbours, the guard's
  /// listener is told.
  bool replace(nb::handle guard, nb::handle handle, MlirOperation op,
               nb::handle replacement, std::vector<MlirOperation> *touched);

  /// Saves `build` from asking the host where this new insertion point is.
  void notePoint(nb::handle point, MlirOperation before);
  void forgetPoint() { knownPoint.reset(); }

  /// Erases operations, which may use each other.
  bool eraseAll(nb::handle guard, nb::list ops);

  Links links;

private:
  nb::object build(nb::handle guard, nb::handle original, const Arguments &);
  nb::object pointAt(nb::handle guard, nb::handle original, const Arguments &);
  nb::object replaceUses(nb::handle guard, nb::handle, const Arguments &);
  nb::object erase(nb::handle guard, nb::handle, const Arguments &);

  bool isLive(MlirOperation op) const;
  bool isOp(nb::handle object) const;
  bool canErase(nb::handle guard, MlirOperation op) const;
  bool canBuildAt(const Arguments &arguments) const;
  bool addValues(nb::handle object);
  void moveUses(nb::handle listener, MlirValue from, MlirValue to);
  void bury(nb::handle listener, nb::handle handle, MlirOperation op);

  Api &api;
  nb::object operationClass, viewClass, valueClass, pointClass, adopt;
  MlirOperation root, outermost;
  MlirBlock graveyard{};
  MlirOperation graveyardEnd{};
  nb::object graveyardOwner, knownPoint;
  MlirOperation knownBefore{};
  MlirBlock knownBlock{};
  std::vector<MlirValue> values;
};

void initShortcuts(nb::module_ &m);

} // namespace mp
