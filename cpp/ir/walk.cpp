// Whole-IR walks that make a Python object only for what they return.

#include "ir/names.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <unordered_map>

using namespace nanobind::literals;

namespace mp {
namespace {

/// Calls `visit` for each operation strictly under `root`.
template <typename Visit>
void walkUnder(const Api &api, MlirOperation root, Visit visit) {
  api.walk(root, MlirWalkPreOrder, [&](MlirOperation op) {
    if (op.ptr != root.ptr)
      visit(op);
  });
}

nb::list find(Api &api, nb::handle root, const Strings &patterns) {
  Names isWanted(api, patterns);
  std::vector<MlirOperation> found;
  walkUnder(api, api.operation(root), [&](MlirOperation op) {
    if (isWanted(op))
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
