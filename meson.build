project(
  'cameo', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'],
)

fs = import('fs')
cxx = meson.get_compiler('cpp')
# Designated initialisers leave the other members at their defaults on purpose.
add_project_arguments(cxx.get_supported_arguments('-Wno-missing-field-initializers'),
                      language: 'cpp')

root_include = include_directories('.')

plugin_dir = get_option('libdir') / 'gstreamer-1.0'
model_dir = get_option('datadir') / 'cameo' / 'models'

subdir('kernels')

gst_version = '>= 1.22'
gst_deps = []
foreach name : ['gstreamer-1.0', 'gstreamer-allocators-1.0', 'gstreamer-base-1.0',
                'gstreamer-video-1.0']
  gst_deps += dependency(name, version: gst_version, include_type: 'system')
endforeach

subdir('lib')
subdir('elements')
subdir('plugin')
subdir('tools')
subdir('models')
subdir('pipelines/vulkan-viewer')
if not get_option('tests').disabled()
  subdir('tests')
endif

devenv = environment()
devenv.prepend('GST_PLUGIN_PATH', meson.current_build_dir() / 'plugin')
devenv.prepend('GI_TYPELIB_PATH', meson.current_build_dir() / 'lib')
devenv.prepend('PATH', meson.current_build_dir() / 'tools')
devenv.set('GST_REGISTRY', meson.current_build_dir() / 'registry.bin')
devenv.set('CAMEO_MODEL_DIR', meson.current_build_dir() / 'models')
meson.add_devenv(devenv)

summary({
  'Vulkan': has_vulkan,
  'GStreamer\'s Vulkan library': gst_vulkan_dep.found(),
  'GstAnalytics': analytics_dep.found(),
  'Introspection': has_introspection,
  'The cameo command': has_command,
  'cameo apply': has_ffmpeg,
  'Models': models_source,
}, bool_yn: true)
