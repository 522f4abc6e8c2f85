// Collects a context's diagnostics without touching Python.
//
// MLIR asks the handler attached last first, and this one consumes everything,
// so a user's Python handler is never called on a thread that lacks the GIL.

#include "api.h"
#include "passes/last_words.h"

#include <nanobind/stl/string_view.h>

#include <atomic>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

using namespace nanobind::literals;

namespace mp {
namespace {

struct Record {
  MlirDiagnosticSeverity severity;
  MlirLocation location; // Owned by the context.
  std::string message;
  std::vector<Record> notes;
};

class Capture {
public:
  Capture(Api &hostApi, nb::handle contextObject, bool thisThreadOnly)
      : thread(thisThreadOnly ? std::this_thread::get_id() : std::thread::id()),
        api(hostApi), owner(nb::borrow(contextObject)),
        context(api.context(contextObject)) {
    attach();
  }
  ~Capture() { close(); }

  size_t errorCount() const { return errors; }

  nb::list take() {
    std::unique_lock<std::mutex> lock(mutex);
    std::vector<Record> taken = std::exchange(records, {});
    lock.unlock();
    return toPython(taken);
  }

  void attach() {
    detach();
    id = api.mlirContextAttachDiagnosticHandler(context, handle, this, nullptr);
    attached = true;
  }

  void close() {
    if (attached && errors)
      clearLastWords();
    detach();
  }

private:
  void detach() {
    if (std::exchange(attached, false))
      api.mlirContextDetachDiagnosticHandler(context, id);
  }

  static void append(MlirStringRef part, void *text) noexcept {
    static_cast<std::string *>(text)->append(part.data, part.length);
  }

  std::string show(const Record &record, const char *kind) const {
    std::string text;
    api.mlirLocationPrint(record.location, append, &text);
    text += kind + record.message;
    for (const Record &note : record.notes)
      text += "\n" + show(note, ": note: ");
    return text;
  }

  static MlirLogicalResult handle(MlirDiagnostic diagnostic,
                                  void *data) noexcept {
    auto &self = *static_cast<Capture *>(data);
    if (self.thread != std::thread::id() &&
        self.thread != std::this_thread::get_id())
      return {0};
    Record record = self.copy(diagnostic);
    if (record.severity == MlirDiagnosticError) {
      ++self.errors;
      setLastWords(self.show(record, ": error: "));
    }
    std::lock_guard<std::mutex> lock(self.mutex);
    self.records.push_back(std::move(record));
    return {1};
  }

  Record copy(MlirDiagnostic diagnostic) const {
    Record record{api.mlirDiagnosticGetSeverity(diagnostic),
                  api.mlirDiagnosticGetLocation(diagnostic),
                  {},
                  {}};
    api.mlirDiagnosticPrint(diagnostic, append, &record.message);
    intptr_t count = api.mlirDiagnosticGetNumNotes(diagnostic);
    for (intptr_t i = 0; i < count; ++i)
      record.notes.push_back(copy(api.mlirDiagnosticGetNote(diagnostic, i)));
    return record;
  }

  nb::list toPython(const std::vector<Record> &list) const {
    nb::list result;
    for (const Record &record : list)
      result.append(nb::make_tuple(
          static_cast<int>(record.severity), api.wrap(record.location),
          decode(record.message), toPython(record.notes)));
    return result;
  }

  std::mutex mutex;
  std::vector<Record> records;
  std::atomic<size_t> errors{0};
  bool attached = false;
  std::thread::id thread; // If set, other threads are left to other handlers.
  Api &api;
  nb::object owner; // Keeps `context` alive.
  MlirContext context;
  uint64_t id = 0;
};

} // namespace

void initDiagnostics(nb::module_ &m) {
  m.def("set_last_words", &setLastWords, "text"_a,
        "Has an abort of the process print this text first.");
  m.def("clear_last_words", &clearLastWords);
  nb::class_<Capture>(m, "Capture", "Consumes a context's diagnostics.")
      .def(nb::init<Api &, nb::handle, bool>(), "api"_a, "context"_a,
           "this_thread_only"_a, nb::keep_alive<1, 2>())
      .def_prop_ro("error_count", &Capture::errorCount)
      .def("reattach", &Capture::attach,
           "Becomes the first handler to be asked again.")
      .def("close", &Capture::close)
      .def("take_records", &Capture::take,
           nb::sig("def take_records(self) -> list[typing.Any]"),
           "Removes and returns (severity, location, message, notes)s.");
}

} // namespace mp
