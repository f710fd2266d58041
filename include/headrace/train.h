#pragma once

// The whole trainer (`headrace::train`), and the loader that feeds it.

#include "headrace/checkpoint.h"
#include "headrace/devices.h"
#include "headrace/headrace.h"
#include "headrace/layers.h"
#include "headrace/loss.h"
#include "headrace/model.h"
#include "headrace/optimizers.h"
#include "headrace/output_folder.h"
#include "headrace/ranks.h"
#include "headrace/run.h"
#include "headrace/saved_run.h"
#include "headrace/schedules.h"
#include "headrace/stages.h"
#include "headrace/trainer.h"
