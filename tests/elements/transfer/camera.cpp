#include "tests/elements/transfer/camera.h"

#include <gst/allocators/allocators.h>
#include <gst/app/app.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <stdexcept>

#include "tests/support/random.h"

namespace cameo::test {

struct Camera::Ledger {
  Memory memory;
  Frame model;  // Each buffer has its layout.
  std::atomic<int> made = 0;
  std::atomic<int> out = 0;
  std::atomic<int> changed = 0;
};

namespace {

constexpr size_t kPage = 4096;

void require(bool condition, const char* failure) {
  if (!condition) throw std::runtime_error(failure);
}

template <class T>
void destroy(gpointer object) {
  delete static_cast<T*>(object);
}

// The producer's own way to a memory's bytes, which no lock or flag of GStreamer's guards.
struct Pages {
  ~Pages() { munmap(start, length); }

  uint8_t* start;
  size_t length;
  uint8_t* data;
};

GQuark pages_key() { return g_quark_from_static_string("camera-pages"); }
GQuark sensor_key() { return g_quark_from_static_string("camera-sensor"); }

uint8_t* data_of(GstMemory* memory) {
  return static_cast<Pages*>(gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), pages_key()))->data;
}

void copy_layout(GstBuffer* from, GstBuffer* to) {
  if (GstVideoMeta* meta = gst_buffer_get_video_meta(from)) {
    gst_buffer_add_video_meta_full(to, meta->flags, meta->format, meta->width, meta->height,
                                   meta->n_planes, meta->offset, meta->stride);
  }
}

// What one of the camera's own buffers was made with, and last held.
struct Sensor {
  ~Sensor() {
    for (GstMemory* memory : memories) gst_memory_unref(memory);
  }

  std::vector<GstMemory*> memories;
  std::vector<uint8_t> exposed;
};

Sensor* sensor_of(GstBuffer* buffer) {
  return static_cast<Sensor*>(gst_mini_object_get_qdata(GST_MINI_OBJECT(buffer), sensor_key()));
}

Camera::Ledger& ledger_of(GstBufferPool* pool) {
  return **static_cast<std::shared_ptr<Camera::Ledger>*>(
      g_object_get_data(G_OBJECT(pool), "ledger"));
}

GstFlowReturn make_buffer(GstBufferPool* pool, GstBuffer** buffer,
                          GstBufferPoolAcquireParams* /*params*/) {
  Camera::Ledger& ledger = ledger_of(pool);
  *buffer = moved_to(ledger.memory, ledger.model).buffer.release();
  auto* sensor = new Sensor;
  for (guint i = 0; i < gst_buffer_n_memory(*buffer); ++i) {
    sensor->memories.push_back(gst_buffer_get_memory(*buffer, i));
  }
  gst_mini_object_set_qdata(GST_MINI_OBJECT(*buffer), sensor_key(), sensor, destroy<Sensor>);
  ++ledger.made;
  return GST_FLOW_OK;
}

void take_back(GstBufferPool* pool, GstBuffer* buffer) {
  Camera::Ledger& ledger = ledger_of(pool);
  Sensor& sensor = *sensor_of(buffer);
  const std::vector<uint8_t> exposed = std::exchange(sensor.exposed, {});
  std::vector<uint8_t> found;
  for (GstMemory* memory : sensor.memories) {
    found.insert(found.end(), data_of(memory), data_of(memory) + memory->size);
    std::memset(data_of(memory), 0x5a, memory->size);
  }
  if (!exposed.empty() && found != exposed) ++ledger.changed;
  GST_BUFFER_POOL_CLASS(g_type_class_peek(GST_TYPE_BUFFER_POOL))->release_buffer(pool, buffer);
  if (!exposed.empty()) --ledger.out;
}

