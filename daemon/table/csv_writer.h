#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mife {

// Builds lines of CSV, cell by cell.
class CsvWriter {
 public:
  // The shortest text that reads back as the same float.
  void number(float value);
  void number(double value);

  // Quoted where needed. What a spreadsheet would run as a formula gets a leading apostrophe.
  void text(std::string_view value);

  // ISO 8601, in UTC.
  void time(std::int64_t time_ns);

  void end_line();

  // Hands over what has been built so far.
  std::string take();

 private:
  std::string lines_;
  std::int64_t last_second_ = 0;  // Rows mostly share their second, and spelling it out is slow.
  std::string last_second_text_;
};

}  // namespace mife
