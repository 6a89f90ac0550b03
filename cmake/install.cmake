# What `cmake --install` and the package put where.
