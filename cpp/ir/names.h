// Matching operations by name.

#pragma once

#include "api.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace mp {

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
  static bool matches(std::string_view name, std::string_view pattern) {
    if (pattern.empty() || pattern.back() != '*')
      return name == pattern;
    pattern.remove_suffix(1);
    return name.substr(0, pattern.size()) == pattern;
  }

  const Api &api;
  Strings patterns;
  std::unordered_map<const void *, bool> known;
};

} // namespace mp
