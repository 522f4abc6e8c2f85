// Hashes an operation's bytecode as it is written, so that large resources are
// never copied.

#include "api.h"

#include <functional>

using namespace nanobind::literals;

namespace mp {

static uint64_t fingerprint(Api &api, nb::handle op) {
  uint64_t hash = 0;
  // The same IR is written in the same parts, so the parts can be chained.
  api.mlirOperationWriteBytecode(
      api.operation(op),
      [](MlirStringRef part, void *data) noexcept {
        auto &state = *static_cast<uint64_t *>(data);
        state ^= std::hash<std::string_view>{}({part.data, part.length});
        state *= 0x9e3779b97f4a7c15;
        state ^= state >> 32;
      },
      &hash);
  return hash;
}

void initFingerprint(nb::module_ &m) {
  m.def("fingerprint", &fingerprint, "api"_a, "op"_a,
        "A 64-bit hash of the operation's bytecode.");
}

} // namespace mp
