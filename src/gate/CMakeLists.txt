boxgate_part(gate USES options fixture launch evidence)
