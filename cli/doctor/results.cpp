#include "doctor/results.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <thread>

namespace planish::cli {

NLOHMANN_JSON_SERIALIZE_ENUM(CheckVerdict, {{CheckVerdict::failed, "failed"},
                                            {CheckVerdict::ok, "ok"},
                                            {CheckVerdict::not_tried, "not tried"}})

namespace {

using ResultJson = nlohmann::ordered_json;

ResultJson json_of(const CheckResult& result) {
    ResultJson notes = ResultJson::object();
    for (const auto& note : result.notes)
        std::visit([&](const auto& value) { notes[note.first] = value; }, note.second);
    return {{"verdict", result.verdict}, {"reason", result.reason}, {"notes", notes}};
}

std::string indented(const ResultJson& json) {
    return json.dump(2, ' ', false, ResultJson::error_handler_t::replace) + '\n';
}

void hide_path(std::string& text, std::string_view path, std::string_view stand_in) {
    if (path.size() < 2) return;
    for (size_t at = text.find(path); at != std::string::npos; at = text.find(path, at + stand_in.size()))
        text.replace(at, path.size(), stand_in);
}

}  // namespace

std::string notes_as_text(const CheckResult& result) {
    std::string text;
    for (const auto& [name, value] : result.notes) {
        const double* figure = std::get_if<double>(&value);
        text += fmt::format("    {:<38}{}\n", name, figure ? fmt::format("{:.4g}", *figure) : std::get<0>(value));
    }
    return text;
}

std::string result_as_text(const CheckResult& result) {
    const char* verdict = result.verdict == CheckVerdict::ok       ? "ok"
                          : result.verdict == CheckVerdict::failed ? "FAILED: "
                                                                   : "not tried: ";
    return fmt::format("{}{}\n{}", verdict, result.reason, notes_as_text(result));
}

std::string result_as_json(const CheckResult& result) {
    return indented(json_of(result));
}

std::optional<CheckResult> result_from_json(std::string_view text) {
    const ResultJson json = ResultJson::parse(text, nullptr, false);
    if (json.is_discarded()) return std::nullopt;
    CheckResult result{json["verdict"].get<CheckVerdict>(), json["reason"].get<std::string>()};
    for (const auto& note : json["notes"].items()) {
        if (note.value().is_number()) result.notes.emplace_back(note.key(), note.value().get<double>());
        if (note.value().is_string()) result.notes.emplace_back(note.key(), note.value().get<std::string>());
    }
    return result;
}

std::string doctor_report(const std::vector<ReportedResult>& results, const std::string& temporary_folder) {
    utsname system{};
    uname(&system);
    ResultJson report{{"planish", PLANISH_VERSION},
                      {"system", fmt::format("{} {}", system.sysname, system.release)},
                      {"processor", system.machine},
                      {"cores", std::thread::hardware_concurrency()}};
    const char* home = std::getenv("HOME");
    for (ReportedResult reported : results) {
        std::string& reason = reported.result.reason;
        hide_path(reason, temporary_folder, "$TMPDIR");
        hide_path(reason, home ? home : "", "~");
        report[reported.subject][reported.check] = json_of(reported.result);
    }
    return indented(report);
}

}  // namespace planish::cli
