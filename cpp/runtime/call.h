// Calling compiled code, and what the functions that it calls need.

#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <cstdio>
#include <sstream>
#include <string>
#include <string_view>

namespace mp {

/// Prints to `sys.stdout` or `sys.stderr`, as `stream` says. An exception from
/// there fails the current call.
void print(std::string_view text, FILE *stream = stdout);

/// If the current call has failed, jumps out of the compiled code. No frame in
/// between may have a destructor to run.
void leaveIfFailed();

/// Fails the current call with a message, and leaves it.
void fail(const char *message);

/// Prints what `write` puts into a stream.
template <typename Write> void printWith(Write write, FILE *stream = stdout) {
  {
    std::ostringstream out;
    write(out);
    print(out.str(), stream);
  }
  leaveIfFailed();
}

/// Counts memory among the current call's allocations, and returns it.
void *remember(void *address);
void forget(void *address);

/// Calls a Python function with an address. What it raises fails the call.
void callBack(PyObject *function, void *frame);

using Symbols = nanobind::typed<nanobind::dict, nanobind::str, int>;

/// Enters a function into a table of symbols.
template <typename Function>
void define(Symbols &symbols, const std::string &name, Function *function) {
  symbols[name.c_str()] = reinterpret_cast<uintptr_t>(function);
}

void initAsync(nanobind::module_ &m);
void initCall(nanobind::module_ &m);
void initLibc(nanobind::module_ &m);
void initRunner(nanobind::module_ &m);

} // namespace mp
