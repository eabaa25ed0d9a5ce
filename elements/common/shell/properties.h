// An element's properties as a table: one row gives a property's spec and its place in Settings.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <string>
#include <type_traits>
#include <vector>

namespace cameo {

// When a new value takes effect.
enum class Change { at_start, any_time };

template <class Settings>
class PropertyTable {
 public:
  struct Row {
    GParamSpec* spec;
    std::function<void(Settings&, const GValue*)> set;
    std::function<void(const Settings&, GValue*)> get;
  };

  // Each default is that of the member.
  void flag(const char* name, const char* blurb, bool Settings::*member, Change change) {
    add(g_param_spec_boolean(name, name, blurb, defaults_.*member, flags(change)), member,
        g_value_get_boolean, g_value_set_boolean);
  }

  void count(const char* name, const char* blurb, uint32_t Settings::*member, uint32_t least,
             uint32_t most, Change change) {
    add(g_param_spec_uint(name, name, blurb, least, most, defaults_.*member, flags(change)), member,
        g_value_get_uint, g_value_set_uint);
  }

  // In nanoseconds. It takes effect at any time, but is not for a controller.
  void time(const char* name, const char* blurb, GstClockTime Settings::*member) {
    add(g_param_spec_uint64(
            name, name, blurb, 0, G_MAXUINT64, defaults_.*member,
            static_cast<GParamFlags>(flags(Change::any_time) & ~GST_PARAM_CONTROLLABLE)),
        member, g_value_get_uint64, g_value_set_uint64);
  }

  void integer(const char* name, const char* blurb, int Settings::*member, int least, int most,
               Change change) {
    add(g_param_spec_int(name, name, blurb, least, most, defaults_.*member, flags(change)), member,
        g_value_get_int, g_value_set_int);
  }

  void real(const char* name, const char* blurb, double Settings::*member, double least,
            double most, Change change) {
    add(g_param_spec_double(name, name, blurb, least, most, defaults_.*member, flags(change)),
        member, g_value_get_double, g_value_set_double);
  }

  // `values` ends with a row of zeros, and lives for ever.
  template <class Enum, class Owner>
  void choice(const char* name, const char* blurb, Enum Owner::*member, const char* type_name,
              const GEnumValue* values, Change change) {
    GType type = g_type_from_name(type_name);
    if (type == G_TYPE_INVALID) type = g_enum_register_static(type_name, values);
    add<Enum>(g_param_spec_enum(name, name, blurb, type, static_cast<int>(defaults_.*member),
                                flags(change)),
              member, g_value_get_enum, g_value_set_enum);
  }

  void set_of(const char* name, const char* blurb, uint32_t Settings::*member, GType flags_type,
              Change change) {
    add(g_param_spec_flags(name, name, blurb, flags_type, defaults_.*member, flags(change)), member,
        g_value_get_flags, g_value_set_flags);
  }

  // NULL restores the default.
  void string(const char* name, const char* blurb, std::string Settings::*member, Change change) {
    const std::string& fallback = defaults_.*member;
    rows_.push_back({g_param_spec_string(name, name, blurb, fallback.c_str(), flags(change)),
                     [member, fallback](Settings& settings, const GValue* value) {
                       const gchar* given = g_value_get_string(value);
                       settings.*member = given != nullptr ? given : fallback;
                     },
                     [member](const Settings& settings, GValue* value) {
                       g_value_set_string(value, (settings.*member).c_str());
                     }});
  }

  const std::vector<Row>& rows() const { return rows_; }

 private:
  static GParamFlags flags(Change change) {
    return static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
                                    (change == Change::at_start
                                         ? GST_PARAM_MUTABLE_READY
                                         : GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE));
  }

  template <class T, class Stored>
  void add(GParamSpec* spec, T Settings::*member, Stored (*read)(const GValue*),
           void (*write)(GValue*, Stored)) {
    rows_.push_back({spec,
                     [member, read](Settings& settings, const GValue* value) {
                       settings.*member = static_cast<T>(read(value));
                     },
                     [member, write](const Settings& settings, GValue* value) {
                       write(value, static_cast<Stored>(settings.*member));
                     }});
  }

  Settings defaults_;
  std::vector<Row> rows_;
};

}  // namespace cameo
