project(
  'cameo', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'],
)

cxx = meson.get_compiler('cpp')
# Designated initialisers leave the other members at their defaults on purpose.
add_project_arguments(cxx.get_supported_arguments('-Wno-missing-field-initializers'),
                      language: 'cpp')

root_include = include_directories('.')

subdir('kernels')
if get_option('kernels-only')
  if not get_option('tests').disabled()
    subdir('tests')
  endif
  subdir_done()
endif

gst_version = '>= 1.22'
gst_deps = []
foreach name : ['gstreamer-1.0', 'gstreamer-allocators-1.0', 'gstreamer-base-1.0',
                'gstreamer-video-1.0']
  gst_deps += dependency(name, version: gst_version, include_type: 'system')
endforeach

subdir('elements')
subdir('plugin')
subdir('tools')
subdir('pipelines/vulkan-viewer')
if not get_option('tests').disabled()
  subdir('tests')
endif

devenv = environment()
devenv.prepend('GST_PLUGIN_PATH', meson.current_build_dir() / 'plugin')
devenv.prepend('GI_TYPELIB_PATH', meson.current_build_dir() / 'plugin')
devenv.prepend('PATH', meson.current_build_dir() / 'tools')
devenv.set('GST_REGISTRY', meson.current_build_dir() / 'registry.bin')
devenv.set('CAMEO_MODEL_DIR', meson.current_build_dir() / 'models')
meson.add_devenv(devenv)
