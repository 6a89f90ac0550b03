add_layer(store USES engine Threads::Threads PACKAGES sqlite3 libzstd libxxhash)
# A stored value must unpack to the same bits on every machine, so no multiplication may fuse with an addition.
target_compile_options(store PRIVATE -ffp-contract=off)
