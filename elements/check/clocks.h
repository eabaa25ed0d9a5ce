// Follows the time of every stream that enters cameocheck, and holds them against each other.
#pragma once

#include <gst/gst.h>

#include <condition_variable>
#include <list>

#include "elements/check/journal.h"
#include "kernels/vision/check/cadence.h"
#include "kernels/vision/check/frame_lock.h"
#include "kernels/vision/check/sound_sync.h"

namespace cameo {

// Each pad's thread may call it. Only conclude() waits for another thread's data.
class Clocks : Pinned {
 public:
  Clocks(GstPad* main, Journal& journal, CheckSettings settings);

  void add(GstPad* pad, bool is_audio);
  void remove(GstPad* pad);

  void follow_event(GstPad* pad, GstEvent* event);
  struct Arrival {
    vision::Moment moment;
    bool spoiled;  // By its timestamp.
    bool live;
  };
  Arrival follow_main(GstBuffer* buffer);
  void follow_other(GstPad* pad, GstBuffer* buffer);

  // Ends the main stream. With `wait`, streams that are behind may catch up for as long as
  // they keep coming.
  void conclude(bool wait);
  void summarise(bool final);

 private:
  struct Track {
    Track(GstPad* its_pad, std::string its_name, double most_ppm);

    GstPad* pad;
    std::string name;  // Empty for the main one.
    GstSegment segment{};
    double period = 0;  // Of a frame, or of a byte of sound.
    bool ended = false;
    bool after_break = false;
    std::optional<bool> live;
    GstClockTime base_time = 0;
    std::optional<vision::Nanoseconds> reached;  // In running time.
    vision::Cadence cadence;
    // Against the main stream.
    std::optional<vision::SoundSync> sync;
    std::optional<vision::FrameLock> lock;
  };

  Track* find(GstPad* pad);
  void learn_whether_live(GstPad* pad, std::unique_lock<std::mutex>& lock);
  void follow_caps(Track& stream, GstCaps* caps) const;
  bool follow_frame(Track& stream, GstBuffer* buffer);
  void compare(Track& other);
  Track& main() { return streams_.front(); }

  Journal& journal_;
  CheckSettings settings_;
  std::mutex mutex_;  // Taken before the journal's.
  std::condition_variable progress_;
  std::list<Track> streams_;
};

}  // namespace cameo
