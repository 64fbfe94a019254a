#include "daemon/inputs/native/sender.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/projection/footprint.h"
#include "daemon/inputs/native/rows_decoder.h"
#include "daemon/base/clock.h"
#include "mife/v1/stream.pb.h"
#include "proto/framing.h"
#include "proto/names.h"

namespace mife {

using Input = StreamDefinition::Input;

Sender::Sender(const v1::Hello& hello, const std::string& peer_host, Registry& registry,
               ConnectedSenders& connected, Task replaced)
    : tags_(tags_of(hello)),
      run_{hello.source(), hello.run()},
      source_(hello.source().empty() ? peer_host : hello.source()),
      registry_(registry),
      stream_(registry.open(hello.stream(), tags_)),
      connected_(connected),
      replaced_(std::move(replaced)) {
  for (Sender* other : connected_[&stream_]) {
    if (run_.number != 0 && other->run_ == run_) other->replaced_();
  }
  if (run_.number != 0) stream_.release_sender(run_);
  connected_[&stream_].insert(this);
}

Sender::~Sender() {
  std::set<Sender*>& others = connected_[&stream_];
  others.erase(this);
  const bool has_twin =
      std::ranges::any_of(others, [this](const Sender* other) { return other->source_ == source_; });
  if (others.empty()) connected_.erase(&stream_);
  if (input_ == Input::readings && !has_twin && !is_to_stay_) stream_.submit({SourceGone{source_, now_ns()}});
  registry_.release(stream_);
}

Request Sender::decode(const v1::IngestRequest& message) {
  if (message.sequence() != 0 && run_.number == 0)
    throw ProtocolError("a sequence number needs Hello.run to be set");
  if (message.has_rows()) {
    begin(Input::rows);
    return {decode_rows(message.rows(), columns_, now_ns()), run_, message.sequence()};
  }
  if (message.has_readings()) {
    begin(Input::readings);
    Readings readings = decode_readings(message.readings(), columns_);
    stream_.count_unused(source_, "not_chosen", message.readings().tag_size() - readings.size());
    readings.source = source_;
    readings.arrival_ns = now_ns();
    return {std::move(readings), run_, message.sequence()};
  }
  if (message.has_flush()) return {Flush{}, run_, message.sequence()};
  if (message.has_hello()) throw ProtocolError("a connection takes only one Hello");
  throw ProtocolError("malformed request: it is empty, or of a kind that this version does not know");
}

void Sender::begin(Input input) {
  if (input_ == input) return;
  if (input == Input::rows && stream_.catalogue().definition().input != Input::readings) check_whole_rows();
  stream_.catalogue().claim(input);
  Catalogue::Match match = stream_.columns_for(tags_);
  if (!match.refusal.empty())
    throw ProtocolError(Refusal::limit, "the new tags are refused: " + match.refusal);
  if (std::ranges::count(match.columns, no_column) == std::ssize(tags_))
    throw ProtocolError(Refusal::misfit, "the stream's settings choose none of these tags");
  columns_ = std::move(match.columns);
  std::vector<std::string>().swap(tags_);
  input_ = input;
}

// One gateway may come back with more tags, or a few less. Two with different tags would make rows that are
// half empty.
void Sender::check_whole_rows() const {
  const Catalogue& catalogue = stream_.catalogue();
  const StreamDefinition& definition = catalogue.definition();
  const std::vector<std::string> lacking = catalogue.lacking_in(tags_);
  const bool has_new = catalogue.has_new(tags_);
  const bool has_company = std::ranges::any_of(connected_[&stream_], [this](const Sender* other) {
    return other->input_ == Input::rows && other->run_ != run_ &&
           (run_.source.empty() || other->run_.source != run_.source);
  });
  const bool is_a_return =
      stream_.runs().knows_source(run_.source) && 2 * lacking.size() < definition.tag_count();
  if ((!lacking.empty() && (has_company || !is_a_return)) || (has_new && has_company)) {
    throw ProtocolError(
        Refusal::misfit,
        fmt::format("{}. Rows must hold all of a stream's tags. Sources that each hold some of them send "
                    "Readings instead",
                    lacking.empty() ? "another gateway sends this stream's Rows with other tags"
                                    : "Hello lacks the stream's tag " + in_quotes(lacking[0])));
  }
  if (const auto refusal = width_refusal(definition.tag_count(), definition.settings); refusal && !has_new)
    throw ProtocolError(Refusal::misfit, *refusal);
}

}  // namespace mife
