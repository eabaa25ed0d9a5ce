// Shows ThreadSanitizer the order that GLib and GStreamer keep. Their locks are futexes and their
// counts are atomics in code that it does not see, so every handover would look like a race.
#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name)                                                                          \
  ([] {                                                                                     \
    static const auto kReal = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name)); \
    return kReal;                                                                           \
  }())

namespace {

// Whoever lets go last sees what the others did.
void let_go(void* object) {
  __tsan_release(object);
  __tsan_acquire(object);
}

}  // namespace

extern "C" {

void g_mutex_lock(GMutex* mutex) {
  REAL(g_mutex_lock)(mutex);
  __tsan_acquire(mutex);
}

gboolean g_mutex_trylock(GMutex* mutex) {
  const gboolean locked = REAL(g_mutex_trylock)(mutex);
  if (locked) __tsan_acquire(mutex);
  return locked;
}

void g_mutex_unlock(GMutex* mutex) {
  __tsan_release(mutex);
  REAL(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond* cond, GMutex* mutex) {
  __tsan_release(mutex);
  REAL(g_cond_wait)(cond, mutex);
  __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond* cond, GMutex* mutex, gint64 end_time) {
  __tsan_release(mutex);
  const gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
  __tsan_acquire(mutex);
  return signalled;
}

void g_object_unref(gpointer object) {
  let_go(object);
  REAL(g_object_unref)(object);
}

void gst_mini_object_unref(GstMiniObject* mini_object) {
  let_go(mini_object);
  REAL(gst_mini_object_unref)(mini_object);
}

gboolean gst_mini_object_is_writable(const GstMiniObject* mini_object) {
  const gboolean writable = REAL(gst_mini_object_is_writable)(mini_object);
  if (writable) __tsan_acquire(const_cast<GstMiniObject*>(mini_object));
  return writable;
}

GstFlowReturn gst_buffer_pool_acquire_buffer(GstBufferPool* pool, GstBuffer** buffer,
                                             GstBufferPoolAcquireParams* params) {
  const GstFlowReturn flow = REAL(gst_buffer_pool_acquire_buffer)(pool, buffer, params);
  if (flow == GST_FLOW_OK) __tsan_acquire(*buffer);
  return flow;
}

}  // extern "C"
