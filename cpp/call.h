// Calling compiled code, and what that code calls in place of the C library.

#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace mp {

/// Prints to `sys.stdout` or `sys.stderr`, as `stream` says. An exception from
/// there fails the current call.
void print(std::string_view text, FILE *stream = stdout);

/// If the current call has failed, jumps out of the compiled code. No frame in
/// between may have a destructor to run.
void leaveIfFailed();

using Symbols = nanobind::typed<nanobind::dict, nanobind::str, int>;

/// Enters a function into a table of symbols.
template <typename Function>
void define(Symbols &symbols, const std::string &name, Function *function) {
  symbols[name.c_str()] = reinterpret_cast<uintptr_t>(function);
}

void initCall(nanobind::module_ &m);
void initRunner(nanobind::module_ &m);

} // namespace mp
