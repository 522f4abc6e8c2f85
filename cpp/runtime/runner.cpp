// The functions of MLIR's runner libraries, which no Python distribution ships.
// test/execution/test_runner_functions.py compares their output with theirs.

#include "runtime/call.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstring>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

namespace nb = nanobind;

namespace mp {
namespace {

template <typename To, typename From> To bitCast(From from) {
  To to;
  static_assert(sizeof to == sizeof from);
  memcpy(&to, &from, sizeof to);
  return to;
}

struct F16 {
  uint16_t bits;
  operator float() const {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                 : exponent     ? ldexpf(float(1024 + fraction), exponent - 25)
                                : ldexpf(float(fraction), -24);
    return bits >> 15 ? -size : size;
  }
};
struct BF16 {
  uint16_t bits;
  operator float() const { return bitCast<float>(uint32_t{bits} << 16); }
};
struct Vector4x4 {
  float rows[4][4];
};
std::ostream &operator<<(std::ostream &out, const Vector4x4 &vector) {
  const char *before[] = {"((", ",   (", ",   (", ",  ("};
  for (size_t i = 0; i < 4; ++i) {
    const float *row = vector.rows[i];
    out << before[i] << row[0] << ", " << row[1] << ", " << row[2] << ", "
        << row[3] << ")";
  }
  return out << ")";
}

/// A memref of any rank. `descriptor` holds two pointers, the offset, the sizes
/// and the strides.
struct MemRef {
  int64_t rank;
  const int64_t *descriptor;

