// The runtime of the `async` dialect, on one thread. A task starts at once, and
// runs until it awaits something that is not ready.

#include "runtime/call.h"

#include <cstddef>
#include <cstdlib>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

namespace nb = nanobind;

namespace mp {
namespace {

/// Its memory counts as the call's, so is freed if that is abandoned.
template <typename T> struct Counted {
  using value_type = T;
  Counted() = default;
  template <typename Other> Counted(Counted<Other>) {}
  bool operator==(Counted) const { return true; }
  bool operator!=(Counted) const { return false; }

  T *allocate(size_t count) {
    void *address = remember(malloc(count * sizeof(T)));
    if (!address) {
      abandon("out of memory");
      abort();
    }
    return static_cast<T *>(address);
  }
  void deallocate(T *address, size_t) {
    forget(address);
    free(address);
  }
};
template <typename T> using List = std::vector<T, Counted<T>>;

/// A token, a value or a group.
struct Awaitable {
  int64_t references;
  int64_t pending; // One for a token or a value, and one for each of a group.
  List<std::max_align_t> storage = {};
  List<std::function<void()>> waiting = {};
  int64_t added = 0;
  bool isError = false;

  static void *operator new(size_t) { return Counted<Awaitable>().allocate(1); }
  static void operator delete(void *self) {
    Counted<Awaitable>().deallocate(static_cast<Awaitable *>(self), 1);
  }
};

using Resume = void (*)(void *);

void addRef(Awaitable *self, int64_t count) { self->references += count; }
void dropRef(Awaitable *self, int64_t count) {
  if (!(self->references -= count))
    delete self;
}

// The second reference is the task's, until it has finished.
Awaitable *createToken() { return new Awaitable{2, 1}; }
Awaitable *createValue(int64_t size) {
  Awaitable *value = createToken();
  value->storage.resize(static_cast<size_t>(size) / sizeof(std::max_align_t) +
                        1);
  return value;
}
Awaitable *createGroup(int64_t size) { return new Awaitable{1, size}; }

/// Counts one thing as done, and gives up its reference.
void finish(Awaitable *self, bool isError) {
  self->isError |= isError;
  // By index and in place, since a task that fails never returns here.
  if (!--self->pending)
    for (size_t i = 0; i < self->waiting.size(); ++i)
      self->waiting[i]();
  dropRef(self, 1);
}

template <typename Action> void whenReady(Awaitable *self, Action action) {
  if (self->pending)
    self->waiting.emplace_back(action);
  else
    action();
}

int64_t addToGroup(Awaitable *token, Awaitable *group) {
  int64_t position = group->added++;
  addRef(group, 1);
  whenReady(token, [=] { finish(group, token->isError); });
  return position;
}

void await(Awaitable *self) {
  if (self->pending)
    fail("the program awaits something that no task will complete");
}
void awaitAndExecute(Awaitable *self, void *task, Resume resume) {
  whenReady(self, [=] { resumeCompiledCode(resume, task); });
}

void printThread() {
  printWith([](std::ostream &out) {
    out << "Current thread id: " << std::this_thread::get_id() << "\n";
  });
}

Symbols asyncSymbols() {
  Symbols symbols;
  auto add = [&](const std::string &name, auto function) {
    define(symbols, "mlirAsyncRuntime" + name, +function);
  };
  add("AddRef", addRef);
  add("DropRef", dropRef);
  add("CreateToken", createToken);
  add("CreateValue", createValue);
  add("CreateGroup", createGroup);
  add("AddTokenToGroup", addToGroup);
  add("GetValueStorage", [](Awaitable *self) { return self->storage.data(); });
  add("Execute",
      [](void *task, Resume resume) { resumeCompiledCode(resume, task); });
  add("PrintCurrentThreadId", printThread);
  for (std::string kind : {"Token", "Value"}) {
    add("Emplace" + kind, [](Awaitable *self) { finish(self, false); });
    add("Set" + kind + "Error", [](Awaitable *self) { finish(self, true); });
  }
  for (std::string kind : {"Token", "Value", "Group"})
    add("Is" + kind + "Error", [](Awaitable *self) { return self->isError; });
  for (std::string kind : {"Token", "Value", "AllInGroup"}) {
    add("Await" + kind, await);
    add("Await" + kind + "AndExecute", awaitAndExecute);
  }
  // MLIR spells this one without its "e".
  define(
      symbols, "mlirAsyncRuntimGetNumWorkerThreads",
      +[] { return int64_t{1}; });
  return symbols;
}

} // namespace

void initAsync(nb::module_ &m) {
  m.def("async_symbols", asyncSymbols,
        "The addresses of the functions of a serial runtime for `async`.");
}

} // namespace mp
