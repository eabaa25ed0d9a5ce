// Finds the standard models.
#pragma once

#include <string>

namespace cameo {

// Looks in CAMEO_MODEL_DIR, and then in cameo/models under the user's and the system's data
// folders. Throws an Error that lists them all if the file is in none.
std::string find_model(const std::string& file);

}  // namespace cameo
