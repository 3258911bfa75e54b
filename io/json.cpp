#include "wavemma/io/json.h"

#include <nlohmann/json.hpp>

namespace wavemma {

Json::Json(std::string_view text)
    : text_(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {}

Json::Json(double value) : text_(nlohmann::json(value).dump()) {}

Json Json::object(std::initializer_list<Member> members) {
  Json result = verbatim("{}");
  for (const auto& [key, value] : members) result.set(key, value);
  return result;
}

Json Json::array(std::initializer_list<Json> items) {
  Json result = verbatim("[]");
  for (const Json& item : items) result.push(item);
  return result;
}

Json Json::verbatim(std::string text) {
  Json result;
  result.text_ = std::move(text);
  return result;
}

Json& Json::set(std::string_view key, const Json& value) { return append(Json(key).text_ + ':' + value.text_); }

Json& Json::push(const Json& item) { return append(item.text_); }

Json& Json::append(std::string_view text) {
  const char closing_bracket = text_.back();
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
  text_.append(text).push_back(closing_bracket);
  return *this;
}

Json grades_json(const Evidence& evidence) {
  return Json::object({{"layout", name_of(evidence.layout)}, {"arithmetic", name_of(evidence.arithmetic)}});
}

void set_evidence(Json& object, const Evidence& evidence) {
  object.set("grade", grades_json(evidence));
  if (!evidence.notes.empty()) object.set("notes", Json::array_of(evidence.notes));
}

}  // namespace wavemma
