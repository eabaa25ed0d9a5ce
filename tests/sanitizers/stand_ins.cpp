// Replaces functions of other libraries that would mislead or stall a sanitizer.
#include <dlfcn.h>
#include <gst/gst.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

// A Vulkan driver that is unloaded loses its globals, which then look like leaks.
int dlclose(void* /*handle*/) noexcept { return 0; }

// Once lavapipe has registered compiled code, the unwinder allocates under its own lock, and
// deadlocks when that allocation is unwound. No exception passes through such code.
void __register_frame(void* /*frame*/) {}
void __deregister_frame(void* /*frame*/) {}

// The real one loses the leak tracer's factory.
void gst_deinit() {
  if (void* check = dlsym(RTLD_DEFAULT, "__lsan_do_leak_check")) {
    reinterpret_cast<void (*)()>(check)();
  }
  reinterpret_cast<void (*)()>(dlsym(RTLD_NEXT, "gst_deinit"))();
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
