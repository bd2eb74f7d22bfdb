// gcac._native: the library, call for call. The package around it gives that Python's manners.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include "gcac/kernels.hpp"

namespace nb = nanobind;

namespace nanobind::detail {

// In, any array by DLPack or the buffer protocol. Out, NumPy's on the host and a DLPack object on a GPU.
template <>
struct type_caster<gcac::Array> {
  NB_TYPE_CASTER(gcac::Array, const_name("Array"))

  static constexpr std::pair<char, dlpack::dtype_code> kinds[] = {{'b', dlpack::dtype_code::Bool},
                                                                  {'u', dlpack::dtype_code::UInt},
                                                                  {'i', dlpack::dtype_code::Int},
                                                                  {'f', dlpack::dtype_code::Float}};

  bool from_python(handle source, std::uint8_t flags, cleanup_list* cleanup) noexcept {
    make_caster<ndarray<ro>> caster;
    if (!caster.from_python(source, flags, cleanup)) return false;
    const auto array = std::make_shared<ndarray<ro>>(std::move(caster.value));
    value = {const_cast<void*>(array->data()),
             {'?', array->dtype().bits / 8},
             {array->shape_ptr(), array->shape_ptr() + array->ndim()},
             {array->stride_ptr(), array->stride_ptr() + array->ndim()},
             array->device_type() == device::cpu::value ? std::nullopt : std::optional(array->device_id()),
             array};
    for (const auto& [kind, code] : kinds)
      if (array->dtype().code == std::uint8_t(code)) value.type.kind = kind;
    return true;
  }

  static handle from_cpp(const gcac::Array& array, rv_policy /*policy*/, cleanup_list* cleanup) noexcept {
    return array.gpu ? exported<array_api>(array, cleanup) : exported<numpy>(array, cleanup);
  }

