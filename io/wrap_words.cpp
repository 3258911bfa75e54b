#include "wavemma/io/wrap_words.h"

#include "wavemma/isa/text.h"

namespace wavemma {

std::string wrap_words(std::string_view label, std::string_view text, int width) {
  std::string lines;
  std::string line(label);
  const auto end_line = [&] {
    lines.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
    line.assign(label.size(), ' ');
  };
  for (const std::string_view paragraph : split(text, '\n')) {
    for (const std::string_view word : split_words(paragraph)) {
      if (width > 0 && line.size() > label.size() && std::ssize(line) + std::ssize(word) > width) end_line();
      line.append(word).push_back(' ');
    }
    end_line();
  }
  return lines;
}

}  // namespace wavemma
