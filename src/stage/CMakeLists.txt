boxgate_part(stage USES kernels wire runtime)
