// Writing JSON without including the JSON library, which is slow to compile.
//
//     Json::object({{"m", 16}, {"names", Json::array_of(names)}}).set("cycles", cycles).text()
#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "wavemma/isa/evidence.h"

namespace wavemma {

/// A JSON value, held as its text: one line, with members in the order they were added. The default one is `null`.
class Json {
 public:
  using Member = std::pair<std::string_view, Json>;

  Json() = default;
  /// Bytes that are not UTF-8 become U+FFFD.
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool value) : text_(value ? "true" : "false") {}
  Json(std::integral auto value) : text_(std::to_string(value)) {}
  /// JSON has no infinity or NaN; they become `null`.
  Json(double value);
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  [[nodiscard]] static Json object(std::initializer_list<Member> members = {});
  [[nodiscard]] static Json array(std::initializer_list<Json> items = {});
  [[nodiscard]] static Json array_of(const auto& items) {
    Json result = array();
    for (const auto& item : items) result.push(item);
    return result;
  }
  /// Text that is known to be JSON.
  [[nodiscard]] static Json verbatim(std::string text);

  /// Adds a member to an object. The key must be new.
  Json& set(std::string_view key, const Json& value);
  /// Adds an item to an array.
  Json& push(const Json& item);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Json& append(std::string_view text);

  std::string text_ = "null";
};

/// `{"layout": GRADE, "arithmetic": GRADE}`.
[[nodiscard]] Json grades_json(const Evidence& evidence);

/// Adds `"grade"` to an object, and `"notes"` if there are any.
void set_evidence(Json& object, const Evidence& evidence);

}  // namespace wavemma
