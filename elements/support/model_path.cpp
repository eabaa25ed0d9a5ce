#include "elements/support/model_path.h"

#include <glib.h>

#include <filesystem>
#include <vector>

#include "kernels/core/error.h"

namespace cameo {

std::string find_model(const std::string& file) {
  using Path = std::filesystem::path;
  std::vector<Path> folders;
  const gchar* named = g_getenv("CAMEO_MODEL_DIR");
  if (named != nullptr && *named != '\0') folders.emplace_back(named);
  folders.push_back(Path(g_get_user_data_dir()) / "cameo/models");
  for (const gchar* const* data = g_get_system_data_dirs(); *data != nullptr; ++data) {
    folders.push_back(Path(*data) / "cameo/models");
  }

  std::string searched;
  for (const Path& folder : folders) {
    std::string path = folder / file;
    if (g_file_test(path.c_str(), G_FILE_TEST_EXISTS)) return path;
    searched += (searched.empty() ? "" : ", ") + folder.string();
  }
  throw Error(Fault::not_found, "The model ", file, " was not found in ", searched,
              ". Run tools/fetch-models, and set CAMEO_MODEL_DIR to the folder that it fills.");
}

std::string model_file(const std::string& model, const char* names) {
  if (model.find_first_of("/.") == std::string::npos &&
      !g_file_test(model.c_str(), G_FILE_TEST_EXISTS)) {
    throw Error(Fault::not_found, "There is no model named \"", model, "\". Set model to ", names,
                " or the path of a .tflite file.");
  }
  return model;
}

}  // namespace cameo
