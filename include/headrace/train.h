#pragma once

// The whole trainer (`headrace::train`), and the loader that feeds it.

#include "headrace/headrace.h"
#include "headrace/model.h"
#include "headrace/optimizers.h"
#include "headrace/trainer.h"
