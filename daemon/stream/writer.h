#pragma once

#include "daemon/stream/input/decoded.h"
#include "daemon/stream/registry.h"

namespace mife {

// One input's hold on a stream that is served here, which it creates if need be. It claims the stream for
// rows or readings, maps tags to columns, and says when to hold back. Network thread only. Refusals are
// ProtocolErrors.
class Writer {
 public:
  using Input = StreamDefinition::Input;

  // A source on a connection of its own, which names its tags once. The end of its writer shows that it has
  // gone.
  struct Connection {
    std::string source;
    Run run;
    std::vector<std::string> tags;
    std::chrono::nanoseconds period;  // Between its readings, if it says.
    Task replaced;                    // Called if a newer connection of the same run comes.
  };

  Writer(Registry& registry, const std::string& stream, Connection connection = {});
  ~Writer();
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  void claim(Input input) { stream_.catalogue_.claim(input); }

  // For a connection: claims the stream, and gives the column of each of its tags, or `no_column`.
  std::span<const std::uint32_t> columns_for(Input input);
  // Whether its rows must come as readings, since others are being assembled.
  bool assembles_rows() const { return stream_.definition().input == Input::readings; }
  // Tells what became of its readings up to its last Flush, once all that is acknowledged has been applied.
  void ask_outcome(const std::function<void(FlushOutcome)>& tell);
  void write(Event event, std::uint64_t sequence = 0, Sequencer::Replies replies = {});
  std::uint64_t last_sequence() const { return stream_.sequencer_.runs().last_sequence(connection_.run); }
  const Connection& connection() const { return connection_; }
  void stay_present() { is_to_stay_ = true; }  // The daemon is stopping, which says nothing about the source.

  // For messages that name their tags. `durable` is told why new tags were refused, if they were.
  void write(Decoded decoded, const std::function<void(const std::string& refusal)>& durable);
  void leave_out_hosts(Decoded& decoded) { stream_.host_names_.apply(decoded, stream_.catalogue_); }

  // A sender that cannot wait for `admitted` or `durable` asks this first. It gives the disk's problem, if
  // any.
  std::optional<std::string> holding_back() const;
  // Whether this source is to wait for a slower one, or the open rows would outgrow their memory.
  bool is_too_far_ahead(const std::string& source) const;
  // Why a message with this as its newest time will be in no row, if that is its unit.
  std::optional<std::string> wrong_unit(std::int64_t time_ns) const;
  void check_stream() const;  // Throws if it has failed.
  FrameGate& frame_gate() { return stream_.frame_gate_; }

  // For the status.
  void count_not_chosen(std::size_t readings) {
    stream_.count_unused(connection_.source, "not_chosen", readings);
  }
  std::map<std::string, std::string>& subscriptions() { return stream_.notes_.subscriptions; }
  std::map<std::string, SubscriptionNotes>& subscription_notes() { return stream_.notes_.subscription_notes; }
  bool has_heard_from(const std::string& source) const;  // Or from one whose name goes on with a slash.

 private:
  void check_period() const;
  Catalogue::Match match(std::span<const std::string> names);
  void check_whole_rows() const;

  Registry& registry_;
  Connection connection_;
  Stream& stream_;
  Input input_ = Input::undecided;  // Of the connection.
  std::vector<std::uint32_t> columns_;
  bool is_to_stay_ = false;
};

}  // namespace mife
