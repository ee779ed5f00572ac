boxgate_part(base LIBS PkgConfig::GLIB PkgConfig::JANSSON m)
