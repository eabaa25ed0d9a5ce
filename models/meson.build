# The repository holds no model. `meson install` takes them from a folder, or fetches them.
models_folder = get_option('models-dir')
if get_option('models').disabled()
  models_source = false
  subdir_done()
endif

if models_folder != '' and not (fs.is_absolute(models_folder) and fs.is_dir(models_folder))
  error('-Dmodels-dir=' + models_folder, 'is not the absolute path of a folder.',
        'Fill one with tools/fetch-models, and name that.')
endif
models_source = models_folder == '' ? 'fetched by meson install' : models_folder

install_data('NOTICE', install_dir: model_dir)
meson.add_install_script(
  'install', get_option('prefix') / model_dir,
  get_option('models').auto() and models_folder == '' ? 'optional' : 'required',
  models_folder,
)
