#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace mp {

/// A set of addresses. Loops allocate and free, so `std::unordered_set`, which
/// allocates for each entry, would double their cost.
class Addresses {
public:
  void *add(void *address) {
    if (!address)
      return address;
    if (2 * ++count > slots.size())
      for (void *old : std::exchange(slots, std::vector<void *>(grown())))
        if (old)
          slots[find(old)] = old;
    slots[find(address)] = address;
    return address;
  }

  /// Returns whether it was there.
  bool remove(void *address) {
    if (!count)
      return false;
    size_t at = find(address);
    if (!std::exchange(slots[at], nullptr))
      return false;
    --count;
    // The rest of the run may have been displaced by this entry.
    for (at = next(at); void *later = std::exchange(slots[at], nullptr);
         at = next(at))
      slots[find(later)] = later;
    return true;
  }

  std::vector<uintptr_t> list() const {
    std::vector<uintptr_t> all;
    for (void *address : slots)
      if (address)
        all.push_back(reinterpret_cast<uintptr_t>(address));
    return all;
  }

private:
  size_t grown() const { return std::max<size_t>(16, 2 * slots.size()); }
  size_t next(size_t at) const { return (at + 1) & (slots.size() - 1); }
  size_t find(void *address) const {
    uint64_t hash = reinterpret_cast<uintptr_t>(address) * 0x9e3779b97f4a7c15;
    size_t at = next(hash >> 32);
    while (slots[at] && slots[at] != address)
      at = next(at);
    return at;
  }

  std::vector<void *> slots;
  size_t count = 0;
};

} // namespace mp
