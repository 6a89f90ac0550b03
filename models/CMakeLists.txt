add_layer(models USES base Threads::Threads PACKAGES libxxhash)
