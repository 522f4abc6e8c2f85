// Prints the last error if the process aborts.
//
// MLIR explains some fatal errors in a diagnostic, and then aborts. We would
// hand that diagnostic over only at the end of the run.

#pragma once

#include <string_view>

namespace mp {

/// Has an abort print this text first. Any thread may call it.
void setLastWords(std::string_view text);

/// Has an abort print nothing, and gives the signal back.
void clearLastWords();

} // namespace mp
