#include "wavemma/sim/launch/machine/hostcall.h"

#include <fmt/printf.h>

#include <algorithm>
#include <cstring>

#include "wavemma/sim/launch/machine/lanes.h"
#include "wavemma/support/error.h"

namespace wavemma::engine {
namespace {

constexpr std::uint32_t kPrintService = 2;

class MessageReader {
 public:
  explicit MessageReader(std::span<const std::uint64_t> words) : words_(words) {}

  std::uint64_t word() { return words_.empty() ? 0 : std::exchange(words_, words_.subspan(1)).front(); }
  std::string_view text() {
    const auto* const start = reinterpret_cast<const char*>(words_.data());
    const std::string_view found(start, words_.empty() ? 0 : strnlen(start, words_.size_bytes()));
    words_ = words_.subspan(std::min(words_.size(), found.size() / 8 + 1));
    return found;
  }

 private:
  std::span<const std::uint64_t> words_;
};

/// One conversion, such as `%-8.3f`. Every argument came as 64 bits, and fmt narrows it as the length modifier says.
std::string convert(std::string conversion, MessageReader& reader) try {
  for (std::size_t star = conversion.find('*'); star != std::string::npos; star = conversion.find('*'))
    conversion.replace(star, 1, std::to_string(static_cast<std::int32_t>(reader.word())));
  // A negative precision counts as none.
  if (const std::size_t at = conversion.find(".-"); at != std::string::npos)
    conversion.erase(at, conversion.find_first_not_of("0123456789", at + 2) - at);
  const char kind = conversion.back();
  if (kind == '%') return "%";
  if (kind == 's') return fmt::sprintf(conversion, reader.text());
  const std::uint64_t word = reader.word();
  if (kind == 'p') return fmt::sprintf(conversion.replace(conversion.size() - 1, 1, "s"), fmt::sprintf("%#llx", word));
  if (std::strchr("aAeEfFgG", kind) != nullptr) return fmt::sprintf(conversion, std::bit_cast<double>(word));
  if (conversion.find_first_of("ljzt") != std::string::npos)
    return fmt::sprintf(conversion, static_cast<std::int64_t>(word));
  return fmt::sprintf(conversion, static_cast<std::int32_t>(word));
} catch (const fmt::format_error&) {
  return conversion;
}

}  // namespace

std::string format_message(std::span<const std::uint64_t> words) {
  MessageReader reader(words);
  std::string text;
  for (std::string_view format = reader.text();;) {
    const std::size_t start = format.find('%');
    const std::size_t last =
        start == std::string_view::npos ? start : format.find_first_of("%aAcdeEfFgGinopsuxX", start + 1);
    if (last == std::string_view::npos) return text.append(format);
    text.append(format.substr(0, start));
    text += convert(std::string(format.substr(start, last + 1 - start)), reader);
    format.remove_prefix(last + 1);
  }
}

void Hostcall::reset(std::uint64_t address) {
  Buffer& shared = buffer();
  shared.headers_address = address + offsetof(Buffer, headers);
  shared.payloads_address = address + offsetof(Buffer, payloads);
  shared.doorbell_address = address + offsetof(Buffer, doorbell);
  shared.index_mask = kPackets - 1;
  shared.ready_stack = 0;
  // A packet is named by its index and a tag above that. 0 ends a stack.
  shared.free_stack = 2 * kPackets - 1;
  for (std::uint64_t i = 0; i < kPackets; ++i) shared.headers[i] = {.next = i == 0 ? 0 : kPackets + i - 1};
  printed.clear();
  printed_errors.clear();
  messages_.clear();
}

void Hostcall::answer() {
  Buffer& shared = buffer();
  std::vector<std::uint64_t> ready;
  for (std::uint64_t packet = std::exchange(shared.ready_stack, 0); packet != 0 && ready.size() < kPackets;
       packet = shared.headers[ready.back()].next) {
    ready.push_back(packet % kPackets);
  }
  std::ranges::reverse(ready);
  for (const std::uint64_t index : ready) {
    Header& header = shared.headers[index];
    if (header.service != kPrintService)
      throw Error(fmt::format("the kernel calls the host's service {}; only printing is implemented", header.service));
    for_each_lane(header.lanes, [&](int lane) { take_part_of_message(shared.payloads[index][lane]); });
    header.is_waiting = 0;
  }
}

/// The descriptor has a bit for the first part and one for the last, the length in bits 7:5, and the message's number.
void Hostcall::take_part_of_message(Slot& slot) {
  std::uint64_t& descriptor = slot[0];
  if ((descriptor & 1) != 0) descriptor = (descriptor & 0xfe) | ++messages_begun_ << 8;
  std::vector<std::uint64_t>& message = messages_[descriptor >> 8];
  message.insert(message.end(), slot.begin() + 1, slot.begin() + 1 + (descriptor >> 5 & 7));
  if ((descriptor & 2) == 0 || message.empty()) return;
  const std::string text = format_message(std::span(message).subspan(1));
  ((message.front() & 1) != 0 ? printed_errors : printed) += text;
  messages_.erase(descriptor >> 8);
  descriptor = text.size();  // What printf returns.
}

}  // namespace wavemma::engine
