# These show one part of sonde to the command's tests, which hold it against other tools.
foreach name : ['source', 'stepper']
  executable(name, name + '.c', dependencies: libsonde, override_options: ['b_lto=false'])
endforeach
