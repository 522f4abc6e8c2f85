// A host's handle takes neither attributes nor weak references. So it is held
// here, and let go of once this is its last reference.

#include "guard/tracking.h"

#include "gil.h"
#include "guard/hook.h"
#include "ir/handle.h"

#include <nanobind/stl/vector.h>

#include <unordered_map>
#include <vector>

namespace nb = nanobind;
using namespace nanobind::literals;

namespace mp {
namespace {

struct Entry {
  nb::object handle, owner;
  uintptr_t op;
};

/// Lets go of the handles before any owner. One may own a detached operation,
/// which uses values of the owner's IR until it is destroyed.
void drop(std::vector<Entry> entries) {
  for (Entry &entry : entries)
    entry.handle.reset();
}

struct FreedResult {
  PyObject *handle;
  nb::object check;
};

/// Most handles are dropped at once, so only those that outlast a look at the
/// recent ones are indexed.
struct Tracked {
  std::vector<Entry> recent;
  std::unordered_multimap<uintptr_t, Entry> byAddress;
  std::unordered_multimap<uintptr_t, FreedResult> freed;
  size_t credit = 0;

  auto entryOf(nb::handle handle, uintptr_t op) {
    auto [each, end] = byAddress.equal_range(op);
    for (; each != end; ++each)
      if (each->second.handle.is(handle))
        return each;
    return byAddress.end();
  }

  const Entry *latest(nb::handle handle) const {
    for (size_t back = 1; back <= std::min<size_t>(4, recent.size()); ++back)
      if (recent[recent.size() - back].handle.is(handle))
        return &recent[recent.size() - back];
    return nullptr;
  }

  // Dropping an owner may run Python code that comes back here. So each of
  // these drops its entries last, when the tables are in order.

  void index() {
    std::vector<Entry> entries = std::exchange(recent, {});
    recent.reserve(64);
    for (Entry &entry : entries) {
      if (Py_REFCNT(entry.handle.ptr()) == 1)
        continue;
      if (auto old = entryOf(entry.handle, entry.op); old != byAddress.end())
        std::swap(old->second.owner, entry.owner);
      else
        byAddress.emplace(entry.op, std::move(entry));
    }
    drop(std::move(entries));
  }

  /// Returns whether it let go of any.
  bool dropUnused() {
    std::vector<Entry> unused;
    for (auto each = freed.begin(); each != freed.end();)
      each = Py_REFCNT(each->second.handle) == 1 ? freed.erase(each) : ++each;
    for (auto each = byAddress.begin(); each != byAddress.end();) {
      if (Py_REFCNT(each->second.handle.ptr()) > 1) {
        ++each;
        continue;
      }
      unused.push_back(std::move(each->second));
      each = byAddress.erase(each);
    }
    if (byAddress.empty() && byAddress.bucket_count() > 1024)
      byAddress.rehash(0);
    bool any = !unused.empty();
    drop(std::move(unused));
    return any;
  }

  void sweep() {
    credit = 0;
    index();
    while (dropUnused())
      ;
  }