GstBufferPool* own_pool(const std::shared_ptr<Camera::Ledger>& ledger) {
  static const GType kType = g_type_register_static_simple(
      GST_TYPE_BUFFER_POOL, "CameoTestCameraPool", sizeof(GstBufferPoolClass),
      [](gpointer klass, gpointer /*data*/) {
        GST_BUFFER_POOL_CLASS(klass)->alloc_buffer = make_buffer;
        GST_BUFFER_POOL_CLASS(klass)->release_buffer = take_back;
      },
      sizeof(GstBufferPool), nullptr, GTypeFlags{});
  auto* pool = GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(kType, nullptr)));
  g_object_set_data_full(G_OBJECT(pool), "ledger", new std::shared_ptr(ledger),
                         destroy<std::shared_ptr<Camera::Ledger>>);
  return pool;
}

GstBufferPool* offered_pool(Pipeline& pipeline, GstCaps* caps) {
  gst_app_src_set_caps(GST_APP_SRC(pipeline.element("in")), caps);
  pipeline.play();
  const Owned<GstPad> peer(gst_pad_get_peer(pipeline.pad("in", "src").get()));
  require(eventually([&] { return gst_pad_has_current_caps(peer.get()); }), "The caps are refused");
  const Owned<GstQuery> query(gst_query_new_allocation(caps, TRUE));
  GstBufferPool* pool = nullptr;
  if (gst_pad_query(peer.get(), query.get()) && gst_query_get_n_allocation_pools(query.get()) > 0) {
    gst_query_parse_nth_allocation_pool(query.get(), 0, &pool, nullptr, nullptr, nullptr);
  }
  require(pool != nullptr, "No pool is offered");
  return pool;
}

}  // namespace

GstMemory* new_memory(Memory kind, size_t size) {
  const size_t length = (size / kPage + 1) * kPage;
  const bool shared = kind == Memory::memfd || kind == Memory::dmabuf;
  const int fd = shared ? memfd_create("camera", MFD_CLOEXEC) : -1;
  require(!shared || ftruncate(fd, static_cast<off_t>(length)) == 0, "No memfd can be made");
  auto* start =
      static_cast<uint8_t*>(mmap(nullptr, length + kPage, PROT_READ | PROT_WRITE,
                                 shared ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, fd, 0));
  require(start != MAP_FAILED && mprotect(start + length, kPage, PROT_NONE) == 0, "mmap failed");
  uint8_t* data = start;
  if (kind == Memory::unaligned) data += size % kPage != 0 ? length - size : kPage - 1;

  GstMemory* memory = nullptr;
  if (shared) {
    GstAllocator* allocator =
        kind == Memory::dmabuf ? gst_dmabuf_allocator_new() : gst_fd_allocator_new();
    memory = gst_fd_allocator_alloc(allocator, fd, size, GST_FD_MEMORY_FLAG_NONE);
    gst_object_unref(allocator);
  } else {
    memory = gst_memory_new_wrapped(GstMemoryFlags{}, data, size, 0, size, nullptr, nullptr);
  }
  gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), pages_key(),
                            new Pages{start, length + kPage, data}, destroy<Pages>);
  return memory;
}

