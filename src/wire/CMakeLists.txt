boxgate_part(wire USES kernels)
