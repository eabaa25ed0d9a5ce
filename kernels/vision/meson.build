install_paths = configuration_data()
install_paths.set_quoted('CAMEO_PREFIX', get_option('prefix'))
install_paths.set_quoted('CAMEO_PLUGIN_FILE', plugin_dir / 'libgstcameo.so')
install_paths.set_quoted('CAMEO_COMMAND_FILE', get_option('bindir') / 'cameo')
install_paths.set_quoted('CAMEO_MODEL_FOLDER', model_dir)
configure_file(output: 'install_paths.h', configuration: install_paths)

vision_dep = declare_dependency(
  link_with: static_library(
    'cameo-vision',
    'check/cadence.cpp', 'check/conditions.cpp', 'check/drift_fit.cpp', 'check/field_order.cpp',
    'check/finding.cpp', 'check/fingerprints.cpp', 'check/flash_and_beep.cpp',
    'check/frame_clock.cpp', 'check/frame_lock.cpp', 'check/freeze.cpp',
    'check/mask_difference.cpp', 'check/meter.cpp', 'check/offset_judge.cpp',
    'check/picture_judge.cpp', 'check/presence.cpp', 'check/reference_sync.cpp',
    'check/sound_judge.cpp', 'check/sound_sync.cpp', 'check/stamp.cpp', 'check/step_filter.cpp',
    'common/components.cpp', 'common/converter.cpp', 'common/landmarker.cpp',
    'common/mask_network.cpp', 'common/masks.cpp', 'common/model_path.cpp',
    'common/pyramid.cpp', 'common/shared_model.cpp',
    'composite/compositor.cpp', 'composite/cover.cpp', 'composite/defringer.cpp',
    'composite/edge_shaper.cpp',
    'composite/overlay.cpp', 'composite/reduction.cpp', 'composite/refiner.cpp',
    'detect/change_map.cpp', 'detect/detection_model.cpp', 'detect/detector.cpp',
    'detect/labels.cpp', 'detect/object_tracker.cpp', 'detect/search.cpp', 'detect/thumbnail.cpp',
    'detect/tracks.cpp', 'detect/windows.cpp',
    'device/evidence.cpp', 'device/trial_job.cpp',
    'frame/framer.cpp',
    'infer/model_runner.cpp',
    'pose/head_cover.cpp', 'pose/pose_detector.cpp', 'pose/pose_tracker.cpp',
    'segment/blocks.cpp', 'segment/matting.cpp', 'segment/model.cpp',
    'segment/region_tracker.cpp', 'segment/segmenter.cpp', 'segment/shot.cpp',
    dependencies: [nn_dep, cxx.find_library('dl', required: false)],
    kwargs: kernel_options,
  ),
  dependencies: nn_dep,
)
