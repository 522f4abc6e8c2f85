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
/// Returns false if the call has all its memory counted, and this is not of it.
bool forget(void *address);

/// Leaves the current call, if this thread can, for a reason that `call`
/// returns.
void abandon(const char *reason);

/// These stand around code that may hold a lock, so must not be jumped out of.
/// Entering leaves the call if little stack is left, and a signal that arrives
/// inside is acted on afterwards. Only a library may take long, so there a
/// second Ctrl-C is acted on at once.
void enterRuntime();
void leaveRuntime();
void enterLibrary();
void leaveLibrary();

/// Calls compiled code from inside a library, as if from outside it.
void resumeCompiledCode(void (*function)(void *), void *argument);

struct Call;
Call *currentCall();
/// Runs this thread's share of a parallel region of `whole`, which can then be
/// left by itself. Returns false if it failed, and so has `whole`.
bool runShare(Call *whole, void (*work)(void *), void *argument);
/// Returns from `runShare` at once, with no failure of its own.
[[noreturn]] void leaveShare();

/// Calls a Python function with an address. What it raises fails the call.
void callBack(PyObject *function, void *frame);

/// Calls a Python function, which has to raise, with a tuple of the others.
void failAssertion(PyObject *function, const char *message, int64_t left,
                   int64_t right);

using Symbols = nanobind::typed<nanobind::dict, nanobind::str, int>;

/// Enters a function into a table of symbols.
template <typename Function>
void define(Symbols &symbols, const std::string &name, Function *function) {
  symbols[name.c_str()] = reinterpret_cast<uintptr_t>(function);
}

void initAsync(nanobind::module_ &m);
void initCall(nanobind::module_ &m);
void initLibc(nanobind::module_ &m);
void initOpenMP(nanobind::module_ &m);
void initRunner(nanobind::module_ &m);

} // namespace mp