Frame moved_to(Memory kind, const Frame& frame) {
  Frame moved{Owned<GstCaps>(gst_caps_ref(frame.caps.get())), Owned<GstBuffer>(gst_buffer_new())};
  size_t offset = 0;
  for (guint i = 0; i < gst_buffer_n_memory(frame.buffer.get()); ++i) {
    GstMemory* memory = new_memory(kind, gst_buffer_peek_memory(frame.buffer.get(), i)->size);
    offset += gst_buffer_extract(frame.buffer.get(), offset, data_of(memory), memory->size);
    gst_buffer_append_memory(moved.buffer.get(), memory);
  }
  copy_layout(frame.buffer.get(), moved.buffer.get());
  return moved;
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

Camera::Camera(Pipeline& pipeline, Memory memory, const Shape& shape)
    : pipeline_(pipeline), ledger_(std::make_shared<Ledger>()) {
  const DeepPicture blank = deep_flat(shape.format, shape.size, {});
  ledger_->memory = memory;
  ledger_->model = shape.padding != 0 || shape.memory_per_plane
                       ? padded_frame_of(blank, shape.padding, shape.memory_per_plane)
                       : frame_of(blank);
  caps_.reset(gst_caps_ref(ledger_->model.caps.get()));
  claimed_.reset(gst_caps_ref(caps_.get()));

  const bool offered = memory == Memory::offered;
  pool_ = offered ? offered_pool(pipeline, caps_.get()) : own_pool(ledger_);
  GstStructure* config = gst_buffer_pool_get_config(pool_);
  gst_buffer_pool_config_set_params(
      config, caps_.get(),
      offered ? info_of(ledger_->model).size : gst_buffer_get_size(ledger_->model.buffer.get()),
      kBuffers, kBuffers);
  if (offered && shape.padding != 0) {
    const auto padding = static_cast<guint>(2 * shape.padding);  // Even, for the chroma's sake.
    GstVideoAlignment alignment{padding, padding, padding, padding, {}};
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
    gst_buffer_pool_config_set_video_alignment(config, &alignment);
  }
  require(gst_buffer_pool_set_config(pool_, config) && gst_buffer_pool_set_active(pool_, TRUE),
          "The pool does not give four buffers");
}

Camera::~Camera() {
  gst_buffer_pool_set_active(pool_, FALSE);
  if (thread_.joinable()) thread_.join();
  gst_object_unref(pool_);
}

Frame Camera::expose(Owned<GstBuffer> buffer) {
  const std::lock_guard lock(mutex_);
  const size_t number = shots_.size();
  const std::vector<uint8_t> bytes = Random(number).bytes(gst_buffer_get_size(buffer.get()));
  if (Sensor* sensor = sensor_of(buffer.get())) {
    const uint8_t* next = bytes.data();
    for (GstMemory* memory : sensor->memories) {
      std::memcpy(data_of(memory), next, memory->size);
      next += memory->size;
    }
    sensor->exposed = bytes;
    ++ledger_->out;
  } else {
    gst_buffer_fill(buffer.get(), 0, bytes.data(), bytes.size());
  }
  shots_.push_back({Owned<GstCaps>(gst_caps_ref(caps_.get())),
                    Owned<GstBuffer>(gst_buffer_new_memdup(bytes.data(), bytes.size()))});
  copy_layout(buffer.get(), shots_.back().buffer.get());

  Frame frame =
      with_mask({Owned<GstCaps>(gst_caps_ref(caps_.get())), std::move(buffer)}, uniform_mask(1));
  frame.caps.reset(gst_caps_ref(claimed_.get()));
  return at(number * GST_SECOND / 30, std::move(frame));
}

Frame Camera::shoot() {
  GstBuffer* buffer = nullptr;
  GstBufferPoolAcquireParams params{.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT};
  require(eventually([&] {
            return gst_buffer_pool_acquire_buffer(pool_, &buffer, &params) == GST_FLOW_OK;
          }),
          "The camera is starved of buffers");
  return expose(Owned<GstBuffer>(buffer));
}

void Camera::film(int frames) {
  GstAppSrc* source = GST_APP_SRC(pipeline_.element("in"));
  gst_app_src_set_caps(source, claimed_.get());
  pipeline_.play();
  thread_ = std::thread([this, source, frames] {
    for (int i = 0; i < frames; ++i) {
      GstBuffer* buffer = nullptr;
      if (gst_buffer_pool_acquire_buffer(pool_, &buffer, nullptr) != GST_FLOW_OK) return;
      gst_app_src_push_buffer(source, expose(Owned<GstBuffer>(buffer)).buffer.release());
    }
    gst_app_src_end_of_stream(source);
  });
}

const Frame& Camera::shot(size_t number) const {
  const std::lock_guard lock(mutex_);
  return shots_.at(number);
}

int Camera::buffers_made() const { return ledger_->made; }
int Camera::buffers_out() const { return ledger_->out; }
int Camera::buffers_changed() const { return ledger_->changed; }

}  // namespace cameo::test
