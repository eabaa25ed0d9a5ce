#include "kernels/vision/model_path.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "kernels/core/error.h"

namespace cameo::vision {
namespace {

using Path = std::filesystem::path;

std::string variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// A service may have no HOME.
Path home() {
  if (std::string named = variable("HOME"); !named.empty()) return named;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> words{};
  getpwuid_r(getuid(), &entry, words.data(), words.size(), &found);
  return found != nullptr ? found->pw_dir : "/";
}

std::vector<Path> model_folders() {
  std::vector<Path> folders;
  if (const std::string named = variable("CAMEO_MODEL_DIR"); !named.empty()) {
    folders.emplace_back(named);
  }
  folders.push_back(Path(variable("XDG_DATA_HOME", home() / ".local/share")) / "cameo/models");
  std::istringstream shared(variable("XDG_DATA_DIRS", "/usr/local/share:/usr/share"));
  for (std::string folder; std::getline(shared, folder, ':');) {
    if (!folder.empty()) folders.push_back(Path(folder) / "cameo/models");
  }
  return folders;
}

bool is_there(const Path& path) {
  std::error_code unreachable;
  return std::filesystem::exists(path, unreachable);
}

}  // namespace

std::string find_model(const std::string& file) {
  std::string searched;
  for (const Path& folder : model_folders()) {
    if (is_there(folder / file)) return folder / file;
    searched += (searched.empty() ? "" : ", ") + folder.string();
  }
  throw Error(Fault::not_found, "The model ", file, " was not found in ", searched,
              ". Run tools/fetch-models, and set CAMEO_MODEL_DIR to the folder that it fills.");
}

std::string model_file(const std::string& model, std::span<const StandardModel> standard) {
  std::string names;
  for (const StandardModel& each : standard) {
    if (model == each.name) return find_model(each.file);
    names += text(names.empty() ? "" : ", ", each.name);
  }
  if (model.find_first_of("/.") == std::string::npos && !is_there(model)) {
    throw Error(Fault::not_found, "There is no model named \"", model, "\". Set model to ", names,
                " or the path of a .tflite file.");
  }
  return model;
}

}  // namespace cameo::vision
