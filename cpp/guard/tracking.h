// The handles of operations that the library has given out.
// host/changing/handles.py says what they are tracked for.

#pragma once

#include <nanobind/nanobind.h>

namespace mp {

/// Keeps `owner` for as long as anything else refers to `handle`.
void track(nanobind::handle handle, void *op, nanobind::handle owner);

/// The operation of a handle. It is quick for one that was just tracked.
void *addressOf(nanobind::handle op);

/// Raises if `object`, or an item of that list, is the result of an operation
/// that has been freed.
void checkNotFreed(nanobind::handle object, nanobind::handle valueClass);

/// Whether `checkNotFreed` could raise.
bool anyFreed();

void initTracking(nanobind::module_ &m);

} // namespace mp
