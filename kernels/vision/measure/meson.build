vision_sources += files(
  'cadence.cpp', 'conditions.cpp', 'drift_fit.cpp', 'finding.cpp', 'frame_lock.cpp',
  'mask_difference.cpp', 'meter.cpp', 'picture_judge.cpp', 'sound_sync.cpp', 'stamp.cpp',
  'step_filter.cpp',
)
