#include "daemon/cluster/nats_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daemon/base/clock.h"

namespace mife {
namespace {

constexpr std::size_t bytes_per_read = std::size_t{1} << 20U;

// Appends wait behind a trim, so a long one is spread over them.
constexpr std::size_t erased_per_trim = 1024;
constexpr std::size_t erased_per_append = 32;

// Heads are stored as they lie in memory, with no padding.
struct [[gnu::packed]] RecordHead {
  std::uint64_t position = 0;
  std::uint32_t count = 0;
  std::uint64_t bytes = 0;
};

template <class Head>
std::string_view bytes_of(const Head& head) {
  return {reinterpret_cast<const char*>(&head), sizeof head};
}

template <class Head>
Head head_in(std::string_view bytes) {
  Head head;
  if (bytes.copy(reinterpret_cast<char*>(&head), sizeof head) < sizeof head)
    throw std::runtime_error("a message in NATS is cut short");
  return head;
}

void add_records(std::string group, std::uint32_t version, std::uint64_t after,
                 std::vector<Record>& records) {
  const auto owner = std::make_shared<const std::string>(std::move(group));
  for (std::string_view rest = *owner; !rest.empty();) {
    const auto head = head_in<RecordHead>(rest);
    rest.remove_prefix(sizeof(RecordHead));
    if (head.bytes > rest.size()) throw std::runtime_error("a record in NATS is cut short");
    if (head.position + head.count > after)
      records.push_back({head.position, head.count, {{rest.substr(0, head.bytes), owner}}, version});
    rest.remove_prefix(head.bytes);
  }
}

}  // namespace

struct [[gnu::packed]] NatsLog::Head {
  std::uint32_t version = 0;
  std::uint64_t term = 0;
  std::int64_t time_ns = 0;
  std::uint64_t first = 0;  // The log's first sequence, before which messages may be gone.
  std::uint64_t end = 0;    // Of the whole groups up to and including this message.
  std::uint32_t part = 0;   // Within its group.
  std::uint8_t ends_group = 1;
};

NatsLog::Head NatsLog::head_of(const Nats::Message& message) const {
  const auto head = head_in<Head>(message.bytes);
  if (head.version > version_) throw NewerFormat(name_, head.version, version_);
  return head;
}

// A message is lost for good, unless a later holder has trimmed it or NATS has yet to catch up.
std::vector<Nats::Message> NatsLog::messages(std::uint64_t first, std::size_t count) {
  try {
    return nats_.read(name_, first, count);
  } catch (const NatsLacks& lack) {
    catch_up();
    throw std::runtime_error(lack.what());
  }
}

NatsLog::NatsLog(Nats& nats, const std::string& stream, const std::string& part, std::uint32_t version,
                 std::shared_ptr<Term> term, bool may_create)
    : nats_(nats),
      name_(fmt::format("{}~{}~{}", nats.cluster_name(), subject_token(stream), part)),
      subject_(fmt::format("{}.store.{}.{}", nats.cluster_name(), subject_token(stream), part)),
      version_(version),
      term_(std::move(term)) {
  nats_.require_stream(name_, subject_, may_create || !term_->is_stored);
  catch_up();
  std::string fence(sizeof(Head), '\0');
  if (!publish(fence, {.end = end_})) throw NatsError("its former owner is still writing");
  mark(end_, last_ + 1);
}

// The last message is not the one expected: either a write of ours did happen after all, or we are fenced.
void NatsLog::catch_up() {
  const auto last = nats_.last(name_, subject_);
  if (last.value_or(Nats::Message()).sequence < last_)
    throw NatsError("NATS lacks messages that it has acknowledged, in " + name_);
  if (!last) return;
  const Head head = head_of(*last);
  if (head.term > term_->number) {
    term_->is_over = true;
    throw NatsError("another daemon has taken the stream over");
  }
  first_ = head.first;
  last_ = last->sequence;
  end_ = head.end;
}

bool NatsLog::publish(std::string& message, Head head) {
  head.version = version_;
  head.term = term_->number;
  head.time_ns = now_ns();
  head.first = head.first > first_ ? head.first : first_;
  message.replace(0, sizeof(Head), bytes_of(head));
  const auto sequence = nats_.append(subject_, message, last_);
  if (!sequence) return false;
  if (*sequence != last_ + 1) throw NatsError("NATS has stored a message out of its turn, in " + name_);
  first_ = head.first;
  last_ = *sequence;
  end_ = head.end;
  bytes_since_trim_ += message.size();
  return true;
}

void NatsLog::append(std::span<const Record> records) {
  const std::size_t max_bytes = nats_.max_message_bytes();
  const std::uint64_t last_before = last_;
  for (int conflicts = 0;;) {
    while (!records.empty() && records.front().end() <= end_) records = records.subspan(1);
    if (records.empty()) return erase_some(erased_per_append + (2 * (last_ - last_before)));
    std::size_t count = 0;
    for (std::size_t bytes = sizeof(Head); count < records.size(); ++count) {
      bytes += sizeof(RecordHead) + records[count].bytes();
      if (bytes > max_bytes) break;
    }
    if (!publish_group(records.first(std::max<std::size_t>(1, count)), max_bytes)) {
      if (++conflicts > 2) throw NatsError("NATS keeps refusing the next message of " + name_);
      catch_up();
    }
    mark(end_, last_ + 1);
  }
}

bool NatsLog::publish_group(std::span<const Record> records, std::size_t max_bytes) {
  std::string message(sizeof(Head), '\0');
  std::uint32_t part = 0;
  const auto add = [&](std::string_view bytes) {
    while (message.size() + bytes.size() > max_bytes) {
      const std::size_t room = max_bytes - message.size();
      if (!publish(message.append(bytes.substr(0, room)), {.end = end_, .part = part++, .ends_group = 0}))
        return false;
      bytes.remove_prefix(room);
      message.resize(sizeof(Head));
    }
    message.append(bytes);
    return true;
  };
  for (const Record& record : records) {
    if (!add(bytes_of(RecordHead{record.position, record.count, record.bytes()}))) return false;
    if (!std::ranges::all_of(record.payload, add, &Piece::bytes)) return false;
  }
  return publish(message, {.end = records.back().end(), .part = part});
}

std::vector<Record> NatsLog::read(std::uint64_t position) {
  std::vector<Record> records;
  if (position >= end_) return records;
  std::string group;
  std::uint32_t next_part = 0;
  std::size_t bytes = 0;
  for (std::uint64_t next = start_of(position);
       next <= last_ && (records.empty() || (bytes < bytes_per_read && records.back().end() < end_));) {
    std::size_t largest = 1;
    for (const Nats::Message& message :
         messages(next, std::min<std::uint64_t>(messages_per_read_, last_ + 1 - next))) {
      const Head head = head_of(message);
      next = message.sequence + 1;
      largest = std::max(largest, message.bytes.size());
      // A group that was given up, or whose start is trimmed, is passed over.
      if (head.part == 0) group.clear();
      if (head.part != 0 && head.part != next_part) continue;
      next_part = head.part + 1;
      group.append(message.bytes, sizeof(Head));
      if (head.ends_group == 0) continue;
      bytes += group.size();
      add_records(std::exchange(group, {}), head.version, records.empty() ? position : records.back().end(),
                  records);
    }
    messages_per_read_ = std::clamp<std::size_t>(bytes_per_read / largest, 1,
                                                 std::min<std::size_t>(256, 2 * messages_per_read_));
    if (group.empty() && !records.empty()) mark(records.back().end(), next);
  }
  return records;
}

std::uint64_t NatsLog::start_of(std::uint64_t position) {
  const auto after = marks_.upper_bound(position);
  std::uint64_t low = std::min(first_, last_);
  if (after != marks_.begin()) {
    low = std::max(low, std::prev(after)->second);
    if (std::prev(after)->first == position) return low;
  }
  const std::uint64_t high = after != marks_.end() ? std::min(after->second, last_) : last_;
  const std::uint64_t found = search(low, high, [position](const Head& head) { return head.end > position; });
  return std::max(first_, found - head_of(messages(found, 1).front()).part);
}

// The first sequence from `low` on whose message has reached something, or else `high`.
std::uint64_t NatsLog::search(std::uint64_t low, std::uint64_t high,
                              const std::function<bool(const Head&)>& is_reached) {
  while (low < high) {
    const std::uint64_t middle = low + ((high - low) / 2);
    if (is_reached(head_of(messages(middle, 1).front()))) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

void NatsLog::mark(std::uint64_t position, std::uint64_t sequence) {
  constexpr std::size_t most_marks = 512;
  if (marks_.size() >= most_marks) {
    bool drops = false;
    std::erase_if(marks_, [&drops](const auto& /*mark*/) { return std::exchange(drops, !drops); });
  }
  marks_[position] = sequence;
}

void NatsLog::trim(std::uint64_t position) {
  if (const auto after = marks_.upper_bound(position); after != marks_.begin())
    give_up_before(std::prev(after)->second);
}

// Not by the server's own limits: one on bytes reserves that much disk, and one on age could take the last
// message.
void NatsLog::trim(Retention retention) {
  const auto now = std::chrono::steady_clock::now();
  const auto interval = std::min<std::chrono::nanoseconds>(retention.age / 8, std::chrono::hours(1));
  if (bytes_since_trim_ < retention.bytes / 16 && now - trimmed_ < interval) return;
  const Nats::Extent extent = nats_.extent(name_);
  const double kept_share =
      std::min(1.0, static_cast<double>(retention.bytes) / static_cast<double>(extent.bytes + 1));
  const auto excess = static_cast<std::uint64_t>((1 - kept_share) * static_cast<double>(extent.messages));
  const auto first_since = [&](WallTime oldest) {
    return search(std::max(first_, extent.first + excess), last_,
                  [oldest](const Head& head) { return head.time_ns >= oldest.time_since_epoch().count(); });
  };
  const WallTime wall = std::chrono::system_clock::now();
  // A step from before this holder's time shows as a gap where the log would be cut.
  if (const auto cut = trimmed_ == Clock::time_point() ? first_since(wall - retention.age) : 0;
      cut > first_) {
    for (const Nats::Message& message : messages(cut - 1, 2))
      clock_.recall(WallTime(std::chrono::nanoseconds(+head_of(message).time_ns)));
  }
  give_up_before(first_since(clock_.oldest_kept(wall, now, retention.age)));
  bytes_since_trim_ = 0;
  trimmed_ = now;
}

// The log first says where it now starts. A former owner can then erase nothing that its successor reads.
void NatsLog::give_up_before(std::uint64_t sequence) {
  sequence = std::min(sequence, last_);
  if (sequence > first_) {
    std::string note(sizeof(Head), '\0');
    if (!publish(note, {.first = sequence, .end = end_})) return catch_up();
    std::erase_if(marks_, [sequence](const auto& mark) { return mark.second < sequence; });
  }
  erase_some(erased_per_trim);
}

void NatsLog::erase_some(std::size_t most) {
  if (first_ <= std::max<std::uint64_t>(1, unerased_)) return;
  try {
    if (unerased_ == 0) unerased_ = nats_.extent(name_).first;
    const std::uint64_t count = std::min<std::uint64_t>(most, first_ - std::min(first_, unerased_));
    nats_.erase(name_, unerased_, count);
    unerased_ += count;
  } catch (const NatsError&) {
    unerased_ = 0;  // They only take room until the next try.
  }
}

}  // namespace mife
