#include "daemon/cli/selection_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "daemon/base/json.h"
#include "daemon/cli/terminal.h"

namespace mife {
namespace {

Json selected_names(const SelectionReport& report) {
  Json names = Json::array();
  for (const std::size_t tag : report.selection.selected) names.push_back(report.tags[tag]);
  return names;
}

// A JSON list is also YAML, with every name safely quoted.
std::string settings_line(const SelectionReport& report) {
  std::vector<std::string> names;
  for (const Json& name : selected_names(report)) names.push_back(text_of(name));
  return fmt::format("tags: [{}]\n", fmt::join(names, ", "));
}

// The selected in their order, then the others by falling score.
std::vector<std::size_t> report_order(const Selection& selection) {
  std::vector<std::size_t> others;
  for (std::size_t tag = 0; tag < selection.verdicts.size(); ++tag) {
    if (std::ranges::find(selection.selected, tag) == selection.selected.end()) others.push_back(tag);
  }
  std::ranges::stable_sort(others, std::greater(),
                           [&](std::size_t tag) { return selection.verdicts[tag].score; });
  others.insert(others.begin(), selection.selected.begin(), selection.selected.end());
  return others;
}

void print_json(const SelectionReport& report, std::string_view method) {
  const Selection& selection = report.selection;
  Json json{{"method", method},
            {"selected", selected_names(report)},
            {"rows", report.rows},
            {"classes", report.classes},
            {"notes", selection.notes}};
  if (selection.subset_score) json["eva"] = *selection.subset_score;
  Json scores;
  Json reasons;
  Json woe;
  for (const std::size_t tag : report_order(selection)) {
    const Verdict& verdict = selection.verdicts[tag];
    scores[report.tags[tag]] = verdict.score;
    reasons[report.tags[tag]] = verdict.reason;
    for (const EvidenceBin& bin : verdict.evidence) {
      woe[report.tags[tag]].push_back(
          {{"from", bin.from ? Json(*bin.from) : Json()}, {"rows", bin.rows}, {"woe", bin.woe}});
    }
  }
  json["scores"] = std::move(scores);
  json["reasons"] = std::move(reasons);
  if (!woe.is_null()) json["woe"] = std::move(woe);
  for (std::size_t tag = 0; tag < report.delays.size(); ++tag)
    json["delays"][report.tags[tag]] = report.delays[tag];
  if (report.period) json["period_s"] = report.period->count();
  print(text_of(json) + "\n");
}

void print_evidence(const SelectionReport& report, std::size_t tag) {
  print(fmt::format("\nWoE of {}\n{:>12} {:>9} {:>9}\n", report.tags[tag], "from", "rows",
                    fmt::join(report.classes, " ")));
  for (const EvidenceBin& bin : report.selection.verdicts[tag].evidence) {
    double rows = 0;
    for (const double of_class : bin.rows) rows += of_class;
    print(fmt::format("{:>12} {:>9.0f} {:>9.3f}\n", bin.from ? fmt::format("{:.6g}", *bin.from) : "missing",
                      rows, fmt::join(bin.woe, " ")));
  }
}

// Such as "9 (4.5min)".
std::string delay_text(const SelectionReport& report, std::size_t tag) {
  const std::size_t rows = report.delays[tag];
  if (!report.period || rows == 0) return std::to_string(rows);
  const double seconds = report.period->count() * static_cast<double>(rows);
  if (seconds >= 7200) return fmt::format("{} ({:.4g}h)", rows, seconds / 3600);
  if (seconds >= 120) return fmt::format("{} ({:.4g}min)", rows, seconds / 60);
  return fmt::format("{} ({:.4g}s)", rows, seconds);
}

void print_verdicts(const SelectionReport& report, std::span<const std::size_t> shown) {
  const bool has_delays = !report.delays.empty();
  std::size_t width = 3;
  std::size_t delay_width = has_delays ? 7 : 0;
  for (const std::size_t tag : shown) {
    width = std::max(width, report.tags[tag].size());
    if (has_delays) delay_width = std::max(delay_width, 2 + delay_text(report, tag).size());
  }
  print(fmt::format("\n{:<{}}  {:<7} {:>8}{:>{}}  why\n", "tag", width, "", "score",
                    has_delays ? "delay" : "", delay_width));
  for (std::size_t place = 0; place < shown.size(); ++place) {
    const Verdict& verdict = report.selection.verdicts[shown[place]];
    print(fmt::format("{:<{}}  {:<7} {:>8.4f}{:>{}}  {}\n", report.tags[shown[place]], width,
                      place < report.selection.selected.size() ? "kept" : "dropped", verdict.score,
                      has_delays ? delay_text(report, shown[place]) : "", delay_width, verdict.reason));
  }
}

void print_table(const SelectionReport& report, const SelectOptions& options) {
  constexpr std::size_t tags_on_a_screen = 15;
  const Selection& selection = report.selection;
  print(fmt::format("{} of {} tags selected by {}, from {} rows in {} classes\n", selection.selected.size(),
                    report.tags.size(), options.method, report.rows, report.classes.size()));
  if (selection.subset_score)
    print(fmt::format("Eva of the selection: {:.4f} bits\n", *selection.subset_score));
  std::vector<std::size_t> shown = report_order(selection);
  // Whoever asks for a number of tags gets to see them all.
  const std::size_t asked_for = options.count || !options.subset.empty() ? selection.selected.size() : 0;
  if (!options.all && !options.woe)
    shown.resize(std::min(shown.size(), std::max(tags_on_a_screen, asked_for)));
  print_verdicts(report, shown);
  if (shown.size() < report.tags.size())
    print(fmt::format("and {} more, which --all lists\n", report.tags.size() - shown.size()));
  for (const std::size_t tag : shown) {
    if (options.woe && !selection.verdicts[tag].evidence.empty()) print_evidence(report, tag);
  }
  if (selection.selected.size() > shown.size()) {
    print("\nFor a stream's settings, --yaml prints the selected tags.\n");
  } else if (!selection.selected.empty()) {
    print("\nFor a stream's settings:\n" + settings_line(report));
  }
}

}  // namespace

void print_selection(const SelectionReport& report, const SelectOptions& options) {
  for (const std::string& note : report.selection.notes) tell(note);
  if (options.json) {
    print_json(report, options.method);
  } else if (options.yaml) {
    print(settings_line(report));
  } else {
    print_table(report, options);
  }
}

}  // namespace mife
