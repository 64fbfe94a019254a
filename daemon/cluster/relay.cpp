#include "daemon/cluster/relay.h"

#include <boost/asio/connect.hpp>

#include "daemon/cluster/fleet.h"
#include "daemon/base/throttled_log.h"
#include "proto/names.h"

namespace mife {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Kind = Fleet::Place::Kind;

constexpr std::size_t piece_bytes = std::size_t{64} << 10U;

awaitable<void> carry(Link* from, Link* to) {
  std::string piece(piece_bytes, '\0');
  for (bool is_open = true; is_open;) {
    const auto [error, bytes] = co_await from->read_some(piece);
    std::vector<std::string_view> pieces(1, std::string_view(piece).substr(0, bytes));
    is_open = (bytes == 0 || co_await to->write(std::move(pieces))) && !error;
  }
}

awaitable<void> carry_to_owner(Link* peer, Link* owner) {
  co_await carry(peer, owner);
  co_await owner->end_writing();
}

}  // namespace

Relay::Relay(const asio::any_io_executor& executor, Services& services, Port port, std::string stream,
             bool is_relayed)
    : services_(services),
      port_(port),
      stream_(std::move(stream)),
      is_relayed_(is_relayed),
      deadline_(executor) {}

awaitable<Relay::Way> Relay::find(std::chrono::nanoseconds patience, const std::vector<std::string>* tags) {
  check_stream_name(stream_);
  Signal never(deadline_.get_executor());
  for (const auto start = Clock::now(); !is_closed_ && Clock::now() < start + patience;
       co_await never.wait(50ms)) {
    const Fleet::Place place = services_.fleet->place_of(stream_);
    // The daemon that relayed it may have seen a newer roster.
    const bool has_seen_as_much = !is_relayed_ || Clock::now() > start + 2s;
    if (place.kind == Kind::absent && tags != nullptr) {
      services_.fleet->ask_for(stream_, services_.settings.of_stream(stream_).definition(*tags));
    } else if (place.kind == Kind::absent && has_seen_as_much) {
      co_return Way::absent;
    } else if (place.kind == Kind::there && is_relayed_ && has_seen_as_much) {
      break;
    } else if (place.kind == Kind::here ||
               (place.kind == Kind::there && !is_relayed_ && co_await connect(place.addresses.of(port_)))) {
      term_ = place.term;
      if (!is_outdated() && !is_closed_) co_return place.kind == Kind::here ? Way::here : Way::there;
      term_.reset();
      link_.reset();
    }
  }
  co_return Way::none;
}

bool Relay::is_outdated() const {
  if (!term_) return false;
  const Fleet::Place place = services_.fleet->place_of(stream_);
  return place.term != term_ || place.kind != (link_ ? Kind::there : Kind::here);
}

awaitable<bool> Relay::connect(Address address) {
  const Access& access = services_.settings.access;
  const std::optional<TlsContext> tls = access.tls_of(port_) != nullptr ? access.peer_tls : std::nullopt;
  tcp::resolver resolver(deadline_.get_executor());
  const std::string port = std::to_string(address.port);
  const auto [unknown, endpoints] = co_await resolver.async_resolve(address.host, port, as_result);
  std::string failure = unknown ? unknown.message() : "";
  Link& link = link_.emplace(tcp::socket(deadline_.get_executor()));
  hang_up_after(2s);
  try {
    if (failure.empty()) {
      const auto [error, endpoint] = co_await asio::async_connect(link.socket(), endpoints, as_result);
      if (error) failure = error.message();
    }
    if (failure.empty()) link.set_options();
    if (failure.empty() && tls && !co_await link.shake_hands(*tls, address.host)) failure = "it hung up";
  } catch (const TlsError& error) {
    failure = error.what();
  }
  deadline_.expires_at(Clock::time_point::max());
  if (failure.empty()) co_return true;
  link_.reset();
  if (!std::exchange(has_warned_, true))
    warn_throttled("cannot reach the owner of stream " + stream_ + " at " + address.text() + ": " + failure);
  co_return false;
}

void Relay::hang_up_after(std::chrono::nanoseconds patience) {
  deadline_.expires_after(patience);
  deadline_.async_wait([weak = weak_from_this()](error_code /*cancelled*/) {
    const auto relay = weak.lock();
    if (relay && relay->link_ && relay->deadline_.expiry() <= Clock::now()) relay->link_->close();
  });
}

awaitable<void> Relay::pipe(Link& peer, std::string first, std::shared_ptr<void> peers_owner) {
  if (!link_ || !co_await link_->write(std::move(first))) co_return;
  spawn(deadline_.get_executor(), carry_to_owner(&peer, &*link_), std::move(peers_owner));
  co_await carry(&*link_, &peer);
  // The other direction goes on reading for a moment: closing with unread input could destroy an Error on its
  // way.
  co_await peer.end_writing();
  Signal never(deadline_.get_executor());
  co_await never.wait(200ms);
  close();
  peer.close();
}

awaitable<std::string> Relay::exchange(std::string request, std::chrono::nanoseconds patience) {
  std::string answer;
  if (!link_) co_return answer;
  hang_up_after(patience);
  co_await link_->write(std::move(request));
  for (std::string piece(piece_bytes, '\0');;) {
    const auto [error, bytes] = co_await link_->read_some(piece);
    answer.append(piece, 0, bytes);
    if (error) co_return answer;
  }
}

void Relay::close() {
  is_closed_ = true;
  if (link_) link_->close();
}

}  // namespace mife
