// How operations hang together: what lies inside what, and what uses what.

#pragma once

#include "api.h"

#include <algorithm>
#include <vector>

namespace mp {

struct Links {
  /// Operations, each with the position of an operand. Successors are numbered
  /// after the operands.
  using Uses = std::vector<std::pair<MlirOperation, intptr_t>>;

  Api &api;

  MlirOperation parent(MlirOperation op) const {
    return api.mlirOperationGetParentOperation(op);
  }

  MlirOperation outermost(MlirOperation op) const {
    for (MlirOperation next = op; next.ptr; next = parent(op))
      op = next;
    return op;
  }

  /// The operation that defines a value, or that holds its block.
  MlirOperation owner(MlirValue value) const {
    return api.mlirValueIsAOpResult(value)
               ? api.mlirOpResultGetOwner(value)
               : api.mlirBlockGetParentOperation(
                     api.mlirBlockArgumentGetOwner(value));
  }

  bool isWithin(MlirOperation op, MlirOperation root) const {
    while (op.ptr && op.ptr != root.ptr)
      op = parent(op);
    return op.ptr;
  }

  /// Visits `root` and each operation under it.
  template <typename Visit>
  void forEachOp(MlirOperation root, Visit visit) const {
    if (api.mlirOperationGetNumRegions(root))
      api.walk(root, MlirWalkPreOrder, visit);
    else
      visit(root);
  }

  /// Visits the operation that defines each operand, then each successor.
  template <typename Visit>
  void forEachInput(MlirOperation op, Visit visit) const {
    intptr_t operands = api.mlirOperationGetNumOperands(op);
    for (intptr_t i = 0; i < operands; ++i)
      visit(i, owner(api.mlirOperationGetOperand(op, i)));
    for (intptr_t i = 0, n = api.mlirOperationGetNumSuccessors(op); i < n; ++i)
      visit(operands + i, api.mlirBlockGetParentOperation(
                              api.mlirOperationGetSuccessor(op, i)));
  }

  /// Visits each user of a value, with the position of that operand.
  template <typename Visit>
  void forEachUse(MlirValue value, Visit visit) const {
    for (MlirOpOperand use = api.mlirValueGetFirstUse(value); use.ptr;
         use = api.mlirOpOperandGetNextUse(use))
      visit(api.mlirOpOperandGetOwner(use),
            api.mlirOpOperandGetOperandNumber(use));
  }

  /// The uses, outside `root`, of the values that it defines or holds.
  Uses outsideUses(MlirOperation root) const;

  /// The uses, by `root` or inside it, of values and blocks outside it.
  Uses captures(MlirOperation root) const;

  /// The operations outside `root` whose results it captures.
  std::vector<MlirOperation> producers(MlirOperation root) const;

  /// Points what `root` captures at the block `spare` and at arguments of it.
  void disconnect(MlirOperation root, MlirBlock spare) const;
};

} // namespace mp
