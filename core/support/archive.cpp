#include "core/support/archive.h"

#include <utility>

namespace mife {

Archive::Archive(std::string_view bytes, std::uint32_t version)
    : Archive(
          [bytes](std::span<char> out) mutable { bytes.remove_prefix(bytes.copy(out.data(), out.size())); },
          bytes.size(), version) {}

void Archive::raw(void* data, std::size_t bytes) {
  constexpr std::size_t piece_bytes = std::size_t{1}
                                      << 20U;  // Growing one string further would copy it again.
  if (bytes == 0) return;
  if (!is_loading()) {
    if (pending_.size() + bytes > piece_bytes) add_piece({});
    pending_.append(static_cast<const char*>(data), bytes);
    return;
  }
  if (bytes > bytes_left_) throw BadArchive("stored data ends early");
  bytes_left_ -= bytes;
  read_({static_cast<char*>(data), bytes});
}

std::size_t Archive::length(std::size_t size, std::size_t least_item_bytes) {
  raw(&size, sizeof size);
  if (is_loading() && size > bytes_left_ / least_item_bytes)
    throw BadArchive("a stored list is longer than its file");
  return size;
}

std::vector<Piece> Archive::take_pieces() {
  add_piece({});
  return std::exchange(pieces_, {});
}

void Archive::add_piece(Piece piece) {
  if (!pending_.empty()) {
    const auto owner = std::make_shared<const std::string>(std::exchange(pending_, {}));
    pieces_.push_back({*owner, owner});
  }
  if (!piece.bytes.empty()) pieces_.push_back(std::move(piece));
}

}  // namespace mife
