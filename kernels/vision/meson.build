vision_sources = []
foreach family : kernel_families
  subdir(family)
endforeach

install_paths = configuration_data()
install_paths.set_quoted('CAMEO_PREFIX', get_option('prefix'))
install_paths.set_quoted('CAMEO_PLUGIN_FILE', plugin_dir / 'libgstcameo.so')
install_paths.set_quoted('CAMEO_COMMAND_FILE', get_option('bindir') / 'cameo')
install_paths.set_quoted('CAMEO_MODEL_FOLDER', model_dir)
configure_file(output: 'install_paths.h', configuration: install_paths)

vision_dep = declare_dependency(
  link_with: static_library(
    'cameo-vision',
    'head_cover.cpp', 'landmarker.cpp', 'model_path.cpp', 'model_runner.cpp', 'overlay.cpp',
    'pose_detector.cpp', 'pose_tracker.cpp', 'shared_model.cpp', vision_sources,
    dependencies: [infer_dep, cxx.find_library('dl', required: false)],
    kwargs: kernel_options,
  ),
  dependencies: infer_dep,
)
