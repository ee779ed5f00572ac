boxgate_part(records USES options samples)
