// What a worklist remembers of each operation.

#pragma once

#include "api.h"
#include "ir/handle.h"

#include <utility>
#include <vector>

namespace mp {

struct State {
  uint64_t hash = 0;     // Of the operation and all that it is computed from.
  uint64_t declined = 0; // That hash when its patterns last declined.
  uint32_t hashedIn = 0; // The scan that `hash` is of.
  uint32_t dueIn = 0;    // The round that has yet to try it.
};

/// A map from operations, with open addressing: it is asked several times for
/// each operation, and `std::unordered_map` would cost more than all the rest.
class States {
public:
  /// The reference lasts until the next call.
  State &operator[](MlirOperation op) {
    reserve(count);
    Slot &slot = slotOf(op.ptr);
    count += !std::exchange(slot.first, op.ptr);
    return slot.second;
  }

  void prefetch(MlirOperation op) const {
    __builtin_prefetch(&slots[homeOf(op.ptr) & (slots.size() - 1)]);
  }

  void reserve(size_t entries) {
    if (2 * entries >= slots.size())
      grow(entries);
  }

private:
  using Slot = std::pair<void *, State>;

  /// Neighbours in memory are mostly neighbours in the IR, and stay close.
  static size_t homeOf(void *op) {
    size_t page = address(op) >> 12;
    return (address(op) >> 5) + (page * 0x9e3779b97f4a7c15 >> 32);
  }

  Slot &slotOf(void *op) {
    size_t mask = slots.size() - 1, at = homeOf(op);
    for (size_t step = 1;
         slots[at & mask].first && slots[at & mask].first != op;)
      at += step++;
    return slots[at & mask];
  }

  void grow(size_t entries) {
    size_t size = 64;
    while (size <= 3 * entries)
      size *= 2;
    for (Slot &slot : std::exchange(slots, std::vector<Slot>(size)))
      if (slot.first)
        slotOf(slot.first) = slot;
  }

  std::vector<Slot> slots;
  size_t count = 0;
};

inline uint64_t mix(uint64_t hash, uint64_t part) {
  hash = (hash ^ part) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

/// Hashes of operations together with all that they are computed from.
class DeepHashes {
public:
  DeepHashes(const Api &hostApi, States &table) : api(hostApi), states(table) {}

  /// Begins a scan.
  void forget() { ++scans; }

  /// Within one scan it may be out of date, which costs only another try. It is
  /// 0 before MLIR 22.
  uint64_t of(MlirOperation wanted) {
    if (!api.mlirOperationHashValue)
      return 0;
    if (states[wanted].hashedIn != scans)
      enter(wanted);
    while (!stack.empty())
      hashNextOperand();
    return states[wanted].hash;
  }

private:
  /// One on a cycle is met again before it is finished, with a hash that is
  /// like no earlier one.
  void enter(MlirOperation op) {
    State &state = states[op];
    state.hash = state.hashedIn = scans;
    uint64_t hash = api.mlirOperationHashValue(op);
    if (api.mlirOperationGetNumRegions(op) ||
        api.mlirOperationGetNumSuccessors(op))
      hash = mix(hash, scans);
    stack.push_back({op, api.mlirOperationGetNumOperands(op), hash});
  }

  void hashNextOperand() {
    Unfinished &top = stack.back();
    if (!top.operandsLeft) {
      states[top.op].hash = top.hash | 1;
      return stack.pop_back();
    }
    MlirValue value = api.mlirOperationGetOperand(top.op, top.operandsLeft - 1);
    uint64_t part = 0;
    if (api.mlirValueIsAOpResult(value)) {
      MlirOperation producer = api.mlirOpResultGetOwner(value);
      const State &state = states[producer];
      if (state.hashedIn != scans)
        return enter(producer);
      part = state.hash;
    } else {
      part = address(api.mlirValueGetType(value).ptr);
    }
    top.hash = mix(mix(top.hash, part), address(value.ptr));
    --top.operandsLeft;
  }

  struct Unfinished {
    MlirOperation op;
    intptr_t operandsLeft;
    uint64_t hash;
  };

  const Api &api;
  States &states;
  std::vector<Unfinished> stack;
  uint32_t scans = 0;
};

} // namespace mp
