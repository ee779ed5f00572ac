boxgate_part(gate USES options launch evidence)
