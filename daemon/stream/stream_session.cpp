#include "daemon/stream/stream_session.h"

#include <boost/asio/connect.hpp>

#include "daemon/base/clock.h"
#include "daemon/base/throttled_log.h"
#include "proto/names.h"

namespace mife {
namespace {

using namespace std::chrono_literals;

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

awaitable<Place::Kind> StreamSession::find_owner(std::string stream, bool is_relayed,
                                                 std::chrono::nanoseconds patience,
                                                 const std::vector<std::string>* tags) {
  check_stream_name(stream_ = std::move(stream));
  has_left_ = false;
  Signal never(socket().get_executor());
  for (const auto start = Clock::now(); !has_left_ && Clock::now() < start + patience;
       co_await never.wait(50ms)) {
    forget_owner();
    const Place place = registry_.locate(stream_, tags);
    // The daemon that relayed it may have seen a newer roster.
    const bool has_seen_as_much = !is_relayed || Clock::now() > start + 2s;
    if (place.kind == Where::absent && tags == nullptr && has_seen_as_much) co_return Where::absent;
    if (place.kind == Where::there && is_relayed && has_seen_as_much) break;
    if (place.kind == Where::there && !is_relayed) co_await connect(place.addresses.of(port().port));
    if (place.kind != Where::here && !owner_) continue;
    term_ = place.term;
    if (!has_moved() && !has_left_) co_return place.kind;
  }
  forget_owner();
  co_return Where::moving;
}

bool StreamSession::has_moved() const {
  if (!term_) return false;
  const Place place = registry_.locate(stream_);
  return place.term != term_ || place.kind != (owner_ ? Where::there : Where::here);
}

awaitable<void> StreamSession::connect(Address address) {
  const std::optional<TlsContext> tls =
      access().tls_of(port().port) != nullptr ? access().peer_tls : std::nullopt;
  tcp::resolver resolver(socket().get_executor());
  const std::string service = std::to_string(address.port);
  const auto [unknown, endpoints] = co_await resolver.async_resolve(address.host, service, as_result);
  std::string failure = unknown ? unknown.message() : "";
  Link& owner = owner_.emplace(tcp::socket(socket().get_executor()));
  hang_up_after(2s);
  try {
    if (failure.empty()) {
      const auto [error, endpoint] = co_await asio::async_connect(owner.socket(), endpoints, as_result);
      if (error) failure = error.message();
    }
    if (failure.empty()) owner.set_options();
    if (failure.empty() && tls && !co_await owner.shake_hands(*tls, address.host)) failure = "it hung up";
  } catch (const TlsError& error) {
    failure = error.what();
  }
  owner_deadline_.expires_at(Clock::time_point::max());
  if (failure.empty()) co_return;
  owner_.reset();
  if (!std::exchange(has_warned_, true))
    warn_throttled("cannot reach the owner of stream " + stream_ + " at " + address.text() + ": " + failure);
}

void StreamSession::hang_up_after(std::chrono::nanoseconds patience) {
  owner_deadline_.expires_after(patience);
  owner_deadline_.async_wait([this, alive = weak_from_this()](error_code /*cancelled*/) {
    if (!alive.expired() && owner_ && owner_deadline_.expiry() <= Clock::now()) owner_->close();
  });
}

awaitable<void> StreamSession::pipe(std::string first) {
  if (!owner_ || !co_await owner_->write(std::move(first))) co_return;
  start(carry_to_owner(&link(), &*owner_));
  co_await carry(&*owner_, &link());
  // The other direction goes on reading for a moment: closing with unread input could destroy an Error on its
  // way.
  co_await link().end_writing();
  Signal never(socket().get_executor());
  co_await never.wait(200ms);
  leave_owner();
  close();
}

awaitable<std::string> StreamSession::exchange(std::string request, std::chrono::nanoseconds patience) {
  std::string answer;
  if (!owner_) co_return answer;
  hang_up_after(patience);
  co_await owner_->write(std::move(request));
  for (std::string piece(piece_bytes, '\0');;) {
    const auto [error, bytes] = co_await owner_->read_some(piece);
    answer.append(piece, 0, bytes);
    if (error) co_return answer;
  }
}

void StreamSession::leave_owner() {
  has_left_ = true;
  if (owner_) owner_->close();
}

}  // namespace mife
