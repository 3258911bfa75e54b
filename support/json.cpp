#include "wavemma/support/json.h"

#include <nlohmann/json.hpp>

namespace wavemma {

struct Json::Value {
  nlohmann::ordered_json json;
};

Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(std::string_view text) : Json() { value_->json = text; }
Json::Json(bool value) : Json() { value_->json = value; }
Json::Json(std::int64_t value) : Json() { value_->json = value; }
Json::Json(std::uint64_t value) : Json() { value_->json = value; }
Json::Json(double value) : Json() { value_->json = value; }
Json::Json(const Json& other) : Json() { value_->json = other.value_->json; }
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  value_.swap(other.value_);
  return *this;
}

Json Json::object(std::initializer_list<Member> members) {
  Json result;
  result.value_->json = nlohmann::ordered_json::object();
  // Growing copies the members, since their keys are const.
  result.value_->json.get_ref<nlohmann::ordered_json::object_t&>().reserve(members.size());
  for (const auto& [key, value] : members) result.set(key, value);
  return result;
}

Json Json::array(std::initializer_list<Json> items) {
  Json result;
  result.value_->json = nlohmann::ordered_json::array();
  for (const Json& item : items) result.push(item);
  return result;
}

Json Json::parse(std::string_view text) {
  Json result;
  result.value_->json = nlohmann::ordered_json::parse(text);
  return result;
}

Json& Json::set(std::string_view key, Json value) {
  value_->json[std::string(key)] = std::move(value.value_->json);
  return *this;
}

Json& Json::push(Json item) {
  value_->json.push_back(std::move(item.value_->json));
  return *this;
}

void Json::change_strings(const std::function<void(std::string&)>& change) {
  for (std::vector<nlohmann::ordered_json*> pending{&value_->json}; !pending.empty();) {
    nlohmann::ordered_json& json = *pending.back();
    pending.pop_back();
    if (json.is_string()) change(json.get_ref<std::string&>());
    if (!json.is_structured()) continue;
    for (nlohmann::ordered_json& item : json) pending.push_back(&item);
  }
}

std::string Json::text(int indent) const {
  return value_->json.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace wavemma
