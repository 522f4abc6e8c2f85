#pragma once

#include <nanobind/nanobind.h>

namespace mp {

/// Counts this thread's calls that may have read IR at any distance.
extern thread_local size_t looksAround;

/// While it lives, this thread's hooked methods are the host's own.
class HooksOff {
public:
  HooksOff();
  ~HooksOff();
  HooksOff(const HooksOff &) = delete;

private:
  PyObject *guard;
  bool wasWatching;
};

} // namespace mp
