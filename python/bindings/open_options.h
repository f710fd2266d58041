#pragma once

#include "storage.h"

namespace headrace::python {

HEADRACE_CHOICES(TableTask, automatic, classes, regression, none, tags);
HEADRACE_RECORD(TableOptions, target, task, text_columns, missing, has_header, separator,
                decimal_mark, layout, memory_limit, workers, usual_missing, day_first, has_quotes,
                skip_totals, allow_unknown_words);
HEADRACE_RECORD(DiskCacheOptions, bytes, folder);
HEADRACE_RECORD(OpenOptions, split, classes, storage, table, format, encoding, first_label,
                disk_cache);

}  // namespace headrace::python
