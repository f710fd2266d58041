#pragma once

// The whole loader (`headrace::data`). The trainer is in <headrace/train.h>.

#include "headrace/batch.h"
#include "headrace/dataset.h"
#include "headrace/datasets.h"
#include "headrace/dtype.h"
#include "headrace/error.h"
#include "headrace/inspect.h"
#include "headrace/literals.h"
#include "headrace/loader.h"
#include "headrace/pack.h"
#include "headrace/pipeline.h"
#include "headrace/profile.h"
#include "headrace/random.h"
#include "headrace/schema.h"
#include "headrace/scheme.h"
#include "headrace/storage.h"
#include "headrace/stream.h"
#include "headrace/tensor.h"
#include "headrace/trace.h"
#include "headrace/transformers.h"
