// The elements that `cameo apply` and `cameo live` run, and their PROPERTY=VALUE arguments.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/ref.h"

namespace cameo::command {

// cameosegment and cameocomposite, after a cameoframe if a property is that element's alone.
class Effect {
 public:
  // Throws a Misuse for a property or a value that no element takes.
  explicit Effect(std::span<const std::string> assignments);

  // It has the pads sink and src, and no parent yet.
  GstElement* bin() const { return bin_.get(); }

  // Takes a PROPERTY=VALUE while the elements play. Throws a Misuse, and then changes nothing.
  void change(const std::string& assignment) const { assign(assignment, true); }
  // Returns a property's value, in the form in which it is typed.
  std::string value_of(const char* property) const;
  bool hides_people() const;
  // Gives another of Cameo's elements the same choice of device.
  void share_device(GstElement* element) const;

 private:
  void assign(const std::string& assignment, bool playing) const;

  Ref<GstElement> bin_;
  std::vector<GstElement*> elements_;
};

}  // namespace cameo::command
