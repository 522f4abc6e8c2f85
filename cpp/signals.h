// Undoes LLVM's taking over of signals.
//
// LLVM installs its handlers when it first writes a file, as it does to record
// a failed pass. They swallow SIGUSR1, and after Ctrl-C they put back whatever
// was installed before them, over the program's newer handlers.

#pragma once

#include <array>
#include <csignal>

namespace mp {

class SignalHandlers {
public:
  void save() {
    for (size_t i = 0; i < numbers.size(); ++i)
      sigaction(numbers[i], nullptr, &saved[i]);
  }

  void restore() const {
    for (size_t i = 0; i < numbers.size(); ++i)
      sigaction(numbers[i], &saved[i], nullptr);
  }

private:
  static constexpr std::array numbers{
      SIGHUP,  SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGQUIT, SIGILL, SIGTRAP,
      SIGABRT, SIGFPE, SIGBUS,  SIGSEGV, SIGSYS,  SIGXCPU, SIGXFSZ};
  std::array<struct sigaction, numbers.size()> saved;
};

} // namespace mp
