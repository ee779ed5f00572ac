boxgate_part(stage USES kernels runtime)
