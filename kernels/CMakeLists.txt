boxgate_part(kernels LIBS m)
