// The signal handlers that let a call of compiled code be left.
//
// They stay installed, and pass on what is not theirs. Others replace them, as
// `faulthandler` and `signal.signal` do, so each call looks. A newer handler
// may pass signals back to ours, so it is displaced only while calls run.

#pragma once

#include <cstdint>

namespace mp {

/// The following need the GIL. Calls may overlap, on several threads.
void beginHandlingSignals();
void endHandlingSignals();
/// After Python code that a call has run.
void restoreSignalHandlers();

/// Gives this thread a stack for signals, and finds the end of its own.
void prepareThread();
/// Whether the allocator or Python might now overflow this thread's stack.
bool isStackLow();
/// Whether a fault at this address means that this thread's stack overflowed.
bool isStackOverflow(uintptr_t address);

/// The current call's part of the handlers. The first returns if the fault is
/// not its own, and the second runs after the earlier handler.
void onFaultInCall(int signal, uintptr_t address);
void onInterruptInCall(int signal);

} // namespace mp
