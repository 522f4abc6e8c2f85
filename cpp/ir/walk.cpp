// Whole-IR walks that make a Python object only for what they return.

#include "api.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <unordered_map>

using namespace nanobind::literals;

namespace mp {
namespace {

/// Calls `visit` for each operation strictly under `root`.
template <typename Visit>
void walkUnder(const Api &api, MlirOperation root, MlirWalkOrder order,
               Visit visit) {
  api.walk(root, order, [&](MlirOperation op) {
    if (op.ptr != root.ptr)
      visit(op);
  });
}

bool matches(std::string_view name, std::string_view pattern) {
  if (pattern.empty() || pattern.back() != '*')
    return name == pattern;
  pattern.remove_suffix(1);
  return name.substr(0, pattern.size()) == pattern;
}

using Strings = std::vector<std::string>;

/// Tells whether an operation matches one of some names, or prefixes and `*`.
class Names {
public:
  Names(const Api &hostApi, Strings wanted)
      : api(hostApi), patterns(std::move(wanted)) {}

  bool operator()(MlirOperation op) {
    // Names are uniqued, so each distinct one is compared once.
    MlirIdentifier name = api.mlirOperationGetName(op);
    auto [entry, isNew] = known.try_emplace(name.ptr);
    if (isNew)
      entry->second = std::any_of(patterns.begin(), patterns.end(),
                                  [&](const std::string &pattern) {
                                    return matches(api.str(name), pattern);
                                  });
    return entry->second;
  }

private:
  const Api &api;
  Strings patterns;
  std::unordered_map<const void *, bool> known;
};

template <typename Wanted>
nb::list collect(Api &api, nb::handle root, MlirWalkOrder order,
                 Wanted wanted) {
  std::vector<MlirOperation> found;
  walkUnder(api, api.operation(root), order, [&](MlirOperation op) {
    if (wanted(op))
      found.push_back(op);
  });

  nb::list result;
  for (MlirOperation op : found)
    result.append(api.wrap(op));
  return result;
}

nb::list find(Api &api, nb::handle root, const Strings &patterns) {
  return collect(api, root, MlirWalkPreOrder, Names(api, patterns));
}

/// The names of an operation, and of the producer of each of its operands.
class Shape {
public:
  using Description =
      std::pair<Strings, std::vector<std::optional<std::string>>>;

  Shape(const Api &hostApi, const Description &description)
      : api(hostApi), roots(api, description.first),
        operands(static_cast<intptr_t>(description.second.size())) {
    intptr_t position = 0;
    for (const auto &name : description.second) {
      if (name)
        producers.emplace_back(position, Names(api, {*name}));
      ++position;
    }
  }

  bool operator()(MlirOperation op) {
    if (!roots(op) || api.mlirOperationGetNumOperands(op) < operands)
      return false;
    for (auto &[position, names] : producers) {
      MlirValue value = api.mlirOperationGetOperand(op, position);
      if (!api.mlirValueIsAOpResult(value) ||
          !names(api.mlirOpResultGetOwner(value)))
        return false;
    }
    return true;
  }

private:
  const Api &api;
  Names roots;
  intptr_t operands;
  std::vector<std::pair<intptr_t, Names>> producers;
};

nb::list findShapes(Api &api, nb::handle root,
                    const std::vector<Shape::Description> &descriptions) {
  std::vector<Shape> shapes;
  for (const auto &description : descriptions)
    shapes.emplace_back(api, description);
  return collect(api, root, MlirWalkPostOrder, [&](MlirOperation op) {
    return std::any_of(shapes.begin(), shapes.end(),
                       [&](Shape &shape) { return shape(op); });
  });
}

nb::dict opCounts(Api &api, nb::handle root) {
  // Kept in order of first appearance, so that the result is deterministic.
  std::vector<std::pair<MlirIdentifier, size_t>> counts;
  std::unordered_map<const void *, size_t> positions;
  walkUnder(api, api.operation(root), MlirWalkPreOrder, [&](MlirOperation op) {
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

nb::list shared(nb::list items) {
  nb::list result;
  for (Py_ssize_t i = 0; i < PyList_Size(items.ptr()); ++i)
    if (PyObject *item = PyList_GetItem(items.ptr(), i); Py_REFCNT(item) > 1)
      result.append(nb::handle(item));
  return result;
}

} // namespace

void initWalk(nb::module_ &m) {
  m.def("shared", &shared, "items"_a,
        nb::sig("def shared(items: list[typing.Any]) -> list[typing.Any]"),
        "The items that something other than the list refers to.");
  m.def("find", &find, "api"_a, "op"_a, "patterns"_a,
        nb::sig("def find(api: Api, op: object, patterns: "
                "collections.abc.Sequence[str]) -> list[typing.Any]"),
        "The operations under `op` that match a name, or a prefix and `*`.");
  m.def("find_shapes", &findShapes, "api"_a, "op"_a, "shapes"_a,
        nb::sig("def find_shapes(api: Api, op: object, shapes: "
                "collections.abc.Sequence[object]) -> list[typing.Any]"),
        "The operations under `op`, in post-order, that match a pair of\n"
        "names and, for each operand, the name of its producer or None.");
  m.def("op_counts", &opCounts, "api"_a, "op"_a,
        nb::sig("def op_counts(api: Api, op: object) -> dict[str, int]"),
        "The number of operations of each name under `op`.");
}

} // namespace mp
