#include "src/stream/feed.h"

#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/stream/description.h"

namespace headrace::detail {
namespace {

class FeedNames final : public Reader {
 public:
  FeedNames(const Schema& schema, std::string feed, std::shared_ptr<const Reader> names)
      : Reader(0, schema), feed_(std::move(feed)), names_(std::move(names)) {}

  std::string key(std::size_t index) const override {
    return names_ ? names_->key(index) : std::to_string(index);
  }

  std::string origin(std::size_t index) const override {
    return names_ ? names_->origin(index) : fmt::format("example {} of {}", index, feed_);
  }

  Record fetch(std::size_t /*index*/, std::size_t /*source*/,
               const Fetch& /*fetch*/) const override {
    fail<UsageError>("{} has no random access", feed_);
  }

 private:
  std::string feed_;
  std::shared_ptr<const Reader> names_;
};

}  // namespace

Feed::Feed(Traits traits, const Schema& schema, std::shared_ptr<const Reader> names)
    : traits_(std::move(traits)),
      reader_(std::make_shared<FeedNames>(schema, traits_.name, std::move(names))) {}

std::shared_ptr<const StreamDescription> describe_feed(std::shared_ptr<const Feed> feed,
                                                       const SequentialScheme& scheme,
                                                       const StreamOptions& options) {
  const std::string& name = feed->traits().name;
  if (options.on_error == OnError::substitute) {
    fail<UsageError>("data stream: {} has no examples to substitute; use skip", name);
  }
  auto stream =
      std::make_shared<StreamDescription>(feed->reader(), Access::impl(Scheme(scheme)), options);
  stream->become_sequential(name);
  stream->feed = std::move(feed);
  return stream;
}

}  // namespace headrace::detail
