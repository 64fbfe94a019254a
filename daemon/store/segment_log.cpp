#include "daemon/store/segment_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

#include "daemon/store/set_aside.h"

namespace mife {
namespace {

constexpr std::uint64_t bytes_per_read = std::uint64_t{1} << 20U;

std::string name_of(std::uint64_t first) {
  return fmt::format("{:020}.log", first);
}

}  // namespace

void SegmentLog::Segment::mark(std::uint64_t position, std::uint64_t offset) {
  if (marks.empty()) marks.push_back({first, file_header_bytes});
  if (offset >= marks.back().offset + bytes_per_read) marks.push_back({position, offset});
}

SegmentLog::SegmentLog(Disk& disk, Path folder, Path damaged_folder, std::size_t segment_bytes,
                       std::uint32_t version)
    : disk_(disk),
      folder_(std::move(folder)),
      damaged_folder_(std::move(damaged_folder)),
      segment_bytes_(segment_bytes),
      version_(version) {}

void SegmentLog::open() {
  for (const DirectoryEntry& entry : disk_.list(folder_)) {
    Segment segment{.bytes = entry.bytes, .modified = entry.modified};
    std::from_chars(entry.name.data(), entry.name.data() + entry.name.size(), segment.first);
    if (entry.name != name_of(segment.first)) continue;
    const auto header = read_bytes(segment, 0, std::min<std::uint64_t>(segment.bytes, file_header_bytes));
    segment.version = read_file_header(*header, log_kind, version_, path_of(segment)).value_or(0);
    segments_.push_back(segment);
    clock_.recall(segment.modified);
  }
  if (!segments_.empty()) mend_tail();
}

void SegmentLog::mend_tail() {
  Segment& last = segments_.back();
  const auto bytes = read_bytes(last, 0, last.bytes);
  const std::vector<FoundRecord> records = find_records(*bytes, file_header_bytes, last.first);
  // A hole before the last append had been synced, and is damage. One within it is where power failed.
  std::size_t kept = records.size();
  while (kept > 0 && !records[kept - 1].after_sync) --kept;
  const auto follows_on = [&](std::size_t index) {
    return records[index].offset == (index == 0 ? file_header_bytes : records[index - 1].end_offset());
  };
  while (kept < records.size() && follows_on(kept)) ++kept;
  end_ = kept == 0 ? last.first : records[kept - 1].position + records[kept - 1].count;
  const std::uint64_t kept_bytes = kept == 0 ? 0 : records[kept - 1].end_offset();

  // Whole records after the hole leave room for doubt, and a header is synced before anything follows it.
  const std::uint64_t cut_bytes = last.bytes - std::min(last.bytes, std::max(kept_bytes, file_header_bytes));
  const bool is_in_doubt = cut_bytes > 0 && (kept < records.size() || last.version == 0);
  if (is_in_doubt) set_aside(last, kept_bytes, {.first = end_, .bytes = cut_bytes});
  const auto file = disk_.open(path_of(last));
  if (!is_in_doubt && cut_bytes > 0) {
    file->truncate(last.bytes - cut_bytes);
    damage_.push_back({.first = end_, .bytes = cut_bytes});
  }
  last.bytes = kept_bytes;
  // After a mere kill, what was read may have come from the cache. It is about to be relied on.
  file->sync();
  disk_.sync_directory(folder_);
}

void SegmentLog::start_segment(std::uint64_t first) {
  active_.reset();
  disk_.make_directory(folder_);
  if (segments_.empty() || segments_.back().first != first) segments_.emplace_back();
  Segment& segment = segments_.back() = {.first = first, .modified = disk_.now(), .version = version_};
  auto file = disk_.create(path_of(segment));
  const std::string header = file_header(log_kind, version_);
  file->write(0, std::vector<std::string_view>{header});
  file->sync();
  disk_.sync_directory(folder_);
  segment.bytes = file_header_bytes;
  active_ = std::move(file);
  active_since_ = segment.modified;
}

void SegmentLog::append(std::span<const Record> records) {
  if (records.front().position < end_)
    throw std::logic_error("an append lies before the end of " + folder_.string());
  // After a failed sync the cache may hold pages that it will never write, so they go before all else.
  if (has_failed_tail_) active_->truncate(segments_.back().bytes);
  has_failed_tail_ = false;
  if (!active_ || segments_.back().bytes >= segment_bytes_) start_segment(records.front().position);

  std::string headers;
  for (const Record& record : records) headers += record_header(record, headers.empty());
  std::vector<std::string_view> pieces;
  for (std::size_t index = 0; index < records.size(); ++index) {
    pieces.push_back(std::string_view(headers).substr(index * record_header_bytes, record_header_bytes));
    for (const Piece& piece : records[index].payload) pieces.push_back(piece.bytes);
  }
  Segment& segment = segments_.back();
  has_failed_tail_ = true;
  active_->write(segment.bytes, pieces);
  active_->sync();
  has_failed_tail_ = false;

  for (const Record& record : records) {
    segment.mark(record.position, segment.bytes);
    segment.bytes += record_header_bytes + record.bytes();
  }
  segment.modified = disk_.now();
  end_ = records.back().end();
  write_seal();
}

// An empty record that shows the append before it to be synced, so that damage in it will not pass for
// a torn tail. The next append overwrites it. It is only a help, and may fail or get lost.
void SegmentLog::write_seal() {
  const std::string seal = record_header({.position = end_, .count = 0}, true);
  try {
    active_->write(segments_.back().bytes, std::vector<std::string_view>{seal});
  } catch (const std::system_error&) {
    return;
  }
}

std::vector<Record> SegmentLog::read(std::uint64_t position) {
  std::vector<Record> records;
  auto segment = std::ranges::upper_bound(segments_, position, {}, &Segment::first);
  if (segment != segments_.begin()) --segment;
  for (; segment != segments_.end() && records.empty(); ++segment) {
    const std::uint64_t limit = segment + 1 == segments_.end() ? end_ : segment[1].first;
    if (position < limit && segment->first < limit) read_segment(*segment, position, limit, records);
  }
  return records;
}

void SegmentLog::read_segment(Segment& segment, std::uint64_t position, std::uint64_t limit,
                              std::vector<Record>& records) {
  if (segment.marks.empty()) {
    segment.mark(segment.first, file_header_bytes);
    const auto bytes = read_bytes(segment, 0, segment.bytes);
    for (const FoundRecord& found : find_records(*bytes, file_header_bytes, segment.first))
      segment.mark(found.position, found.offset);
    if (segment.version == 0)
      set_aside(segment, 0, {.first = segment.first, .end = segment.first, .bytes = file_header_bytes});
  }
  auto mark =
      std::ranges::upper_bound(segment.marks, std::max(position, segment.first), {}, &Mark::position) - 1;
  for (; mark != segment.marks.end() && records.empty(); ++mark) {
    const std::uint64_t end = mark + 1 == segment.marks.end() ? segment.bytes : mark[1].offset;
    const auto bytes = read_bytes(segment, std::min(mark->offset, end), end);
    std::size_t whole_up_to = 0;
    std::uint64_t next = mark->position;
    const auto hole_up_to = [&](std::size_t offset, std::uint64_t end_position) {
      if (offset != whole_up_to)
        set_aside(segment, mark->offset + whole_up_to,
                  {.first = next, .end = std::min(limit, end_position), .bytes = offset - whole_up_to});
    };
    for (const FoundRecord& found : find_records(*bytes, 0, mark->position)) {
      hole_up_to(found.offset, found.position);
      if (found.position >= limit) return;
      whole_up_to = found.end_offset();
      next = found.position + found.count;
      if (found.count > 0 && found.position + found.count > position)
        records.push_back({found.position, found.count, {{found.payload, bytes}}, segment.version});
      if (found.position + found.count >= limit) return;
    }
    hole_up_to(bytes->size(), mark + 1 == segment.marks.end() ? limit : mark[1].position);
  }
}

void SegmentLog::trim(std::uint64_t position) {
  // An empty segment goes on naming the end, so that the last full one can go.
  const bool all_may_go =
      position >= end_ && !segments_.empty() &&
      (segments_.back().first < end_ || (segments_.back().bytes == 0 && segments_.size() > 1));
  const auto remove_older = [&] {
    for (; segments_.size() > 1 && segments_[1].first <= position; segments_.pop_front())
      disk_.remove(path_of(segments_.front()));
  };
  // The last one is only known to be there once it has its header.
  if (segments_.empty() || segments_.back().bytes > 0) remove_older();
  if (!all_may_go || has_failed_tail_) return;
  start_segment(end_);
  remove_older();
}

void SegmentLog::trim(Retention retention) {
  constexpr int segments_per_age = 8;
  const WallTime now = disk_.now();
  if (!has_failed_tail_ && now - active_since_ > retention.age / segments_per_age) active_.reset();
  const WallTime oldest = clock_.oldest_kept(now, disk_.uptime(), retention.age);
  // An empty segment records when a step was seen, or every start would take it for a new one.
  if (!segments_.empty() && segments_.back().first < end_ && !has_failed_tail_ &&
      segments_.back().modified >= oldest && now - segments_.back().modified > retention.age)
    start_segment(end_);
  std::uint64_t kept_from = end_;
  std::uint64_t bytes = 0;
  for (const Segment& segment : std::views::reverse(segments_)) {
    if (bytes >= retention.bytes || segment.modified < oldest) return trim(kept_from);
    bytes += segment.bytes;
    kept_from = segment.first;
  }
}

std::vector<Damage> SegmentLog::take_damage() {
  return std::exchange(damage_, {});
}

void SegmentLog::set_aside(Segment& segment, std::uint64_t offset, Damage damage) {
  if (std::ranges::count(segment.holes, offset) > 0 || !disk_.open(path_of(segment))) return;
  damage.place = keep_aside(disk_, path_of(segment), damaged_folder_);
  damage_.push_back(std::move(damage));
  segment.holes.push_back(offset);
}

Path SegmentLog::path_of(const Segment& segment) const {
  return folder_ / name_of(segment.first);
}

std::shared_ptr<const std::string> SegmentLog::read_bytes(const Segment& segment, std::uint64_t offset,
                                                          std::uint64_t end) {
  auto bytes = std::make_shared<std::string>();
  // A file that someone has removed or cut short is a hole like any other.
  if (const auto file = disk_.open(path_of(segment))) {
    bytes->resize(std::clamp(file->size(), offset, end) - offset);
    file->read(offset, *bytes);
  }
  return bytes;
}

}  // namespace mife
