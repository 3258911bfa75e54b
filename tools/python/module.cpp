// The module itself: exceptions, arrays and signals.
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
Progress signal_check() {
  using Clock = std::chrono::steady_clock;
  return [last = Clock::now(), raised = false](double /*done*/) mutable {
    if (!raised && Clock::now() - last > std::chrono::milliseconds(50)) {
      const nb::gil_scoped_acquire acquired;
      raised = PyErr_CheckSignals() != 0;
      last = Clock::now();
    }
    return !raised;
  };
}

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

Tensor to_tensor(const GivenCodes& codes) {
  const auto& [format, array] = codes;
  const auto* const data = static_cast<const std::byte*>(array.data());
  Tensor tensor{.format = &find_format(format),
                .shape = {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                .bytes = {data, data + array.nbytes()}};
  check_tensor(tensor, "an array");
  return tensor;
}

ReturnedCodes to_codes(Tensor tensor) {
  using Bytes = std::vector<std::byte>;
  auto* const bytes = new Bytes(std::move(tensor.bytes));
  const nb::capsule owner(bytes, [](void* owned) noexcept { delete static_cast<Bytes*>(owned); });
  bytes->reserve(1);  // NumPy takes a null pointer for a request to allocate.
  const std::vector<std::size_t> shape(tensor.shape.begin(), tensor.shape.end());
  const auto type = with_storage_type(*tensor.format, []<class T>(T) { return nb::dtype<T>(); });
  return {tensor.format->name, {bytes->data(), shape.size(), shape.data(), owner, nullptr, type}};
}

std::string for_python(std::string_view message) { return spell(message, OptionStyle::kKeywords); }

std::string json_text(Json json) { return spell_strings(std::move(json), OptionStyle::kKeywords).text(); }

std::string evidence_text(const Evidence& evidence) {
  Json object = Json::object();
  set_evidence(object, evidence);
  return json_text(object);
}

void run_interruptibly(const std::function<void(const Progress&)>& work) try {
  // Python runs handlers on its main thread only.
  const Progress check = is_main_thread() ? signal_check() : Progress();
  const nb::gil_scoped_release released;
  work(check ? Progress(std::cref(check)) : Progress());
} catch (const Cancelled&) {
  throw nb::python_error();
}

}  // namespace wavemma

NB_MODULE(_core, core) {
  // Triton and torch keep kernels and the device until the process ends.
  nanobind::set_leak_warnings(false);
  wavemma::bind_exceptions(core);
  wavemma::bind_request(core);
  wavemma::bind_instructions(core);
  wavemma::bind_gemm(core);
  wavemma::bind_judging(core);
  wavemma::bind_launch(core);
  core.attr("version") = wavemma::version();
}
