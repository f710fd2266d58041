#include <cmath>

#include "headrace/train.h"
#include "tests/support/errors.h"

namespace headrace {
namespace {

TEST(ModelText, ReadsBackWhatItPrints) {
  EXPECT_EQ(to_string(Mlp({512, 256})), "mlp(512, 256)");
  for (const char* text :
       {"linear", "mlp(3)", "mlp(512, 256, 1)", "wide_deep(100, 50)",
        "wide_deep(4, embedding_width=3, dropout=0.25)", "embedding(wide, pooling=mean)",
        "input(features) | dense(64) | gelu | dropout(0.1) | dense(bias=false, name=last) | bias",
        "embedding(x, width=2, rows=5000000000, pooling=sum, weights=w)",
        "embedding(x, sparse=false, initial_deviation=0.5, name=table) | tanh",
        "mixer(patch_size=4, width=8, blocks=1, patch_hidden=2, channel_hidden=3)",
        "input(x) | patches(4, width=8, name=stem) | layer_norm | dense(3, axis=patches) | flatten",
        "input(x) | patches(2) | batch_norm(eps=0.001, momentum=0.5) | mean_pool",
        "input(x) | layer_norm(eps=1, name=norm)",
        "input(x) | keep(v0) | relu | keep(v1) | take(v0) | sigmoid | keep(v2) | add([v1, v2])"}) {
    EXPECT_EQ(to_string(parse_model(text)), text);
  }
}

TEST(ModelText, MistakesAreExplained) {
  EXPECT_ERROR(UsageError, "'mlp'", parse_model("mpl(3)"));
  EXPECT_ERROR(UsageError, "mlp needs 'hidden_widths'", parse_model("mlp"));
  EXPECT_ERROR(UsageError, "at least 1, not 0", parse_model("mlp(4, 0)"));
  EXPECT_ERROR(UsageError, "a whole number", parse_model("mlp(4, 2.5)"));
  EXPECT_ERROR(UsageError, "too many arguments", parse_model("linear(4)"));
  EXPECT_ERROR(UsageError, "needs a hidden width", Mlp(std::vector<int>{}));
  EXPECT_ERROR(UsageError, "dropout must be at least 0", parse_model("wide_deep(4, dropout=1)"));
  EXPECT_ERROR(UsageError, "'gelu'", parse_model("input(x) | gleu"));
  EXPECT_ERROR(UsageError, "needs a layer before it", parse_model("dense(3) | relu"));
  EXPECT_ERROR(UsageError, "no keep(b)", parse_model("input(x) | keep(a) | add([a, b])"));
  EXPECT_ERROR(UsageError, "no other layer has", parse_model("input(x) | keep(a) | keep(a)"));
  EXPECT_ERROR(UsageError, "does not lead to the last", parse_model("input(x) | input(y) | dense"));
  EXPECT_ERROR(UsageError, "the rate must be", parse_model("input(x) | dropout(1)"));
  EXPECT_ERROR(UsageError, "cannot be negative", parse_model("input(x) | dense(-1)"));
  EXPECT_ERROR(UsageError, "a whole number", parse_model("embedding(x, rows=-1)"));
  EXPECT_ERROR(UsageError, "the name of a source", parse_model("input | dense"));
  EXPECT_ERROR(UsageError, "blocks must be at least 1", parse_model("mixer(blocks=0)"));
  EXPECT_ERROR(UsageError, "at most 99 blocks", parse_model("mixer(blocks=2000000000)"));
  EXPECT_ERROR(UsageError, "straight after input", parse_model("input(x) | relu | patches"));
  EXPECT_ERROR(UsageError, "size must be at least 1", parse_model("input(x) | patches(0)"));
  EXPECT_ERROR(UsageError, "epsilon must be", parse_model("input(x) | layer_norm(eps=0)"));
  EXPECT_ERROR(UsageError, "momentum must be", parse_model("input(x) | batch_norm(momentum=2)"));
  std::string deep = "input(x)";
  while (deep.size() < 10'000) deep += " | relu";
  EXPECT_ERROR(UsageError, "at most 1000 layers deep", parse_model(deep));
}

TEST(OptimizerText, ReadsBackWhatItPrints) {
  EXPECT_EQ(to_string(parse_optimizer("adam")), "adam(lr=0.001)");
  EXPECT_EQ(to_string(parse_optimizer("sgd(0.1, 0.9)")), to_string(Sgd({0.1, 0.9})));
  for (const char* text :
       {"sgd(lr=0.5, momentum=0.9, weight_decay=0.01, nesterov=true)",
        "adam(lr=0.01, beta1=0.8, beta2=0.9, eps=1e-06, weight_decay=0.1)",
        "adamw(lr=0.01, weight_decay=0)",
        "adagrad(lr=0.1, initial_accumulator=0.5, eps=1e-06, weight_decay=0.1)",
        "rmsprop(lr=0.1, alpha=0.9, eps=1e-06, weight_decay=0.1, momentum=0.5, centered=true)",
        "ftrl(lr=0.1, l1=1, l2=2, l2_shrinkage=3, beta=4, lr_power=-1, initial_accumulator=0)"}) {
    EXPECT_EQ(to_string(parse_optimizer(text)), text);
  }
}

TEST(OptimizerText, MistakesAreExplained) {
  EXPECT_ERROR(UsageError, "'adam'", parse_optimizer("adan"));
  EXPECT_ERROR(UsageError, "'learning_rate'", parse_optimizer("adam(learning_rat=1)"));
  EXPECT_ERROR(UsageError, "'momentum'", parse_optimizer("sgd(momentun=0.9)"));
  EXPECT_ERROR(UsageError, "learning_rate must be at least 0", parse_optimizer("sgd(-1)"));
  EXPECT_ERROR(UsageError, "fit a float32", parse_optimizer("adam(lr=1e99)"));
  EXPECT_ERROR(UsageError, "nesterov needs a momentum", parse_optimizer("sgd(nesterov=true)"));
  EXPECT_ERROR(UsageError, "beta2 must be at least 0 and less than 1", Adam({.beta2 = 1}));
  EXPECT_ERROR(UsageError, "epsilon must be above 0", Adam({.epsilon = 0}));
  EXPECT_ERROR(UsageError, "not nan", Sgd({.weight_decay = std::nan("")}));
  EXPECT_ERROR(UsageError, "learning_rate_power must be at most 0",
               parse_optimizer("ftrl(lr_power=0.5)"));
  EXPECT_ERROR(UsageError, "learning_rate must be above 0", parse_optimizer("ftrl(0)"));
}

TEST(ScheduleText, ReadsBackWhatItPrints) {
  for (const char* text : {"constant", "warmup(steps=10)", "step(every=5000000000, factor=0.5)",
                           "cosine(steps=100, final_factor=0.1, warmup=10)"}) {
    EXPECT_EQ(to_string(parse_learning_rate_schedule(text, 7)), text);
  }
  EXPECT_EQ(to_string(parse_learning_rate_schedule("cosine", 7)), to_string(CosineDecay({7})));
}

TEST(ScheduleText, MistakesAreExplained) {
  EXPECT_ERROR(UsageError, "'cosine'", parse_learning_rate_schedule("cosin(4)"));
  EXPECT_ERROR(UsageError, "cosine needs 'steps'", parse_learning_rate_schedule("cosine"));
  EXPECT_ERROR(UsageError, "a whole number", parse_learning_rate_schedule("warmup(1.5)"));
  EXPECT_ERROR(UsageError, "every must be from 1", StepDecay({}));
  EXPECT_ERROR(UsageError, "steps must be from 1", Warmup(0));
  EXPECT_ERROR(UsageError, "factor must be from 0 to 1", StepDecay({1, 2}));
  EXPECT_ERROR(UsageError, "must be shorter", CosineDecay({.steps = 5, .warmup = 5}));
}

TEST(TextNames, ThoseOfTheCodeWorkAndTheShortOnesArePrinted) {
  EXPECT_EQ(to_string(parse_optimizer("adam_w(learning_rate=0.5, epsilon=1)")),
            "adamw(lr=0.5, eps=1)");
  EXPECT_EQ(to_string(parse_optimizer("ftrl(learning_rate_power=-1)")),
            "ftrl(lr=0.1, lr_power=-1)");
  EXPECT_EQ(to_string(parse_optimizer("rms_prop")), to_string(RmsProp()));
  EXPECT_EQ(to_string(parse_learning_rate_schedule("cosine_decay", 7)),
            to_string(CosineDecay({7})));
  EXPECT_EQ(to_string(parse_learning_rate_schedule("step_decay(7)")), to_string(StepDecay({7})));
  EXPECT_EQ(to_string(parse_model("linear_model")), "linear");
  EXPECT_EQ(to_string(parse_model("mlp(hidden_widths=[4, 2])")), "mlp(4, 2)");
  EXPECT_EQ(to_string(parse_model("input(x) | layer_norm(epsilon=1) | batch_norm(epsilon=2)")),
            "input(x) | layer_norm(eps=1) | batch_norm(eps=2)");
  EXPECT_EQ(parse_stage_schedule("zero_bubble"), StageSchedule::zero_bubble);
  EXPECT_EQ(to_string(parse_stage_schedule("one_forward_one_backward")), "1f1b");
}

TEST(TextNames, AnOptionUnderBothOfItsNamesIsGivenTwice) {
  EXPECT_ERROR(UsageError, "given twice", parse_optimizer("sgd(lr=1, learning_rate=2)"));
  EXPECT_ERROR(UsageError, "given twice", parse_optimizer("sgd(1, learning_rate=2)"));
}

TEST(LossText, ReadsBackWhatItPrints) {
  EXPECT_EQ(parse_loss("mae"), Loss::mae);
  for (const char* text : {"cross_entropy", "binary_cross_entropy", "mse", "mae", "mean"}) {
    EXPECT_EQ(to_string(parse_loss(text)), text);
  }
  EXPECT_ERROR(UsageError, "'cross_entropy'", parse_loss("crossentropy"));
}

}  // namespace
}  // namespace headrace
