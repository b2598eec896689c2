# These show one part of sonde to the command's tests, which hold it against other tools.
foreach name : ['source'] + (host_machine.cpu_family() == 'x86_64' ? ['stepper'] : [])
  executable(name, name + '.c', dependencies: libsonde, override_options: ['b_lto=false'])
endforeach
