#include "passes/last_words.h"

#include <atomic>
#include <csignal>
#include <mutex>

#include <unistd.h>

namespace mp {
namespace {

std::mutex mutex;
char words[8192];
std::atomic<size_t> length{0};
struct sigaction previous;

void onAbort(int number) {
  size_t count = length.exchange(0);
  if (count && write(STDERR_FILENO, words, count) > 0)
    sigaction(number, &previous, nullptr);
  else // A later handler has passed the signal back to this one.
    std::signal(number, SIG_DFL);
  std::raise(number);
}

bool isInstalled() {
  struct sigaction current;
  sigaction(SIGABRT, nullptr, &current);
  return current.sa_handler == onAbort;
}

} // namespace

void setLastWords(std::string_view text) {
  std::lock_guard<std::mutex> lock(mutex);
  size_t count = text.copy(words, sizeof(words) - 1);
  words[count] = '\n';
  length = count + 1;
  if (!isInstalled()) {
    struct sigaction action = {};
    action.sa_handler = onAbort;
    sigaction(SIGABRT, &action, &previous);
  }
}

void clearLastWords() {
  std::lock_guard<std::mutex> lock(mutex);
  length = 0;
  if (isInstalled())
    sigaction(SIGABRT, &previous, nullptr);
}

} // namespace mp
