#include "porting_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace planish::cli {
namespace {

constexpr size_t places_shown = 5;

/// The message without the name of the shader that `to_msl` puts before it.
std::string cause_of(const Diagnostic& blocker) {
    constexpr std::string_view lead = " cannot be translated to MSL: ";
    const size_t at = blocker.message.find(lead);
    return at == std::string::npos ? blocker.message : blocker.message.substr(at + lead.size());
}

std::vector<Finding> commonest_first(std::map<std::string, Finding>& by_cause) {
    std::vector<Finding> findings;
    for (auto& [cause, finding] : by_cause) {
        finding.cause = cause;
        // A line of a header comes again with each file that includes it.
        const auto key = [](const Place& one) { return std::tie(one.file, one.line, one.column); };
        std::vector<Place>& places = finding.places;
        std::stable_sort(places.begin(), places.end(), [&](const Place& a, const Place& b) { return key(a) < key(b); });
        const auto is_same_line = [&](const Place& a, const Place& b) { return a.line && key(a) == key(b); };
        places.erase(std::unique(places.begin(), places.end(), is_same_line), places.end());
        findings.push_back(std::move(finding));
    }
    std::stable_sort(findings.begin(), findings.end(),
                     [](const Finding& a, const Finding& b) { return a.places.size() > b.places.size(); });
    return findings;
}

std::string place_text(const Place& place) {
    return place.line ? fmt::format("{}:{}:{}", place.file, place.line, place.column) : place.file;
}

std::string findings_text(const std::vector<Finding>& findings) {
    std::string text;
    for (const Finding& finding : findings) {
        text += fmt::format("{:>5}  {}\n", finding.places.size(), finding.cause);
        if (!finding.advice.empty()) text += fmt::format("       Instead: {}\n", finding.advice);
        for (size_t i = 0; i < std::min(finding.places.size(), places_shown); ++i) {
            const Place& place = finding.places[i];
            text += "         " + place_text(place);
            text += place.entry_point.empty() ? "\n" : fmt::format(" ({})\n", place.entry_point);
        }
        if (finding.places.size() > places_shown)
            text += fmt::format("         and {} more, which --json lists\n", finding.places.size() - places_shown);
    }
    return text;
}

/// The first of several diagnostics that have one message, with notes on the rest.
Diagnostic with_repeats(std::span<const Diagnostic* const> repeats) {
    Diagnostic first = *repeats[0];
    if (repeats.size() == 1) return first;
    first.notes.push_back(
        fmt::format("this {} comes {} times", first.severity == Severity::error ? "error" : "warning", repeats.size()));
    std::set<std::string> places{place_text({first.file, first.line, first.column})};
    size_t others = 0;
    for (const Diagnostic* repeat : repeats) {
        const std::string place = place_text({repeat->file, repeat->line, repeat->column});
        if (places.insert(place).second && ++others <= places_shown) first.notes.push_back("also at " + place);
    }
    if (others > places_shown)
        first.notes.push_back(fmt::format("and at {} more, which --json lists", others - places_shown));
    return first;
}

}  // namespace

std::vector<std::string> summarise_diagnostics(std::span<const Verdict> verdicts) {
    std::vector<std::vector<const Diagnostic*>> groups;
    std::map<std::pair<Severity, std::string_view>, size_t> numbers;
    for (const Verdict& file : verdicts) {
        for (const Diagnostic& diagnostic : file.diagnostics) {
            const auto [known, is_new] = numbers.try_emplace({diagnostic.severity, diagnostic.message}, groups.size());
            if (is_new) groups.emplace_back();
            groups[known->second].push_back(&diagnostic);
        }
    }
    std::vector<std::string> texts;
    texts.reserve(groups.size());
    for (const std::vector<const Diagnostic*>& group : groups) texts.push_back(to_string(with_repeats(group)));
    return texts;
}

PortingReport::PortingReport(std::span<const Verdict> verdicts) : files(verdicts) {
    std::map<std::string, Finding> blocked, refused;
    std::set<std::string_view> digests;
    for (const Verdict& file : files) {
        LanguageCount& language = languages[static_cast<size_t>(file.language)];
        ++language.files;
        language.failed += file.failed;
        failed += file.failed;
        include_only += file.include_only;
        shaders += file.shaders;
        translated += file.translated.size();
        for (const Diagnostic& blocker : file.blockers) {
            Finding& finding = blocked[cause_of(blocker)];
            if (!blocker.notes.empty() && !blocker.notes[0].starts_with("included from "))
                finding.advice = blocker.notes[0];
            finding.places.push_back({blocker.file, blocker.line, blocker.column});
        }
        for (const CheckedShader& shader : file.translated) {
            ++language.stages[static_cast<size_t>(shader.stage)];
            has_geometry |= shader.stage == Stage::geometry;
            if (!digests.insert(shader.digest).second) continue;
            if (shader.interpreter_refusal.empty()) {
                ++interpreted;
            } else {
                refused[shader.interpreter_refusal].places.push_back({file.path, 0, 0, shader.entry_point});
            }
        }
    }
    distinct = digests.size();
    blockers = commonest_first(blocked);
    not_interpreted = commonest_first(refused);
}

std::string to_text(const PortingReport& report) {
    const auto row = fmt::runtime(report.has_geometry ? "{:<8}{:>8}{:>8}{:>8}{:>8}{:>9}{:>10}\n"
                                                      : "{:<8}{:>8}{:>8}{:>8}{:>8}{:>9}\n");
    std::string text = fmt::format(row, "", "Files", "Failed", "Vertex", "Pixel", "Compute", "Geometry");
    for (size_t i = 0; i < report.languages.size(); ++i) {
        const auto& [files, failed, stages] = report.languages[i];
        if (files)
            text +=
                fmt::format(row, language_names[i].title, files, failed, stages[0], stages[1], stages[2], stages[3]);
    }
    if (report.translated) {
        text +=
            fmt::format("\nDistinct shaders: {} of {}. Each costs one compile.\n", report.distinct, report.translated);
        text += fmt::format("The interpreter covers {} of those {}.", report.interpreted, report.distinct);
        text += report.not_interpreted.empty() ? "\n" : " Create the others early, or their first draw waits:\n";
        text += findings_text(report.not_interpreted);
    }
    if (!report.blockers.empty()) {
        text += "\nWhat blocks Metal:\n" + findings_text(report.blockers);
    } else if (!report.failed) {
        text += "\nNothing blocks Metal.\n";
    }
    return text + fmt::format("\n{} passed, {} failed (shaders: {}, include-only files: {})\n",
                              report.files.size() - report.failed, report.failed, report.shaders, report.include_only);
}

}  // namespace planish::cli