  template <class Framework>
  static handle exported(const gcac::Array& array, cleanup_list* cleanup) {
    using Owner = std::shared_ptr<void>;
    dlpack::dtype type = {.bits = std::uint8_t(8 * array.type.bytes), .lanes = 1};
    for (const auto& [kind, code] : kinds)
      if (array.type.kind == kind) type.code = std::uint8_t(code);
    const std::vector<std::size_t> shape(array.shape.begin(), array.shape.end());
    const capsule owner(new Owner(array.owner),
                        [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
    const ndarray<Framework> made(
        array.data, shape.size(), shape.data(), owner, array.strides.empty() ? nullptr : array.strides.data(),
        type, array.gpu ? device::cuda::value : device::cpu::value, array.gpu.value_or(0));
    return make_caster<ndarray<Framework>>::from_cpp(made, rv_policy::reference, cleanup);
  }
};

}  // namespace nanobind::detail

namespace {

using namespace gcac::api;

class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // An exiting Python unwinds its daemon threads from here, which would abort the process.
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

using Unlocked = nb::call_guard<WithoutGil>;

// A message may quote bytes of a file that are no UTF-8.
nb::bytes bytes_of(const std::string& text) { return nb::bytes(text.data(), text.size()); }

nb::object from_errors(const char* name) { return nb::module_::import_("gcac._errors").attr(name); }

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // Ctrl-C reaches a compiler too, and then the handler has not run yet.
    if (error.kind() == Error::Kind::Interrupted && PyErr_CheckSignals() != 0) return;
    nb::list diagnostics;
    if (const auto* compile_error = dynamic_cast<const CompileError*>(&error))
      for (const Diagnostic& one : compile_error->diagnostics())
        diagnostics.append(
            nb::make_tuple(bytes_of(one.file), one.line, one.column, one.code, bytes_of(one.message)));
    const nb::object exception =
        from_errors("exception_for")(int(error.kind()), bytes_of(error.what()), diagnostics);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

void warn(const std::string& line) {
  const nb::gil_scoped_acquire lock;
  from_errors("warn")(bytes_of(line));
}

void print(const std::string& line) {
  const nb::gil_scoped_acquire lock;
  from_errors("show")(bytes_of(line));
}

// What a signal's handler raises ends the call, and comes out of it.
bool check_signals() {
  // Handlers run only in the main thread, whose number is that of the process.
  if (gettid() != getpid()) return false;
  const nb::gil_scoped_acquire lock;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  return false;
}

// Its constructor takes the members in order.
template <class Struct, class... Members>
void bind_options(nb::module_& module, const char* name, Members Struct::*... members) {
  nb::class_<Struct>(module, name)
      .def(
          "__init__",
          [members...](Struct* self, Members... values) {
            new (self) Struct;
            ((self->*members = std::move(values)), ...);
          },
          (static_cast<void>(members), nb::arg().none())...);
}

void bind_programs(nb::module_& module) {
  nb::class_<Context>(module, "Context")
      .def("__init__", [](Context* self, std::string backend, int device, int threads) {
        new (self) Context{std::move(backend), device, threads, warn, check_signals, print};
      });
  bind_options(module, "CompileOptions", &CompileOptions::constants, &CompileOptions::boundary,
               &CompileOptions::rule, &CompileOptions::pattern, &CompileOptions::only_general,
               &CompileOptions::schedule);
  bind_options(module, "Setup", &Setup::size, &Setup::parameters, &Setup::seed, &Setup::inputs,
               &Setup::resume, &Setup::context, &Setup::data);
  bind_options(module, "SweepOptions", &SweepOptions::parameters, &SweepOptions::runs, &SweepOptions::steps,
               &SweepOptions::every, &SweepOptions::average_after, &SweepOptions::table,
               &SweepOptions::until_periodic);
  nb::class_<Program>(module, "Program")
      .def_static("compile", &Program::compile, Unlocked())
      .def_static("load", &Program::load, Unlocked())
      .def("name", &Program::name)
      .def("text", [](const Program& program) { return bytes_of(program.text()); })
      .def("fields", &Program::fields)
      .def("views", &Program::views)
      .def("array_parameters", &Program::array_parameters)
      .def("observations", &Program::observations);
  module.def("version", version)
      .def("add_cuda_folder", add_cuda_folder)
      .def("shipped_rules", shipped_rules)
      .def("explain", explain, Unlocked())
      .def("sweep", sweep, Unlocked());
}

void bind_simulations(nb::module_& module) {
  bind_options(module, "PictureOptions", &PictureOptions::zoom, &PictureOptions::longest_side,
               &PictureOptions::slice, &PictureOptions::range, &PictureOptions::frames_per_second);
  bind_options(module, "RunOptions", &RunOptions::steps, &RunOptions::every, &RunOptions::outputs,
               &RunOptions::pictures, &RunOptions::average_after, &RunOptions::until_periodic,
               &RunOptions::crop);
  nb::class_<Loan>(module, "Loan")
      .def("array", &Loan::array, Unlocked())
      .def("is_in_place", &Loan::is_in_place)
      .def("release", &Loan::release, Unlocked());
  nb::class_<Simulation>(module, "Simulation")
      .def(nb::init<const Program&, const Setup&>(), Unlocked())
      .def("program", &Simulation::program, Unlocked())
      .def("generation", &Simulation::generation, Unlocked())
      .def("stopped", &Simulation::stopped, Unlocked())
      .def("seed", &Simulation::seed, Unlocked())
      .def("backend", &Simulation::backend, Unlocked())
      .def("strategies", &Simulation::strategies, Unlocked())
      .def("step", &Simulation::step, Unlocked())
      .def("run", &Simulation::run, Unlocked())
      .def("observe", &Simulation::observe, Unlocked())
      .def("parameters", &Simulation::parameters, Unlocked())
      .def("data", &Simulation::data, Unlocked())
      .def("set_parameters", &Simulation::set_parameters, Unlocked())
      .def("read", &Simulation::read, Unlocked())
      .def("read_on_device", &Simulation::read_on_device, Unlocked())
      .def("shape", &Simulation::shape, Unlocked())
      .def("write", &Simulation::write, Unlocked())
      .def("borrow", &Simulation::borrow, Unlocked())
      .def("render", &Simulation::render, Unlocked())
      .def("save", &Simulation::save, Unlocked());
  bind_options(module, "ViewerOptions", &ViewerOptions::port, &ViewerOptions::paused);
  nb::class_<Viewer>(module, "Viewer", nb::is_weak_referenceable())
      .def(nb::init<const Simulation&, const ViewerOptions&>(), Unlocked())
      .def("url", &Viewer::url)
      .def("ticket", &Viewer::ticket)
      .def("close", &Viewer::close, Unlocked());
}

void bind_kernels(nb::module_& module) {
  bind_options(module, "SsdOptions", &SsdOptions::perturbation, &SsdOptions::exact, &SsdOptions::chains,
               &SsdOptions::burn_in, &SsdOptions::steps, &SsdOptions::standard_error, &SsdOptions::seed,
               &SsdOptions::asynchronous, &SsdOptions::fix, &SsdOptions::knock_outs,
               &SsdOptions::allow_unconverged);
  bind_options(module, "AigOptions", &AigOptions::patterns, &AigOptions::cycles, &AigOptions::seed);
  bind_options(module, "SomaOptions", &SomaOptions::cost, &SomaOptions::text, &SomaOptions::dimensions,
               &SomaOptions::bounds, &SomaOptions::parameters, &SomaOptions::data, &SomaOptions::strategy,
               &SomaOptions::population, &SomaOptions::migrations, &SomaOptions::step,
               &SomaOptions::path_length, &SomaOptions::prt, &SomaOptions::stop_cost, &SomaOptions::seed);
  nb::class_<KnockOuts>(module, "KnockOuts")
      .def_ro("genes", &KnockOuts::genes)
      .def_ro("probability_on", &KnockOuts::probability_on)
      .def_ro("standard_error", &KnockOuts::standard_error)
      .def_ro("converged", &KnockOuts::converged);
  nb::class_<SteadyState>(module, "SteadyState")
      .def_ro("genes", &SteadyState::genes)
      .def_ro("probability_on", &SteadyState::probability_on)
      .def_ro("standard_error", &SteadyState::standard_error)
      .def_ro("states", &SteadyState::states)
      .def_ro("converged", &SteadyState::converged)
      .def_ro("exact", &SteadyState::exact)
      .def_ro("noise_share", &SteadyState::noise_share)
      .def_ro("knock_outs", &SteadyState::knock_outs);
  nb::class_<AigTrace>(module, "AigTrace")
      .def_ro("outputs", &AigTrace::outputs)
      .def_ro("bad", &AigTrace::bad)
      .def_ro("latches", &AigTrace::latches);
  nb::class_<AigTally>(module, "AigTally")
      .def_ro("names", &AigTally::names)
      .def_ro("probability_one", &AigTally::probability_one)
      .def_ro("samples", &AigTally::samples)
      .def_ro("survivors", &AigTally::survivors)
      .def_ro("witness", &AigTally::witness)
      .def_ro("witness_start", &AigTally::witness_start);
  nb::class_<Optimum>(module, "Optimum")
      .def_ro("cost", &Optimum::cost)
      .def_ro("position", &Optimum::position)
      .def_ro("migrations", &Optimum::migrations)
      .def_ro("evaluations", &Optimum::evaluations)
      .def_ro("history", &Optimum::history)
      .def_ro("on_low_bound", &Optimum::on_low_bound)
      .def_ro("on_high_bound", &Optimum::on_high_bound);
  module.def("matmul", matmul, Unlocked())
      .def("ssd", ssd, Unlocked())
      .def("aig_trace", aig_trace, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), Unlocked())
      .def("aig_random", aig_random, Unlocked())
      .def("soma", soma, Unlocked());
}

}  // namespace

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  // A notebook or a daemon thread may well hold a simulation until the end.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bind_programs(module);
  bind_simulations(module);
  bind_kernels(module);
}
