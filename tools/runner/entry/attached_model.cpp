// The model of a built executable or library: the program at the end of the file that holds this code.
#include <filesystem>

#include "stan_math_like/platform/shared_library.hpp"
#include "stan_math_like/runtime/opencl_context.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/runner/attachment.hpp"
#include "tools/runner/runner.hpp"

namespace stan_math_like::detail {
namespace {

struct own_program {
  own_program() {
    try {
      attached = runner::read_attachment(file_of_own_code());
      const std::string beside = own_binary() + program_file_ending;
      if (!attached && std::filesystem::exists(beside)) attached = runner::read_attachment(beside);
      if (!attached) throw std::runtime_error("it is missing, as after 'strip' or a copy that was cut short");
      if (attached->device) opencl_context.select_device(attached->device->first, attached->device->second);
    } catch (const std::exception& cause) {
      failure =
          concat("cannot load the Stan program in '", own_binary(), "': ", cause.what(), ". Build the model again.");
    }
  }

  std::optional<runner::attachment> attached;
  std::string failure;
};

// Read as the file is loaded, since a later build may replace it.
const own_program own;

}  // namespace

std::unique_ptr<model> make_model(data_source& data, std::uint64_t seed) {
  if (!own.failure.empty()) throw std::runtime_error(own.failure);
  static const std::shared_ptr<const compiler::program> form =
      compiler::form_of(own.attached->files, own.attached->settings);
  return runner::start_model(form, own.attached->settings, data, seed);
}

}  // namespace stan_math_like::detail
