// Builds JSON with nlohmann's library, which stays out of this header: users need not have it, and it is slow to
// compile.
//
//     Json::object({{"m", 16}, {"names", Json::array_of(names)}}).set("cycles", cycles).text()
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace wavemma {

/// A JSON value. Members keep the order in which they were added. The default value is `null`.
class Json {
 public:
  using Member = std::pair<std::string_view, Json>;

  Json();
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool value);
  Json(std::int64_t value);
  Json(std::uint64_t value);
  Json(std::integral auto value) : Json(static_cast<std::int64_t>(value)) {}
  /// JSON has no infinity or NaN; they are written as `null`.
  Json(double value);
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  [[nodiscard]] static Json object(std::initializer_list<Member> members = {});
  [[nodiscard]] static Json array(std::initializer_list<Json> items = {});
  [[nodiscard]] static Json array_of(const auto& items) {
    Json result = array();
    for (const auto& item : items) result.push(item);
    return result;
  }
  /// From text that is known to be JSON.
  [[nodiscard]] static Json parse(std::string_view text);

  /// Sets a member of an object.
  Json& set(std::string_view key, Json value);
  /// Adds an item to an array.
  Json& push(Json item);
  /// Lets `change` edit every string value, at any depth.
  void change_strings(const std::function<void(std::string&)>& change);

  /// On one line, unless an indent is given. Bytes that are not UTF-8 become U+FFFD.
  [[nodiscard]] std::string text(int indent = -1) const;

 private:
  struct Value;
  std::unique_ptr<Value> value_;
};

}  // namespace wavemma
