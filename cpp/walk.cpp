// Whole-IR walks that make a Python object only for what they return.

#include "api.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <unordered_map>

using namespace nanobind::literals;

namespace mp {
namespace {

/// Calls `visit` for each operation strictly under `root`, in pre-order.
template <typename Visit>
void walkUnder(const Api &api, MlirOperation root, Visit visit) {
  struct State {
    MlirOperation root;
    Visit &visit;
  } state{root, visit};
  api.mlirOperationWalk(
      root,
      [](MlirOperation op, void *data) noexcept {
        auto &walk = *static_cast<State *>(data);
        if (op.ptr != walk.root.ptr)
          walk.visit(op);
        return MlirWalkResultAdvance;
      },
      &state, MlirWalkPreOrder);
}

bool matches(std::string_view name, std::string_view pattern) {
  if (pattern.empty() || pattern.back() != '*')
    return name == pattern;
  pattern.remove_suffix(1);
  return name.substr(0, pattern.size()) == pattern;
}

nb::list find(Api &api, nb::handle root,
              const std::vector<std::string> &patterns) {
  // Names are uniqued, so each distinct one is compared once.
  std::unordered_map<const void *, bool> wanted;
  std::vector<MlirOperation> found;
  walkUnder(api, api.operation(root), [&](MlirOperation op) {
    MlirIdentifier name = api.mlirOperationGetName(op);
    auto [entry, isNew] = wanted.try_emplace(name.ptr);
    if (isNew)
      entry->second = std::any_of(patterns.begin(), patterns.end(),
                                  [&](const std::string &pattern) {
                                    return matches(api.str(name), pattern);
                                  });
    if (entry->second)
      found.push_back(op);
  });

  nb::list result;
  for (MlirOperation op : found)
    result.append(api.wrap(op));
  return result;
}

nb::dict opCounts(Api &api, nb::handle root) {
  // Kept in order of first appearance, so that the result is deterministic.
  std::vector<std::pair<MlirIdentifier, size_t>> counts;
  std::unordered_map<const void *, size_t> positions;
  walkUnder(api, api.operation(root), [&](MlirOperation op) {
    MlirIdentifier name = api.mlirOperationGetName(op);
    auto [entry, isNew] = positions.try_emplace(name.ptr, counts.size());
    if (isNew)
      counts.emplace_back(name, 0);
    ++counts[entry->second].second;
  });

  nb::dict result;
  for (auto [name, count] : counts)
    result[decode(api.str(name))] = count;
  return result;
}

} // namespace

void initWalk(nb::module_ &m) {
  m.def("find", &find, "api"_a, "op"_a, "patterns"_a,
        nb::sig("def find(api: Api, op: object, patterns: "
                "collections.abc.Sequence[str]) -> list[typing.Any]"),
        "The operations under `op` that match a name, or a prefix and `*`.");
  m.def("op_counts", &opCounts, "api"_a, "op"_a,
        nb::sig("def op_counts(api: Api, op: object) -> dict[str, int]"),
        "The number of operations of each name under `op`.");
}

} // namespace mp
