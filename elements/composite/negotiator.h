// Agrees on cameocomposite's caps and output pool with its neighbours.
#pragma once

#include <atomic>

#include "elements/common/shell/engine.h"
#include "elements/composite/caps.h"
#include "elements/composite/key_output.h"
#include "elements/composite/renderer.h"

namespace cameo {

class Negotiator : Pinned {
 public:
  Negotiator(GstElement* element, GstPad* sink, GstPad* source, KeyOutput& key,
             const Engine& engine)
      : element_(element), sink_(sink), source_(source), key_(key), engine_(engine) {}

  // Answer caps queries, on any thread.
  void answer_sink(GstQuery* query, vision::Mode mode) const;
  void answer_source(GstQuery* query, vision::Mode mode) const;

  // The rest is for the streaming thread.
  void reset();
  const FixedCaps& input() const { return input_; }
  const FixedCaps& output() const { return output_; }
  GstBufferPool* pool() const { return pool_.get(); }

  void set_input(GstCaps* caps);
  // Returns whether downstream has asked for a negotiation, or the output does not suit the mode.
  bool is_due(vision::Mode mode) const;
  // Sends the output's caps, and chooses the pool. It posts an error if nothing suits downstream.
  GstFlowReturn negotiate(vision::Mode mode);

 private:
  Offer offer(vision::Mode mode) const;
  Ref<GstCaps> possible_outputs() const;
  void set_output(GstCaps* caps);
  void choose_pool();
  void drop_pool();
  GstFlowReturn fail();

  GstElement* element_;
  GstPad* sink_;
  GstPad* source_;
  KeyOutput& key_;
  const Engine& engine_;
  // Once downstream has had formats with alpha, every mode can go on giving them.
  std::atomic<bool> gave_alpha_{false};
  FixedCaps input_;
  FixedCaps output_;
  Ref<GstBufferPool> pool_;
  vision::Mode mode_{};  // Of the last negotiation.
  bool warned_ = false;
};

}  // namespace cameo
