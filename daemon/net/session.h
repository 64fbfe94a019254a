#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/access.h"
#include "daemon/base/frame_gate.h"
#include "daemon/base/limits.h"
#include "daemon/net/link.h"
#include "daemon/net/refusals.h"
#include "proto/address.h"
#include "proto/framing.h"

namespace mife {

// What the sessions of one port share.
struct PortState {
  Port port;
  Refusals refusals{port_names.at(static_cast<std::size_t>(port))};
  FrameGate large_requests;  // Those that are not yet a stream's.
};

// One accepted connection. It lives for as long as one of its coroutines runs.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(tcp::socket socket, PortState& port);
  virtual ~Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  awaitable<void> serve(std::optional<TlsContext> tls);

  // The settings have changed, and may no longer let this peer in.
  virtual void reconsider() {}

  // The daemon is stopping: finish what is owed to the peer, and end.
  virtual void wind_down() { close(); }

  // In place of `serve`: says why, as far as that goes without waiting, and closes.
  void turn_away(const std::string& reason, bool expects_tls);

  void close() { link_.close(); }
  const Link& link() const { return link_; }

 protected:
  virtual awaitable<void> run() = 0;

  // The bytes that tell this kind of peer that it is refused.
  virtual std::string refusal(const std::string& reason) const = 0;

  // Called before more of a frame of this size is read.
  virtual awaitable<void> make_room_for(std::size_t /*frame_bytes*/) { co_return; }

  // Logs the reason, sends it and closes.
  awaitable<void> refuse(ProtocolError error);
  void count_refusal(Refusal reason, const std::string& text);

  // Nothing at the end of the input. Throws ProtocolError on a bad frame, or when time runs out.
  awaitable<std::optional<std::string_view>> read_message();
  awaitable<bool> write(std::vector<std::string_view> frames) { return link_.write(std::move(frames)); }
  awaitable<bool> write(std::string frame) { return link_.write(std::move(frame)); }

  // Closing with unread input resets the connection, which could destroy the last reply on its way.
  awaitable<void> close_gently();

  void stop_reading();
  bool has_stopped_reading() const { return reading_stopped_; }
  void limit_reading_to(std::chrono::nanoseconds patience);
  void close_after(std::chrono::nanoseconds patience);
  void cancel_deadline() { deadline_.expires_at(asio::steady_timer::time_point::max()); }

  void start(awaitable<void> work) { spawn(socket().get_executor(), std::move(work), shared_from_this()); }
  PortState& port() { return port_; }
  tcp::socket& socket() { return link_.socket(); }
  Link& link() { return link_; }
  const Address& peer() const { return peer_; }
  FrameReader& reader() { return reader_; }

 private:
  bool has_deadline() const { return deadline_.expiry() != asio::steady_timer::time_point::max(); }
  void at_deadline(std::chrono::nanoseconds patience, void (*action)(Session&));

  Link link_;
  Address peer_;
  PortState& port_;
  FrameReader reader_;
  asio::steady_timer deadline_;
  bool reading_stopped_ = false;
  bool timed_out_ = false;
};

}  // namespace mife
