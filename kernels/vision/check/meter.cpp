#include "kernels/vision/check/meter.h"

#include <cmath>
#include <cstring>

namespace cameo::vision {
namespace {

// Hands out consecutive places in one buffer.
struct Places {
  template <class Counts>
  CountsAt<Counts> next() {
    return {buffer, std::exchange(used, used + sizeof(Counts))};
  }

  BufferPtr buffer;
  size_t used = 0;
};

Tally in_frame(Tally tally, int fields, int parity) {
  if (tally.count > 0) tally.first = Tally::rank(tally.x(), tally.y() * fields + parity);
  return tally;
}

}  // namespace

Meter::Meter(Backend& backend)
    : backend_(backend), stamper_(backend), counters_(backend.allocator()) {}

Reading Meter::measure(const Frame& frame, const Request& request) {
  Reading reading;
  std::vector<Command> commands;
  Print print;
  if (request.seal || (request.stamp != nullptr && request.stamp->seal.print.fits(frame))) {
    print = stamper_.print(frame, commands);
  }
  if (request.stamp != nullptr)
    reading.legs = Stamper::close(*request.stamp, request.element, print);

  const int fields = !request.survey ? 0 : (frame.interlaced ? 2 : 1);
  const size_t bytes = fields * sizeof(Survey::Counts) + reading.legs.size() * sizeof(uint32_t) +
                       request.masks.size() * sizeof(SurveyMask::Counts);
  Places places;
  if (bytes > 0) {
    places.buffer = counters_.take(bytes);
    std::memset(places.buffer->map(Access::write), 0, bytes);
  }
  const Levels levels = levels_of(*frame.format, frame.colorimetry);
  const auto black_code = static_cast<int>(levels.black + request.black_level * levels.luma_span);
  for (int parity = 0; parity < fields; ++parity) {
    commands.emplace_back(Survey{fields == 2 ? frame.field(parity) : frame,
                                 places.next<Survey::Counts>(), black_code});
  }
  for (const Grid& mask : request.masks) {
    commands.emplace_back(SurveyMask{mask, places.next<SurveyMask::Counts>()});
  }
  for (const Leg& leg : reading.legs) {
    commands.emplace_back(
        CountChanges{leg.seal.print.rows, leg.found.rows, places.next<uint32_t>()});
  }
  if (!commands.empty()) backend_.submit(commands);
  if (request.seal) reading.seal = stamper_.seal(request.element, print);

  places.used = 0;
  Survey::Counts total;
  for (int parity = 0; parity < fields; ++parity) {
    const Survey::Counts part = places.next<Survey::Counts>().read();
    total.add({in_frame(part.illegal, fields, parity), in_frame(part.gamut, fields, parity),
               part.bright, part.hash * hash_weight(parity)});
    reading.survey = total;
  }
  while (reading.masks.size() < request.masks.size()) {
    reading.masks.push_back(places.next<SurveyMask::Counts>().read());
  }
  for (const Leg& leg : reading.legs) {
    if (places.next<uint32_t>().read() != 0 && !reading.changed) reading.changed = leg;
  }
  return reading;
}

}  // namespace cameo::vision