  template <typename T> T *data() const { return bitCast<T *>(descriptor[1]); }
  int64_t offset() const { return descriptor[2]; }
  const int64_t *sizes() const { return descriptor + 3; }
  const int64_t *strides() const { return sizes() + rank; }
};

void printString(const char *text) {
  print(text);
  leaveIfFailed();
}
template <typename T> void printNumber(T value) {
  printWith([&](std::ostream &out) { out << value; });
}
template <typename T> void printBits(uint16_t bits) { printNumber(T{bits}); }

void writeLayout(std::ostream &out, MemRef memref) {
  auto list = [&](const int64_t *values) {
    for (int64_t i = 0; i < memref.rank; ++i)
      out << (i ? ", " : "") << values[i];
  };
  out << "base@ = " << std::showbase << std::hex << memref.descriptor[1]
      << std::dec << " rank = " << memref.rank
      << " offset = " << memref.offset() << " sizes = [";
  list(memref.sizes());
  out << "] strides = [";
  list(memref.strides());
  out << "]";
}

template <typename T>
void writeData(std::ostream &out, MemRef memref, int64_t axis, const T *first) {
  if (axis == memref.rank) {
    out << *first;
    return;
  }
  out << "[";
  for (int64_t i = 0; i < memref.sizes()[axis]; ++i) {
    if (i)
      out << (axis + 1 < memref.rank ? ", \n" : ", ")
          << std::string(static_cast<size_t>(axis) + 1, ' ');
    writeData(out, memref, axis + 1, first + i * memref.strides()[axis]);
  }
  out << "]";
}

template <typename T> void printMemRef(const char *title, MemRef memref) {
  printWith([&](std::ostream &out) {
    writeLayout(out << title, memref);
    out << " data = \n" << (memref.rank ? "" : "[");
    writeData(out, memref, 0, memref.data<T>() + memref.offset());
    out << (memref.rank ? "\n" : "]\n");
  });
  fflush(stdout);
}
template <typename T> void printUnranked(MemRef memref) {
  printMemRef<T>("Unranked Memref ", memref);
}
void printShape(MemRef memref) {
  printWith([&](std::ostream &out) {
    writeLayout(out << "Unranked Memref ", memref);
    out << "\n";
  });
}

/// Calls `visit` with each element's position in two memrefs of one shape.
template <typename Visit>
void zip(MemRef a, MemRef b, int64_t axis, int64_t inA, int64_t inB,
         Visit visit) {
  if (axis == a.rank)
    return visit(inA, inB);
  for (int64_t i = 0; i < a.sizes()[axis]; ++i) {
    if (axis + 1 == a.rank)
      visit(inA, inB);
    else
      zip(a, b, axis + 1, inA, inB, visit);
    inA += a.strides()[axis];
    inB += b.strides()[axis];
  }
}

void memrefCopy(int64_t size, const MemRef *from, const MemRef *to) {
  zip(*from, *to, 0, from->offset(), to->offset(), [=](int64_t i, int64_t j) {
    memcpy(to->data<char>() + j * size, from->data<char>() + i * size,
           static_cast<size_t>(size));
  });
}

template <typename T> bool agree(T got, T expected) {
  if constexpr (std::is_floating_point_v<T>) {
    T tolerance = static_cast<T>(std::is_same_v<T, float> ? 1e-6 : 1e-12);
    return std::isfinite(got) && std::isfinite(expected) &&
           std::abs(got - expected) <= tolerance * std::abs(expected);
  } else if constexpr (std::is_same_v<T, F16> || std::is_same_v<T, BF16>) {
    return got.bits == expected.bits;
  } else {
    return got == expected;
  }
}

/// Returns the number of elements that differ, or -1 if the layouts do.
template <typename T> int64_t verify(MemRef got, MemRef expected) {
  int64_t errors = 0;
  auto compare = [&](std::ostream &out) {
    if (got.rank != expected.rank ||
        !std::equal(got.descriptor + 2, got.strides() + got.rank,
                    expected.descriptor + 2)) {
      writeLayout(out, got);
      writeLayout(out, expected);
      errors = -1;
      return;
    }
    zip(got, expected, 0, got.offset(), expected.offset(),
        [&](int64_t i, int64_t j) {
          T a = got.data<T>()[i], b = expected.data<T>()[j];
          if (!agree(a, b) && errors++ < 10)
            out << a << " != " << b << " offset = " << i << "\n";
        });
  };
  printWith(compare, stderr);
  return errors;
}

template <typename T> void sort(uint64_t count, const int64_t *descriptor) {
  MemRef memref{1, descriptor};
  if (count > static_cast<uint64_t>(memref.sizes()[0]))
    return abandon("long sort");
  T *first = memref.data<T>() + memref.offset();
  std::sort(first, first + count);
}

void shuffle(const int64_t *descriptor, std::mt19937 *generator) {
  MemRef memref{1, descriptor};
  uint64_t *first = memref.data<uint64_t>() + memref.offset();
  uint64_t *last = first + memref.sizes()[0];
  std::iota(first, last, uint64_t{0});
  std::shuffle(first, last, *generator);
}

template <typename Duration> auto now() {
  auto time = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<Duration>(time).count();
}

/// LLVM calls this where the processor cannot round to `bf16`. It expects the
/// bits in a floating-point register.
float truncateToBF16(float value) {
  uint32_t bits = bitCast<uint32_t>(value);
  bits = std::isnan(value) ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
  return bitCast<float>(bits >> 16);
}

/// Each function has two names. With `llvm.emit_c_interface` it gets a pointer
/// to each descriptor, and without it the descriptors' fields.
class Table {
public:
  template <typename Plain, typename Interface>
  void add(const std::string &name, Plain plain, Interface interface) {
    define(symbols, name, +plain);
    define(symbols, "_mlir_ciface_" + name, +interface);
  }
  template <typename Function>
  void add(const std::string &name, Function function) {
    add(name, function, function);
  }

  template <auto Function> void addUnranked(const std::string &name) {
    add(
        name, [](int64_t rank, const int64_t *d) { Function({rank, d}); },
        [](const MemRef *memref) { Function(*memref); });
  }

  template <typename T, int64_t Rank> void addRanked(const std::string &name) {
    addFields<T>(name, std::make_index_sequence<3 + 2 * Rank>());
  }

