#include "kernels/vision/check/stamp.h"

#include <algorithm>

#include "kernels/core/error.h"
#include "kernels/ops/measure/commands.h"

namespace cameo::vision {
namespace {

std::span<const ChecksumRows::Row> rows_of(const FrameChecksum& checksum) {
  return {reinterpret_cast<const ChecksumRows::Row*>(checksum.rows->map(Access::read)),
          checksum.rows->size() / sizeof(ChecksumRows::Row)};
}

struct Change {
  std::vector<size_t> rows;  // Of the checksum.
  int first_row = kMaxSide;  // Of the frame.
  double bias = 0;
};

// The bias is the median of the changed rows', so codes that wrap around in a few do not spoil it.
Change change_of(const Leg& leg) {
  const FrameInfo info{leg.found.format, leg.found.size};
  const auto before = rows_of(leg.sent.checksum);
  const auto after = rows_of(leg.found);
  Change change;
  std::vector<double> biases;
  for (int c = 0; c < visible_components(*info.format); ++c) {
    const Component& component = info.format->components[c];
    const Size samples = component.samples(info.size);
    const size_t first = ChecksumRows::first_row(info, c);
    for (int y = 0; y < samples.height; ++y) {
      if (before[first + y] == after[first + y]) continue;
      change.rows.push_back(first + y);
      const auto gain = static_cast<int32_t>(after[first + y].sum - before[first + y].sum);
      biases.push_back(static_cast<double>(gain) / samples.width);
      // Luma knows better than chroma which of two rows is the first.
      if (y < change.first_row >> component.shift_y) change.first_row = y << component.shift_y;
    }
  }
  require(!biases.empty(), "equal prints are said to differ");
  std::sort(biases.begin(), biases.end());
  change.bias = biases[biases.size() / 2];
  return change;
}

Symptom symptom_of(const Leg& leg, const char* cause, const std::string& what, int64_t first_row,
                   double bias, int64_t frames) {
  return {text("Between ", leg.sent.element, " and ", leg.element, " ", what),
          {{"first-row", first_row},
           {"bias", bias},
           {"cause", cause},
           {"frames", frames},
           {"from", leg.sent.element},
           {"to", leg.element}},
          cause[0]};
}

}  // namespace

void ChecksumHistory::add(uint64_t number, const FrameChecksum& checksum) {
  constexpr size_t kRoom = 32;
  const std::lock_guard lock(mutex_);
  if (entries_.size() == kRoom) entries_.pop_front();
  entries_.emplace_back(number, checksum);
}

std::deque<ChecksumHistory::Entry> ChecksumHistory::entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

Stamper::Stamper(Backend& backend) : checksums_(backend.allocator()) {}

FrameChecksum Stamper::checksum(const Frame& frame, std::vector<Command>& commands) {
  FrameChecksum checksum{frame.format, frame.size, checksums_.take(ChecksumRows::bytes(frame))};
  commands.emplace_back(ChecksumRows{frame, checksum.rows});
  return checksum;
}

SentChecksum Stamper::record(std::string element, const FrameChecksum& checksum) {
  history_->add(count_, checksum);
  return {std::move(element), count_++, checksum, history_};
}

std::vector<Leg> Stamper::close(const Stamp& stamp, const std::string& element,
                                const FrameChecksum& found) {
  std::vector<Leg> legs = stamp.legs;
  if (stamp.sent.checksum.fits({found.format, found.size}))
    legs.push_back({stamp.sent, element, found});
  return legs;
}

Symptom explain_change(const Leg& leg) {
  const Change change = change_of(leg);
  const auto found = rows_of(leg.found);
  // The nearest frame that has the changed rows. Where the picture tore, one row of each component
  // may be part old and part new.
  const size_t torn_rows = change.rows.size() > 8 ? visible_components(*leg.found.format) : 0;
  std::optional<int64_t> age;
  bool whole = false;
  for (const auto& [number, checksum] : leg.sent.history->entries()) {
    if (!checksum.fits({leg.found.format, leg.found.size})) continue;
    const auto rows = rows_of(checksum);
    const size_t unexplained =
        std::ranges::count_if(change.rows, [&](size_t row) { return rows[row] != found[row]; });
    if (unexplained > torn_rows) continue;
    const auto frames = static_cast<int64_t>(leg.sent.number - number);
    const bool equal = std::ranges::equal(rows, found);
    if (age && std::pair(!equal, std::abs(frames)) >= std::pair(!whole, std::abs(*age))) continue;
    age = frames;
    whole = equal;
  }

  const auto symptom = [&](const char* cause, const std::string& what) {
    return symptom_of(leg, cause, what, change.first_row, change.bias, age.value_or(0));
  };
  if (!age) {
    return symptom(
        "changed",
        text("the pixels changed, from row ", change.first_row, " on, by ", rounded(change.bias, 2),
             " codes on average. Look for an element there that alters the picture; if "
             "it is cameoimport, try mode=copy."));
  }
  const std::string other =
      text("the picture of ", counted(std::abs(*age), "frame"), *age > 0 ? " before" : " later");
  const char* cure =
      ". A buffer is reused or read too early: try cameoimport mode=copy, or more buffers in the "
      "source.";
  if (!whole) {
    return symptom("torn", text("the frame tore: from row ", change.first_row,
                                " on, part of it is ", other, cure));
  }
  return symptom(*age > 0 ? "stale" : "reordered", text("the frame was replaced by ", other, cure));
}

std::optional<Symptom> OrderJudge::judge(std::span<const Leg> legs) {
  if (highest_.size() < legs.size()) highest_.resize(legs.size());
  std::optional<Symptom> symptom;
  for (size_t i = 0; i < legs.size(); ++i) {
    const SentChecksum& sent = legs[i].sent;
    if (highest_[i].first.lock() != sent.history || sent.number >= highest_[i].second) {
      highest_[i] = {sent.history, sent.number};
    } else if (!symptom) {
      const auto frames = static_cast<int64_t>(highest_[i].second - sent.number);
      symptom =
          symptom_of(legs[i], "reordered",
                     text("the frame fell behind ", counted(frames, "later frame"),
                          ". Look for an element there that works on several frames at once."),
                     0, 0, frames);
    }
  }
  return symptom;
}

}  // namespace cameo::vision