  /// Sweeps so seldom that each unit of work pays for one entry.
  void spend(size_t work) {
    if ((credit += work) >= recent.size() + byAddress.size())
      sweep();
  }
};

Tracked &tracked() {
  static auto *all = new Tracked; // It outlives the interpreter.
  return *all;
}

constexpr size_t workOfACall = 64, mostRecent = 64;

void trackAll(nb::list handles, nb::handle owner) {
  ++looksAround;
  Tracked &all = tracked();
  all.spend(workOfACall + handles.size());
  for (nb::handle handle : handles)
    all.recent.push_back(
        {nb::borrow(handle), nb::borrow(owner), address(Handle(handle).ptr)});
}

void untrack(nb::handle handle) {
  Tracked &all = tracked();
  all.index();
  auto entry = all.entryOf(handle, address(Handle(handle).ptr));
  if (entry != all.byAddress.end())
    auto dropped = all.byAddress.extract(entry);
}

nb::list handlesAt(const std::vector<uintptr_t> &ops) {
  Tracked &all = tracked();
  all.index();
  std::vector<nb::object> found;
  for (uintptr_t op : ops)
    for (auto [each, end] = all.byAddress.equal_range(op); each != end; ++each)
      if (Py_REFCNT(each->second.handle.ptr()) > 1)
        found.push_back(each->second.handle);
  nb::list valid;
  for (nb::handle handle : found)
    if (Handle::orNone(handle).ptr)
      valid.append(handle);
  return valid;
}

void noteFreed(nb::handle handle, uintptr_t op,
               const std::vector<uintptr_t> &results, nb::handle check) {
  Tracked &all = tracked();
  all.spend(workOfACall);
  all.index();
  // It is held under its own address, since another operation may get its old.
  if (all.entryOf(handle, address(handle.ptr())) != all.byAddress.end())
    return;
  if (auto old = all.entryOf(handle, op); old != all.byAddress.end())
    auto dropped = all.byAddress.extract(old);
  all.byAddress.emplace(address(handle.ptr()),
                        Entry{nb::borrow(handle), nb::none(), 0});
  for (uintptr_t result : results)
    all.freed.emplace(result, FreedResult{handle.ptr(), nb::borrow(check)});
}

} // namespace

void track(nb::handle handle, void *op, nb::handle owner) {
  Tracked &all = tracked();
  // A second entry would count as a use, and have the first one indexed.
  if (all.latest(handle))
    return;
  if (all.recent.size() >= mostRecent) {
    all.index();
    all.spend(mostRecent / 4);
  }
  all.recent.push_back({nb::borrow(handle), nb::borrow(owner), address(op)});
}

void *addressOf(nb::handle op) {
  const Entry *entry = tracked().latest(op);
  return entry ? reinterpret_cast<void *>(entry->op) : Handle(op).ptr;
}

bool anyFreed() { return !tracked().freed.empty(); }

void checkNotFreed(nb::handle object, nb::handle valueClass) {
  if (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr())) {
    for (nb::handle item : object)
      if (isInstance(item, valueClass))
        checkNotFreed(item, valueClass);
  } else if (isInstance(object, valueClass)) {
    // A live value may have come to have the address. Its owner tells.
    auto &freed = tracked().freed;
    if (auto at = freed.find(address(Handle(object).ptr)); at != freed.end())
      callPython(nb::object(at->second.check), object);
  }
}

void initTracking(nb::module_ &m) {
  m.def("track", &trackAll, "handles"_a, "owner"_a.none(),
        nb::sig("def track(handles: list[typing.Any], owner: object) -> None"),
        "Keeps `owner` for as long as one of these handles is in use.");
  m.def(
      "track_one",
      [](nb::handle handle, nb::handle owner) {
        track(handle, Handle(handle).ptr, owner);
      },
      "handle"_a, "owner"_a.none(),
      "`track` for a handle that was not searched for.");
  m.def("untrack", &untrack, "handle"_a, "Lets go of a handle at once.");
  m.def("handles_at", &handlesAt, "addresses"_a,
        nb::sig("def handles_at(addresses: collections.abc.Sequence[int]) -> "
                "list[typing.Any]"),
        "The tracked handles of these operations that are valid and in use.");
  m.def("note_freed", &noteFreed, "handle"_a, "address"_a, "results"_a,
        "check"_a,
        "While the handle is in use, hooked methods call check(value) for an\n"
        "argument that is at the address of one of its results.");
  m.def(
      "any_tracked",
      [] {
        tracked().index();
        tracked().spend(workOfACall);
        return !tracked().byAddress.empty();
      },
      "Whether a tracked handle may be in use.");
  m.def(
      "sweep", [] { tracked().sweep(); },
      "Lets go of the handles that are no longer in use.");
  m.def(
      "untrack_all",
      [] {
        Tracked dropped = std::exchange(tracked(), {});
        for (auto &each : dropped.byAddress)
          dropped.recent.push_back(std::move(each.second));
        drop(std::move(dropped.recent));
      },
      "Lets go of all handles.");
}

} // namespace mp
