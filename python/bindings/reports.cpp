// What goes through a whole data set: inspecting, packing or indexing it, and a sheet of its first
// examples.

#include <sstream>

#include "define.h"
#include "module.h"
#include "storage.h"

namespace headrace::python {

HEADRACE_RECORD(PassedOver, what, remedy);
HEADRACE_RECORD(Account, format, split, splits, target, encoding, passed_over, first_label,
                examples, schema);
HEADRACE_RECORD(InspectOptions, workers, memory_budget, on_progress);
HEADRACE_RECORD(SourceReport, spec, smallest, median, largest, formats, reoriented);
HEADRACE_RECORD(ColumnReport, name, is_text, is_target, missing, distinct, has_more, smallest,
                largest);
HEADRACE_RECORD(InspectReport, examples, classes, examples_per_class, sources, bad, columns,
                account);
HEADRACE_RECORD(ContactSheetOptions, examples, columns, cell_size, source);
HEADRACE_RECORD(PackOptions, jpeg_quality, on_error, workers, memory_budget, on_progress, shuffle,
                pipeline);
HEADRACE_RECORD(IndexOptions, folder, target, storage, on_progress);
HEADRACE_RECORD(PackReport, examples, bytes, unindexed_images, bad);

namespace {

template <typename Report>
std::string report_text(const Report& report) {
  std::ostringstream text;
  text << report;
  return text.str();
}

}  // namespace

void bind_reports(nb::module_& module) {
  define(module, "inspect", {"dataset", "options"}, &inspect);
  define(module, "inspect_text", {"report"}, &report_text<InspectReport>);
  define(module, "account", {"dataset"}, &account);
  define(module, "account_text", {"account"}, &report_text<Account>);
  // Its own loader's end would wait for a function that is stuck.
  define<Runs::abandonably>(module, "contact_sheet", {"stream", "options"},
                            [](const DataStream& stream, const ContactSheetOptions& options) {
                              const std::vector<std::uint8_t> png = contact_sheet(stream, options);
                              return Bytes{std::string(png.begin(), png.end())};
                            });
  define(module, "pack", {"dataset", "path", "options"}, &pack);
  define(module, "index_shards", {"shards", "options"}, &index_shards);
}

}  // namespace headrace::python
