#include "stan_math_like/opencl/discovery.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "stan_math_like/platform/environment.hpp"

namespace stan_math_like::detail {
namespace {

/// The libraries that the ICD loader would open. OCL_ICD_VENDORS may name a folder, an ICD file or a library.
std::vector<std::string> listed_drivers() {
  namespace fs = std::filesystem;
  fs::path place = environment("OCL_ICD_VENDORS");
  if (place.empty()) place = environment("OPENCL_VENDOR_PATH");
  if (place.empty()) place = "/etc/OpenCL/vendors";

  std::vector<std::string> drivers;
  std::istringstream named{std::string(environment("OCL_ICD_FILENAMES"))};
  for (std::string driver; std::getline(named, driver, ':');) drivers.push_back(driver);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(place, ignored)) {
    if (entry.path().extension() == ".icd") std::ifstream(entry.path()) >> drivers.emplace_back();
  }
  const bool names_a_file = place.extension() == ".icd" || place.filename().string().find(".so") != std::string::npos;
  if (names_a_file && (place.is_relative() || fs::exists(place, ignored))) drivers.push_back(place);
  return drivers;
}

}  // namespace

driver_survey make_survey() {
  driver_survey survey;
  for (const std::string& driver : listed_drivers()) {
    survey.any = true;
    survey.accelerator |= driver.find("pocl") == std::string::npos && driver.find("oclgrind") == std::string::npos;
  }
  // Whoever sets OCL_ICD_VENDORS has said which drivers to use.
  if (!environment("OCL_ICD_VENDORS").empty()) return survey;
  for (const std::string folder :
       {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/local/nvidia/lib64"}) {
    const std::string driver = folder + "/libnvidia-opencl.so.1";
    if (std::error_code ignored; std::filesystem::exists(driver, ignored)) return {true, true, driver};
  }
  return survey;
}

const driver_survey& survey_drivers() {
  static const driver_survey survey = make_survey();
  return survey;
}

}  // namespace stan_math_like::detail
