// Finds the standard models.
#pragma once

#include <string>

namespace cameo {

// Looks in CAMEO_MODEL_DIR, and then in cameo/models under the user's and the system's data
// folders. Throws an Error that lists them all if the file is in none.
std::string find_model(const std::string& file);

// Returns a `model` property that is no standard name. Throws if it looks like a mistyped one of
// `names` rather than like a path.
std::string model_file(const std::string& model, const char* names);

}  // namespace cameo
