// The recorded cases that a model is fitted to, and the kinds of instruction that share one.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/io/case_file.h"
#include "wavemma/io/files/spool.h"
#include "wavemma/validation/cases.h"

namespace wavemma {

struct Capture {
  Case recorded;
  std::string place;         ///< For messages: `captures.jsonl: line 7`.
  bool from_device = false;  ///< `device` saved it, and nothing has computed its `d` since.
};

/// The captures of one operation.
struct CaptureGroup {
  Operation operation;
  Spool::List cases;
  std::int64_t outputs = 0;
  bool from_device = true;  ///< Every case is.
};

/// Captures by their operation. They wait on disk, so that any number take the same memory.
class CaptureStore {
 public:
  /// Throws Error, naming its place, if the case cannot run or has no `d`.
  void add(const Capture& capture);
  /// `-` is standard input. Throws Error, naming the line, also for a case that is malformed.
  void add_file(std::string_view path);

  /// In the order of their first cases.
  [[nodiscard]] std::span<const CaptureGroup> groups() const { return groups_; }
  /// Cases that were not kept, because it is unknown which operands silicon reads for them.
  [[nodiscard]] std::int64_t left_out() const { return left_out_; }
  /// Several threads may do this at once.
  void for_each(const CaptureGroup& group, const std::function<void(const Capture&)>& visit) const;

 private:
  Spool spool_;
  std::vector<CaptureGroup> groups_;
  std::map<std::string, std::size_t> places_;
  std::int64_t left_out_ = 0;
  CaseRunner runner_{&find_arithmetic("exact")};
};

/// The outputs whose bits were all recorded.
[[nodiscard]] std::vector<Element> recorded_outputs(const Case& recorded);

/// `16bit`, `8bit`, `int4`, `xf32`, `f8f6f4` and so on; `f6f4` where these formats have a model of their own.
[[nodiscard]] std::string input_class(const Operation& operation);

/// The operation itself; for a virtual one, the real one that it is made of.
[[nodiscard]] Operation on_hardware(const Operation& operation);

/// Equal for operations that are likely to share an adder: on one target, all dense, all sparse or all scaled, with
/// one class of inputs and as many of them in a lane.
[[nodiscard]] std::string kind_key(const Operation& operation);

}  // namespace wavemma
