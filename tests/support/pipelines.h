#pragma once

#include "headrace/pipeline.h"
#include "headrace/random.h"

namespace headrace::testing {

/// A few transformers of any kind that fit each other, and uint8 images of any size.
Pipeline random_chain(Random& random, int channels = 3);

}  // namespace headrace::testing
