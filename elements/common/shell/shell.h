// The GObject around an element's C++ object.
#pragma once

#include <gst/gst.h>

#include <cstring>
#include <mutex>

#include "elements/common/shell/engine.h"
#include "elements/common/shell/guard.h"
#include "elements/common/shell/log.h"
#include "elements/common/shell/properties.h"
#include "elements/common/shell/stats.h"
#include "lib/ref.h"

namespace cameo {

// What every element's C++ object has.
template <class SettingsType>
class Element : Pinned {
 public:
  using Settings = SettingsType;

  explicit Element(gpointer object) : element_(GST_ELEMENT(object)), engine_(element_, stats_) {}

  GstElement* element() const { return element_; }
  Stats& stats() { return stats_; }
  Engine& engine() { return engine_; }

  // Returns a copy, so that nothing is pushed or queried under the lock.
  Settings settings() const {
    const std::lock_guard lock(mutex_);
    return settings_;
  }

  template <class Edit>
  void edit_settings(const Edit& edit) {
    const std::lock_guard lock(mutex_);
    edit(settings_);
  }

 private:
  GstElement* element_;
  mutable std::mutex mutex_;  // No other lock is taken under it.
  Settings settings_;
  Stats stats_;
  Engine engine_;
};

// `Impl` derives from Element and supplies:
//   Parent, ParentClass, parent_type() and kTypeName;
//   describe(PropertyTable<Settings>&) and init_class(ParentClass*).
template <class Impl>
class Shell {
 public:
  using Parent = typename Impl::Parent;
  using ParentClass = typename Impl::ParentClass;
  using Settings = typename Impl::Settings;

  static GType type() {
    static const GType kType =
        g_type_register_static_simple(Impl::parent_type(), Impl::kTypeName, sizeof(ParentClass),
                                      init_class, sizeof(Instance), init, GTypeFlags{});
    return kType;
  }

  static ParentClass* parent_class() {
    return static_cast<ParentClass*>(g_type_class_peek(Impl::parent_type()));
  }

  static Impl& impl(gpointer object) { return *static_cast<Instance*>(object)->impl; }

  // Fills a slot of the class with a method. An exception becomes a bus error and `kFailure`.
  template <auto kMethod, auto kFailure = FALSE, class Result, class Self, class... Arguments>
  static void bind(Result (*&slot)(Self*, Arguments...)) {
    slot = [](Self* self, Arguments... arguments) noexcept {
      Impl& object = impl(self);
      const ElementLog log(object.element(), category_);
      const LogScope scope(log);
      return guarded<Result>(object.element(), static_cast<Result>(kFailure),
                             [&] { return (object.*kMethod)(arguments...); });
    };
  }

  // A method as the chain, event or query function of one of the element's pads.
  template <auto kMethod, auto kFailure = FALSE, class Argument>
  static decltype(kFailure) on_pad(GstPad* /*pad*/, GstObject* parent, Argument* given) noexcept {
    Impl& object = impl(parent);
    const ElementLog log(object.element(), category_);
    const LogScope scope(log);
    return guarded<decltype(kFailure)>(object.element(), kFailure,
                                       [&] { return (object.*kMethod)(given); });
  }

 private:
  struct Instance {
    Parent parent;
    Impl* impl;
  };

  static inline GstDebugCategory* category_ = nullptr;

  // Row i of the table has the id i + kFirstRow.
  enum : guint { kStats = 1, kFirstRow };

  static PropertyTable<Settings>& table() {
    static auto* const kTable = new PropertyTable<Settings>();  // Lives as long as the class.
    return *kTable;
  }

  static void init_class(gpointer klass, gpointer /*data*/) noexcept {
    GObjectClass* object_class = G_OBJECT_CLASS(klass);
    object_class->finalize = finalize;
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    Impl::describe(table());
    guint id = kFirstRow;
    for (const auto& row : table().rows()) {
      g_object_class_install_property(object_class, id++, row.spec);
    }
    g_object_class_install_property(
        object_class, kStats,
        g_param_spec_boxed("stats", "stats", "Counts and times since the element last started",
                           GST_TYPE_STRUCTURE,
                           static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)));
    Impl::init_class(static_cast<ParentClass*>(klass));
    const auto name = own(g_ascii_strdown(Impl::kTypeName + std::strlen("Gst"), -1));
    GST_DEBUG_CATEGORY_INIT(
        category_, name.get(), 0,
        gst_element_class_get_metadata(GST_ELEMENT_CLASS(klass), GST_ELEMENT_METADATA_LONGNAME));
  }

  // Like GLib itself, these abort if a small allocation fails.
  static void init(GTypeInstance* object, gpointer /*klass*/) noexcept {
    auto* instance = reinterpret_cast<Instance*>(object);
    instance->impl = std::make_unique<Impl>(&instance->parent).release();
  }

  static void finalize(GObject* object) noexcept {
    delete &impl(object);
    G_OBJECT_CLASS(parent_class())->finalize(object);
  }

  static void set_property(GObject* object, guint id, const GValue* value,
                           GParamSpec* /*spec*/) noexcept {
    impl(object).edit_settings(
        [&](Settings& settings) { table().rows()[id - kFirstRow].set(settings, value); });
  }

  static void get_property(GObject* object, guint id, GValue* value,
                           GParamSpec* /*spec*/) noexcept {
    if (id == kStats) {
      g_value_take_boxed(value, impl(object).stats().to_structure());
    } else {
      table().rows()[id - kFirstRow].get(impl(object).settings(), value);
    }
  }
};

inline void set_description(gpointer klass, const char* name, const char* kind, const char* job) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), name, kind, job,
                                        "The Cameo authors");
}

// Adds an always-present pad template, and takes over `caps`.
inline void add_pad_template(gpointer klass, GstPadDirection direction, GstCaps* caps) {
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass), gst_pad_template_new(direction == GST_PAD_SINK ? "sink" : "src",
                                                     direction, GST_PAD_ALWAYS, caps));
  gst_caps_unref(caps);
}

}  // namespace cameo
