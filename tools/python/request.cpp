// Keyword arguments, from the table of a request's options.
#include <fmt/core.h>

#include <algorithm>

#include "bindings.h"

namespace wavemma {
namespace {

/// A keyword can name only a format that the operand has, and C has no keyword.
OperandSource array_source(Operand operand, const Format* own) {
  const std::string name(name_of(operand));
  return {name, [=](const Format& format) {
            if (is_accumulator(operand) || (own != nullptr && *own != format)) {
              return fmt::format(R"(pass wavemma.decode({}, "{}"))", name, format.name);
            }
            return "add " + mention(name + "_format", std::string(format.name));
          }};
}

void begin_request(Request* request, std::string target, std::optional<std::string> instruction,
                   std::optional<int> wave, std::optional<std::string> modifiers) {
  new (request) Request{{std::move(target), std::move(instruction), wave, std::move(modifiers)}};
}

/// False if the value has the wrong type. The keyword must be one of `keywords`.
bool set_keyword(Request& request, std::string_view keyword, nb::handle given) {
  const RequestOption& option = *std::ranges::find(request_options(), keyword, &RequestOption::name);
  return with_value_type(option, [&](auto value) {
    if (!nb::try_cast(given, value)) return false;
    set_value(request, option, value);
    return true;
  });
}

/// The name and the help of each option in the groups up to `last`.
std::vector<std::pair<std::string_view, std::string_view>> keywords(OptionGroup last) {
  std::vector<std::pair<std::string_view, std::string_view>> found;
  for (const RequestOption& option : request_options()) {
    if (option.group <= last) found.emplace_back(option.name, option.help);
  }
  return found;
}

}  // namespace

Front Request::front(const Progress& progress) {
  return {.on_note = [this](std::string_view note) { notes.push_back(for_python(note)); }, .progress = progress};
}

GivenOperands to_operands(const GivenArrays& arrays, Tensor (*take)(const GivenCodes&)) {
  GivenOperands operands{.source_of = array_source};
  for (const auto& [name, codes] : arrays) operands[find_operand(name, kGemmOperands)] = take(codes);
  return operands;
}

void with_problem(Request& request, GivenOperands operands, const std::function<void(GemmProblem&)>& work) {
  run_interruptibly([&](const Progress& progress) {
    GemmProblem problem = pose_gemm(request, std::move(operands), request.front(progress));
    problem.options.progress = progress;
    work(problem);
  });
}

void bind_request(nb::module_& core) {
  nb::class_<Request>(core, "Request")
      .def("__init__", begin_request, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def("set", set_keyword)
      .def_ro("notes", &Request::notes);
  nb::enum_<OptionGroup>(core, "Group")
      .value("FORMATS", OptionGroup::kFormats)
      .value("ARITHMETIC", OptionGroup::kArithmetic)
      .value("THREADS", OptionGroup::kThreads);
  core.def("keywords", keywords);
}

}  // namespace wavemma
