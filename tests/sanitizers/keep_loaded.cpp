// Keeps every library loaded. A Vulkan driver that is unloaded loses its globals, which then look
// like leaks, and its frames in a report have no names.
#include <dlfcn.h>

extern "C" int dlclose(void* /*handle*/) noexcept { return 0; }
