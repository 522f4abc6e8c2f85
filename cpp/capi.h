// The part of MLIR's C API that the extension calls.
//
// No LLVM header or library is needed to build: the functions are looked up in
// the host at run time. test/test_extension.py compiles these declarations
// against MLIR's own headers.

#pragma once

#include <cstddef>
#include <cstdint>

namespace mp::capi {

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
struct MlirTypeID {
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
  X(mlirBlockGetFirstOperation, MlirOperation, (MlirBlock))                    \
  X(mlirBlockGetNextInRegion, MlirBlock, (MlirBlock))                          \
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
  X(mlirOpPassManagerAddOwnedPass, void, (MlirOpPassManager, MlirPass))        \
  X(mlirOpPassManagerGetNestedUnder, MlirOpPassManager,                        \
    (MlirOpPassManager, MlirStringRef))                                        \
  X(mlirOpPrintingFlagsCreate, MlirOpPrintingFlags, ())                        \
  X(mlirOpPrintingFlagsDestroy, void, (MlirOpPrintingFlags))                   \
  X(mlirOpPrintingFlagsElideLargeElementsAttrs, void,                          \
    (MlirOpPrintingFlags, intptr_t))                                           \
  X(mlirOpPrintingFlagsPrintGenericOpForm, void, (MlirOpPrintingFlags))        \
  X(mlirOpPrintingFlagsSkipRegions, void, (MlirOpPrintingFlags))               \
  X(mlirOperationGetBlock, MlirBlock, (MlirOperation))                         \
  X(mlirOperationGetName, MlirIdentifier, (MlirOperation))                     \
  X(mlirOperationGetNextInBlock, MlirOperation, (MlirOperation))               \
  X(mlirOperationGetNumRegions, intptr_t, (MlirOperation))                     \
  X(mlirOperationGetRegion, MlirRegion, (MlirOperation, intptr_t))             \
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
  X(mlirTypeIDCreate, MlirTypeID, (const void *))
// clang-format on
