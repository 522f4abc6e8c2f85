// The part of MLIR's C API that the extension calls.
//
// No LLVM header or library is needed to build: the functions are looked up in
// the host at run time. test/test_extension.py compiles these declarations
// against MLIR's own headers.

#pragma once

#include <cstddef>
#include <cstdint>

namespace mp::capi {

struct MlirAttribute {
  const void *ptr;
};
struct MlirBlock {
  void *ptr;
};
struct MlirContext {
  void *ptr;
};
struct MlirDiagnostic {
  void *ptr;
};
struct MlirDialectHandle {
  const void *ptr;
};
struct MlirExternalPass {
  void *ptr;
};
struct MlirIdentifier {
  const void *ptr;
};
struct MlirLocation {
  const void *ptr;
};
struct MlirOpOperand {
  void *ptr;
};
struct MlirOpPassManager {
  void *ptr;
};
struct MlirOpPrintingFlags {
  void *ptr;
};
struct MlirOperation {
  void *ptr;
};
struct MlirPass {
  void *ptr;
};
struct MlirPassManager {
  void *ptr;
};
struct MlirRegion {
  void *ptr;
};
struct MlirType {
  const void *ptr;
};
struct MlirTypeID {
  const void *ptr;
};
struct MlirValue {
  const void *ptr;
};

struct MlirStringRef {
  const char *data;
  size_t length;
};
struct MlirLogicalResult {
  int8_t value;
};

enum MlirDiagnosticSeverity {
  MlirDiagnosticError,
  MlirDiagnosticWarning,
  MlirDiagnosticNote,
  MlirDiagnosticRemark
};
enum MlirWalkOrder { MlirWalkPreOrder, MlirWalkPostOrder };
enum MlirWalkResult {
  MlirWalkResultAdvance,
  MlirWalkResultInterrupt,
  MlirWalkResultSkip
};

struct MlirExternalPassCallbacks {
  void (*construct)(void *);
  void (*destruct)(void *);
  MlirLogicalResult (*initialize)(MlirContext, void *);
  void *(*clone)(void *);
  void (*run)(MlirOperation, MlirExternalPass, void *);
};

} // namespace mp::capi