  template <typename T> void addElement(const std::string &type) {
    addUnranked<printUnranked<T>>("printMemref" + type);
    addUnranked<printShape>("printMemrefShape" + type);
    addRanked<T, 1>("printMemref1d" + type);
    add(
        "verifyMemRef" + type,
        // MLIR's takes the rank once, but a `func.call` passes it twice.
        [](int64_t rank, const int64_t *got, int64_t third,
           const int64_t *fourth) {
          return verify<T>({rank, got},
                           third < 4096
                               ? MemRef{third, fourth}
                               : MemRef{rank, bitCast<int64_t *>(third)});
        },
        [](const MemRef *got, const MemRef *expected) {
          return verify<T>(*got, *expected);
        });
  }

  Symbols symbols;

private:
  template <size_t> using Field = int64_t;
  template <typename T, size_t... I> static void printFields(Field<I>... all) {
    const int64_t descriptor[] = {all...};
    printMemRef<T>("Memref ", {(sizeof...(I) - 3) / 2, descriptor});
  }
  template <typename T, size_t... I>
  void addFields(const std::string &name, std::index_sequence<I...>) {
    add(name, &printFields<T, I...>, [](const int64_t *descriptor) {
      printMemRef<T>("Memref ", {(sizeof...(I) - 3) / 2, descriptor});
    });
  }
};

Symbols runnerSymbols() {
  Table table;
  table.add("printI64", printNumber<int64_t>);
  table.add("printU64", printNumber<uint64_t>);
  table.add("printF16", printBits<F16>);
  table.add("printBF16", printBits<BF16>);
  table.add("printF32", printNumber<float>);
  table.add("printF64", printNumber<double>);
  table.add("printString", printString);
  table.add("printOpen", [] { printString("( "); });
  table.add("printClose", [] { printString(" )"); });
  table.add("printComma", [] { printString(", "); });
  table.add("printNewline", [] { printString("\n"); });
  table.add("printFlops", [](double flops) {
    printWith(
        [&](auto &out) { out << std::fixed << flops / 1e9 << " GFLOPS\n"; },
        stderr);
  });

  table.addElement<int8_t>("I8");
  table.addElement<int16_t>("I16");
  table.addElement<int32_t>("I32");
  table.addElement<int64_t>("I64");
  table.addElement<uint64_t>("Ind");
  table.addElement<F16>("F16");
  table.addElement<BF16>("BF16");
  table.addElement<float>("F32");
  table.addElement<double>("F64");
  table.addElement<std::complex<float>>("C32");
  table.addElement<std::complex<double>>("C64");
  table.addRanked<float, 0>("printMemref0dF32");
  table.addRanked<float, 2>("printMemref2dF32");
  table.addRanked<float, 3>("printMemref3dF32");
  table.addRanked<float, 4>("printMemref4dF32");
  table.addRanked<Vector4x4, 2>("printMemrefVector4x4xf32");

  table.add("rtclock", now<std::chrono::duration<double>>);
  table.add("nanoTime", now<std::chrono::nanoseconds>);
  table.add("rtsrand", [](uint64_t seed) { return new std::mt19937(seed); });
  table.add("rtrand", [](std::mt19937 *generator, uint64_t most) {
    return std::uniform_int_distribution<uint64_t>(0, most)(*generator);
  });
  table.add("rtdrand", [](std::mt19937 *generator) { delete generator; });

  define(table.symbols, "memrefCopy", memrefCopy);
  define(table.symbols, "_mlir_ciface_shuffle", shuffle);
  define(table.symbols, "_mlir_ciface_stdSortI64", sort<int64_t>);
  define(table.symbols, "_mlir_ciface_stdSortF32", sort<float>);
  define(table.symbols, "_mlir_ciface_stdSortF64", sort<double>);
  define(table.symbols, "__truncsfbf2", truncateToBF16);
  define(
      table.symbols, "__truncdfbf2",
      +[](double value) { return truncateToBF16(static_cast<float>(value)); });
  return table.symbols;
}

} // namespace

void initRunner(nb::module_ &m) {
  m.def("runner_symbols", runnerSymbols,
        "The addresses of the functions of MLIR's runner libraries.");
}

} // namespace mp
