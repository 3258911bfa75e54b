// The module itself: exceptions and signals.
#include <chrono>

#include "bindings.h"
#include "wavemma/support/error.h"
#include "wavemma/support/json.h"
#include "wavemma/support/version.h"

namespace wavemma {
namespace {

bool is_main_thread() {
  const nb::object threading = nb::module_::import_("threading");
  return threading.attr("current_thread")().is(threading.attr("main_thread")());
}

/// Taking the GIL from a busy thread costs milliseconds, so this looks only now and then.
class SignalCheck {
 public:
  bool operator()(double /*done*/) {
    if (!raised_ && has_handlers_ && Clock::now() - last_ > std::chrono::milliseconds(50)) {
      const nb::gil_scoped_acquire acquired;
      raised_ = PyErr_CheckSignals() != 0;
      if (!raised_) has_handlers_ = is_main_thread();
      last_ = Clock::now();
    }
    return !raised_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point last_ = Clock::now();
  bool has_handlers_ = true;  ///< Python runs them on its main thread only.
  bool raised_ = false;
};

void bind_exceptions(nb::module_& core) {
  const nb::exception<Error> error(core, "Error", PyExc_ValueError);
  error.attr("__doc__") = "Bad input or a refused request. The message says what would be accepted.";
  const nb::exception<MissingPart> missing(core, "MissingPart", error);
  missing.attr("__doc__") = "An optional part, such as LLVM or clang, is absent. The message says what to install.";
  // The latest translator runs first. What it throws goes on to those of the two classes.
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const MissingPart&) {
      throw;
    } catch (const Error& refusal) {
      throw Error(for_python(refusal.what()));
    }
  });
}

}  // namespace

std::string for_python(std::string_view message) { return spell(message, OptionStyle::kKeywords); }

std::string json_text(Json json) { return spell_strings(std::move(json), OptionStyle::kKeywords).text(); }

std::string evidence_text(const Evidence& evidence) {
  Json object = Json::object();
  set_evidence(object, evidence);
  return json_text(object);
}

void run_interruptibly(const std::function<void(const Progress&)>& work) try {
  SignalCheck check;
  const nb::gil_scoped_release released;
  work(std::ref(check));
} catch (const Cancelled&) {
  throw nb::python_error();
}

}  // namespace wavemma

NB_MODULE(_core, core) {
  // Triton and torch keep kernels and the device until the process ends.
  nanobind::set_leak_warnings(false);
  wavemma::bind_exceptions(core);
  wavemma::bind_arrays(core);
  wavemma::bind_request(core);
  wavemma::bind_instructions(core);
  wavemma::bind_gemm(core);
  wavemma::bind_quantize(core);
  wavemma::bind_judging(core);
  wavemma::bind_probe(core);
  wavemma::bind_launch(core);
  core.attr("version") = wavemma::version();
}