// Expands X(name, result, parameters) for each function.
// clang-format off
#define MP_CAPI_FUNCTIONS(X)                                                   \
  X(mlirBlockAddArgument, MlirValue, (MlirBlock, MlirType, MlirLocation))      \
  X(mlirBlockArgumentGetOwner, MlirBlock, (MlirValue))                         \
  X(mlirBlockGetArgument, MlirValue, (MlirBlock, intptr_t))                    \
  X(mlirBlockGetFirstOperation, MlirOperation, (MlirBlock))                    \
  X(mlirBlockGetNextInRegion, MlirBlock, (MlirBlock))                          \
  X(mlirBlockGetNumArguments, intptr_t, (MlirBlock))                           \
  X(mlirBlockGetParentOperation, MlirOperation, (MlirBlock))                   \
  X(mlirContextAttachDiagnosticHandler, uint64_t,                              \
    (MlirContext, MlirLogicalResult (*)(MlirDiagnostic, void *), void *,       \
     void (*)(void *)))                                                        \
  X(mlirContextDetachDiagnosticHandler, void, (MlirContext, uint64_t))         \
  X(mlirCreateExternalPass, MlirPass,                                          \
    (MlirTypeID, MlirStringRef, MlirStringRef, MlirStringRef, MlirStringRef,   \
     intptr_t, MlirDialectHandle *, MlirExternalPassCallbacks, void *))        \
  X(mlirDiagnosticGetLocation, MlirLocation, (MlirDiagnostic))                 \
  X(mlirDiagnosticGetNote, MlirDiagnostic, (MlirDiagnostic, intptr_t))         \
  X(mlirDiagnosticGetNumNotes, intptr_t, (MlirDiagnostic))                     \
  X(mlirDiagnosticGetSeverity, MlirDiagnosticSeverity, (MlirDiagnostic))       \
  X(mlirDiagnosticPrint, void,                                                 \
    (MlirDiagnostic, void (*)(MlirStringRef, void *), void *))                 \
  X(mlirExternalPassSignalFailure, void, (MlirExternalPass))                   \
  X(mlirIdentifierStr, MlirStringRef, (MlirIdentifier))                        \
  X(mlirLocationPrint, void,                                                   \
    (MlirLocation, void (*)(MlirStringRef, void *), void *))                   \
  X(mlirOpOperandGetNextUse, MlirOpOperand, (MlirOpOperand))                   \
  X(mlirOpOperandGetOperandNumber, unsigned, (MlirOpOperand))                  \
  X(mlirOpOperandGetOwner, MlirOperation, (MlirOpOperand))                     \
  X(mlirOpPassManagerAddOwnedPass, void, (MlirOpPassManager, MlirPass))        \
  X(mlirOpPassManagerGetNestedUnder, MlirOpPassManager,                        \
    (MlirOpPassManager, MlirStringRef))                                        \
  X(mlirOpPrintingFlagsCreate, MlirOpPrintingFlags, ())                        \
  X(mlirOpPrintingFlagsDestroy, void, (MlirOpPrintingFlags))                   \
  X(mlirOpPrintingFlagsElideLargeElementsAttrs, void,                          \
    (MlirOpPrintingFlags, intptr_t))                                           \
  X(mlirOpPrintingFlagsPrintGenericOpForm, void, (MlirOpPrintingFlags))        \
  X(mlirOpPrintingFlagsSkipRegions, void, (MlirOpPrintingFlags))               \
  X(mlirOpResultGetOwner, MlirOperation, (MlirValue))                          \
  X(mlirOperationGetAttributeByName, MlirAttribute,                            \
    (MlirOperation, MlirStringRef))                                            \
  X(mlirOperationGetBlock, MlirBlock, (MlirOperation))                         \
  X(mlirOperationGetLocation, MlirLocation, (MlirOperation))                   \
  X(mlirOperationGetName, MlirIdentifier, (MlirOperation))                     \
  X(mlirOperationGetNextInBlock, MlirOperation, (MlirOperation))               \
  X(mlirOperationGetNumOperands, intptr_t, (MlirOperation))                    \
  X(mlirOperationGetNumRegions, intptr_t, (MlirOperation))                     \
  X(mlirOperationGetNumResults, intptr_t, (MlirOperation))                     \
  X(mlirOperationGetNumSuccessors, intptr_t, (MlirOperation))                  \
  X(mlirOperationGetOperand, MlirValue, (MlirOperation, intptr_t))             \
  X(mlirOperationGetParentOperation, MlirOperation, (MlirOperation))           \
  X(mlirOperationGetRegion, MlirRegion, (MlirOperation, intptr_t))             \
  X(mlirOperationGetResult, MlirValue, (MlirOperation, intptr_t))              \
  X(mlirOperationGetSuccessor, MlirBlock, (MlirOperation, intptr_t))           \
  X(mlirOperationMoveBefore, void, (MlirOperation, MlirOperation))             \
  X(mlirOperationSetOperand, void, (MlirOperation, intptr_t, MlirValue))       \
  X(mlirOperationSetSuccessor, void, (MlirOperation, intptr_t, MlirBlock))     \
  X(mlirOperationWalk, void,                                                   \
    (MlirOperation, MlirWalkResult (*)(MlirOperation, void *), void *,         \
     MlirWalkOrder))                                                           \
  X(mlirOperationWriteBytecode, void,                                          \
    (MlirOperation, void (*)(MlirStringRef, void *), void *))                  \
  X(mlirPassManagerEnableIRPrinting, void,                                     \
    (MlirPassManager, bool, bool, bool, bool, bool, MlirOpPrintingFlags,       \
     MlirStringRef))                                                           \
  X(mlirPassManagerGetAsOpPassManager, MlirOpPassManager, (MlirPassManager))   \
  X(mlirPassManagerRunOnOp, MlirLogicalResult,                                 \
    (MlirPassManager, MlirOperation))                                          \
  X(mlirRegionGetFirstBlock, MlirBlock, (MlirRegion))                          \
  X(mlirTypeIDCreate, MlirTypeID, (const void *))                              \
  X(mlirValueGetFirstUse, MlirOpOperand, (MlirValue))                          \
  X(mlirValueGetType, MlirType, (MlirValue))                                   \
  X(mlirValueIsAOpResult, bool, (MlirValue))                                   \
  X(mlirValueReplaceAllUsesOfWith, void, (MlirValue, MlirValue))

// Those that are null on a host before MLIR 22.
#define MP_NEWER_CAPI_FUNCTIONS(X)                                             \
  X(mlirOperationHashValue, size_t, (MlirOperation))
// clang-format on
